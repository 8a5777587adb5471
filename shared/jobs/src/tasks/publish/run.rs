//! One run, step by step.

use anyhow::Result;
use chrono::TimeDelta;
use indexwatch_core::audit::Grade;
use indexwatch_core::time::Time;
use indexwatch_core::work::Progress;
use indexwatch_store::items::{PublishRun, Site, Topic};

use super::followed::Followed;
use super::gather::{self, Found};
use super::replies::Threads;
use super::report::Report;
use super::{adopt, conclude, list, log, relook, replies, requests, submit, verify};
use crate::lease::Ending;
use crate::runs::publish::{Leftovers, Occasion};
use crate::task::perform_here;
use crate::tasks::notify::{Notify, reports};
use crate::{Context, runs};

const TRY_AGAIN_AFTER: TimeDelta = TimeDelta::minutes(4);
const MOST_SHOWN: usize = 100;

pub async fn work(context: &Context, site: &Site) -> Result<Ending> {
    let Some(id) = &site.state.publishing else {
        return Ok(Ending::Done);
    };
    let key = site.keys().publish_run(id, context.now());
    let occasion = match context.store.get(&key).await? {
        Some(started) if started.is_retry => Occasion::Retry,
        _ => Occasion::Wanted,
    };
    let mut run = PublishRun {
        id: id.clone(),
        ..runs::publish::new_run(context, site, occasion)
    };
    adopt::once(context, site).await?;
    conclude::seal(context, site).await?;
    let unread_thread = replies::read(context, site).await?;
    let mut followed = Followed::load(context, site).await?;
    let mut found = gather::find(context, site, &mut followed, occasion).await?;
    followed.save(context, site).await?;
    let site = &gather::save(context, site, &found).await?;
    run.errors
        .extend(found.fault.as_ref().map(ToString::to_string));
    run.errors.extend(problem(site, Topic::Sitemaps));
    if !verify::all(context, site, &mut found.pages, false).await? {
        return Ok(Ending::OutOfTime);
    }
    let undecided = found.pages.iter().filter(|page| page.live.is_none());
    run.waiting = undecided
        .map(|page| page.url.clone())
        .take(MOST_SHOWN)
        .collect();
    let recheck_at = relook::plan_rechecks(context, site, &found.pages).await?;
    run.errors
        .extend(submit::notify_engines(context, site, &mut found.pages).await?);
    let threads = match unread_thread {
        Some(_) => Threads::Unread,
        None => Threads::Read,
    };
    run.errors.extend(unread_thread);
    if run.waiting.is_empty() {
        conclude::conclude(context, site, &mut found, threads, &mut run).await?;
    }
    reports::hand_over(context, site).await?;
    // The report goes now, and so does word of a page that the change made unindexable.
    perform_here(context, site, &Notify).await?;
    if let Some(site) = context.reload(site).await? {
        run.errors.extend(problem(&site, Topic::Reports));
    }
    let followed = Followed::load(context, site).await?;
    let listed = requests::current(context, site, &followed).await?;
    run.queue = listed.items;
    run.carried_over = listed.carried_over;
    let leftovers = Leftovers {
        again_at: again_at(site, &found, &run, recheck_at, context.now()),
        look_at: relook::next_watch(context, site).await?,
    };
    let run = finished(site, run, found, &followed, context.now());
    context.store.put(&key, &run).await?;
    runs::publish::close(context, site, leftovers).await?;
    Ok(Ending::Done)
}

fn problem(site: &Site, topic: Topic) -> Option<String> {
    Some(site.state.problems.get(&topic)?.message.clone())
}

/// When the timer is to start another run, for what this one has left.
fn again_at(
    site: &Site,
    found: &Found,
    run: &PublishRun,
    recheck_at: Option<Time>,
    now: Time,
) -> Option<Time> {
    let mut times = Vec::from_iter(recheck_at);
    if !run.waiting.is_empty() {
        times.push(now + TRY_AGAIN_AFTER);
    }
    let wait = found.fault.as_ref().and_then(|fault| fault.retry_after());
    times.extend(wait.map(|wait| now + wait));
    for unmatched in found.unmatched.open() {
        if !unmatched.is_overdue(&site.settings, now) {
            times.push(unmatched.file.pull.deployed_by(&site.settings.publish));
        }
    }
    times.into_iter().min()
}

fn finished(
    site: &Site,
    run: PublishRun,
    found: Found,
    followed: &Followed,
    now: Time,
) -> PublishRun {
    let mut stuck = conclude::progress(site, followed, &found.unmatched, now).stuck;
    // Files are among the warnings.
    stuck.retain(|stuck| followed.find(&stuck.subject).is_some());
    stuck.truncate(MOST_SHOWN);
    let mut warnings = [found.pipeline.notices, found.warnings].concat();
    for unmatched in found.unmatched.open().take(MOST_SHOWN) {
        let file = &unmatched.file;
        warnings.push(format!(
            "{} (PR #{}) {}",
            file.path, file.pull.number, unmatched.cause
        ));
    }
    let mut pages = found.pages;
    pages.sort_by_key(|page| {
        let worst = page.faults.first();
        (worst.map_or(Grade::Pass, |fault| fault.result), page.class)
    });
    pages.truncate(MOST_SHOWN);
    PublishRun {
        state: Progress::Done,
        pages,
        warnings,
        stuck,
        ..run
    }
}

/// A dry run: reads GitHub and the live pages, and writes and sends nothing. It goes by the stored sitemaps and verdicts.
pub async fn rehearse(context: &Context, site: &Site) -> Result<PublishRun> {
    let mut run = PublishRun {
        dry_run: true,
        ..runs::publish::new_run(context, site, Occasion::Wanted)
    };
    let mut followed = Followed::load(context, site).await?;
    let mut found = gather::find(context, site, &mut followed, Occasion::Wanted).await?;
    run.errors
        .extend(found.fault.as_ref().map(ToString::to_string));
    if !verify::all(context, site, &mut found.pages, true).await? {
        run.errors
            .push("time ran out before every page was checked; a real run checks them all".into());
    }
    list::draw_up(context, site, &mut followed, &mut found.pages, &mut run).await?;
    let week = *run
        .week
        .insert(log::week(context, site, &found.pages).await?);
    let mut progress = conclude::progress(site, &followed, &found.unmatched, context.now());
    // A page that only a real run would start to watch is not stuck for that.
    let is_unrecorded = |url: &str| found.pages.iter().any(|page| page.url == url);
    progress
        .stuck
        .retain(|stuck| !is_unrecorded(&stuck.subject));
    let has_news = !found.pages.is_empty() || !run.queue.is_empty() || progress.has_news();
    if has_news || !run.errors.is_empty() {
        let report = Report {
            settings: &site.settings,
            day: run.day,
            pages: &found.pages,
            week,
            queue: &run.queue,
            carried_over: run.carried_over,
            errors: &run.errors,
            warnings: &found.warnings,
            progress: &progress,
            has_recovered: false,
        };
        run.report = report.lines();
    }
    let mut run = finished(site, run, found, &followed, context.now());
    run.stuck.retain(|stuck| progress.stuck.contains(stuck));
    Ok(run)
}
