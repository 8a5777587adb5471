//! Finds what changed: merged pull requests, and what the sitemaps have reported since the last run.

use std::collections::BTreeMap;

use anyhow::Result;
use chrono::TimeDelta;
use indexwatch_clients::credential::Credential;
use indexwatch_clients::github::{ChangedFile, GitHubError, MergedPull, Repository};
use indexwatch_core::publish::{Published, own_url};
use indexwatch_core::record::ChangeKind;
use indexwatch_core::settings::Settings;
use indexwatch_core::settings::publish::Publish;
use indexwatch_core::time::Time;
use indexwatch_core::url::UrlId;
use indexwatch_store::Range;
use indexwatch_store::items::{Pipeline, Site};

use super::sightings::{Sighting, merge};
use super::verify;
use crate::{Context, CredentialFault};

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

/// Why the repository could not be read to the end.
#[derive(Debug, thiserror::Error)]
enum RepositoryFault {
    #[error(transparent)]
    Credential(#[from] CredentialFault),
    #[error(transparent)]
    GitHub(#[from] GitHubError),
    #[error("time ran out while reading GitHub; the next run reads the rest")]
    OutOfTime,
    #[error("{0} is not in the repository, or holds no IndexNow key")]
    NoKey(String),
}

pub async fn find(context: &Context, site: &Site) -> Result<Found> {
    let store = &context.store;
    let keys = site.keys();
    let now = context.now();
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
    let mut key = key_file.and(site.state.repository_key.clone());
    let mut error = None;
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
            if key.is_none() {
                return Err(RepositoryFault::NoKey(file.to_owned()));
            }
            Ok(())
        };
        error = read.await.err().map(|fault| fault.to_string());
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
    let store = &context.store;
    let keys = site.keys();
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
    let mut sightings = Vec::new();
    let mut scan = context.store.every_url(site.keys());
    while let Some(records) = scan.next_page().await? {
        for record in records {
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

/// The window moves on only once GitHub has been read in full. Each pull request counts whole or not at all.
async fn from_github(
    context: &Context,
    site: &Site,
    repository: &Repository<'_>,
    pipeline: &mut Pipeline,
    sightings: &mut Vec<Sighting>,
) -> Result<(), RepositoryFault> {
    let publish = &site.settings.publish;
    let started = context.now();
    for MergedPull { pull, base } in repository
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
                return Err(RepositoryFault::OutOfTime);
            }
            changes.extend(page_changes(publish, repository, &file, base.as_deref()).await?);
            if publish.is_template(&file.filename) {
                changes.push((site.settings.url.clone(), None));
            }
        }
        // Removals first: a file that was deleted and added under another name may keep its address.
        changes.sort_by_key(|(_, kind)| *kind != Some(ChangeKind::Removed));
        let own = changes.into_iter().filter_map(|(address, kind)| {
            Some(Sighting::of_pull(
                own_url(&site.settings, &address)?.into(),
                kind,
                pull.clone(),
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
) -> Result<Vec<(String, Option<ChangeKind>)>, GitHubError> {
    let is_page = |name: &&String| publish.address_of(name, None).is_some();
    let previous_name = file.previous_filename.as_ref().unwrap_or(&file.filename);
    let (old_name, new_name) = match file.status.as_str() {
        "added" | "copied" => (None, Some(&file.filename)),
        "removed" => (Some(previous_name), None),
        _ => (Some(previous_name), Some(&file.filename)),
    };
    let old_name = old_name.filter(is_page);
    let new_name = new_name.filter(is_page);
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
        let overdue = context.now() - pull.deployed_by(&site.settings.publish);
        // A page that still awaits its report is not examined again, so its second look comes after that.
        if overdue < TimeDelta::zero() || pending.contains_key(&url) {
            continue;
        }
        let blocked = verify::is_blocked(context, site, &url).await;
        if blocked.is_none() && overdue < RECHECK_FOR {
            continue;
        }
        pipeline.rechecks.remove(&url);
        if blocked != Some(false) {
            sightings.push(Sighting::of_pull(url, None, pull));
        }
    }
    sightings
}
