//! Runs and manual checks, as their callers poll them.

use chrono::{DateTime, Utc};
use indexwatch_store::items::{Check, Progress, Run, Site};
use serde::Serialize;
use utoipa::ToSchema;

use super::{UrlView, views};
use crate::Context;
use crate::manage::{Outcome, recent};
use crate::schedule::pass;

/// A run's step is kept with the site, so that moving on costs one write.
pub fn with_step(site: &Site, run: Run) -> Run {
    Run {
        step: pass::current_step(site).filter(|_| run.state == Progress::Running),
        ..run
    }
}

pub async fn run(context: &Context, site: &Site, id: &str) -> Outcome<Run> {
    Ok(with_step(
        site,
        recent(context, site.keys().runs(), id, "run").await?,
    ))
}

#[derive(Debug, Serialize, ToSchema)]
pub struct CheckView {
    pub id: String,
    pub state: Progress,
    pub requested_at: DateTime<Utc>,
    pub finished_at: Option<DateTime<Utc>>,
    pub items: Vec<CheckItem>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct CheckItem {
    #[serde(flatten)]
    pub url: UrlView,
    /// A verdict has come since the check was asked for. If not, `status` is the earlier one.
    pub answered: bool,
    pub error: Option<String>,
}

pub async fn check(context: &Context, site: &Site, id: &str) -> Outcome<CheckView> {
    check_view(
        context,
        site,
        recent(context, site.keys().checks(), id, "check").await?,
    )
    .await
}

pub async fn check_view(context: &Context, site: &Site, check: Check) -> Outcome<CheckView> {
    let mut stored = context
        .store
        .urls(
            &site.keys(),
            &check.urls.iter().map(|url| url.id).collect::<Vec<_>>(),
        )
        .await?;
    let (asked, records): (Vec<_>, Vec<_>) = check
        .urls
        .into_iter()
        .filter_map(|url| stored.remove(&url.id).map(|record| (url, record)))
        .unzip();
    let items = views(context, site, &records)
        .await?
        .into_iter()
        .zip(asked)
        .zip(&records)
        .map(|((url, asked), record)| {
            let answered = record.verdicts > asked.verdicts;
            CheckItem {
                url,
                answered,
                error: asked.error.filter(|_| !answered),
            }
        });
    let state = if check.finished_at.is_some() {
        Progress::Done
    } else {
        Progress::Running
    };
    Ok(CheckView {
        id: check.id,
        state,
        requested_at: check.requested_at,
        finished_at: check.finished_at,
        items: items.collect(),
    })
}
