//! One site's overview.

use std::cmp::Reverse;

use askama::Template;
use axum::response::Response;
use indexwatch_api::access::CredentialInUse;
use indexwatch_api::activity::Event;
use indexwatch_api::findings::Finding;
use indexwatch_api::notes::Note;
use indexwatch_api::paging::PageRequest;
use indexwatch_core::finding::{FindingState, Severity};

use indexwatch_api::log_query::LogQuery;
use indexwatch_core::problem::ProblemCode;
use indexwatch_core::record::view::View;
use indexwatch_service::{activity, findings, notes, segments, sites, stats, unlisted};
use serde_json::json;

use super::chart::marks_over;
use super::form::{Form, go_to, unknown_action};
use super::frame::{Frame, html};
use super::matrix::Matrix;
use super::mend;
use super::portfolio::Summary;
use super::words::{Counted, Prose, Shown, When};
use crate::auth::OnSite;
use crate::error::Result;

const DAYS_OF_TREND: usize = 14;
const DAYS_SHOWN: usize = 90;
const EVENTS_SHOWN: usize = 8;
const FINDINGS_SHOWN: usize = 3;

#[derive(Template)]
#[template(path = "site.html")]
struct Overview {
    frame: Frame,
    site: Summary,
    /// `None` while a large site's catalogue is still being read.
    matrix: Option<Matrix>,
    unlisted: u64,
    /// The gravest of the open findings, and how many are open in all.
    findings: Vec<Finding>,
    open_findings: u64,
    events: Vec<Event>,
    notes: Vec<Note>,
    /// The site's Google credential, if that is refused.
    refused: Vec<CredentialInUse>,
}

impl Overview {
    fn views<const N: usize>(&self, views: [View; N]) -> [(View, u64); N] {
        views.map(|view| (view, self.site.stats.views.get(&view).copied().unwrap_or(0)))
    }

    fn ages(&self) -> [(View, u64); 4] {
        self.views([
            View::CheckedToday,
            View::CheckedThisWeek,
            View::CheckedThisMonth,
            View::Stale,
        ])
    }

    fn warning_views(&self) -> [(View, u64); 7] {
        self.views([
            View::RecentlyDropped,
            View::StillDropped,
            View::CanonicalOverruled,
            View::NeverCrawled,
            View::CrawlRisk,
            View::RichResultsFailing,
            View::InspectionFailed,
        ])
    }

    fn part(&self, pages: &u64) -> f64 {
        *pages as f64 / self.site.stats.total.max(1) as f64
    }
}

pub async fn show(OnSite(site): OnSite, frame: Frame) -> Result<Response> {
    let frame = frame.on(&site, "");
    let latest = PageRequest::first(EVENTS_SHOWN);
    let segments = unless_busy(segments::summaries(&site, DAYS_OF_TREND).await)?;
    let mut unlisted = 0;
    let mut all = Vec::new();
    if segments.is_some() {
        all = unless_busy(findings::all(&site).await)?.unwrap_or_default();
        let page = unless_busy(unlisted::list(&site, &PageRequest::first(1)).await)?;
        unlisted = page.map_or(0, |page| page.total);
    }
    let matrix = segments.map(|segments| Matrix::new(&frame, segments, &all));
    let mut open = all;
    open.retain(|finding| finding.state == FindingState::Open);
    let open_findings = open.len() as u64;
    open.retain(|finding| finding.severity > Severity::Notice);
    open.sort_by_key(|finding| Reverse(finding.severity));
    open.truncate(FINDINGS_SHOWN);
    let summary = Summary::new(stats::summary(&site, DAYS_SHOWN).await?);
    let mut refused = mend::refused_credentials(site.actor(), [&summary.stats].into_iter()).await?;
    if !refused.is_empty() {
        let own = sites::settings(&site)?.credential;
        refused.retain(|credential| Some(&credential.info.name) == own.as_ref());
    }
    Ok(html(&Overview {
        refused,
        notes: notes::all(&site).await?,
        findings: open,
        open_findings,
        matrix,
        unlisted,
        site: summary,
        events: activity::events(&site, &LogQuery::default(), &latest)
            .await?
            .items,
        frame,
    }))
}

fn unless_busy<T>(answer: indexwatch_service::Result<T>) -> Result<Option<T>> {
    match answer {
        Err(indexwatch_service::Error::Busy(_)) => Ok(None),
        other => Ok(Some(other?)),
    }
}

pub async fn act(OnSite(site): OnSite, form: Form) -> Result<Response> {
    match form.action() {
        "run" => {
            activity::start_run(&site).await?;
        }
        action @ ("pause" | "resume") => {
            sites::patch(&site, json!({"paused": action == "pause"})).await?;
        }
        "recheck" => {
            let said = if sites::check_again(&site).await? {
                "It is being checked again. This page follows it."
            } else {
                "It cannot be checked now: the site is paused or at work, or the problem ends only with the next run."
            };
            return Ok(form.say(vec![said.into()], true));
        }
        "delete" => {
            sites::delete(&site).await?;
            return Ok(go_to(form.htmx, "/"));
        }
        _ => return Err(unknown_action()),
    }
    Ok(form.reload())
}
