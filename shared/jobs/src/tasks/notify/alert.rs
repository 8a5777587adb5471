//! Turns a message's items into its contents: the findings, and the events by cause and segment, the costliest first.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use indexwatch_core::cause::Cause;
use indexwatch_core::event::{Event, EventKind};
use indexwatch_core::finding::{Development, FindingKind, News, Report};
use indexwatch_core::status::Status;
use indexwatch_core::text::{clip, count};
use indexwatch_core::url::{folder, shared_folder};
use indexwatch_store::items::AlertItem;
use serde::Serialize;

#[derive(Clone, Debug, Serialize)]
pub struct Group {
    pub kind: EventKind,
    pub status: Option<Status>,
    pub cause: Option<Cause>,
    pub segment: Option<String>,
    /// The top folder that its pages share, or else their host's root.
    pub folder: Option<String>,
    pub headline: String,
    pub next_step: Option<String>,
    /// Of `events`. A part of a message may hold only some of the group's.
    pub clicks: u64,
    pub total_events: usize,
    pub total_clicks: u64,
    pub events: Vec<Event>,
}

impl Group {
    /// A line for each of its first events, and one that counts the rest.
    pub(super) fn lines(&self, most: usize) -> Vec<String> {
        let mut lines = Vec::new();
        for event in self.events.iter().take(most) {
            // A problem's detail ends with its next step, so it gets more room.
            let room = if event.url.is_some() { 400 } else { 800 };
            let facts = [
                event.url.as_deref(),
                Some(&event.detail),
                event.finding.as_deref(),
            ];
            let facts: Vec<String> = facts
                .into_iter()
                .flatten()
                .map(|fact| clip(fact, room))
                .collect();
            lines.push(facts.join(" · "));
        }
        if self.events.len() > most {
            lines.push(format!("and {} more", self.events.len() - most));
        }
        lines
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct ToldFinding {
    #[serde(flatten)]
    pub report: Report,
    pub development: Development,
    /// To its pages in the dashboard, if we know where people reach that.
    pub link: Option<String>,
}

impl ToldFinding {
    /// Whether the group's events are of this finding's pages, so that people need not be told twice.
    pub fn speaks_for(&self, group: &Group) -> bool {
        let report = &self.report;
        report.kind == FindingKind::Dropped
            && !self.development.is_ending()
            && matches!(group.kind, EventKind::Dropped | EventKind::Incident)
            && (group.cause, &group.segment) == (report.cause, &report.segment)
    }
}

#[derive(Clone, Debug)]
pub struct Alert {
    pub site: String,
    pub site_url: String,
    pub findings: Vec<ToldFinding>,
    pub groups: Vec<Group>,
}

impl Alert {
    pub fn new(
        site: &str,
        site_url: &str,
        public_url: Option<&str>,
        items: Vec<AlertItem>,
    ) -> Alert {
        let mut events = Vec::new();
        let mut news = Vec::new();
        for item in items {
            match item {
                AlertItem::Event(event) => events.push(event),
                AlertItem::Finding(finding) => news.push(*finding),
            }
        }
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
            // An event that was on its way before an upgrade has no segment.
            let top_folder = event.url.as_deref().map(|url| folder(url).to_owned());
            let place = event.segment.clone().or(top_folder);
            grouped
                .entry((event.kind, event.status, event.cause(), place))
                .or_default()
                .push(event);
        }
        let mut groups: Vec<Group> = grouped.into_values().map(group).collect();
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
            findings: told_findings(site, public_url, news),
            groups,
        }
    }
}

/// The latest news of each: the gravest first, and those that are over last.
fn told_findings(site: &str, public_url: Option<&str>, mut news: Vec<News>) -> Vec<ToldFinding> {
    news.sort_by_key(|news| news.at);
    let latest: BTreeMap<String, News> = news
        .into_iter()
        .map(|news| (news.finding.id.clone(), news))
        .collect();
    let mut findings = Vec::new();
    for News {
        finding,
        development,
        ..
    } in latest.into_values()
    {
        let page = match &finding.filter {
            _ if development == Development::Resolved => "findings?state=resolved".to_owned(),
            Some(filter) => format!("urls?{filter}"),
            None => "unlisted".to_owned(),
        };
        let link = public_url.map(|root| format!("{root}/sites/{site}/{page}"));
        findings.push(ToldFinding {
            report: finding,
            development,
            link,
        });
    }
    findings.sort_by_key(|told| {
        (
            told.development.is_ending(),
            Reverse(told.report.severity),
            told.report.order(),
        )
    });
    findings
}

/// `events` must not be empty.
fn group(events: Vec<Event>) -> Group {
    let Event { kind, status, .. } = events[0];
    let cause = events[0].cause();
    let segment = events[0].segment.clone();
    let folder =
        shared_folder(events.iter().filter_map(|event| event.url.as_deref())).map(str::to_owned);
    let place = match &segment {
        Some(name) if name.contains(' ') => format!("\"{name}\""),
        Some(name) => name.clone(),
        None => folder.clone().unwrap_or_default(),
    };
    let pages = format!("{} in {place}", count(events.len() as u64, "page"));
    let advice = cause.map(Cause::next_step);
    let (mut headline, next_step) = match kind {
        EventKind::AccessLost => (
            "Access to Search Console is lost".into(),
            Some("The site's dashboard leads to the mend, and so does `indexwatch doctor`."),
        ),
        EventKind::Blind => (
            "Monitoring is blind: drops would go unseen".into(),
            Some("The site's dashboard leads to the mend, and so does `indexwatch doctor`."),
        ),
        EventKind::Problem => (
            "The site needs a person".into(),
            Some("The site's dashboard leads to the mend, and `indexwatch status` says more."),
        ),
        EventKind::AlertExpired => (
            "An alert was never delivered".into(),
            Some("See what it was about under Activity, or with `indexwatch events`."),
        ),
        EventKind::SitemapFailed => (
            "A sitemap failed".into(),
            Some("Mend the sitemap. The site's Sitemaps page shows each file's last answer."),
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
                cause.map_or("", Cause::label).to_lowercase()
            ),
            advice,
        ),
        EventKind::CanonicalOverruled => (
            format!("Google chose another canonical for {pages}"),
            Some(Cause::DuplicateOtherCanonical.next_step()),
        ),
        EventKind::AccessBack => ("Access to Search Console is back".into(), None),
        EventKind::BlindEnded => ("Monitoring works again".into(), None),
        EventKind::ProblemEnded => ("A problem has ended".into(), None),
        EventKind::SitemapBack => ("The sitemaps are sound again".into(), None),
        EventKind::Recovered => (format!("{pages} recovered"), None),
        EventKind::WatchlistComplete => (
            format!("{} complete", count(events.len() as u64, "watchlist")),
            None,
        ),
        EventKind::FirstIndexed => (format!("{pages} indexed for the first time"), None),
    };
    let clicks = events.iter().map(|event| u64::from(event.clicks)).sum();
    if clicks > 0 && next_step.is_some() {
        headline += &format!(" ({} in 28 days at risk)", count(clicks, "click"));
    }
    Group {
        kind,
        status,
        cause,
        segment,
        folder,
        headline,
        next_step: next_step.map(str::to_owned),
        clicks,
        total_events: events.len(),
        total_clicks: clicks,
        events,
    }
}
