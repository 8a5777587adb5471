//! Which of a site's URLs are wanted.

use crate::cause::Cause;
use crate::live::LiveChanges;
use crate::record::view::View;
use crate::record::{Facts, ListStanding, Monitoring, Tier};
use crate::status::Status;
use crate::trouble::FindingId;
use crate::url::{folder, normalise, path};
use crate::watchlist::{ListId, Miss, Outcome};

#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// Any of them; or any at all, if it is empty.
    pub statuses: Vec<Status>,
    pub causes: Vec<Cause>,
    pub segment: Option<String>,
    pub tier: Option<Tier>,
    /// Without one, the active URLs or, with `on_lists`, any.
    pub monitoring: Option<Monitoring>,
    pub view: Option<View>,
    /// Text that the address contains, in any case, escaped or not.
    pub search: Option<String>,
    pub folder: Option<Folder>,
    /// A sitemap file's id.
    pub sitemap: Option<String>,
    pub finding: Option<FindingId>,
    /// What a finding about a live change goes by.
    pub live: LiveChanges,
    /// A URL must be as each of them asks.
    pub on_lists: Vec<OnList>,
}

#[derive(Clone, Debug, Default)]
pub struct OnList {
    /// `None` for a list that is no more, and has no URLs.
    pub list: Option<ListId>,
    /// Any of them; or any at all, if it is empty.
    pub outcomes: Vec<Outcome>,
    pub miss: Option<Miss>,
}

impl OnList {
    pub(super) fn admits(&self, standing: &ListStanding) -> bool {
        self.list == Some(standing.list)
            && (self.outcomes.is_empty() || self.outcomes.contains(&standing.outcome))
            && self.miss.is_none_or(|miss| standing.miss == Some(miss))
    }
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum InvalidFilter {
    #[error("`segment`: the site has none called \"{name}\"; it has {known}")]
    Segment { name: String, known: String },
    #[error(
        "`q` is too long to search for; give a part of the address, or the whole of it as `url`"
    )]
    Search,
}

impl Filter {
    pub fn admits_monitoring(&self, monitoring: Monitoring) -> bool {
        match self.monitoring {
            Some(wanted) => monitoring == wanted,
            None => monitoring == Monitoring::Active || !self.on_lists.is_empty(),
        }
    }

    /// `today` is a day number.
    pub(super) fn admits(&self, facts: &Facts, today: i32) -> bool {
        self.admits_monitoring(facts.monitoring)
            && (self.statuses.is_empty() || self.statuses.contains(&facts.status))
            && (self.causes.is_empty() || self.causes.contains(&facts.cause))
            && self.tier.is_none_or(|tier| facts.tier == tier)
            && self.view.is_none_or(|view| view.holds(facts, today))
    }
}

/// A folder at any depth. Its text ends with a slash.
#[derive(Clone, Debug, PartialEq)]
pub enum Folder {
    /// On one host.
    Address(String),
    /// On any of the site's hosts.
    Path(String),
    /// A top folder exactly as a site's stats count it: in that one spelling, and with a host's root
    /// standing for the pages that are in no folder.
    Top(String),
}

impl Folder {
    /// Takes a whole address or a path, with or without its escapes and its outer slashes.
    pub fn parse(text: &str) -> Folder {
        let closed = |text: &str| {
            if text.ends_with('/') {
                text.to_owned()
            } else {
                format!("{text}/")
            }
        };
        match normalise(text) {
            Some(url) if url.path() == "/" || folder(url.as_str()) == text => {
                Folder::Top(folder(url.as_str()).to_owned())
            }
            Some(url) => Folder::Address(closed(url.as_str())),
            None => {
                let on_some_host = format!("http://host/{}", text.trim().trim_start_matches('/'));
                let url = normalise(&on_some_host).map_or(on_some_host, String::from);
                Folder::Path(closed(path(&url)))
            }
        }
    }

    pub(super) fn holds(&self, url: &str) -> bool {
        match self {
            Folder::Address(prefix) => starts_with(url, prefix),
            Folder::Path(prefix) => starts_with(path(url), prefix),
            Folder::Top(top) => folder(url) == top,
        }
    }
}

/// The digits of an escape may be in either case.
fn starts_with(text: &str, prefix: &str) -> bool {
    let Some(start) = text.as_bytes().get(..prefix.len()) else {
        return false;
    };
    let prefix = prefix.as_bytes();
    let is_in_escape = |place: usize| prefix[place.saturating_sub(2)..place].contains(&b'%');
    start.eq_ignore_ascii_case(prefix)
        && (0..prefix.len()).all(|place| start[place] == prefix[place] || is_in_escape(place))
}
