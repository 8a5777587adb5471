//! Starts a run, reads its result, or tries the pipeline without effect.

use std::time::Duration;

use indexwatch_api::publish::{PreviewedFile, PreviewedPull, PublishPreview, PublishRun};
use indexwatch_core::people::Subject;
use indexwatch_jobs::runs::{self, publish::Occasion};
use indexwatch_jobs::tasks::publish::{self as pipeline, preview};
use indexwatch_store::items;

use crate::actor::Scoped;
use crate::ids::recent;
use crate::sites::check_restored;
use crate::{Error, Result, SiteAccess};

/// Starts a run, or returns the one that is under way.
pub async fn start(access: &SiteAccess) -> Result<PublishRun> {
    let Scoped { context, site } = access.as_admin()?;
    check_restored(site)?;
    let id = runs::publish::start(context, site, Occasion::Wanted).await?;
    access
        .record(Subject::Publishing, "Started a publish run")
        .await?;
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
        warnings: run.warnings,
        stuck: run.stuck.into_iter().map(Into::into).collect(),
    }
}

/// What the settings make of the last few merged pull requests.
pub async fn preview(access: &SiteAccess) -> Result<PublishPreview> {
    let Scoped { context, site } = access.as_admin()?;
    let time_limit = context.time_limit(Duration::MAX);
    let Ok(preview) = tokio::time::timeout(time_limit, preview::preview(context, site)).await
    else {
        return Err(Error::Upstream(
            "the preview did not fit in one request, because GitHub or the site is slow, or the site very large; try again".into(),
        ));
    };
    let preview = preview?;
    let file_reply = |file: preview::PreviewedFile| PreviewedFile {
        file: file.file,
        change: file.change,
        url: file.url,
        class: file.class,
        note: file.note,
    };
    let pull_reply = |pull: preview::PreviewedPull| PreviewedPull {
        pull: pull.pull.into(),
        files: pull.files.into_iter().map(file_reply).collect(),
        files_left_out: pull.files_left_out,
    };
    Ok(PublishPreview {
        pulls: preview.pulls.into_iter().map(pull_reply).collect(),
        warnings: preview.warnings,
        errors: preview.errors,
    })
}
