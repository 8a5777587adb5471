//! What a run knows: the product, the simulated sites, and what the outside world has heard.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use fastrand::Rng;
use indexwatch_core::status::Status;
use indexwatch_core::time::{Day, Time};
use indexwatch_store::Store;

use super::faults::Faults;
use crate::Rig;

/// Each site's id and property. The first two share one, and every limit is less than its sites want.
pub const SITES: [(&str, &str); 3] = [
    ("one", "sc-domain:example.test"),
    ("two", "sc-domain:example.test"),
    ("three", "http://three.other.test/"),
];

pub struct Simulation {
    pub rig: Rig,
    /// The table without the faults.
    pub store: Store,
    pub faults: Arc<Faults>,
    pub random: Rng,
    pub faulty: bool,
    pub inspections_a_day: u32,
    pub totals_may_differ: bool,
    pub sites: [Pages; SITES.len()],
    /// Manual checks that were accepted and have not finished: the site, the id and the URL.
    pub checks: Vec<(usize, String, String)>,
    pub heard: Heard,
}

pub struct Page {
    pub url: String,
    pub file: usize,
    pub lastmod: String,
}

#[derive(Default)]
pub struct Pages {
    pub listed: Vec<Page>,
    /// Those that appeared after indexwatch had seen both files, so that IndexNow must hear of them.
    pub news: BTreeSet<String>,
    /// What the index names besides the two files of pages.
    pub further_files: Vec<String>,
    pub hold: Hold,
}

/// The site's hold on removals, which the site itself forgets once it has run out.
#[derive(Default)]
pub struct Hold {
    pub began: Option<Time>,
    pub ran_out_at: Option<Time>,
}

#[derive(Default)]
pub struct Heard {
    /// By property.
    pub inspections: HashMap<String, Vec<Time>>,
    /// Inspections that an injected fault answered.
    pub faulted: usize,
    pub notices: HashMap<Day, u32>,
    /// Google's well-formed answers, by URL.
    pub verdicts: HashMap<String, Vec<(Time, Status)>>,
    pub by_indexnow: BTreeSet<String>,
    /// The bodies of the alerts that the webhook acknowledged.
    pub alerts: Vec<String>,
}
