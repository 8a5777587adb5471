//! Looks at a site's problems again at once, for someone who has just mended them.

use std::collections::BTreeSet;

use anyhow::Result;
use indexwatch_core::work::TaskKind;
use indexwatch_store::items::{Site, Topic};
use strum::VariantArray;

use crate::tasks::notify::{self, Destination};
use crate::{Context, lease};

/// The task that finds out whether a problem of that topic still stands.
fn judge_of(topic: Topic) -> Option<TaskKind> {
    match topic {
        Topic::Access | Topic::Host | Topic::Sitemaps | Topic::GoneSitemaps => {
            Some(TaskKind::Refresh)
        }
        Topic::Indexing => Some(TaskKind::Indexing),
        Topic::Indexnow => Some(TaskKind::Indexnow),
        Topic::Resubmit => Some(TaskKind::Resubmit),
        Topic::Webhook | Topic::Slack | Topic::Email | Topic::Reports | Topic::ClientReports => {
            Some(TaskKind::Notify)
        }
        // These end with time, or with the timer's own work.
        Topic::Google
        | Topic::Churn
        | Topic::Dates
        | Topic::Offers
        | Topic::Coverage
        | Topic::Progress
        | Topic::Storage
        | Topic::Live
        | Topic::Publish => None,
    }
}

/// True if anything is being looked at.
pub async fn recheck(context: &Context, site: &Site) -> Result<bool> {
    let state = &site.state;
    if site.settings.paused || state.restoring || state.pass.is_some() {
        return Ok(false);
    }
    for destination in Destination::VARIANTS {
        if state.problems.contains_key(&destination.topic()) {
            notify::retry_now(context, site, *destination).await?;
        }
    }
    let judges: BTreeSet<TaskKind> = state
        .problems
        .keys()
        .copied()
        .filter_map(judge_of)
        .collect();
    for kind in &judges {
        lease::offer(context, site, *kind, None).await?;
    }
    Ok(!judges.is_empty())
}
