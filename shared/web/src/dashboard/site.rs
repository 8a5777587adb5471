//! One site's overview.

use askama::Template;
use axum::response::Response;
use indexwatch_core::event::Event;
use indexwatch_core::url::UrlId;
use indexwatch_core::url::filter::View;
use indexwatch_jobs::manage::sites;
use indexwatch_jobs::report::{self, SitemapView};
use indexwatch_store::Range;
use serde_json::json;

use super::chart::Split;
use super::form::{Form, go_to, unknown_action};
use super::frame::{Frame, Shown, When, html};
use super::portfolio::Summary;
use crate::caller::Visit;
use crate::error::Result;

const SITEMAPS_SHOWN: usize = 40;

#[derive(Template)]
#[template(path = "site.html")]
struct Overview {
    frame: Frame,
    site: Summary,
    sitemaps: Vec<SitemapView>,
    more_sitemaps: usize,
    events: Vec<Event>,
}

impl Overview {
    fn views(&self, views: [View; 4]) -> [(View, u64); 4] {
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

    fn concerns(&self) -> [(View, u64); 4] {
        self.views([
            View::RecentlyDropped,
            View::CanonicalOverruled,
            View::NeverCrawled,
            View::CrawlRisk,
        ])
    }

    fn part(&self, pages: &u64) -> f64 {
        *pages as f64 / self.site.stats.total.max(1) as f64
    }

    fn link_of(&self, event: &Event) -> String {
        match (&event.url, event.kind) {
            (Some(folder), indexwatch_core::event::EventKind::Incident) => {
                format!(
                    "?folder={}",
                    url::form_urlencoded::byte_serialize(folder.as_bytes()).collect::<String>()
                )
            }
            (url, _) => format!("/{}", UrlId::of(url.as_deref().unwrap_or_default())),
        }
    }
}

pub async fn show(
    Visit {
        context,
        caller,
        site,
    }: Visit,
    frame: Frame,
) -> Result<Response> {
    let summary = Summary::load(&context, &caller, &site, &context.sites().await?, 90).await?;
    let mut sitemaps = report::sitemaps(&context, &site, None, usize::MAX)
        .await?
        .items;
    sitemaps.sort_by(|one, other| {
        (one.error.is_none(), &one.url).cmp(&(other.error.is_none(), &other.url))
    });
    let more_sitemaps = sitemaps.drain(SITEMAPS_SHOWN.min(sitemaps.len())..).count();
    let events = context
        .store
        .values(&site.keys().events(), Range::last(12))
        .await?
        .into_iter()
        .map(|event| caller.event(event))
        .collect();
    Ok(html(&Overview {
        frame: frame.on(&site, ""),
        site: summary,
        sitemaps,
        more_sitemaps,
        events,
    }))
}

pub async fn act(Visit { context, site, .. }: Visit, form: Form) -> Result<Response> {
    match form.action() {
        "run" => sites::start_run(&context, &site).await.map(drop)?,
        action @ ("pause" | "resume") => {
            sites::patch(&context, &site, &json!({"paused": action == "pause"}))
                .await
                .map(drop)?
        }
        "delete" => {
            return Ok(sites::delete(&context, &site)
                .await
                .map(|()| go_to(form.htmx, "/"))?);
        }
        _ => return Err(unknown_action()),
    }
    Ok(form.reload())
}
