//! Ends a run: draws up the list, and composes the report unless there is nothing new to say.

use anyhow::Result;
use indexwatch_core::publish::Published;
use indexwatch_core::publish::followed::{FollowedPage, Standing, Stuck};
use indexwatch_core::publish::requests::RequestItem;
use indexwatch_core::time::Time;
use indexwatch_core::url::UrlId;
use indexwatch_store::Range;
use indexwatch_store::items::{Pipeline, PublishReport, PublishRun, ReportedError, Site};

use super::addresses::{self, Unmatched};
use super::followed::{self, Followed};
use super::gather::Found;
use super::replies::Threads;
use super::report::{Progress, Report};
use super::{list, log};
use crate::Context;

/// What a report would say of the pages from earlier runs.
pub fn progress(site: &Site, followed: &Followed, unmatched: &Unmatched, now: Time) -> Progress {
    let schedule = &site.settings.publish.schedule;
    let is_news = |page: &FollowedPage| page.outcome(schedule) != page.told;
    let mut progress = Progress::default();
    let mut told_stuck = Vec::new();
    for page in followed.pages() {
        if let Some(days) = page.days_to_index(schedule)
            && is_news(page)
        {
            progress.indexed.push((page.url.clone(), days));
        }
        let Some(cause) = page.stuck_cause() else {
            continue;
        };
        let stuck = Stuck {
            subject: page.url.clone(),
            pull: page.pull.as_ref().map(|pull| pull.number),
            cause: cause.to_owned(),
        };
        if is_news(page) {
            progress.stuck.push(stuck);
        } else {
            told_stuck.push(stuck);
        }
    }
    for file in unmatched
        .open()
        .filter(|it| it.is_overdue(&site.settings, now))
    {
        let stuck = Stuck {
            subject: file.file.path.clone(),
            pull: Some(file.file.pull.number),
            cause: file.cause.clone(),
        };
        if file.is_told {
            told_stuck.push(stuck);
        } else {
            progress.stuck.push(stuck);
        }
    }
    progress.newly_stuck = progress.stuck.len();
    progress.stuck.extend(told_stuck);
    progress
}

/// Whether the run has found anything that the last report did not know.
fn has_found_news(site: &Site, found: &Found, run: &PublishRun, now: Time) -> bool {
    let pipeline = &found.pipeline;
    let has_new_warning = found
        .warnings
        .iter()
        .any(|warning| !pipeline.standing_warnings.contains(warning));
    let has_new_file = found
        .unmatched
        .open()
        .any(|file| !file.is_told && file.is_overdue(&site.settings, now));
    let reported = pipeline.reported_error.as_ref().map(|error| &error.message);
    !found.pages.is_empty()
        || !pipeline.notices.is_empty()
        || has_new_warning
        || has_new_file
        || run.errors.first() != reported
}

pub async fn conclude(
    context: &Context,
    site: &Site,
    found: &mut Found,
    threads: Threads,
    run: &mut PublishRun,
) -> Result<()> {
    let store = &context.store;
    let keys = site.keys();
    if run.is_retry && !has_found_news(site, found, run, context.now()) {
        return Ok(());
    }
    let mut followed = Followed::load(context, site).await?;
    list::draw_up(context, site, &mut followed, &mut found.pages, run).await?;
    if threads == Threads::Unread {
        list::warn_of_repeats(&followed, &mut run.queue);
    }
    followed.save(context, site).await?;
    let lines = found.pages.iter().map(|page| {
        keys.published()
            .key(log::entry_key(run.day, page))
            .put(page)
    });
    store.write_all(lines.collect()).await?;
    let week = *run.week.insert(log::week(context, site, &[]).await?);

    let last = store
        .values(&keys.publish_reports(), Range::last(1))
        .await?
        .pop();
    let listed_today = match &last {
        Some(last) if last.day == run.day => &last.queue[..],
        _ => &[],
    };
    let is_listed = |item: &RequestItem| listed_today.iter().any(|other| other.url == item.url);
    let has_new_list = !run.queue.iter().all(is_listed);
    let progress = progress(site, &followed, &found.unmatched, context.now());
    let error = run.errors.first().map(|error| ReportedError {
        day: run.day,
        message: error.clone(),
    });
    let is_news = has_found_news(site, found, run, context.now())
        || has_new_list
        || progress.has_news()
        || error != found.pipeline.reported_error;
    if is_news {
        let warnings = [&found.pipeline.notices[..], &found.warnings].concat();
        let report = Report {
            settings: &site.settings,
            day: run.day,
            pages: &found.pages,
            week,
            queue: &run.queue,
            carried_over: run.carried_over,
            errors: &run.errors,
            warnings: &warnings,
            progress: &progress,
            has_recovered: error.is_none() && found.pipeline.reported_error.is_some(),
        };
        let thread_reply = if has_new_list {
            report.thread_reply(&list::property_link(site))
        } else {
            None
        };
        run.report = report.lines();
        store_report(context, site, run, thread_reply).await?;
    }
    let note = |pipeline: &mut Pipeline| {
        pipeline.reported_error.clone_from(&error);
        pipeline.standing_warnings.clone_from(&found.warnings);
        pipeline.notices.clear();
    };
    store.modify(&keys.pipeline(), note).await?;
    if is_news {
        seal(context, site).await
    } else {
        tell_outcomes(context, site, &[]).await
    }
}

async fn store_report(
    context: &Context,
    site: &Site,
    run: &PublishRun,
    thread_reply: Option<String>,
) -> Result<()> {
    let reports = site.keys().publish_reports();
    let of_today = Range::all().under(run.day.to_string());
    let number = context.store.list(&reports, of_today).await?.items.len();
    let report = PublishReport {
        day: run.day,
        lines: run.report.clone(),
        queue: run.queue.clone(),
        carried_over: run.carried_over,
        thread_reply,
        sealed: false,
        channel: None,
        post_ts: None,
        reply_ts: None,
        owner_told: false,
        read_ts: None,
        first_tried_at: None,
    };
    let key = reports.key(format!("{}#{number:04}", run.day));
    Ok(context.store.put(&key, &report).await?)
}

/// Notes that all which a composed report says has been said. Nothing joins the pending pages in between.
pub async fn seal(context: &Context, site: &Site) -> Result<()> {
    let store = &context.store;
    let keys = site.keys();
    let mut latest = store.list(&keys.publish_reports(), Range::last(1)).await?;
    let Some((key, report)) = latest.items.pop().filter(|(_, report)| !report.sealed) else {
        return Ok(());
    };
    let pending: Vec<Published> = store.values(&keys.pending(), Range::all()).await?;
    let deletions = pending
        .iter()
        .map(|page| keys.pending().key(UrlId::of(&page.url)).delete());
    store.write_all(deletions.collect()).await?;
    tell_outcomes(context, site, &report.queue).await?;
    addresses::mark_told(context, site).await?;
    let close = |stored: &mut Option<PublishReport>| {
        if let Some(stored) = stored {
            stored.sealed = true;
        }
    };
    Ok(store
        .update(&keys.publish_reports().key(key), close)
        .await?)
}

async fn tell_outcomes(context: &Context, site: &Site, listed: &[RequestItem]) -> Result<()> {
    let now = context.now();
    for page in followed::stored(context, site).await? {
        followed::tell(context, site, &page).await?;
        let is_listed = listed.iter().any(|item| item.url == page.url);
        if is_listed && page.listed_at.is_none() && page.standing() == Standing::OnItsWay {
            followed::edit(context, site, page.id(), |page| page.listed_at = Some(now)).await?;
        }
    }
    Ok(())
}
