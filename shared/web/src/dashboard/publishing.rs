//! The pipeline's page: the latest report, the Request-indexing list, the week's cadence and the changelog.

use askama::Template;
use axum::response::Response;
use indexwatch_core::publish::cadence::{Lowered, Week};
use indexwatch_jobs::publish::requests::{self, RequestQueue};
use indexwatch_jobs::publish::{self, log};
use indexwatch_store::Range;

use super::form::{Form, unknown_action};
use super::frame::{Frame, When, html};
use crate::caller::Visit;
use crate::error::Result;

const CHANGELOG_LINES: usize = 30;

#[derive(Template)]
#[template(path = "publishing.html")]
struct Publishing {
    frame: Frame,
    running: bool,
    /// Empty for a reader: it names failures of the operator's services.
    report: Vec<String>,
    waiting: Vec<String>,
    queue: RequestQueue,
    week: Week,
    changelog: Vec<String>,
}

pub async fn show(Visit { context, site, .. }: Visit, frame: Frame) -> Result<Response> {
    let (store, keys) = (&context.store, site.keys());
    let report = store
        .values(&keys.evenings(), Range::last(1))
        .await?
        .pop()
        .filter(|_| frame.admin)
        .map(|it| it.lines)
        .unwrap_or_default();
    let waiting = store
        .values(&keys.pending(), Range::first(100))
        .await?
        .into_iter()
        .filter(|it| it.live.is_none())
        .map(|it| it.url)
        .collect();
    let (changelog, _) = log::changelog(&context, &site, None).await?;
    let changelog = changelog
        .lines()
        .filter_map(|line| line.strip_prefix("- "))
        .take(CHANGELOG_LINES)
        .map(|line| line.replace('\\', ""))
        .collect();
    let (queue, week) = (
        requests::current(&context, &site).await?,
        log::week(&context, &site, &[]).await?,
    );
    Ok(html(&Publishing {
        frame: frame.on(&site, "/publishing"),
        running: site.state.publishing.is_some(),
        report,
        waiting,
        queue,
        week,
        changelog,
    }))
}

pub async fn act(Visit { context, site, .. }: Visit, form: Form) -> Result<Response> {
    match form.action() {
        "run" => publish::start(&context, &site).await.map(drop)?,
        "done" => requests::done(
            &context,
            &site,
            &[],
            &form
                .all("failed")
                .into_iter()
                .map(str::to_owned)
                .collect::<Vec<_>>(),
            None,
        )
        .await
        .map(drop)?,
        "lower" => {
            let [new_per_week, refresh_per_week, long_tail_batches_per_week] = [
                form.number("limit1")?,
                form.number("limit2")?,
                form.number("limit3")?,
            ];
            log::lower_limits(
                &context,
                &site,
                Lowered {
                    new_per_week,
                    refresh_per_week,
                    long_tail_batches_per_week,
                },
            )
            .await
            .map(drop)?
        }
        _ => return Err(unknown_action()),
    }
    Ok(form.reload())
}
