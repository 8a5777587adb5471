//! A site's passes, events, submissions and people's changes. Lists come newest first.

use indexwatch_api::activity::{Change, Event, Run, Submission};
use indexwatch_api::log_query::LogQuery;
use indexwatch_api::paging::{Page, PageRequest};
use indexwatch_core::people::Subject;
use indexwatch_core::work::{Progress, TaskKind, Trigger};
use indexwatch_jobs::runs::pass;
use indexwatch_jobs::schedule;
use indexwatch_store::{items, keys};

use crate::actor::Scoped;
use crate::ids::recent;
use crate::log::Log;
use crate::paging::page_of;
use crate::sites::{check_readable, check_restored};
use crate::{Error, Result, SiteAccess, redact};

pub async fn start_run(access: &SiteAccess) -> Result<Run> {
    let Scoped { context, site } = access.as_admin()?;
    let id = site.id();
    check_readable(site)?;
    check_restored(site)?;
    if site.settings.paused {
        return Err(Error::Conflict(format!(
            "{id} is paused; resume it under Settings, or with `indexwatch site set {id} paused=false`"
        )));
    }
    let run = schedule::start_pass(context, site, Trigger::Request).await?;
    access.record(Subject::Runs, "Started a run").await?;
    let first_step = run.step;
    Ok(run_reply(run, first_step))
}

pub async fn run(access: &SiteAccess, id: &str) -> Result<Run> {
    let Scoped { context, site } = access.as_reader();
    let run = recent(context, site.keys().runs(), id, "run").await?;
    Ok(run_reply(run, pass::current_step(site)))
}

pub async fn runs(
    access: &SiteAccess,
    query: &LogQuery,
    request: &PageRequest,
) -> Result<Page<Run>> {
    let Scoped { context, site } = access.as_reader();
    let log = Log {
        partition: site.keys().runs(),
        key_at: keys::id_stamp,
        kind_of: |run| run.trigger,
    };
    let stored = log.read(context, query, request).await?;
    Ok(page_of(stored, |run| {
        run_reply(run, pass::current_step(site))
    }))
}

/// The step of a run under way is kept with the site, so that moving on costs one write.
fn run_reply(run: items::Run, step: Option<TaskKind>) -> Run {
    Run {
        id: run.id,
        trigger: run.trigger,
        state: run.state,
        step: match run.state {
            Progress::Running => step,
            Progress::Done => None,
        },
        started_at: run.started_at,
        finished_at: run.finished_at,
        inspected: run.inspected,
        failed: run.failed,
        submitted: run.submitted,
    }
}

pub async fn events(
    access: &SiteAccess,
    query: &LogQuery,
    request: &PageRequest,
) -> Result<Page<Event>> {
    let Scoped { context, site } = access.as_reader();
    let log = Log {
        partition: site.keys().events(),
        key_at: keys::stamp,
        kind_of: |event| event.kind,
    };
    let stored = log.read(context, query, request).await?;
    Ok(page_of(stored, |event| {
        redact::event(access.actor(), event.into())
    }))
}

pub async fn submissions(
    access: &SiteAccess,
    query: &LogQuery,
    request: &PageRequest,
) -> Result<Page<Submission>> {
    let Scoped { context, site } = access.as_reader();
    let log = Log {
        partition: site.keys().submissions(),
        key_at: keys::stamp,
        kind_of: |submission| submission.channel,
    };
    let stored = log.read(context, query, request).await?;
    Ok(page_of(stored, |submission| {
        redact::submission(access.actor(), submission.into())
    }))
}

pub async fn changes(
    access: &SiteAccess,
    query: &LogQuery,
    request: &PageRequest,
) -> Result<Page<Change>> {
    let Scoped { context, site } = access.as_reader();
    let log = Log {
        partition: site.keys().changes(),
        key_at: keys::id_stamp,
        kind_of: |change| change.kind,
    };
    Ok(page_of(
        log.read(context, query, request).await?,
        Into::into,
    ))
}
