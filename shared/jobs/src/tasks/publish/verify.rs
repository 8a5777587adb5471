//! Looks at each changed page on the live site, and records the change with its URL.

use anyhow::Result;
use chrono::TimeDelta;
use indexwatch_core::audit::{Grade, Response};
use indexwatch_core::event::{Event, EventKind};
use indexwatch_core::publish::{Class, Published, slash_twin};
use indexwatch_core::record::history::{HistoryEntry, HistoryKind};
use indexwatch_core::record::{ChangeKind, Origin, UrlRecord};
use indexwatch_core::status::Status;
use indexwatch_core::url::UrlId;
use indexwatch_store::items::{LastPublished, Site};
use url::Url;

use super::visitor::{Visitor, landing, own_check};
use crate::submissions::queue_for_indexnow;
use crate::{Context, admission, traffic};

/// Past this many, long-tail pages that only the sitemap reported are taken on trust.
const MAX_LONG_TAIL_AUDITS: usize = 200;
const FAULTS_KEPT: usize = 5;

/// Decides each undecided page. False if time ran out.
pub async fn all(
    context: &Context,
    site: &Site,
    pages: &mut Vec<Published>,
    dry: bool,
) -> Result<bool> {
    let mut visitor = Visitor::new(context, site);
    let mut long_tail = 0;
    for page in pages.iter_mut() {
        let minor = page.class == Class::LongTail && !page.tracked && page.pull.is_none();
        long_tail += usize::from(minor);
        if page.live.is_some() {
            continue;
        }
        if context.out_of_time() {
            return Ok(false);
        }
        let listed_as = UrlId::of(&page.url);
        // The sitemap's word that a page has left is all there is to know.
        if (minor && long_tail > MAX_LONG_TAIL_AUDITS)
            || (page.pull.is_none() && page.change == Some(ChangeKind::Removed))
        {
            page.live = Some(true);
        } else {
            examine(context, site, &mut visitor, page, dry).await?;
        }
        if !dry && !record(context, site, page, listed_as).await? {
            return Ok(false);
        }
    }
    pages.sort_by(|one, other| {
        (&one.url, one.pull.is_none()).cmp(&(&other.url, other.pull.is_none()))
    });
    pages.dedup_by(|later, earlier| later.url == earlier.url);
    Ok(true)
}

async fn examine(
    context: &Context,
    site: &Site,
    visitor: &mut Visitor<'_>,
    page: &mut Published,
    dry: bool,
) -> Result<()> {
    let publish = &site.settings.publish;
    let now = context.now();
    let mut evidence = visitor.fetch(&page.url).await?;
    // A route may differ by a final slash, and a home page may send its visitors on to a language.
    let is_home = page.change.is_none() && page.url == site.settings.url;
    if page.pull.is_some()
        && let Some(Response { url, .. }) = landing(&evidence)
        && (url.as_str() == slash_twin(&page.url)
            || (is_home && *url != evidence.url && site.settings.scope().contains(url)))
    {
        page.url = url.to_string();
        evidence = visitor.auditor.look(&Url::parse(&page.url)?).await;
    }
    let has_waited = now - *page.first_tried_at.get_or_insert(now)
        >= TimeDelta::minutes(publish.deploy_wait_minutes.into());
    let decide = |is_deployed: bool| {
        if is_deployed || has_waited || dry {
            Some(is_deployed)
        } else {
            None
        }
    };
    if page.change == Some(ChangeKind::Removed) {
        let has_left = landing(&evidence).is_some_and(|response| {
            response.url != evidence.url || matches!(response.status, 404 | 410)
        });
        let is_gone = has_left || visitor.is_stand_in(&evidence).await?;
        page.live = decide(is_gone);
        page.faults.clear();
        if !is_gone {
            page.faults.push(own_check(
                "removed",
                Grade::Warn,
                "was removed from the repository, but still answers",
            ));
        }
        return Ok(());
    }
    let is_listed = visitor.is_listed(&evidence).await?;
    visitor
        .auditor
        .look_around(&mut evidence, Some(is_listed))
        .await;
    let glance = visitor.judge(&evidence).await?;
    page.live = decide(glance.is_live);
    page.indexable = glance.indexable;
    page.faults = glance.faults;
    if page.class == Class::New
        && !page.tracked
        && publish
            .tracked
            .iter()
            .any(|tracked| tracked.question.is_some())
    {
        let place = page
            .faults
            .partition_point(|fault| fault.result < Grade::Warn);
        page.faults.insert(
            place,
            own_check(
                "tracked",
                Grade::Warn,
                "is a new buyer page that answers no tracked question",
            ),
        );
    }
    page.faults.truncate(FAULTS_KEPT);
    Ok(())
}

/// False if time ran out.
async fn record(
    context: &Context,
    site: &Site,
    page: &mut Published,
    listed_as: UrlId,
) -> Result<bool> {
    let write = async {
        let known = context.store.page(&site.keys(), &page.url).await?;
        if let Some(record) = &known {
            page.url.clone_from(&record.url);
        }
        let would_join = page.change != Some(ChangeKind::Removed)
            && known.is_none_or(|record| record.would_rejoin());
        let fits = !would_join || admission::room(context, site).await? > 0;
        if !fits && page.live == Some(true) {
            page.faults.push(own_check(
                "max_urls",
                Grade::Warn,
                "is not watched, since the site is at its `max_urls`",
            ));
        }
        write_progress(context, site, page, listed_as, fits).await
    };
    Ok(admission::in_turn(context, site, write)
        .await?
        .transpose()?
        .is_some())
}

/// The page's progress is written with its record, so a change is queued for the search engines exactly once.
async fn write_progress(
    context: &Context,
    site: &Site,
    page: &Published,
    listed_as: UrlId,
    fits: bool,
) -> Result<()> {
    let keys = site.keys();
    let id = UrlId::of(&page.url);
    let now = context.now();
    let is_unindexable = page.live.is_some() && page.indexable == Some(false);
    let broken = if is_unindexable {
        page.pull.as_ref().zip(page.faults.first())
    } else {
        None
    };
    let clicks = if broken.is_some() {
        let id = UrlId::of_page(&page.url);
        traffic::load_some(context, site, &[id])
            .await?
            .of_page(id)
            .clicks
    } else {
        0
    };
    let edit = context
        .store
        .edit_url(&keys, id, context.now(), |record, effects| {
            effects.writes.push(keys.pending().key(id).put(page));
            if listed_as != id {
                effects.writes.push(keys.pending().key(listed_as).delete());
            }
            if let Some((record, (pull, fault))) = record
                .as_ref()
                .filter(|record| record.status() == Status::Indexed)
                .zip(broken)
            {
                let finding = Some(format!("PR #{}: {}", pull.number, pull.title));
                effects.events.push(Event {
                    clicks,
                    priority: record.priority,
                    finding,
                    ..Event::new(
                        EventKind::Unindexable,
                        Some(&page.url),
                        fault.detail.clone(),
                        now,
                    )
                });
                effects.history.push(HistoryEntry::new(
                    now,
                    HistoryKind::LiveCheck,
                    format!("The live page {}", fault.detail),
                ));
            }
            if let Some(record) = record
                && page.is_mended
                && page.indexable == Some(true)
                && record.published(ChangeKind::Changed, page.at, now)
            {
                queue_for_indexnow(site, record, effects);
            }
            let Some((kind, live)) = page.change.zip(page.live) else {
                return;
            };
            if !live || !fits {
                record
                    .iter_mut()
                    .filter_map(|record| record.change.as_mut())
                    .for_each(|change| change.reported = true);
                return;
            }
            let is_fresh = record.is_none();
            let record =
                record.get_or_insert_with(|| UrlRecord::new(&page.url, Origin::Pipeline, now));
            if record.published(kind, page.at, now) {
                queue_for_indexnow(site, record, effects);
            }
            if is_fresh {
                record.note_arrival(site.settings.indexing_api.trial_holdout());
            }
            if page.pull.is_some() || page.class == Class::New {
                effects
                    .writes
                    .push(keys.last_published().key(id).put(&LastPublished {
                        pull: page.pull.clone(),
                    }));
            }
            effects.history.extend(page.pull.as_ref().map(|pull| {
                HistoryEntry::new(
                    pull.merged_at,
                    HistoryKind::Published,
                    format!("PR #{} was merged", pull.number),
                )
            }));
        });
    Ok(edit.await?)
}
