//! The pipeline's page: the latest report, the Request-indexing list, the week's cadence and the changelog.

use askama::Template;
use axum::response::Response;
use indexwatch_api::publish::{Done, Lowered, PipelineStatus, RequestQueue, Usage, Week};
use indexwatch_service::publish;

use super::form::{Form, unknown_action};
use super::frame::{Frame, html};
use super::words::When;
use crate::auth::OnSite;
use crate::error::Result;

const CHANGELOG_LINES: usize = 30;

#[derive(Template)]
#[template(path = "publishing.html")]
struct Publishing {
    frame: Frame,
    running: bool,
    report: Vec<String>,
    waiting: Vec<String>,
    queue: RequestQueue,
    week: Week,
    changelog: Vec<String>,
}

impl Publishing {
    fn week_parts(&self) -> [(&'static str, Usage); 3] {
        [
            ("new pages", self.week.new),
            ("refreshes", self.week.refresh),
            ("long-tail batches", self.week.long_tail_batches),
        ]
    }
}

pub async fn show(OnSite(site): OnSite, frame: Frame) -> Result<Response> {
    let PipelineStatus {
        running,
        report,
        waiting,
        queue,
        week,
    } = publish::status(&site).await?;
    let markdown = publish::changelog(&site, None).await?.text;
    let changelog = markdown
        .lines()
        .filter_map(|line| line.strip_prefix("- "))
        .take(CHANGELOG_LINES)
        .map(|line| line.replace('\\', ""))
        .collect();
    Ok(html(&Publishing {
        frame: frame.on(&site, "/publishing"),
        running,
        report,
        waiting,
        queue,
        week,
        changelog,
    }))
}

pub async fn act(OnSite(site): OnSite, form: Form) -> Result<Response> {
    match form.action() {
        "run" => {
            publish::start(&site).await?;
        }
        "done" => {
            publish::mark_requested(
                &site,
                Done {
                    failed: form.owned("failed"),
                    ..Done::default()
                },
            )
            .await?;
        }
        "lower" => {
            let lowered = Lowered {
                new_per_week: form.number("limit1")?,
                refresh_per_week: form.number("limit2")?,
                long_tail_batches_per_week: form.number("limit3")?,
            };
            publish::lower_limits(&site, lowered).await?;
        }
        _ => return Err(unknown_action()),
    }
    Ok(form.reload())
}
