//! indexwatch's use cases. The Lambda functions and the one-machine host run this same code.
//!
//! Internal to indexwatch: this API may change in any release.

mod access;
mod admission;
pub mod audit;
pub mod backup;
mod blindness;
mod context;
pub mod doctor;
mod inspect;
pub mod manage;
mod message;
mod notify;
mod planning;
mod ports;
pub mod publish;
mod queue;
mod quota;
pub mod refresh;
pub mod repair;
pub mod report;
pub mod schedule;
mod submit;
mod traffic;

pub use context::{Context, Services};
pub use message::{Job, Lane, Message};
pub use ports::{AdminToken, Clock, Process, Queue, Secrets, SystemClock};

use futures::future::BoxFuture;
use tracing::Instrument;

/// Does what one message asks. It is safe to repeat, and an error means that it should be.
///
/// Boxed, so that the jobs are compiled once here and not again in each binary.
pub fn handle(context: &Context, message: Message) -> BoxFuture<'_, anyhow::Result<()>> {
    let span = tracing::info_span!(
        "job",
        site = message.site,
        run = tracing::field::Empty,
        lane = message.lane().name()
    );
    let work = async move {
        let Some(site) = context.site(&message.site).await? else {
            return Ok(());
        };
        let outcome = match message.job {
            Job::Task { kind, token } => schedule::work(context, &site, kind, &token).await,
            Job::File {
                token,
                wave,
                file,
                more,
            } => {
                refresh::report_files(context, &site, &token, wave, &[vec![file], more].concat())
                    .await
            }
            Job::Check { id, token } => inspect::check::work(context, &site, &id, &token).await,
        };
        let set_aside = repair::set_aside_unreadable(context).await;
        outcome.and(set_aside)
    };
    Box::pin(work.instrument(span))
}
