//! A site's sitemap files, each with its health and its pages' causes.

use askama::Template;
use axum::response::Response;
use indexwatch_api::paging::PageRequest;
use indexwatch_api::stats::{SitemapView, WithCounts};
use indexwatch_core::cause::Cause;
use indexwatch_core::sitemap::Kind;
use indexwatch_service::stats;
use serde::Deserialize;

use super::chart::Split;
use super::frame::{Frame, html};
use super::pager::Pager;
use super::words::{Prose, Shown, When};
use crate::auth::OnSite;
use crate::error::Result;
use crate::extract::Query;

const FILES_A_PAGE: usize = 100;

#[derive(Template)]
#[template(path = "sitemaps.html")]
struct SitemapsPage {
    frame: Frame,
    files: Vec<SitemapView>,
    pager: Pager,
}

impl SitemapsPage {
    fn causes_of(&self, file: &SitemapView) -> Vec<(Cause, u64)> {
        Vec::from_iter(file.by_cause.clone())
    }

    fn is_index(&self, file: &SitemapView) -> bool {
        file.kind == Some(Kind::Index)
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Skipped {
    skip: String,
}

pub async fn show(
    OnSite(site): OnSite,
    frame: Frame,
    Query(skipped): Query<Skipped>,
) -> Result<Response> {
    let frame = frame.on(&site, "/sitemaps");
    let mut files = stats::sitemaps(&site, WithCounts::Yes, &PageRequest::first(usize::MAX))
        .await?
        .items;
    // Failures first, then warnings. Among the rest, `sitemap-2.xml` comes before `sitemap-10.xml`.
    files.sort_by_cached_key(|file| {
        let without_numbers = file.url.replace(|letter: char| letter.is_ascii_digit(), "");
        (
            file.error.is_none(),
            file.warnings.is_empty(),
            without_numbers,
            file.url.len(),
            file.url.clone(),
        )
    });
    let skip = skipped
        .skip
        .parse()
        .ok()
        .filter(|skip| *skip < files.len())
        .unwrap_or(0);
    let pager = Pager::numbered(skip, FILES_A_PAGE, files.len(), |skip| {
        frame.at(&format!("/sitemaps?skip={skip}"))
    });
    let files = files.into_iter().skip(skip).take(FILES_A_PAGE).collect();
    Ok(html(&SitemapsPage {
        frame,
        files,
        pager,
    }))
}
