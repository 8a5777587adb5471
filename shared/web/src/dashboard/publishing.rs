//! The marketer's page: today's list, what is stuck, what is on its way, and what has been indexed.

use askama::Template;
use axum::response::Response;
use indexwatch_api::paging::PageRequest;
use indexwatch_api::publish::{
    Dismissal, Done, FollowedFilter, FollowedPage, Lowered, PipelineStatus, Undo, Usage,
};
use indexwatch_core::publish::Class;
use indexwatch_core::publish::followed::{Stage, Standing};
use indexwatch_core::time::Day;
use indexwatch_service::{SiteAccess, publish};
use serde::Deserialize;
use strum::VariantArray;

use super::form::{Form, unknown_action};
use super::frame::{Frame, html, with_list_refreshed};
use super::pager::Pager;
use super::words::{Counted, Shown, When};
use crate::auth::OnSite;
use crate::error::{ApiError, Result};
use crate::extract::Query;

const CHANGELOG_LINES: usize = 30;
const ROWS_A_SECTION: usize = 15;
const ROWS_A_PAGE: usize = 100;

#[derive(Template)]
#[template(path = "publishing.html")]
struct Publishing {
    frame: Frame,
    status: PipelineStatus,
    changelog: Vec<String>,
}

struct Section<'a> {
    state: Standing,
    title: &'static str,
    when_empty: &'static str,
    total: usize,
    rows: Vec<&'a FollowedPage>,
    /// How many its own page has.
    on_record: usize,
}

struct WeekRow {
    what: &'static str,
    usage: Usage,
    lowered: Option<u32>,
}

fn title_of(state: Standing) -> &'static str {
    match state {
        Standing::Stuck => "Stuck",
        Standing::OnItsWay => "On its way",
        Standing::Indexed => "Indexed",
        Standing::Dismissed => "Dismissed",
        Standing::Removed => "Removed",
    }
}

fn states() -> Vec<(Standing, &'static str)> {
    let states = Standing::VARIANTS.iter();
    states.map(|state| (*state, title_of(*state))).collect()
}

/// What a page on its way is waiting for.
fn next_step(page: &FollowedPage) -> &'static str {
    match page.stage {
        Stage::Merged => "Waiting for its deploy",
        Stage::Live => "Live; waiting for the report",
        Stage::Checked | Stage::Announced if page.class == Some(Class::LongTail) => {
            "Live; waiting for Google"
        }
        Stage::Checked | Stage::Announced => "Live; waiting for its turn on the list",
        Stage::Listed => "Listed; waiting for its request",
        Stage::Requested => "Requested; waiting for Google",
        Stage::Indexed => "Indexed",
    }
}

impl Publishing {
    fn in_state(&self, state: Standing) -> Vec<&FollowedPage> {
        let pages = self.status.pages.iter();
        pages.filter(|page| page.state == state).collect()
    }

    fn section<'a>(
        &self,
        state: Standing,
        when_empty: &'static str,
        mut rows: Vec<&'a FollowedPage>,
    ) -> Section<'a> {
        let total = rows.len();
        rows.truncate(ROWS_A_SECTION);
        Section {
            state,
            title: match state {
                Standing::Indexed => "Indexed this week",
                _ => title_of(state),
            },
            when_empty,
            total,
            rows,
            on_record: self.in_state(state).len(),
        }
    }

    fn sections(&self) -> [Section<'_>; 3] {
        let indexed = self.status.indexed_this_week.iter().collect();
        [
            self.section(
                Standing::Stuck,
                "Nothing is stuck.",
                self.in_state(Standing::Stuck),
            ),
            self.section(
                Standing::OnItsWay,
                "No page is waiting.",
                self.in_state(Standing::OnItsWay),
            ),
            self.section(Standing::Indexed, "None since Monday.", indexed),
        ]
    }

    fn unticked(&self) -> usize {
        let items = self.status.queue.items.iter();
        items.filter(|item| item.requested.is_none()).count()
    }

    fn week_rows(&self) -> [WeekRow; 3] {
        let PipelineStatus { week, lowered, .. } = &self.status;
        [
            ("New pages", week.new, lowered.new_per_week),
            ("Refreshes", week.refresh, lowered.refresh_per_week),
            (
                "Long-tail batches",
                week.long_tail_batches,
                lowered.long_tail_batches_per_week,
            ),
        ]
        .map(|(what, usage, lowered)| WeekRow {
            what,
            usage,
            lowered,
        })
    }
}

pub async fn show(OnSite(site): OnSite, frame: Frame) -> Result<Response> {
    let markdown = publish::changelog(&site, None).await?.text;
    let changelog = markdown
        .lines()
        .filter_map(|line| line.strip_prefix("- "))
        .take(CHANGELOG_LINES)
        .map(|line| line.replace('\\', ""))
        .collect();
    Ok(html(&Publishing {
        frame: frame.on(&site, "/publishing"),
        status: publish::status(&site).await?,
        changelog,
    }))
}

#[derive(Template)]
#[template(path = "published_pages.html")]
struct PagesInState {
    frame: Frame,
    state: Standing,
    title: &'static str,
    own_link: String,
    rows: Vec<FollowedPage>,
    pager: Pager,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Wanted {
    state: Option<Standing>,
    skip: String,
}

pub async fn pages(
    OnSite(site): OnSite,
    frame: Frame,
    Query(wanted): Query<Wanted>,
) -> Result<Response> {
    let frame = frame.on(&site, "/publishing");
    let state = wanted.state.unwrap_or(Standing::Stuck);
    let filter = FollowedFilter { state: Some(state) };
    let all = publish::pages(&site, &filter, &PageRequest::first(usize::MAX))
        .await?
        .items;
    // Dismissing the last page's rows leads back to the page before.
    let last_page = all.len().saturating_sub(1) / ROWS_A_PAGE * ROWS_A_PAGE;
    let skipped = wanted.skip.parse().unwrap_or(0).min(last_page);
    let link = |skip: usize| frame.at(&format!("/publishing/pages?state={state}&skip={skip}"));
    Ok(html(&PagesInState {
        state,
        title: title_of(state),
        own_link: link(skipped),
        pager: Pager::numbered(skipped, ROWS_A_PAGE, all.len(), link),
        rows: all.into_iter().skip(skipped).take(ROWS_A_PAGE).collect(),
        frame,
    }))
}

/// The form names the list's day and each page that it showed, so an old tab marks nothing else.
async fn mark(site: &SiteAccess, form: &Form) -> Result<()> {
    let day: Option<Day> = form.get("day").and_then(|day| day.parse().ok());
    let urls = form.owned("url");
    if day.is_none() || urls.is_empty() {
        return Err(ApiError::invalid(
            "the form names no pages of a list; reload the page",
        ));
    }
    let done = Done {
        day,
        urls,
        ..Done::default()
    };
    publish::mark_requested(site, done).await?;
    Ok(())
}

pub async fn act(OnSite(site): OnSite, form: Form) -> Result<Response> {
    match form.action() {
        "run" => {
            publish::start(&site).await?;
            return Ok(form.reload());
        }
        "lower" => {
            let lowered = Lowered {
                new_per_week: form.number("limit1")?,
                refresh_per_week: form.number("limit2")?,
                long_tail_batches_per_week: form.number("limit3")?,
            };
            publish::lower_limits(&site, lowered).await?;
            return Ok(form.reload());
        }
        "done" => mark(&site, &form).await?,
        "undo" if form.get("url").is_some() => {
            let urls = form.owned("url");
            publish::undo_requested(&site, Undo { day: None, urls }).await?;
        }
        action @ ("dismiss" | "restore") => {
            let dismissal = Dismissal {
                ids: form.owned("id"),
                undo: action == "restore",
            };
            publish::dismiss(&site, dismissal).await?;
        }
        _ => return Err(unknown_action()),
    }
    // On a phone, a reload after each tick would lose the reader's place.
    if form.htmx {
        return Ok(with_list_refreshed(Response::default()));
    }
    Ok(form.reload())
}
