//! Takes a message from a queue to the code that does its work.

use anyhow::Result;
use futures::future::BoxFuture;
use indexwatch_core::work::TaskKind;
use indexwatch_store::items::Site;
use tracing::Instrument;

use crate::lease;
use crate::{Context, Job, Message, repair, runs, task, tasks};

/// Does what one message asks. It is safe to repeat, and an error means that it should be.
///
/// Boxed, so that the jobs are compiled once here and not again in each binary.
pub fn handle(context: &Context, message: Message) -> BoxFuture<'_, Result<()>> {
    let span = tracing::info_span!(
        "job",
        site = message.site,
        run = tracing::field::Empty,
        lane = message.lane().into_str()
    );
    let work = async move {
        let Some(site) = context.site(&message.site).await? else {
            return Ok(());
        };
        let outcome = work(context, &site, message.job).await;
        let set_aside = repair::set_aside_unreadable(context).await;
        outcome.and(set_aside)
    };
    Box::pin(work.instrument(span))
}

async fn work(context: &Context, site: &Site, job: Job) -> Result<()> {
    let finished_step = match job {
        Job::Task { kind, token } => {
            task::perform(context, site, tasks::of_kind(kind), &token).await?
        }
        Job::File {
            token,
            batch,
            file,
            more,
        } => {
            let files = [vec![file], more].concat();
            let ending = tasks::refresh::read_files(context, site, &token, batch, &files).await?;
            lease::release(context, site, TaskKind::Refresh, &token, ending).await?
        }
        Job::Check { id, token } => return tasks::check::work(context, site, &id, &token).await,
    };
    match finished_step {
        // Steps only go forward, so the chain of messages is short.
        Some(step) => runs::pass::step_done(context, site, &step, tasks::applies).await,
        None => Ok(()),
    }
}
