//! Finds what changed: merged pull requests, what the sitemaps have reported, and pages whose faults have ended.

use anyhow::Result;
use indexwatch_core::publish::Published;
use indexwatch_core::publish::matching::{KnownUrl, Matcher, SourceFile};
use indexwatch_core::time::Time;
use indexwatch_core::url::UrlId;
use indexwatch_store::Range;
use indexwatch_store::items::{Pipeline, Site};

use super::addresses::{Unmatched, find_pages};
use super::followed::{self, Followed};
use super::pulls::{self, OVERLAP, RepositoryFault};
use super::relook;
use super::sightings::{Pending, Sighting};
use crate::Context;
use crate::runs::publish::Occasion;

pub struct Found {
    /// Those still pending from earlier runs included.
    pub pages: Vec<Published>,
    pub unmatched: Unmatched,
    pub fault: Option<RepositoryFault>,
    /// What is amiss with the settings or the repository.
    pub warnings: Vec<String>,
    pub pipeline: Pipeline,
    attributed: Vec<Published>,
    key: Option<String>,
}

/// It writes nothing. `followed` takes the faults that have changed but not ended.
pub async fn find(
    context: &Context,
    site: &Site,
    followed: &mut Followed,
    occasion: Occasion,
) -> Result<Found> {
    let store = &context.store;
    let keys = site.keys();
    let now = context.now();
    let mut pipeline = store.get_or_default(&keys.pipeline()).await?;
    let first = site.settings.publish.schedule.previous_run(now);
    let sitemaps_since = pipeline.sitemaps_since.replace(now - OVERLAP);
    pipeline.github_since.get_or_insert(first);
    let stored = store.values(&keys.pending(), Range::all()).await?;
    let mut pending = Pending {
        pages: stored
            .into_iter()
            .map(|page| (page.url.clone(), page))
            .collect(),
        attributed: Vec::new(),
    };
    if occasion == Occasion::Wanted {
        for page in relook::at_faulty_pages(context, site, followed).await? {
            pending.pages.entry(page.url.clone()).or_insert(page);
        }
    }
    let rechecked = relook::after_deploys(context, site, &mut pipeline, &pending.pages).await?;

    let reading = pulls::read(context, site, &mut pipeline).await?;
    let mut unmatched = Unmatched::load(context, site).await?;
    let mut files: Vec<SourceFile> = unmatched.open().map(|it| it.file.clone()).collect();
    files.sort_by_key(|file| file.pull.merged_at);
    files.extend(reading.files);
    let mut matcher = Matcher::new(&site.settings, &files);
    let mut sightings =
        from_sitemaps(context, site, sitemaps_since.unwrap_or(first), &mut matcher).await?;
    sightings.extend(rechecked);
    let matches = find_pages(context, site, &matcher, &files).await?;
    for (file, found) in files.into_iter().zip(matches) {
        sightings.extend(unmatched.settle(file, found));
    }
    for pull in reading.templates {
        sightings.push(Sighting::of_pull(site.settings.url.clone(), None, pull));
    }
    for sighting in sightings {
        pending.add(context, site, followed, sighting).await?;
    }

    let mut warnings = site.settings.publish.warnings();
    warnings.extend(reading.warning.clone());
    pipeline.branch_warning = reading.warning;
    Ok(Found {
        pages: pending.pages.into_values().collect(),
        unmatched,
        fault: reading.fault,
        warnings,
        pipeline,
        attributed: pending.attributed,
        key: reading.key,
    })
}

/// The pipeline's place goes last, so that a crash has the same changes found again.
pub async fn save(context: &Context, site: &Site, found: &Found) -> Result<Site> {
    let store = &context.store;
    let keys = site.keys();
    let writes = found
        .pages
        .iter()
        .map(|page| keys.pending().key(UrlId::of(&page.url)).put(page));
    store.write_all(writes.collect()).await?;
    for page in &found.attributed {
        followed::attribute(context, site, page).await?;
    }
    found.unmatched.save(context, site).await?;
    let move_on = |stored: &mut Pipeline| {
        *stored = Pipeline {
            lowered: stored.lowered,
            ..found.pipeline.clone()
        }
    };
    store.modify(&keys.pipeline(), move_on).await?;
    context
        .update_state(site, |state| state.repository_key = found.key.clone())
        .await
}

/// The one reading of all URLs also serves the matcher.
async fn from_sitemaps(
    context: &Context,
    site: &Site,
    since: Time,
    matcher: &mut Matcher<'_>,
) -> Result<Vec<Sighting>> {
    let mut sightings = Vec::new();
    let mut scan = context.store.every_url(site.keys());
    while let Some(records) = scan.next_page().await? {
        for record in records {
            matcher.offer(KnownUrl::of(&record));
            let change = record
                .change
                .filter(|change| change.at >= since && !change.reported);
            sightings.extend(change.map(|change| Sighting {
                url: record.url,
                change: Some(change.kind),
                at: change.at,
                pull: None,
            }));
        }
    }
    Ok(sightings)
}
