//! Finds what changed: merged pull requests, and what the sitemaps have reported since the last run.

use std::collections::BTreeMap;

use anyhow::Result;
use chrono::TimeDelta;
use indexwatch_clients::credential::Credential;
use indexwatch_clients::github::{ChangedFile, Repository};
use indexwatch_core::publish::{Class, Published, Pull, own_url, slash_twin};
use indexwatch_core::settings::Settings;
use indexwatch_core::settings::publish::Publish;
use indexwatch_core::time::Time;
use indexwatch_core::url::{ChangeKind, UrlId};
use indexwatch_store::Range;
use indexwatch_store::items::{Pipeline, Site};

use crate::Context;

/// GitHub may list a merge a little late, and the clocks differ, so each window overlaps the last.
const OVERLAP: TimeDelta = TimeDelta::minutes(15);
/// A second look that is still inconclusive after this long goes into the report.
const RECHECK_FOR: TimeDelta = TimeDelta::days(1);

pub struct Found {
    /// Those still pending from earlier runs included.
    pub pages: Vec<Published>,
    pub error: Option<String>,
    pipeline: Pipeline,
    key: Option<String>,
}

/// An address, its change (none for the home page after a template changed), its time and its pull request.
type Sighting = (String, Option<ChangeKind>, Time, Option<Pull>);

pub async fn find(context: &Context, site: &Site) -> Result<Found> {
    let (store, keys, now) = (&context.store, site.keys(), context.now());
    let mut pipeline = store.get_or_default(&keys.pipeline()).await?;
    let first = site.settings.publish.schedule.previous_run(now);
    let mut sightings =
        from_sitemaps(context, site, pipeline.sitemaps_since.unwrap_or(first)).await?;
    pipeline.sitemaps_since = Some(now - OVERLAP);
    pipeline.github_since.get_or_insert(first);
    let mut pages: BTreeMap<String, Published> = store
        .values(&keys.pending(), Range::all())
        .await?
        .into_iter()
        .map(|page| (page.url.clone(), page))
        .collect();
    sightings.extend(from_rechecks(context, site, &mut pipeline, &pages).await);
    let key_file = site.settings.publish.indexnow_key_file();
    // The known key stands while GitHub cannot be read, or this run's changes would never reach IndexNow.
    let (mut key, mut error) = (
        site.state
            .repository_key
            .clone()
            .filter(|_| key_file.is_some()),
        None,
    );
    if let Some(github) = &site.settings.publish.github {
        let token = match &github.credential {
            Some(name) => context.credential(name).await?.map(|it| {
                if let Credential::GitHub(token) = it {
                    Some(token)
                } else {
                    None
                }
            }),
            None => Ok(None),
        };
        let read = async {
            let repository =
                context
                    .clients
                    .github
                    .repository(&github.repository, &github.branch, token?);
            from_github(context, site, &repository, &mut pipeline, &mut sightings).await?;
            let Some(file) = key_file else { return Ok(()) };
            key = repository
                .text(file, None)
                .await?
                .map(|text| text.trim().to_owned())
                .filter(|key| Settings::is_indexnow_key(key));
            key.as_ref().map(drop).ok_or(format!(
                "{file} is not in the repository, or holds no IndexNow key"
            ))
        };
        error = read.await.err();
    }
    for sighting in sightings {
        merge(context, site, &mut pages, sighting).await?;
    }
    Ok(Found {
        pages: pages.into_values().collect(),
        error,
        pipeline,
        key,
    })
}

pub async fn save(context: &Context, site: &Site, found: &Found) -> Result<Site> {
    let (store, keys) = (&context.store, site.keys());
    store
        .write_all(
            found
                .pages
                .iter()
                .map(|page| keys.pending().key(UrlId::of(&page.url)).put(page))
                .collect(),
        )
        .await?;
    store
        .modify(&keys.pipeline(), |stored| {
            *stored = Pipeline {
                lowered: stored.lowered,
                requested: stored.requested,
                ..found.pipeline.clone()
            }
        })
        .await?;
    context
        .update_state(site, |state| state.repository_key = found.key.clone())
        .await
}

async fn from_sitemaps(context: &Context, site: &Site, since: Time) -> Result<Vec<Sighting>> {
    let (mut sightings, mut scan) = (Vec::new(), context.store.every_url(site.keys()));
    while let Some(records) = scan.next_page().await? {
        for record in records {
            let change = record
                .change
                .filter(|change| change.at >= since && !change.reported);
            sightings.extend(change.map(|change| (record.url, Some(change.kind), change.at, None)));
        }
    }
    Ok(sightings)
}

/// The window moves on only once GitHub has been read in full. Each pull request counts whole or not at all.
async fn from_github(
    context: &Context,
    site: &Site,
    repository: &Repository<'_>,
    pipeline: &mut Pipeline,
    sightings: &mut Vec<Sighting>,
) -> Result<(), String> {
    let (publish, started) = (&site.settings.publish, context.now());
    for (pull, base) in repository
        .merged_since(pipeline.github_since.unwrap_or(started))
        .await?
    {
        if pipeline.seen_pulls.contains_key(&pull.number) {
            continue;
        }
        let mut changes = Vec::new();
        for file in repository
            .files(pull.number)
            .await?
            .into_iter()
            .filter(|file| file.status != "unchanged")
            .collect::<Vec<_>>()
        {
            if context.out_of_time() {
                return Err(
                    "time ran out while reading GitHub; the next run reads the rest".into(),
                );
            }
            changes.extend(page_changes(publish, repository, &file, base.as_deref()).await?);
            changes.extend(
                publish
                    .is_template(&file.filename)
                    .then(|| (site.settings.url.clone(), None)),
            );
        }
        // Removals first: a file that was deleted and added under another name may keep its address.
        changes.sort_by_key(|(_, kind)| *kind != Some(ChangeKind::Removed));
        let own = changes.into_iter().filter_map(|(address, kind)| {
            Some((
                own_url(&site.settings, &address)?.into(),
                kind,
                pull.merged_at,
                Some(pull.clone()),
            ))
        });
        sightings.extend(own);
        pipeline.seen_pulls.insert(pull.number, pull.merged_at);
    }
    pipeline.github_since = pipeline.github_since.max(Some(started - OVERLAP));
    pipeline
        .seen_pulls
        .retain(|_, merged_at| *merged_at >= started - OVERLAP);
    Ok(())
}

/// A file's front matter may name its address or unpublish it, so it is read both before and after the merge.
async fn page_changes(
    publish: &Publish,
    repository: &Repository<'_>,
    file: &ChangedFile,
    base: Option<&str>,
) -> Result<Vec<(String, Option<ChangeKind>)>, String> {
    let is_page = |name: &&String| publish.address_of(name, None).is_some();
    let new_name = Some(&file.filename)
        .filter(|_| file.status != "removed")
        .filter(is_page);
    let old_name = Some(file.previous_filename.as_ref().unwrap_or(&file.filename))
        .filter(|_| !matches!(file.status.as_str(), "added" | "copied"))
        .filter(is_page);
    let new_source = match new_name {
        Some(name) => repository.text(name, None).await?,
        None => None,
    };
    let old_source = match old_name.zip(base) {
        Some((name, base)) => repository.text(name, Some(base)).await?,
        None => None,
    };
    // A side that could not be read is taken to be like the other.
    let after = new_name
        .and_then(|name| publish.address_of(name, new_source.as_deref().or(old_source.as_deref())));
    let before = old_name
        .and_then(|name| publish.address_of(name, old_source.as_deref().or(new_source.as_deref())));
    let changes = if before == after {
        [None, after.zip(Some(ChangeKind::Changed))]
    } else {
        [
            before.zip(Some(ChangeKind::Removed)),
            after.zip(Some(ChangeKind::New)),
        ]
    };
    Ok(changes
        .into_iter()
        .flatten()
        .map(|(address, kind)| (address, Some(kind)))
        .collect())
}

/// Looks again at pages whose deploy has now had its time. One that is still indexable is no news.
async fn from_rechecks(
    context: &Context,
    site: &Site,
    pipeline: &mut Pipeline,
    pending: &BTreeMap<String, Published>,
) -> Vec<Sighting> {
    let mut sightings = Vec::new();
    for (url, pull) in pipeline.rechecks.clone() {
        let overdue = context.now() - site.settings.publish.deployed_by(&pull);
        // A page that still awaits its report is not examined again, so its second look comes after that.
        if overdue < TimeDelta::zero() || pending.contains_key(&url) {
            continue;
        }
        let blocked = super::verify::is_blocked(context, site, &url).await;
        if blocked.is_none() && overdue < RECHECK_FOR {
            continue;
        }
        pipeline.rechecks.remove(&url);
        if blocked != Some(false) {
            sightings.push((url, None, pull.merged_at, Some(pull)));
        }
    }
    sightings
}

/// Makes one page of all sightings of a URL.
async fn merge(
    context: &Context,
    site: &Site,
    pages: &mut BTreeMap<String, Published>,
    (mut url, change, at, pull): Sighting,
) -> Result<()> {
    let (store, keys) = (&context.store, site.keys());
    if pull.is_some() {
        // A route may differ from the sitemap by a final slash, and the sitemap knows best.
        let known = match store.page(&keys, &url).await? {
            Some(record) => Some(record),
            None => store.page(&keys, &slash_twin(&url)).await?,
        };
        if let Some(record) = &known {
            url.clone_from(&record.url);
        }
        // While GitHub was down, the sitemap may have reported this very change.
        let told = known
            .and_then(|record| record.change)
            .filter(|it| it.reported && it.at > at && Some(it.kind) == change);
        if told.is_some() && !pages.contains_key(&url) {
            return Ok(());
        }
    }
    let earlier = pages.get(&url);
    // A pull request says more than the sitemap does, and a real change more than a template's.
    if earlier.is_some_and(|earlier| {
        change.is_none()
            || (pull.is_none()
                && earlier.change.is_some()
                && (earlier.pull.is_some() || earlier.at >= at))
    }) {
        return Ok(());
    }
    let change = match (earlier.and_then(|earlier| earlier.change), change) {
        (Some(ChangeKind::New), Some(ChangeKind::Changed)) => Some(ChangeKind::New),
        (Some(ChangeKind::Removed), Some(ChangeKind::New))
            if earlier.is_some_and(|earlier| earlier.pull == pull) =>
        {
            Some(ChangeKind::Changed)
        }
        _ => change,
    };
    let was_new = earlier.is_some_and(|earlier| earlier.class == Class::New);
    let mut page = Published::new(
        &site.settings,
        &url,
        change,
        at,
        pull,
        change == Some(ChangeKind::New),
    );
    if page.class == Class::New
        && !was_new
        && store
            .get(&keys.touches().key(UrlId::of(&url)))
            .await?
            .is_some()
    {
        page.class = Class::Refresh;
    }
    pages.insert(url, page);
    Ok(())
}
