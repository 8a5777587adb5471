//! Turns a site's untold events into one message: grouped by cause and folder, the costliest first.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::event::{Event, EventKind};
use crate::text::{clip, count, slack};
use crate::url::folder;
use crate::verdict::Status;

const SLACK_GROUPS: usize = 8;
const SLACK_PAGES: usize = 3;
/// Slack may split longer text into several messages.
const SLACK_LENGTH: usize = 3700;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Group {
    pub kind: EventKind,
    pub status: Option<Status>,
    pub folder: Option<String>,
    pub headline: String,
    pub next_step: Option<String>,
    pub clicks: u64,
    pub events: Vec<Event>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Alert {
    pub site: String,
    pub site_url: String,
    pub urls: Vec<String>,
    pub groups: Vec<Group>,
    /// More events were waiting than one message holds.
    #[serde(skip)]
    pub has_sequel: bool,
}

impl Alert {
    pub fn new(site: &str, site_url: &str, mut events: Vec<Event>) -> Alert {
        events.sort_by_key(|event| {
            (Reverse(event.clicks), Reverse(event.priority), event.url.as_ref().map(String::len), event.at)
        });
        let mut grouped = BTreeMap::<_, Vec<Event>>::new();
        for event in events {
            let folder = event.url.as_deref().map(|url| folder(url).to_owned());
            grouped.entry((event.kind, event.status, folder)).or_default().push(event);
        }
        let mut groups: Vec<Group> =
            grouped.into_iter().map(|((kind, status, folder), events)| group(kind, status, folder, events)).collect();
        groups
            .sort_by_key(|it| (it.kind, Reverse(it.clicks), Reverse(it.events[0].priority), Reverse(it.events.len())));
        let urls = groups.iter().flat_map(|group| &group.events).filter_map(|event| event.url.clone()).collect();
        Alert { site: site.to_owned(), site_url: site_url.to_owned(), urls, groups, has_sequel: false }
    }

    pub fn slack_text(&self) -> String {
        let mut text = format!("*indexwatch: {}*", slack(&self.site_url));
        for (index, group) in self.groups.iter().enumerate() {
            let part = group.slack_text();
            if index == SLACK_GROUPS || (index > 0 && text.len() + part.len() > SLACK_LENGTH) {
                let rest: usize = self.groups[index..].iter().map(|group| group.events.len()).sum();
                text += &format!("\n…and {}: see `indexwatch events {}`.", count(rest as u64, "more event"), self.site);
                break;
            }
            text += &part;
        }
        if self.has_sequel {
            text += "\nThese counts are not the whole: more events follow in the next message.";
        }
        text
    }
}

impl Group {
    fn slack_text(&self) -> String {
        let mut text = format!("\n\n*{}*", slack(&clip(&self.headline, 300)));
        for event in self.events.iter().take(SLACK_PAGES) {
            let facts = [event.url.as_deref(), Some(&event.detail), event.finding.as_deref()];
            let line: Vec<_> = facts.into_iter().flatten().map(|fact| slack(&clip(fact, 400))).collect();
            text += &format!("\n• {}", line.join(" · "));
        }
        if self.events.len() > SLACK_PAGES {
            text += &format!("\n• and {} more", self.events.len() - SLACK_PAGES);
        }
        self.next_step.iter().fold(text, |text, step| format!("{text}\nNext: {step}"))
    }
}

fn group(kind: EventKind, status: Option<Status>, folder: Option<String>, events: Vec<Event>) -> Group {
    let place = folder.as_deref().unwrap_or_default();
    let pages = format!("{} in {place}", count(events.len() as u64, "page"));
    let advice = status.map(Status::next_step);
    let (mut headline, next_step) = match kind {
        EventKind::AccessLost => ("Access to Search Console is lost".into(), Some("Run `indexwatch doctor`.")),
        EventKind::SitemapFailed => {
            ("A sitemap failed".into(), Some("Open the sitemap's address; no URL is removed meanwhile."))
        }
        EventKind::Incident => (
            format!("Incident: many pages in {place} have dropped"),
            Some("Look for one cause: a template, robots.txt or a recent deploy."),
        ),
        EventKind::Unindexable => {
            (format!("{pages} can no longer be indexed"), Some("Mend or revert the change before Google crawls it."))
        }
        EventKind::Dropped => (format!("{pages} dropped: {}", status.map_or("", Status::label).to_lowercase()), advice),
        EventKind::CanonicalOverruled => {
            (format!("Google chose another canonical for {pages}"), Some(Status::Duplicate.next_step()))
        }
        EventKind::AccessBack => ("Access to Search Console is back".into(), None),
        EventKind::SitemapBack => ("The sitemaps are sound again".into(), None),
        EventKind::Recovered => (format!("{pages} recovered"), None),
        EventKind::FirstIndexed => (format!("{pages} indexed for the first time"), None),
    };
    let clicks = events.iter().map(|event| u64::from(event.clicks)).sum();
    if clicks > 0 && next_step.is_some() {
        headline += &format!(" ({} in 28 days at risk)", count(clicks, "click"));
    }
    Group { kind, status, folder, headline, next_step: next_step.map(str::to_owned), clicks, events }
}
