//! What has happened on a site: its events, runs, submissions and people's changes, by kind and date.

use askama::Template;
use axum::response::Response;
use indexwatch_api::activity::{Change, Event, Run, Submission};
use indexwatch_api::log_query::LogQuery;
use indexwatch_core::event::EventKind;
use indexwatch_core::people::Subject;
use indexwatch_core::record::submission::Channel;
use indexwatch_core::work::Trigger;
use indexwatch_service::activity;
use serde::Deserialize;
use strum::{Display, VariantArray};

use super::choice::{Choice, choices};
use super::frame::{Frame, html};
use super::words::{Prose, Shown, When};
use crate::auth::OnSite;
use crate::error::Result;
use crate::paging::{Listing, Options};

#[derive(Clone, Copy, Default, PartialEq, Deserialize, Display, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
enum Log {
    #[default]
    Events,
    Runs,
    Submissions,
    Changes,
}

#[derive(Deserialize)]
pub struct WhichLog {
    #[serde(default)]
    show: Log,
}

impl Options for WhichLog {
    const NAMES: &[&str] = &["show"];
}

#[derive(Template)]
#[template(path = "activity.html")]
struct ActivityPage {
    frame: Frame,
    log: Log,
    query: LogQuery,
    events: Vec<Event>,
    runs: Vec<Run>,
    submissions: Vec<Submission>,
    changes: Vec<Change>,
    newest: Option<String>,
    older: Option<String>,
}

impl ActivityPage {
    fn trigger_label(&self, trigger: &Trigger) -> &'static str {
        match trigger {
            Trigger::Request => "Asked for",
            Trigger::First => "First run",
            Trigger::Timer => "Scheduled",
        }
    }

    fn kind_choices(&self) -> Vec<Choice> {
        let offered: Vec<(&str, &str)> = match self.log {
            Log::Events => EventKind::VARIANTS
                .iter()
                .map(|kind| (kind.into_str(), kind.label()))
                .collect(),
            Log::Runs => Trigger::VARIANTS
                .iter()
                .map(|kind| (kind.into_str(), self.trigger_label(kind)))
                .collect(),
            Log::Submissions => Channel::VARIANTS
                .iter()
                .map(|kind| (kind.into_str(), kind.label()))
                .collect(),
            Log::Changes => Subject::VARIANTS
                .iter()
                .map(|kind| (kind.into_str(), kind.label()))
                .collect(),
        };
        choices(offered, self.query.kind.as_deref(), "Several kinds")
    }

    /// Another log over the same days.
    fn link_to(&self, log: &Log) -> String {
        let days = LogQuery {
            kind: None,
            ..self.query.clone()
        };
        let days = serde_urlencoded::to_string(days).unwrap_or_default();
        self.frame
            .at(format!("/activity?show={log}&{days}").trim_end_matches('&'))
    }
}

pub async fn show(
    OnSite(site): OnSite,
    frame: Frame,
    listing: Listing<LogQuery, WhichLog>,
) -> Result<Response> {
    let mut page = ActivityPage {
        frame: frame.on(&site, "/activity"),
        log: listing.options.show,
        query: listing.filter.clone(),
        events: Vec::new(),
        runs: Vec::new(),
        submissions: Vec::new(),
        changes: Vec::new(),
        newest: listing.page.after.as_ref().map(|_| listing.link(None)),
        older: None,
    };
    let next = match page.log {
        Log::Events => {
            let events = activity::events(&site, &page.query, &listing.page).await?;
            page.events = events.items;
            events.next
        }
        Log::Runs => {
            let runs = activity::runs(&site, &page.query, &listing.page).await?;
            page.runs = runs.items;
            runs.next
        }
        Log::Submissions => {
            let submissions = activity::submissions(&site, &page.query, &listing.page).await?;
            page.submissions = submissions.items;
            submissions.next
        }
        Log::Changes => {
            let changes = activity::changes(&site, &page.query, &listing.page).await?;
            page.changes = changes.items;
            changes.next
        }
    };
    page.older = listing.link_to(next);
    Ok(html(&page))
}
