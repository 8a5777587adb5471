//! Tries the settings on the last few merged pull requests. It writes nothing, and uses none of them up.

use anyhow::Result;
use indexwatch_clients::github::{GitHubError, Repository};
use indexwatch_core::front_matter::FrontMatter;
use indexwatch_core::publish::matching::{KnownUrl, Match, Matcher, SourceFile};
use indexwatch_core::publish::{Class, Published, Pull, is_buyer_page};
use indexwatch_core::record::ChangeKind;
use indexwatch_store::items::Site;

use super::{addresses, pulls};
use crate::Context;

const PULLS: usize = 5;
/// Each costs up to two of GitHub's calls, and all must fit in one request.
const PAGES_A_PULL: usize = 5;
const OTHER_FILES_A_PULL: usize = 10;

#[derive(Default)]
pub struct Preview {
    /// Newest first.
    pub pulls: Vec<PreviewedPull>,
    pub warnings: Vec<String>,
    pub errors: Vec<String>,
}

pub struct PreviewedPull {
    pub pull: Pull,
    pub files: Vec<PreviewedFile>,
    pub files_left_out: usize,
}

pub struct PreviewedFile {
    pub file: String,
    pub change: Option<ChangeKind>,
    pub url: Option<String>,
    pub class: Option<Class>,
    /// Why it has no page.
    pub note: Option<String>,
}

impl PreviewedFile {
    fn without_page(file: &str, note: &str) -> Self {
        Self {
            file: file.to_owned(),
            change: None,
            url: None,
            class: None,
            note: Some(note.to_owned()),
        }
    }
}

pub async fn preview(context: &Context, site: &Site) -> Result<Preview> {
    let publish = &site.settings.publish;
    let mut preview = Preview {
        warnings: publish.warnings(),
        ..Preview::default()
    };
    if publish.buyer_pages.is_empty() && publish.tracked.is_empty() {
        let warning =
            "No page will be listed for \"Request indexing\", since `publish.buyer_pages` is empty";
        preview.warnings.push(warning.to_owned());
    }
    let Some(github) = &publish.github else {
        let warning = "No repository is named, so changes are taken from the sitemaps alone";
        preview.warnings.push(warning.to_owned());
        return Ok(preview);
    };
    let mut sources = Vec::new();
    match pulls::open(context, github).await? {
        Ok(repository) => {
            let outcome = read(site, &repository, &mut preview, &mut sources).await;
            preview
                .errors
                .extend(outcome.err().map(|error| error.to_string()));
        }
        Err(fault) => preview.errors.push(fault.to_string()),
    }
    let mut matcher = Matcher::new(&site.settings, &sources);
    let mut has_buyer_page = false;
    let mut scan = context.store.every_url(site.keys());
    while !sources.is_empty()
        && let Some(records) = scan.next_page().await?
    {
        for record in &records {
            matcher.offer(KnownUrl::of(record));
            has_buyer_page = has_buyer_page || is_buyer_page(&site.settings, &record.url);
        }
    }
    if !sources.is_empty() && !publish.buyer_pages.is_empty() && !has_buyer_page {
        let warning = "None of the site's URLs matches `publish.buyer_pages` yet. A pattern is a whole path, such as /compare/**";
        preview.warnings.push(warning.to_owned());
    }
    let matches = addresses::find_pages(context, site, &matcher, &sources).await?;
    for (source, found) in sources.iter().zip(matches).rev() {
        if let Some(pull) = preview.pulls.iter_mut().find(|it| it.pull == source.pull) {
            pull.files.insert(0, previewed(site, source, found));
        }
    }
    Ok(preview)
}

async fn read(
    site: &Site,
    repository: &Repository<'_>,
    preview: &mut Preview,
    sources: &mut Vec<SourceFile>,
) -> Result<(), GitHubError> {
    let publish = &site.settings.publish;
    let merged = repository.lately_merged().await?;
    if merged.is_empty() {
        let none_yet = "No merged pull request was found to try the settings on".to_owned();
        preview
            .warnings
            .push(repository.wrong_branch().await?.unwrap_or(none_yet));
    }
    for merged in merged.iter().rev().take(PULLS) {
        let (pages, others): (Vec<_>, Vec<_>) = repository
            .files(merged.pull.number)
            .await?
            .into_iter()
            .partition(|file| {
                publish
                    .guess(&file.filename, &FrontMatter::default())
                    .is_some()
            });
        let mut files = Vec::new();
        for file in pages.iter().take(PAGES_A_PULL) {
            let found = pulls::sources(publish, repository, merged, file).await?;
            if found.is_empty() {
                files.push(PreviewedFile::without_page(&file.filename, "is a draft"));
            }
            sources.extend(found);
        }
        for file in others.iter().take(OTHER_FILES_A_PULL) {
            let note = if publish.is_template(&file.filename) {
                "is a template, so the home page is checked"
            } else {
                "is no page by the preset or the routes"
            };
            files.push(PreviewedFile::without_page(&file.filename, note));
        }
        preview.pulls.push(PreviewedPull {
            pull: merged.pull.clone(),
            files,
            files_left_out: pages.len().saturating_sub(PAGES_A_PULL)
                + others.len().saturating_sub(OTHER_FILES_A_PULL),
        });
    }
    Ok(())
}

fn previewed(site: &Site, source: &SourceFile, found: Match) -> PreviewedFile {
    let change = Some(source.change);
    let Match::Page(url) = found else {
        let note = match source.trouble(&found) {
            Some(_) if source.change == ChangeKind::Removed => {
                "had no page that we know".to_owned()
            }
            Some(trouble) => trouble,
            None => "has an address on another site".to_owned(),
        };
        return PreviewedFile {
            change,
            ..PreviewedFile::without_page(&source.path, &note)
        };
    };
    let page = Published::new(&site.settings, &url, change, source.pull.merged_at, None);
    PreviewedFile {
        file: source.path.clone(),
        change,
        url: Some(url),
        class: Some(page.class),
        note: None,
    }
}
