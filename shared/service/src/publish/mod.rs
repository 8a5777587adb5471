//! The publish pipeline, as people start it and read its results.

mod changelog;

use std::time::Duration;

use indexwatch_api::publish::{Done, Lowered, PipelineStatus, PublishRun, RequestQueue, Week};
use indexwatch_core::text::clip;
use indexwatch_core::url::same_page;
use indexwatch_jobs::runs;
use indexwatch_jobs::tasks::publish as pipeline;
use indexwatch_jobs::tasks::publish::requests;
use indexwatch_store::Range;
use indexwatch_store::items::{self, LoweredWeek};

use crate::actor::Scoped;
use crate::paging::recent;
use crate::{Error, Result, SiteAccess};
pub use changelog::changelog;

const WAITING_PAGES_SHOWN: usize = 100;

/// Starts a run, or returns the one that is under way.
pub async fn start(access: &SiteAccess) -> Result<PublishRun> {
    let Scoped { context, site } = access.as_admin()?;
    if site.state.restoring {
        return Err(Error::Conflict(
            "the site is being restored; finish the restore first".into(),
        ));
    }
    let id = runs::publish::start(context, site).await?;
    get(access, &id).await
}

/// What a run would report. It writes and sends nothing.
pub async fn dry_run(access: &SiteAccess) -> Result<PublishRun> {
    let Scoped { context, site } = access.as_admin()?;
    match tokio::time::timeout(context.time_limit(Duration::MAX), pipeline::rehearse(context, site)).await {
        Ok(run) => Ok(run_reply(run?)),
        Err(_) => Err(Error::Upstream(
            "the dry run did not fit in one request, because the site is slow or very large; a real run has 15 minutes at a time".into(),
        )),
    }
}

pub async fn get(access: &SiteAccess, id: &str) -> Result<PublishRun> {
    let Scoped { context, site } = access.as_admin()?;
    Ok(run_reply(
        recent(context, site.keys().publish_runs(), id, "publish run").await?,
    ))
}

fn run_reply(run: items::PublishRun) -> PublishRun {
    PublishRun {
        id: run.id,
        state: run.state,
        day: run.day,
        dry_run: run.dry_run,
        report: run.report,
        pages: run.pages.into_iter().map(Into::into).collect(),
        waiting: run.waiting,
        queue: run.queue.into_iter().map(Into::into).collect(),
        carried_over: run.carried_over,
        week: run.week.map(Into::into),
        errors: run.errors,
    }
}

pub async fn status(access: &SiteAccess) -> Result<PipelineStatus> {
    let Scoped { context, site } = access.as_reader();
    let mut report = Vec::new();
    if access.is_admin()
        && let Some(latest) = context
            .store
            .values(&site.keys().publish_reports(), Range::last(1))
            .await?
            .pop()
    {
        report = latest.lines;
    }
    let pending = context
        .store
        .values(&site.keys().pending(), Range::first(WAITING_PAGES_SHOWN))
        .await?;
    Ok(PipelineStatus {
        running: site.state.publishing.is_some(),
        report,
        waiting: pending
            .into_iter()
            .filter(|page| page.live.is_none())
            .map(|page| page.url)
            .collect(),
        queue: request_queue(access).await?,
        week: pipeline::week(context, site, &[]).await?.into(),
    })
}

/// The latest "Request indexing" list.
pub async fn request_queue(access: &SiteAccess) -> Result<RequestQueue> {
    let Scoped { context, site } = access.as_reader();
    let list = requests::current(context, site).await?;
    Ok(RequestQueue {
        day: list.day,
        items: list.items.into_iter().map(Into::into).collect(),
        carried_over: list.carried_over,
        next_cursor: None,
    })
}

pub async fn mark_requested(access: &SiteAccess, done: Done) -> Result<RequestQueue> {
    let Scoped { context, site } = access.as_admin()?;
    let listed: Vec<String> = requests::current(context, site)
        .await?
        .items
        .into_iter()
        .map(|item| item.url)
        .collect();
    let is_among = |urls: &[String], url: &str| urls.iter().any(|other| same_page(other, url));
    if let Some(stray) = done
        .urls
        .iter()
        .chain(&done.failed)
        .find(|url| !is_among(&listed, url))
    {
        return Err(Error::Invalid(format!(
            "{} is not on the Request-indexing list",
            clip(stray, 120)
        )));
    }
    let is_done = |url: &&String| {
        (done.urls.is_empty() || is_among(&done.urls, url)) && !is_among(&done.failed, url)
    };
    let urls: Vec<&String> = listed.iter().filter(is_done).collect();
    requests::mark(context, site, &urls, done.by.as_deref(), context.now()).await?;
    request_queue(access).await
}

pub async fn week(access: &SiteAccess) -> Result<Week> {
    let Scoped { context, site } = access.as_admin()?;
    Ok(pipeline::week(context, site, &[]).await?.into())
}

/// Lowers limits until Sunday ends. One that is left out goes back to the site's own.
pub async fn lower_limits(access: &SiteAccess, lowered: Lowered) -> Result<Week> {
    let Scoped { context, site } = access.as_admin()?;
    let limits = site.settings.publish.limits;
    let raises_any = lowered.new_per_week > Some(limits.new_per_week)
        || lowered.refresh_per_week > Some(limits.refresh_per_week)
        || lowered.long_tail_batches_per_week > Some(limits.long_tail_batches_per_week);
    if raises_any {
        return Err(Error::Invalid(
            "a week's limit can only be lowered; raise it in `publish.limits`".into(),
        ));
    }
    let monday = site.settings.publish.schedule.monday_of(context.now());
    let lowered = LoweredWeek {
        monday,
        limits: lowered.into(),
    };
    context
        .store
        .modify(&site.keys().pipeline(), |pipeline| {
            pipeline.lowered = Some(lowered)
        })
        .await?;
    week(access).await
}
