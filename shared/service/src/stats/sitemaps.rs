//! A site's sitemap files, and its totals by file and by folder.

use std::collections::{BTreeMap, HashMap};

use indexwatch_api::paging::{Page, PageRequest};
use indexwatch_api::stats::{FolderView, SitemapView, WithCounts};
use indexwatch_core::catalogue::{Catalogue, Dimension};
use indexwatch_core::cause::Cause;
use indexwatch_core::property::FolderSize;
use indexwatch_core::sitemap::file::FileState;
use indexwatch_core::status::Status;
use indexwatch_core::time::day_number;
use indexwatch_jobs::Context;
use indexwatch_store::items::Site;

use crate::actor::Scoped;
use crate::paging::oldest_first;
use crate::{Result, SiteAccess, catalogue};

pub async fn sitemaps(
    access: &SiteAccess,
    counts: WithCounts,
    request: &PageRequest,
) -> Result<Page<SitemapView>> {
    let Scoped { context, site } = access.as_reader();
    let page = context
        .store
        .list(&site.keys().files(), oldest_first(request))
        .await?;
    let mut totals = match counts {
        WithCounts::Yes => {
            catalogue::ask(context, site, |loaded| totals_by_file(&loaded.catalogue)).await?
        }
        WithCounts::No => HashMap::new(),
    };
    let view = |(id, file): (String, indexwatch_core::sitemap::file::File)| {
        let state = file.state();
        let cause = file.failure.map(|failure| failure.cause);
        let (error, notice) = if state == FileState::Warning {
            (None, cause)
        } else {
            (cause, None)
        };
        let FileTotals {
            by_status,
            by_cause,
        } = totals.remove(&id).unwrap_or_default();
        SitemapView {
            by_status,
            by_cause,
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

#[derive(Default)]
struct FileTotals {
    by_status: BTreeMap<Status, u64>,
    by_cause: BTreeMap<Cause, u64>,
}

fn totals_by_file(catalogue: &Catalogue) -> HashMap<String, FileTotals> {
    let mut totals = HashMap::<String, FileTotals>::new();
    let active = catalogue.active();
    for group in active.breakdown(&[Dimension::Sitemap, Dimension::Status]) {
        totals
            .entry(group.sitemap.unwrap_or_default())
            .or_default()
            .by_status
            .insert(group.status, group.sums.urls);
    }
    for group in active.breakdown(&[Dimension::Sitemap, Dimension::Cause]) {
        totals
            .entry(group.sitemap.unwrap_or_default())
            .or_default()
            .by_cause
            .insert(group.cause, group.sums.urls);
    }
    totals
}

/// The site's largest folders, largest first.
pub(super) async fn folders(
    context: &Context,
    site: &Site,
    largest: &[FolderSize],
) -> Result<Vec<FolderView>> {
    let names: Vec<String> = largest.iter().map(|size| size.folder.clone()).collect();
    let draws = context.store.get_or_default(&site.keys().draws()).await?;
    let view = |(folder, tally): (String, indexwatch_core::tally::Tally)| FolderView {
        estimate: draws
            .estimate(Some(&folder), day_number(context.today()))
            .map(Into::into),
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
