//! One run, step by step.

use anyhow::Result;
use chrono::TimeDelta;
use indexwatch_core::audit::Grade;
use indexwatch_core::publish::Published;
use indexwatch_core::publish::requests::RequestItem;
use indexwatch_core::record::ChangeKind;
use indexwatch_core::time::Time;
use indexwatch_core::url::UrlId;
use indexwatch_core::work::Progress;
use indexwatch_store::Range;
use indexwatch_store::items::{PublishReport, PublishRun, ReportedError, Site, Topic};

use super::pool::{Pool, property_link};
use super::report::Report;
use super::requests::{self, RequestList};
use super::{announce, gather, log, submit, verify};
use crate::lease::Ending;
use crate::task::perform_here;
use crate::tasks::notify::Notify;
use crate::{Context, runs};

const TRY_AGAIN_AFTER: TimeDelta = TimeDelta::minutes(4);
const REPOST_AFTER: TimeDelta = TimeDelta::minutes(30);
const LONGEST_RECHECK_WAIT: TimeDelta = TimeDelta::hours(1);
const PAGES_SHOWN: usize = 100;

pub async fn work(context: &Context, site: &Site) -> Result<Ending> {
    let Some(id) = &site.state.publishing else {
        return Ok(Ending::Done);
    };
    let store = &context.store;
    let keys = site.keys();
    let mut run = PublishRun {
        id: id.clone(),
        ..runs::publish::new_run(context, site)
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
        return Ok(Ending::OutOfTime);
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
    perform_here(context, site, &Notify).await?;
    let listed = requests::current(context, site).await?;
    run.queue = listed.items;
    run.carried_over = listed.carried_over;
    store
        .put(&keys.publish_run(id, context.now()), &finished(run, pages))
        .await?;
    let again_at = again
        .map(|wait| context.now() + wait)
        .into_iter()
        .chain(recheck_at)
        .min();
    runs::publish::close(context, site, again_at).await?;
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
        .filter(|(_, pull)| context.now() < pull.deployed_by(publish))
        .take(PAGES_SHOWN)
        .collect();
    let key = site.keys().pipeline();
    let planned = context.store.modify(&key, |pipeline| {
        pipeline.rechecks.extend(early.clone());
        pipeline
            .rechecks
            .values()
            .map(|pull| pull.deployed_by(publish))
            .min()
    });
    let due = planned.await?;
    let now = context.now();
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
                .map_or(Grade::Pass, |fault| fault.result),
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
    let store = &context.store;
    let keys = site.keys();
    let now = context.now();
    let mut pool = Pool::load(context, site, pages).await?;
    let last = store
        .values(&keys.publish_reports(), Range::last(1))
        .await?
        .pop();
    // Leftovers are not told again while the last report is still waiting for Slack.
    let told_today = last
        .as_ref()
        .is_some_and(|last| last.day == run.day || announce::is_overdue(site, last, run.day));
    run.errors
        .extend(submit::inspect(context, site, &pool.to_inspect(pages, now)).await?);
    let RequestList {
        items: queue,
        carried_over,
        ..
    } = pool.draw_up(context, site, pages).await?;
    let error = run.errors.first().map(|error| ReportedError {
        day: run.day,
        message: error.clone(),
    });
    let new_error =
        error.is_some() && store.get_or_default(&keys.pipeline()).await?.reported_error != error;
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
    let lines = report.lines();
    let urls = |queue: &[RequestItem]| {
        queue
            .iter()
            .map(|item| item.url.clone())
            .collect::<Vec<_>>()
    };
    let is_listed_already =
        last.is_some_and(|last| last.day == run.day && urls(&last.queue) == urls(&queue));
    let thread_reply = if is_listed_already {
        None
    } else {
        report.thread_reply(&property_link(site))
    };
    run.report.clone_from(&lines);
    let report = PublishReport {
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
        .list(
            &keys.publish_reports(),
            Range::all().under(run.day.to_string()),
        )
        .await?
        .items
        .len();
    store
        .put(
            &keys
                .publish_reports()
                .key(format!("{}#{number:04}", run.day)),
            &report,
        )
        .await?;
    store
        .modify(&keys.pipeline(), |pipeline| {
            pipeline.reported_error = error.clone()
        })
        .await?;
    seal(context, site).await
}

/// Takes the pages of a composed report off the pending list. Nothing joins that list in between.
async fn seal(context: &Context, site: &Site) -> Result<()> {
    let store = &context.store;
    let keys = site.keys();
    let Some((key, report)) = store
        .list(&keys.publish_reports(), Range::last(1))
        .await?
        .items
        .pop()
        .filter(|(_, report)| !report.sealed)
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
            &keys.publish_reports().key(key),
            &PublishReport {
                sealed: true,
                ..report
            },
        )
        .await?)
}

/// A dry run: reads GitHub and the live pages, and writes and sends nothing. It goes by the stored sitemaps and verdicts.
pub async fn rehearse(context: &Context, site: &Site) -> Result<PublishRun> {
    let mut run = PublishRun {
        dry_run: true,
        ..runs::publish::new_run(context, site)
    };
    let found = gather::find(context, site).await?;
    let mut pages = found.pages;
    run.errors.extend(found.error);
    if !verify::all(context, site, &mut pages, true).await? {
        run.errors
            .push("time ran out before every page was checked; a real run checks them all".into());
    }
    let mut pool = Pool::load(context, site, &pages).await?;
    let list = pool.draw_up(context, site, &mut pages).await?;
    run.queue = list.items;
    run.carried_over = list.carried_over;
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
