//! One module for each task. Each declares its queue, its due rule and its worker in its `impl Task`.
//!
//! `check` alone has none: a site may run several checks at once, and the timer starts none.

pub(crate) mod check;
pub mod indexing;
pub mod indexnow;
mod inspect;
pub mod live;
pub mod notify;
mod plan;
pub mod publish;
pub mod refresh;
mod report;
mod resubmit;
mod review;

use indexwatch_core::work::TaskKind;
use indexwatch_store::items::Site;

use crate::task::Task;
use crate::{Job, Lane, Message};

pub(crate) fn of_kind(kind: TaskKind) -> &'static dyn Task {
    match kind {
        TaskKind::Refresh => &refresh::Refresh,
        TaskKind::Plan => &plan::Plan,
        TaskKind::Indexnow => &indexnow::IndexNow,
        TaskKind::Resubmit => &resubmit::Resubmit,
        TaskKind::Live => &live::Live,
        TaskKind::Inspect => &inspect::Inspect,
        TaskKind::Indexing => &indexing::Indexing,
        TaskKind::Review => &review::Review,
        TaskKind::Report => &report::Report,
        TaskKind::Notify => &notify::Notify,
        TaskKind::Publish => &publish::Publish,
    }
}

pub(crate) fn applies(site: &Site, kind: TaskKind) -> bool {
    of_kind(kind).applies(site)
}

impl Message {
    /// The queue on which a host is to send it.
    pub fn lane(&self) -> Lane {
        match self.job {
            Job::Task { kind, .. } => of_kind(kind).lane(),
            Job::File { .. } => refresh::Refresh.lane(),
            Job::Check { .. } => check::LANE,
        }
    }
}
