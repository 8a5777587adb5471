//! One run, step by step.

use std::time::Duration;

use anyhow::Result;
use chrono::TimeDelta;
use indexwatch_core::publish::Published;
use indexwatch_core::publish::report::Report;
use indexwatch_core::publish::requests::RequestItem;
use indexwatch_core::time::Time;
use indexwatch_core::url::{ChangeKind, UrlId};
use indexwatch_store::Range;
use indexwatch_store::items::{Evening, Progress, PublishRun, Site, TaskKind, Topic};

use super::pool::{Pool, property_link};
use super::{announce, gather, log, new_run, submit, verify};
use crate::Context;
use crate::manage::{Outcome, Refusal};
use crate::schedule::{self, Ending};

const TRY_AGAIN_AFTER: TimeDelta = TimeDelta::minutes(4);
const REPOST_AFTER: TimeDelta = TimeDelta::minutes(30);
const LONGEST_RECHECK_WAIT: TimeDelta = TimeDelta::hours(1);
const PAGES_SHOWN: usize = 100;

pub async fn work(context: &Context, site: &Site) -> Result<Ending> {
    let Some(id) = &site.state.publishing else {
        return Ok(Ending::Done);
    };
    let (store, keys) = (&context.store, site.keys());
    let mut run = PublishRun {
        id: id.clone(),
        ..new_run(context, site, false)
    };
    seal(context, site).await?;
    run.errors
        .extend(announce::read_replies(context, site).await?);
    let found = gather::find(context, site).await?;
    let site = &gather::save(context, site, &found).await?;
    run.errors.extend(found.error);
    run.errors.extend(
        site.state
            .problems
            .get(&Topic::Sitemaps)
            .map(|problem| problem.message.clone()),
    );
    let mut pages = found.pages;
    if !verify::all(context, site, &mut pages, false).await? {
        return Ok(Ending::More);
    }
    run.waiting = pages
        .iter()
        .filter(|page| page.live.is_none())
        .map(|page| page.url.clone())
        .take(PAGES_SHOWN)
        .collect();
    let recheck_at = plan_rechecks(context, site, &pages).await?;
    run.errors
        .extend(submit::notify_engines(context, site, &mut pages).await?);
    if run.waiting.is_empty() {
        conclude(context, site, &mut pages, &mut run).await?;
    }
    let unposted = announce::post(context, site).await?;
    let again = if run.waiting.is_empty() {
        unposted.as_ref().map(|_| REPOST_AFTER)
    } else {
        Some(TRY_AGAIN_AFTER)
    };
    run.errors.extend(unposted);
    // A page that the change made unindexable is told of now, before Google has seen it.
    schedule::perform_here(context, site, TaskKind::Notify).await?;
    let listed = super::requests::current(context, site).await?;
    (run.queue, run.carried_over) = (listed.items, listed.carried_over);
    store
        .put(&keys.publish_run(id, context.now()), &finished(run, pages))
        .await?;
    context
        .update_state(site, |state| {
            (state.publishing, state.publish_again_at) = (
                None,
                again
                    .map(|wait| context.now() + wait)
                    .into_iter()
                    .chain(recheck_at)
                    .min(),
            )
        })
        .await?;
    Ok(Ending::Done)
}

/// A changed page answers 200 before its deploy too, so it gets another look afterwards. Returns when the next is due.
async fn plan_rechecks(
    context: &Context,
    site: &Site,
    pages: &[Published],
) -> Result<Option<Time>> {
    let publish = &site.settings.publish;
    let passed = pages.iter().filter(|page| {
        matches!(page.change, None | Some(ChangeKind::Changed)) && page.indexable == Some(true)
    });
    let early: Vec<_> = passed
        .filter_map(|page| Some((page.url.clone(), page.pull.clone()?)))
        .filter(|(_, pull)| context.now() < publish.deployed_by(pull))
        .take(PAGES_SHOWN)
        .collect();
    let key = site.keys().pipeline();
    let planned = context.store.modify(&key, |pipeline| {
        pipeline.rechecks.extend(early.clone());
        pipeline
            .rechecks
            .values()
            .map(|pull| publish.deployed_by(pull))
            .min()
    });
    let (due, now) = (planned.await?, context.now());
    // A look that is overdue waits as long again, so that a site which is down does not start a run on every tick.
    Ok(due.map(|due| {
        if due > now {
            due
        } else {
            now + (now - due).clamp(TRY_AGAIN_AFTER, LONGEST_RECHECK_WAIT)
        }
    }))
}

fn finished(run: PublishRun, mut pages: Vec<Published>) -> PublishRun {
    pages.sort_by_key(|page| {
        (
            page.faults
                .first()
                .map_or(indexwatch_core::audit::Grade::Pass, |fault| fault.result),
            page.class,
        )
    });
    pages.truncate(PAGES_SHOWN);
    PublishRun {
        state: Progress::Done,
        pages,
        ..run
    }
}

/// Inspects, draws up the queue and composes the report, unless there is nothing new to say.
async fn conclude(
    context: &Context,
    site: &Site,
    pages: &mut [Published],
    run: &mut PublishRun,
) -> Result<()> {
    let (store, keys, now) = (&context.store, site.keys(), context.now());
    let mut pool = Pool::load(context, site, pages).await?;
    let last = store.values(&keys.evenings(), Range::last(1)).await?.pop();
    // Leftovers are not told again while the last report is still waiting for Slack.
    let told_today = last
        .as_ref()
        .is_some_and(|last| last.day == run.day || announce::is_overdue(site, last, run.day));
    run.errors
        .extend(submit::inspect(context, site, &pool.to_inspect(pages, now)).await?);
    let (queue, carried_over) = pool.draw_up(context, site, pages).await?;
    let error = run.errors.first().map(|error| (run.day, error.clone()));
    let new_error =
        error.is_some() && store.get_or_default(&keys.pipeline()).await?.told_error != error;
    pool.save(context, site).await?;
    store
        .write_all(
            pages
                .iter()
                .map(|page| {
                    keys.published()
                        .key(log::entry_key(run.day, page))
                        .put(page)
                })
                .collect(),
        )
        .await?;
    let week = *run.week.insert(log::week(context, site, &[]).await?);
    if pages.is_empty() && (told_today || queue.is_empty()) && !new_error {
        return Ok(());
    }
    let report = Report {
        settings: &site.settings,
        day: run.day,
        pages,
        week,
        queue: &queue,
        carried_over,
        errors: &run.errors,
    };
    let (lines, thread_reply) = (report.lines(), report.thread_reply(&property_link(site)));
    let urls = |queue: &[RequestItem]| {
        queue
            .iter()
            .map(|item| item.url.clone())
            .collect::<Vec<_>>()
    };
    let thread_reply = thread_reply.filter(|_| {
        last.is_none_or(|last| last.day != run.day || urls(&last.queue) != urls(&queue))
    });
    run.report.clone_from(&lines);
    let evening = Evening {
        day: run.day,
        lines,
        queue,
        carried_over,
        thread_reply,
        sealed: false,
        channel: None,
        post_ts: None,
        reply_ts: None,
        owner_told: false,
        read_ts: None,
    };
    let number = store
        .list(&keys.evenings(), Range::all().under(run.day.to_string()))
        .await?
        .items
        .len();
    store
        .put(
            &keys.evenings().key(format!("{}#{number:04}", run.day)),
            &evening,
        )
        .await?;
    store
        .modify(&keys.pipeline(), |pipeline| {
            pipeline.told_error = error.clone()
        })
        .await?;
    seal(context, site).await
}

/// Takes the pages of a composed report off the pending list. Nothing joins that list in between.
async fn seal(context: &Context, site: &Site) -> Result<()> {
    let (store, keys) = (&context.store, site.keys());
    let Some((key, evening)) = store
        .list(&keys.evenings(), Range::last(1))
        .await?
        .items
        .pop()
        .filter(|(_, evening)| !evening.sealed)
    else {
        return Ok(());
    };
    let pending = store.values(&keys.pending(), Range::all()).await?;
    store
        .write_all(
            pending
                .iter()
                .map(|page| keys.pending().key(UrlId::of(&page.url)).delete())
                .collect(),
        )
        .await?;
    Ok(store
        .replace(
            &keys.evenings().key(key),
            &Evening {
                sealed: true,
                ..evening
            },
        )
        .await?)
}

/// Reads GitHub and the live pages, and writes and sends nothing. It goes by the stored sitemaps and verdicts.
pub async fn dry_run(context: &Context, site: &Site) -> Outcome<PublishRun> {
    let rehearsed =
        tokio::time::timeout(context.time_limit(Duration::MAX), rehearse(context, site)).await;
    let too_slow = "the dry run did not fit in one request, because the site is slow or very large; a real run has 15 minutes at a time";
    Ok(rehearsed.map_err(|_| Refusal::Upstream(too_slow.into()))??)
}

async fn rehearse(context: &Context, site: &Site) -> Result<PublishRun> {
    let mut run = new_run(context, site, true);
    let found = gather::find(context, site).await?;
    let mut pages = found.pages;
    run.errors.extend(found.error);
    if !verify::all(context, site, &mut pages, true).await? {
        run.errors
            .push("time ran out before every page was checked; a real run checks them all".into());
    }
    (run.queue, run.carried_over) = Pool::load(context, site, &pages)
        .await?
        .draw_up(context, site, &mut pages)
        .await?;
    let week = *run.week.insert(log::week(context, site, &pages).await?);
    if !pages.is_empty() || !run.queue.is_empty() || !run.errors.is_empty() {
        run.report = Report {
            settings: &site.settings,
            day: run.day,
            pages: &pages,
            week,
            queue: &run.queue,
            carried_over: run.carried_over,
            errors: &run.errors,
        }
        .lines();
    }
    Ok(finished(run, pages))
}
