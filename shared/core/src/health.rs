//! A site's health in one word. It follows from its findings, and from whether we can see.

use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

use crate::finding::{FindingState, Report, Severity};
use crate::record::view::View;
use crate::status::Status;
use crate::tally::{REGROUPED, Tally};
use crate::time::Day;

/// With a random sample among them, so many verdicts speak for a site of any size.
const ENOUGH_VERDICTS: u64 = 1000;
/// A large site loses a page or two every hour, which should not blank its health until the next review.
const DROPS_THAT_MAY_MATTER: u64 = 10;
const CLICKS_THAT_MAY_MATTER: u64 = 10;

/// From the least pressing to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[derive(Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case", const_into_str)]
pub enum Health {
    Ok,
    Unknown,
    Warning,
    Critical,
}

/// Why we cannot say that a site is well.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Doubt {
    Paused,
    Blind,
    NoKey,
    NoBudget,
    SitemapFailing,
    BarelyChecked,
    MostlyFailing,
    BusiestFailing,
    Unreviewed,
}

/// What a site's open findings came to when they were last counted. This is a stored shape.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Summary {
    pub critical: u64,
    pub warning: u64,
    pub notice: u64,
    /// Of the gravest finding, or of the costliest among several as grave.
    pub headline: Option<String>,
    pub clicks: u64,
    pub counted: Counted,
    pub are_busiest_failing: bool,
}

/// Where the site's counters stood.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Counted {
    pub regrouped: u64,
    pub confirmed_drops: u64,
    pub unconfirmed_drops: u64,
    pub dropped_clicks: u64,
}

impl Counted {
    pub fn of(tally: &Tally, today: Day) -> Counted {
        Counted {
            regrouped: tally.get(REGROUPED),
            confirmed_drops: tally.still_dropped(today),
            unconfirmed_drops: tally.confirming(),
            dropped_clicks: tally.still_dropped_clicks(today),
        }
    }

    pub fn has_other_drops_than(self, other: Counted) -> bool {
        Counted {
            regrouped: other.regrouped,
            ..self
        } != other
    }

    fn drops(self) -> u64 {
        self.confirmed_drops + self.unconfirmed_drops
    }
}

impl Summary {
    pub fn of(reports: &[Report], counted: Counted, are_busiest_failing: bool) -> Summary {
        let open = || {
            reports
                .iter()
                .filter(|report| report.state == FindingState::Open)
        };
        let with = |severity| open().filter(|report| report.severity == severity).count() as u64;
        let clicks_of = |report: &Report| report.estimated_clicks.unwrap_or(report.clicks);
        let gravest = open().max_by_key(|report| (report.severity, clicks_of(report), report.urls));
        Summary {
            critical: with(Severity::Critical),
            warning: with(Severity::Warning),
            notice: with(Severity::Notice),
            headline: gravest.map(|report| report.headline.clone()),
            clicks: gravest.map_or(0, clicks_of),
            counted,
            are_busiest_failing,
        }
    }
}

impl Doubt {
    pub fn of_counters(tally: &Tally, summary: Option<&Summary>, today: Day) -> Option<Doubt> {
        let total = tally.total();
        let fresh = (total - tally.get(Status::Unchecked.into_str()))
            .saturating_sub(tally.view(View::Stale, today));
        if tally.failing() * 2 > total {
            return Some(Doubt::MostlyFailing);
        }
        if summary.is_some_and(|summary| summary.are_busiest_failing) {
            return Some(Doubt::BusiestFailing);
        }
        if fresh == 0 || (fresh * 2 < total && fresh < ENOUGH_VERDICTS) {
            return Some(Doubt::BarelyChecked);
        }
        let Some(Summary {
            counted: before, ..
        }) = summary
        else {
            return Some(Doubt::Unreviewed);
        };
        let now = Counted::of(tally, today);
        let new_drops = now.drops().saturating_sub(before.drops());
        let may_matter = new_drops >= DROPS_THAT_MAY_MATTER
            || new_drops * 20 >= total
            || now.dropped_clicks >= before.dropped_clicks + CLICKS_THAT_MAY_MATTER;
        may_matter.then_some(Doubt::Unreviewed)
    }

    pub fn reason(self) -> &'static str {
        match self {
            Doubt::Paused => "The site is paused, so nothing is checked.",
            Doubt::Blind => "We cannot get verdicts from Google; the site's problems say why.",
            Doubt::NoKey => "The site has no Google key, so only live checks see anything.",
            Doubt::NoBudget => "The site's limits leave no automatic inspection.",
            Doubt::SitemapFailing => "A sitemap cannot be read, so some pages may not be watched.",
            Doubt::BarelyChecked => "Too few pages have a recent verdict to judge the site by.",
            Doubt::MostlyFailing => "Most pages cannot be inspected.",
            Doubt::BusiestFailing => "The pages that earn most of the clicks cannot be inspected.",
            Doubt::Unreviewed => "The latest verdicts have yet to be weighed.",
        }
    }
}

impl Health {
    pub fn of(summary: Option<&Summary>, doubt: Option<Doubt>) -> Health {
        match (summary, doubt) {
            // Its findings are of a time that is past.
            (_, Some(Doubt::Paused | Doubt::Blind)) | (None, _) => Health::Unknown,
            (Some(summary), _) if summary.critical > 0 => Health::Critical,
            (Some(summary), _) if summary.warning > 0 => Health::Warning,
            (_, Some(_)) => Health::Unknown,
            (_, None) => Health::Ok,
        }
    }

    pub fn label(self) -> &'static str {
        match self {
            Health::Ok => "Healthy",
            Health::Unknown => "Unknown",
            Health::Warning => "Warning",
            Health::Critical => "Critical",
        }
    }
}
