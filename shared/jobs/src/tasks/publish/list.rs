//! Draws up the day's Request-indexing list, from what Google and the live pages say now.

use std::collections::{BTreeSet, HashMap};

use anyhow::Result;
use chrono::TimeDelta;
use indexwatch_core::publish::Published;
use indexwatch_core::publish::followed::{FollowedPage, PATIENCE, Standing};
use indexwatch_core::publish::requests::{Need, RequestItem};
use indexwatch_core::record::{ChangeKind, UrlRecord};
use indexwatch_core::time::{Time, quota_day};
use indexwatch_core::url::UrlId;
use indexwatch_store::items::{PublishRun, Site};

use super::followed::Followed;
use super::submit;
use super::visitor::Visitor;
use crate::Context;

/// A verdict older than this is asked for again before its page is listed.
const FRESH_FOR: TimeDelta = TimeDelta::minutes(15);
const LOOK_AT_REQUESTED_FOR: TimeDelta = TimeDelta::minutes(2);

pub fn property_link(site: &Site) -> String {
    let property = site
        .state
        .properties
        .last()
        .map_or(site.settings.url.as_str(), |property| &property.name);
    format!(
        "https://search.google.com/search-console?resource_id={}",
        url::form_urlencoded::byte_serialize(property.as_bytes()).collect::<String>()
    )
}

struct Drawing<'a> {
    context: &'a Context,
    site: &'a Site,
    followed: &'a mut Followed,
    run: &'a mut PublishRun,
    visitor: Visitor<'a>,
    /// The pages that this run has fetched, and those that it has asked Google about.
    fetched: BTreeSet<UrlId>,
    asked: BTreeSet<UrlId>,
    has_failed: bool,
}

/// Takes the run's pages into `followed`, gives `run` its list, and notes on each page what became of it.
pub async fn draw_up(
    context: &Context,
    site: &Site,
    followed: &mut Followed,
    pages: &mut [Published],
    run: &mut PublishRun,
) -> Result<()> {
    for page in pages.iter().filter(|page| page.live.is_some()) {
        followed.take_in(site, page, run.day, context.now());
    }
    if pages.iter().any(|page| page.change.is_some()) {
        followed.add_leading_pages(context, site, run.day).await?;
    }
    let mut drawing = Drawing {
        context,
        site,
        followed,
        run,
        visitor: Visitor::new(context, site),
        fetched: pages.iter().map(|page| UrlId::of(&page.url)).collect(),
        asked: BTreeSet::new(),
        has_failed: false,
    };
    drawing.bring_up_to_date().await?;
    let needs = drawing.verified_needs().await?;
    let room = drawing.room();
    run.carried_over = needs.len().saturating_sub(room);
    run.queue = needs
        .iter()
        .take(room)
        .map(|need| item(site, followed, need))
        .collect();
    let places: HashMap<&str, usize> = needs.iter().map(|it| it.url.as_str()).zip(1..).collect();
    for page in pages {
        let record = followed.record(UrlId::of(&page.url));
        let progress = followed.find(&page.url);
        page.google = record.and_then(|record| verdict_since(record, page.at.min(context.now())));
        page.request = Some(match places.get(page.url.as_str()) {
            Some(place) => format!("SC request queued #{place}"),
            None => why_not_listed(page, progress),
        });
        if page.change != Some(ChangeKind::Removed) {
            page.outcome = progress.and_then(|it| it.outcome(&site.settings.publish.schedule));
        }
    }
    Ok(())
}

/// The owner may have requested these, and said so in a thread that could not be read.
pub fn warn_of_repeats(followed: &Followed, items: &mut [RequestItem]) {
    for item in items {
        if followed
            .find(&item.url)
            .is_some_and(|page| page.listed_at.is_some())
        {
            item.reason += "; listed before, so only tick it if you have replied \"done\" (Slack could not be read)";
        }
    }
}

impl Drawing<'_> {
    /// Once a day Google is asked about every page that awaits a request or its effect.
    async fn bring_up_to_date(&mut self) -> Result<()> {
        let Drawing { context, site, .. } = *self;
        let now = context.now();
        let mut awaited = Vec::new();
        let mut requested = Vec::new();
        for page in self.followed.pages() {
            if page.awaits_request() {
                awaited.push(page.id());
            } else if is_lately_requested(page, now) {
                awaited.push(page.id());
                requested.push(page.id());
            }
        }
        let ids: BTreeSet<UrlId> = self.fetched.iter().chain(&awaited).copied().collect();
        let ids = Vec::from_iter(ids);
        self.followed.read_records(context, site, &ids).await?;
        self.ask(&awaited, |page, record| is_stale(page, record, now))
            .await?;
        self.followed.catch_up(context, site).await?;
        self.followed.observe_all(context, site).await?;
        let limited = context.for_at_most(LOOK_AT_REQUESTED_FOR);
        fastrand::shuffle(&mut requested);
        for id in requested {
            if limited.out_of_time() {
                break;
            }
            self.fetch(id).await?;
        }
        Ok(())
    }

    /// Checking one page may take it off the list and let the next in, which is then checked too.
    async fn verified_needs(&mut self) -> Result<Vec<Need>> {
        let Drawing { context, site, .. } = *self;
        let mut verified = BTreeSet::new();
        loop {
            let needs = self.needs();
            let shown = needs.iter().take(self.room());
            let unverified: Vec<UrlId> = shown
                .map(|need| UrlId::of(&need.url))
                .filter(|id| verified.insert(*id))
                .collect();
            if unverified.is_empty() || context.out_of_time() {
                return Ok(needs);
            }
            for id in &unverified {
                self.fetch(*id).await?;
            }
            let fresh_from = context.now() - FRESH_FOR;
            self.ask(&unverified, |_, record| {
                record.checked_at < Some(fresh_from)
            })
            .await?;
            self.followed.observe(context, site, &unverified).await?;
        }
    }

    fn needs(&self) -> Vec<Need> {
        let need = |page: &FollowedPage| page.need(self.followed.record(page.id())?, self.run.day);
        let mut needs: Vec<Need> = self.followed.pages().filter_map(need).collect();
        needs.sort();
        needs
    }

    fn room(&self) -> usize {
        let publish = &self.site.settings.publish;
        let made = self
            .followed
            .pages()
            .filter(|page| page.list_day(&publish.schedule) == Some(self.run.day))
            .count();
        (publish.limits.requests_per_day as usize).saturating_sub(made)
    }

    async fn fetch(&mut self, id: UrlId) -> Result<()> {
        if !self.context.out_of_time()
            && self.fetched.insert(id)
            && let Some(page) = self.followed.get_mut(id)
            && page.is_open()
        {
            page.set_fault(self.visitor.confirmed_fault(&page.url).await?);
        }
        Ok(())
    }

    async fn ask(
        &mut self,
        ids: &[UrlId],
        is_wanted: impl Fn(&FollowedPage, &UrlRecord) -> bool,
    ) -> Result<()> {
        // After one failure the rest would fail too, and the timer asks again anyway.
        if self.run.dry_run || self.has_failed {
            return Ok(());
        }
        let mut records = Vec::new();
        for record in ids.iter().filter_map(|id| self.followed.record(*id)) {
            if let Some(page) = self.followed.find(&record.url)
                && record.is_active()
                && page.blocking_fault().is_none()
                && is_wanted(page, record)
                && self.asked.insert(record.id())
            {
                records.push(record.clone());
            }
        }
        let error = submit::inspect(self.context, self.site, &records).await?;
        self.has_failed = error.is_some();
        self.run.errors.extend(error);
        Ok(())
    }
}

fn is_lately_requested(page: &FollowedPage, now: Time) -> bool {
    let Some(requested) = &page.requested else {
        return false;
    };
    let since = page
        .changed_at
        .map_or(requested.at, |at| at.max(requested.at));
    page.standing() == Standing::OnItsWay && now - since <= PATIENCE
}

/// Its verdict is from before today, or from before the change or the request.
fn is_stale(page: &FollowedPage, record: &UrlRecord, now: Time) -> bool {
    let requested_at = page.requested.as_ref().map(|requested| requested.at);
    let is_due = record.due_trigger.is_some_and(|trigger| trigger.at <= now);
    let is_from_today = record
        .checked_at
        .is_some_and(|at| quota_day(at) >= quota_day(now));
    is_due || !is_from_today || record.checked_at < requested_at.max(page.changed_at)
}

fn item(site: &Site, followed: &Followed, need: &Need) -> RequestItem {
    let link = followed
        .record(UrlId::of(&need.url))
        .and_then(|record| record.verdict.as_ref()?.link.clone());
    RequestItem {
        url: need.url.clone(),
        reason: need.reason.clone(),
        link: link.unwrap_or_else(|| property_link(site)),
        requested: None,
    }
}

/// What Google has said of the page, unless that is older than its change.
fn verdict_since(record: &UrlRecord, changed_at: Time) -> Option<String> {
    if record.checked_at < Some(changed_at) {
        return None;
    }
    let verdict = record.verdict.as_ref()?;
    let words = verdict.coverage.as_deref();
    Some(format!(
        "{}: {}",
        verdict.verdict,
        words.unwrap_or(verdict.status.label())
    ))
}

/// In the changelog's words.
fn why_not_listed(page: &Published, progress: Option<&FollowedPage>) -> String {
    let why = match page.live {
        Some(false) if page.change == Some(ChangeKind::Removed) => "to be removed",
        Some(false) => "not live",
        _ if !page.went_live() => "removed",
        _ if page.indexable == Some(false) => "fails its checks",
        _ if !page.deserves_attention() => "long-tail",
        _ => match progress.map(FollowedPage::standing) {
            Some(Standing::Indexed) => "indexed, and crawled since the change",
            Some(Standing::OnItsWay) => return "SC request waits for an inspection".to_owned(),
            _ => "no longer watched",
        },
    };
    format!("not needed ({why})")
}
