//! Keeps back the events of a segment whose finding has been told, so that they go in a few
//! messages and not in one an hour. None is ever discarded, and none waits for ever.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use chrono::TimeDelta;
use indexwatch_core::event::{Event, EventKind};
use indexwatch_core::finding::{Finding, FindingKind, Trouble, segment_digest};
use indexwatch_core::time::Time;
use indexwatch_core::url::UrlId;
use indexwatch_store::Range;
use indexwatch_store::items::{AlertItem, Hold, Site};

use crate::Context;

const DROPS_WAIT: TimeDelta = TimeDelta::hours(24);
/// Google takes about a week to come back to a segment, and the daily budget as long again to see it all.
const RECOVERIES_WAIT: TimeDelta = TimeDelta::days(14);
/// Fewer come back within a message or two anyway.
const MANY_PAGES: u64 = 10;

/// What is to be let go of a segment's events. Recoveries never go without the drops before them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Release {
    Drops,
    All,
}

fn overdue(hold: &Hold, now: Time) -> Option<Release> {
    let has_waited =
        |since: Option<Time>, wait| since.is_some_and(|since| (now - since).abs() >= wait);
    if has_waited(hold.recoveries_since, RECOVERIES_WAIT) {
        Some(Release::All)
    } else if has_waited(hold.drops_since, DROPS_WAIT) {
        Some(Release::Drops)
    } else {
        None
    }
}

pub fn is_due(site: &Site, now: Time) -> bool {
    site.state
        .held_alerts
        .values()
        .any(|hold| overdue(hold, now).is_some())
}

pub struct Holding<'a> {
    context: &'a Context,
    site: &'a Site,
    /// Someone has asked for a pass, and may not ask again for a day, so no drop is held.
    hurry: bool,
    /// The findings about drops that have been told and are not over.
    told: Vec<Finding>,
    holds: BTreeMap<String, Hold>,
    releases: BTreeMap<String, Release>,
    /// Segments whose first recoveries go in this turn.
    recovering: BTreeSet<String>,
}

impl<'a> Holding<'a> {
    pub async fn load(context: &'a Context, site: &'a Site, hurry: bool) -> Result<Holding<'a>> {
        let mut told = context
            .store
            .values(&site.keys().findings(), Range::all())
            .await?;
        told.retain(|finding| {
            finding.told.is_some() && matches!(finding.subject.trouble, Trouble::Dropped(_))
        });
        let mut holding = Holding {
            context,
            site,
            hurry,
            told,
            holds: site.state.held_alerts.clone(),
            releases: BTreeMap::new(),
            recovering: BTreeSet::new(),
        };
        for (segment, hold) in &site.state.held_alerts {
            if holding.told_in(segment).next().is_none() {
                holding.release(segment, Release::All);
            }
            if let Some(release) = overdue(hold, context.now()).or(hurry.then_some(Release::Drops))
            {
                holding.release(segment, release);
            }
        }
        Ok(holding)
    }

    fn told_in<'s>(&'s self, segment: &'s str) -> impl Iterator<Item = &'s Finding> {
        self.told
            .iter()
            .filter(move |finding| finding.subject.segment.as_deref() == Some(segment))
    }

    fn release(&mut self, segment: &str, release: Release) {
        let known = self.releases.entry(segment.to_owned()).or_insert(release);
        *known = release.max(*known);
    }

    /// Stores the items that are to wait, and returns the others. News of findings must come first.
    pub async fn sort(&mut self, items: Vec<AlertItem>) -> Result<Vec<AlertItem>> {
        let keys = self.site.keys();
        let mut to_tell = Vec::new();
        let mut writes = Vec::new();
        for item in items {
            match &item {
                AlertItem::Finding(news) => {
                    if let Some(segment) = &news.finding.segment {
                        let is_end = news.development.is_ending()
                            && news.finding.kind == FindingKind::Dropped;
                        self.release(segment, if is_end { Release::All } else { Release::Drops });
                    }
                }
                AlertItem::Event(event) => {
                    if let Some(segment) = &event.segment
                        && self.holds_back(segment, event).await?
                    {
                        let key = format!(
                            "{}{}",
                            prefix(segment, event.kind, event.url.as_deref()),
                            event.id
                        );
                        writes.push(keys.held_alerts().key(key).put(event));
                        continue;
                    }
                }
            }
            to_tell.push(item);
        }
        // The hold is noted first, or a crash could leave events that nothing comes back for.
        self.save().await?;
        self.context.store.write_all(writes).await?;
        Ok(to_tell)
    }

    async fn holds_back(&mut self, segment: &str, event: &Event) -> Result<bool> {
        let now = self.context.now();
        let hold = self.holds.get(segment).copied().unwrap_or_default();
        match event.kind {
            // An incident says again what its finding has said, so it waits with the drops.
            EventKind::Dropped | EventKind::Incident => {
                if hold.recoveries_since.is_some() && self.has_held_recovery(segment, event).await?
                {
                    self.release(segment, Release::All);
                }
                let is_told = self
                    .told_in(segment)
                    .any(|finding| finding.subject.trouble.cause() == event.cause());
                if !is_told
                    || self.hurry
                    || event.priority.is_some()
                    || self.releases.contains_key(segment)
                {
                    return Ok(false);
                }
                self.holds
                    .entry(segment.to_owned())
                    .or_default()
                    .drops_since
                    .get_or_insert(now);
                Ok(true)
            }
            EventKind::Recovered => {
                let is_large = self
                    .told_in(segment)
                    .any(|finding| finding.worst.urls >= MANY_PAGES);
                let is_released = self.releases.get(segment) == Some(&Release::All);
                if is_large && hold.is_recovering && !is_released && event.priority.is_none() {
                    self.holds
                        .entry(segment.to_owned())
                        .or_default()
                        .recoveries_since
                        .get_or_insert(now);
                    return Ok(true);
                }
                self.release(segment, Release::Drops);
                if is_large {
                    self.recovering.insert(segment.to_owned());
                }
                Ok(false)
            }
            _ => Ok(false),
        }
    }

    async fn has_held_recovery(&self, segment: &str, drop: &Event) -> Result<bool> {
        let range =
            Range::first(1).under(prefix(segment, EventKind::Recovered, drop.url.as_deref()));
        Ok(!self
            .context
            .store
            .values(&self.site.keys().held_alerts(), range)
            .await?
            .is_empty())
    }

    /// The starts of the keys of the held events that are now to be told.
    pub fn released(&self) -> Vec<String> {
        let mut prefixes = Vec::new();
        for (segment, release) in self
            .releases
            .iter()
            .filter(|(segment, _)| self.holds.contains_key(*segment))
        {
            prefixes.push(prefix(segment, EventKind::Dropped, None));
            prefixes.push(prefix(segment, EventKind::Incident, None));
            if *release == Release::All {
                prefixes.push(prefix(segment, EventKind::Recovered, None));
            }
        }
        prefixes
    }

    /// For when those have all been handed on.
    pub async fn finish(mut self) -> Result<()> {
        for (segment, release) in std::mem::take(&mut self.releases) {
            let is_over = self.told_in(&segment).next().is_none();
            let hold = self.holds.entry(segment.clone()).or_default();
            hold.drops_since = None;
            hold.is_recovering =
                !is_over && (hold.is_recovering || self.recovering.contains(&segment));
            if release == Release::All {
                hold.recoveries_since = None;
            }
        }
        self.holds.retain(|_, hold| *hold != Hold::default());
        self.save().await
    }

    async fn save(&self) -> Result<()> {
        if self.holds.is_empty() && self.site.state.held_alerts.is_empty() && self.told.is_empty() {
            return Ok(());
        }
        let note = self
            .context
            .update_state(self.site, |state| state.held_alerts.clone_from(&self.holds));
        note.await.map(drop)
    }
}

fn prefix(segment: &str, kind: EventKind, url: Option<&str>) -> String {
    let page = url.map_or(String::new(), |url| format!("{}#", UrlId::of(url)));
    format!("{}#{kind}#{page}", segment_digest(segment))
}
