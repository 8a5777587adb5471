//! A site's sitemap files, and its totals by file and by folder.

use std::collections::BTreeMap;

use anyhow::Result;
use chrono::{DateTime, Utc};
use indexwatch_core::estimate::Estimate;
use indexwatch_core::sitemap::Kind;
use indexwatch_core::sitemap::file::Standing;
use indexwatch_core::time::day_number;
use indexwatch_core::verdict::Status;
use indexwatch_store::items::Site;
use indexwatch_store::{Page, Range};
use serde::Serialize;
use utoipa::ToSchema;

use crate::Context;

#[derive(Debug, Serialize, ToSchema)]
pub struct SitemapView {
    pub id: String,
    pub url: String,
    pub kind: Option<Kind>,
    pub state: Standing,
    /// What the file listed when it was last read.
    pub entries: u64,
    /// Those of them that are outside the site's hosts, and never inspected.
    pub foreign: u64,
    pub error: Option<String>,
    pub warnings: Vec<String>,
    pub read_at: Option<DateTime<Utc>>,
    pub changed_at: Option<DateTime<Utc>>,
    /// Active URLs. One that several files list counts for one of them.
    pub by_status: BTreeMap<Status, u64>,
}

pub async fn sitemaps(
    context: &Context,
    site: &Site,
    after: Option<String>,
    limit: usize,
) -> Result<Page<SitemapView>> {
    let page = context
        .store
        .list(&site.keys().files(), Range::first(limit).after(after))
        .await?;
    let tallies = context.store.tallies(&site.keys().file_totals()).await?;
    let view = |(id, file): (String, indexwatch_core::sitemap::file::File)| {
        let (state, cause) = (file.standing(), file.failure.map(|failure| failure.cause));
        let (error, notice) = if state == Standing::Warning {
            (None, cause)
        } else {
            (cause, None)
        };
        SitemapView {
            by_status: tallies
                .get(&id)
                .map(|tally| tally.by_status())
                .unwrap_or_default(),
            warnings: notice.into_iter().chain(file.warnings).collect(),
            id,
            url: file.url,
            kind: file.kind,
            state,
            entries: file.entries,
            foreign: file.foreign,
            error,
            read_at: file.read_at,
            changed_at: file.changed_at,
        }
    };
    Ok(Page {
        items: page.items.into_iter().map(view).collect(),
        next: page.next,
    })
}

#[derive(Debug, Serialize, ToSchema)]
pub struct FolderView {
    pub folder: String,
    pub total: u64,
    pub by_status: BTreeMap<Status, u64>,
    pub estimate: Option<Estimate>,
}

/// The site's largest folders, largest first.
pub(super) async fn folders(
    context: &Context,
    site: &Site,
    names: &[(String, u64)],
) -> Result<Vec<FolderView>> {
    let names: Vec<String> = names.iter().map(|folder| folder.0.clone()).collect();
    let draws = context.store.get_or_default(&site.keys().draws()).await?;
    let view = |(folder, tally): (String, indexwatch_core::tally::Tally)| FolderView {
        estimate: draws.estimate(Some(&folder), day_number(context.today())),
        total: tally.total(),
        by_status: tally.by_status(),
        folder,
    };
    let mut views: Vec<_> = context
        .store
        .folder_tallies(&site.keys(), &names)
        .await?
        .into_iter()
        .map(view)
        .filter(|it| it.total > 0)
        .collect();
    views.sort_by_key(|view| std::cmp::Reverse(view.total));
    Ok(views)
}
