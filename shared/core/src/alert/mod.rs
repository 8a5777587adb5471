//! Turns a site's untold events into one message: grouped by cause and folder, the costliest first.

mod parts;
mod people;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;

use crate::event::{Event, EventKind};
use crate::text::count;
use crate::url::folder;
use crate::verdict::Status;

pub use parts::{MAX_BODY_BYTES, Part};

#[derive(Clone, Debug, Serialize)]
pub struct Group {
    pub kind: EventKind,
    pub status: Option<Status>,
    pub folder: Option<String>,
    pub headline: String,
    pub next_step: Option<String>,
    /// Of `events`. A part of a message may hold only some of the group's.
    pub clicks: u64,
    pub total_events: usize,
    pub total_clicks: u64,
    pub events: Vec<Event>,
}

#[derive(Clone, Debug)]
pub struct Alert {
    pub site: String,
    pub site_url: String,
    pub groups: Vec<Group>,
}

impl Alert {
    pub fn new(site: &str, site_url: &str, mut events: Vec<Event>) -> Alert {
        events.sort_by_key(|event| {
            (
                Reverse(event.clicks),
                Reverse(event.priority),
                event.url.as_ref().map(String::len),
                event.at,
            )
        });
        let mut grouped = BTreeMap::<_, Vec<Event>>::new();
        for event in events {
            let folder = event.url.as_deref().map(|url| folder(url).to_owned());
            grouped
                .entry((event.kind, event.status, folder))
                .or_default()
                .push(event);
        }
        let mut groups: Vec<Group> = grouped
            .into_iter()
            .map(|((kind, status, folder), events)| group(kind, status, folder, events))
            .collect();
        groups.sort_by_key(|it| {
            (
                it.kind,
                Reverse(it.clicks),
                Reverse(it.events[0].priority),
                Reverse(it.events.len()),
            )
        });
        Alert {
            site: site.to_owned(),
            site_url: site_url.to_owned(),
            groups,
        }
    }
}

fn group(
    kind: EventKind,
    status: Option<Status>,
    folder: Option<String>,
    events: Vec<Event>,
) -> Group {
    let place = folder.as_deref().unwrap_or_default();
    let pages = format!("{} in {place}", count(events.len() as u64, "page"));
    let advice = status.map(Status::next_step);
    let (mut headline, next_step) = match kind {
        EventKind::AccessLost => (
            "Access to Search Console is lost".into(),
            Some("Run `indexwatch doctor`."),
        ),
        EventKind::Blind => (
            "Monitoring is blind: drops would go unseen".into(),
            Some("Run `indexwatch doctor`."),
        ),
        EventKind::Problem => (
            "The site needs a person".into(),
            Some("Run `indexwatch status`."),
        ),
        EventKind::AlertExpired => (
            "An alert was never delivered".into(),
            Some("Read `indexwatch events`."),
        ),
        EventKind::SitemapFailed => (
            "A sitemap failed".into(),
            Some("Mend the cause that is named; the file's URLs stay watched meanwhile."),
        ),
        EventKind::Incident => (
            format!("Incident: many pages in {place} have dropped"),
            Some("Look for one cause: a template, robots.txt or a recent deploy."),
        ),
        EventKind::Unindexable => (
            format!("{pages} can no longer be indexed"),
            Some("Mend or revert the change before Google crawls it."),
        ),
        EventKind::Dropped => (
            format!(
                "{pages} dropped: {}",
                status.map_or("", Status::label).to_lowercase()
            ),
            advice,
        ),
        EventKind::CanonicalOverruled => (
            format!("Google chose another canonical for {pages}"),
            Some(Status::Duplicate.next_step()),
        ),
        EventKind::AccessBack => ("Access to Search Console is back".into(), None),
        EventKind::BlindEnded => ("Monitoring works again".into(), None),
        EventKind::ProblemEnded => ("A problem has ended".into(), None),
        EventKind::SitemapBack => ("The sitemaps are sound again".into(), None),
        EventKind::Recovered => (format!("{pages} recovered"), None),
        EventKind::FirstIndexed => (format!("{pages} indexed for the first time"), None),
    };
    let clicks = events.iter().map(|event| u64::from(event.clicks)).sum();
    if clicks > 0 && next_step.is_some() {
        headline += &format!(" ({} in 28 days at risk)", count(clicks, "click"));
    }
    Group {
        kind,
        status,
        folder,
        headline,
        next_step: next_step.map(str::to_owned),
        clicks,
        total_events: events.len(),
        total_clicks: clicks,
        events,
    }
}
