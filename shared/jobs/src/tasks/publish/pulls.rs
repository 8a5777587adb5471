//! Reads the pull requests that have been merged, and the pages' sources in them.

use anyhow::Result;
use chrono::TimeDelta;
use indexwatch_clients::credential::Credential;
use indexwatch_clients::github::{ChangedFile, GitHubError, MAX_FILES, MergedPull, Repository};
use indexwatch_core::front_matter::FrontMatter;
use indexwatch_core::publish::Pull;
use indexwatch_core::publish::matching::SourceFile;
use indexwatch_core::record::ChangeKind;
use indexwatch_core::settings::Settings;
use indexwatch_core::settings::publish::{GitHub, Publish};
use indexwatch_core::text::thousands;
use indexwatch_store::items::{HalfRead, Pipeline, Site};

use crate::{Context, CredentialFault};

/// GitHub may list a merge a little late, and the clocks differ, so each window overlaps the last.
pub const OVERLAP: TimeDelta = TimeDelta::minutes(15);

/// Why the repository could not be read to the end.
#[derive(Debug, thiserror::Error)]
pub enum RepositoryFault {
    #[error(transparent)]
    Credential(#[from] CredentialFault),
    #[error(transparent)]
    GitHub(#[from] GitHubError),
    #[error("time ran out while reading GitHub; the next run reads the rest")]
    OutOfTime,
    #[error("{0} is not in the repository, or holds no IndexNow key")]
    NoKey(String),
}

impl RepositoryFault {
    /// `None` if only a person can end it.
    pub fn retry_after(&self) -> Option<TimeDelta> {
        match self {
            RepositoryFault::OutOfTime => Some(TimeDelta::minutes(4)),
            // The rate limit starts afresh each hour.
            RepositoryFault::GitHub(
                GitHubError::RateLimited | GitHubError::Unreachable(_) | GitHubError::Status(500..),
            ) => Some(TimeDelta::minutes(61)),
            _ => None,
        }
    }
}

#[derive(Default)]
pub struct Reading {
    /// In the order in which they changed.
    pub files: Vec<SourceFile>,
    /// The pull requests that changed a template.
    pub templates: Vec<Pull>,
    pub key: Option<String>,
    pub warning: Option<String>,
    pub fault: Option<RepositoryFault>,
}

pub async fn open<'a>(
    context: &'a Context,
    github: &'a GitHub,
) -> Result<Result<Repository<'a>, CredentialFault>> {
    let mut token = None;
    if let Some(name) = &github.credential {
        match context.credential(name).await? {
            Ok(Credential::GitHub(stored)) => token = Some(stored),
            Ok(_) => {}
            Err(fault) => return Ok(Err(fault)),
        }
    }
    let client = &context.clients.github;
    Ok(Ok(client.repository(
        &github.repository,
        &github.branch,
        token,
    )))
}

/// Notes in `pipeline` how far it has come.
pub async fn read(context: &Context, site: &Site, pipeline: &mut Pipeline) -> Result<Reading> {
    let publish = &site.settings.publish;
    let Some(github) = &publish.github else {
        return Ok(Reading::default());
    };
    let mut reading = Reading {
        // The known key stands while GitHub cannot be read, or this run's changes would never reach IndexNow.
        key: publish
            .indexnow_key_file()
            .and(site.state.repository_key.clone()),
        ..Reading::default()
    };
    let repository = open(context, github).await?;
    let read_all = async {
        let repository = repository?;
        if publish.knows_any_file() {
            read_pulls(context, publish, &repository, pipeline, &mut reading).await?;
        }
        let Some(file) = publish.indexnow_key_file() else {
            return Ok(());
        };
        reading.key = repository
            .text(file, None)
            .await?
            .map(|text| text.trim().to_owned())
            .filter(|key| Settings::is_indexnow_key(key));
        match reading.key {
            Some(_) => Ok(()),
            None => Err(RepositoryFault::NoKey(file.to_owned())),
        }
    };
    let outcome = read_all.await;
    reading.fault = outcome.err();
    Ok(reading)
}

/// The window moves on only once GitHub has been read in full.
async fn read_pulls(
    context: &Context,
    publish: &Publish,
    repository: &Repository<'_>,
    pipeline: &mut Pipeline,
    reading: &mut Reading,
) -> Result<(), RepositoryFault> {
    let started = context.now();
    let since = pipeline.github_since.unwrap_or(started);
    let Some(mut pulls) = repository.merged_since(since).await? else {
        reading.warning = repository.wrong_branch().await?;
        return Ok(());
    };
    pulls.retain(|merged| !pipeline.seen_pulls.contains_key(&merged.pull.number));
    for merged in pulls {
        read_pull(context, publish, repository, &merged, pipeline, reading).await?;
        pipeline.half_read = None;
        pipeline
            .seen_pulls
            .insert(merged.pull.number, merged.pull.merged_at);
    }
    pipeline.github_since = pipeline.github_since.max(Some(started - OVERLAP));
    pipeline
        .seen_pulls
        .retain(|_, merged_at| *merged_at >= started - OVERLAP);
    Ok(())
}

async fn read_pull(
    context: &Context,
    publish: &Publish,
    repository: &Repository<'_>,
    merged: &MergedPull,
    pipeline: &mut Pipeline,
    reading: &mut Reading,
) -> Result<(), RepositoryFault> {
    let number = merged.pull.number;
    let mut files = repository.files(number).await?;
    let is_cut_short = files.len() >= MAX_FILES;
    files.retain(|file| file.status != "unchanged");
    // Removals first: a file that was deleted and added under another name may keep its address.
    files.sort_by_key(|file| (file.status != "removed", file.status != "renamed"));
    let files_read = match pipeline.half_read {
        Some(half_read) if half_read.pull == number => half_read.files_read,
        _ => 0,
    };
    for (place, file) in files.iter().enumerate().skip(files_read) {
        if context.out_of_time() {
            return Err(RepositoryFault::OutOfTime);
        }
        reading
            .files
            .extend(sources(publish, repository, merged, file).await?);
        pipeline.half_read = Some(HalfRead {
            pull: number,
            files_read: place + 1,
        });
    }
    if files.iter().any(|file| publish.is_template(&file.filename)) {
        reading.templates.push(merged.pull.clone());
    }
    if is_cut_short {
        pipeline.notices.push(format!(
            "GitHub lists only the first {} files of PR #{number}. Its other pages are taken from the sitemaps, without its number",
            thousands(MAX_FILES as u64)
        ));
    }
    Ok(())
}

/// A file's front matter may name its address or unpublish it, so it is read both before and after the merge.
pub async fn sources(
    publish: &Publish,
    repository: &Repository<'_>,
    merged: &MergedPull,
    file: &ChangedFile,
) -> Result<Vec<SourceFile>, GitHubError> {
    let is_page = |name: &&String| publish.guess(name, &FrontMatter::default()).is_some();
    let previous_name = file.previous_filename.as_ref().unwrap_or(&file.filename);
    let (old_name, new_name) = match file.status.as_str() {
        "added" | "copied" => (None, Some(&file.filename)),
        "removed" => (Some(previous_name), None),
        _ => (Some(previous_name), Some(&file.filename)),
    };
    let old_name = old_name.filter(is_page);
    let new_name = new_name.filter(is_page);
    let new_text = match new_name {
        Some(name) => repository.text(name, None).await?,
        None => None,
    };
    let old_text = match old_name.zip(merged.base.as_deref()) {
        Some((name, base)) => repository.text(name, Some(base)).await?,
        None => None,
    };
    let side = |name: Option<&String>, text: Option<&String>, change: ChangeKind| {
        let front = text.map(|text| FrontMatter::read(text)).unwrap_or_default();
        let guess = publish.guess(name?, &front)?;
        let source = SourceFile {
            path: name?.clone(),
            change,
            front,
            pull: merged.pull.clone(),
        };
        Some((guess.address, source))
    };
    // A side that could not be read is taken to be like the other.
    let before = side(
        old_name,
        old_text.as_ref().or(new_text.as_ref()),
        ChangeKind::Removed,
    );
    let after = side(
        new_name,
        new_text.as_ref().or(old_text.as_ref()),
        ChangeKind::New,
    );
    Ok(match (before, after) {
        (Some((old_address, _)), Some((new_address, source))) if old_address == new_address => {
            vec![SourceFile {
                change: ChangeKind::Changed,
                ..source
            }]
        }
        (before, after) => before
            .into_iter()
            .chain(after)
            .map(|(_, source)| source)
            .collect(),
    })
}
