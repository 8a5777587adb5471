//! Finds the pages of changed files, and keeps the files that have none until they do.

use std::collections::BTreeMap;

use anyhow::Result;
use chrono::TimeDelta;
use indexwatch_core::publish::followed::KEPT_AFTER_END;
use indexwatch_core::publish::matching::{Match, Matcher, SourceFile, UnmatchedFile};
use indexwatch_core::record::ChangeKind;
use indexwatch_store::Range;
use indexwatch_store::items::Site;

use super::sightings::Sighting;
use super::visitor::Visitor;
use crate::Context;

/// With a wrong preset there may be thousands to try, on every run.
const GUESSES_TRIED: usize = 100;
const TRY_GUESSES_FOR: TimeDelta = TimeDelta::minutes(2);

pub struct Unmatched {
    stored: BTreeMap<String, UnmatchedFile>,
    pub files: BTreeMap<String, UnmatchedFile>,
}

/// Each file's page. One that the sitemaps leave out is known too, if it answers where it is expected.
pub async fn find_pages(
    context: &Context,
    site: &Site,
    matcher: &Matcher<'_>,
    files: &[SourceFile],
) -> Result<Vec<Match>> {
    let mut matches: Vec<Match> = files.iter().map(|file| matcher.find(file)).collect();
    let mut visitor = Visitor::new(context, site);
    let limited = context.for_at_most(TRY_GUESSES_FOR);
    let mut tries = 0;
    for (file, found) in files.iter().zip(&mut matches).rev() {
        if tries == GUESSES_TRIED || limited.out_of_time() {
            break;
        }
        if let Match::Missing(guess) = found
            && file.change != ChangeKind::Removed
        {
            tries += 1;
            if visitor.has_page_at(guess).await? {
                *found = Match::Page(guess.clone());
            }
        }
    }
    Ok(matches)
}

impl Unmatched {
    pub async fn load(context: &Context, site: &Site) -> Result<Unmatched> {
        let partition = site.keys().unmatched_files();
        let page = context.store.list(&partition, Range::all()).await?;
        let stored: BTreeMap<_, _> = page.items.into_iter().collect();
        let mut files = stored.clone();
        let now = context.now();
        files.retain(|_, file| file.dismissed_at.is_none_or(|at| now - at < KEPT_AFTER_END));
        Ok(Unmatched { stored, files })
    }

    /// Those that nobody has dismissed.
    pub fn open(&self) -> impl Iterator<Item = &UnmatchedFile> {
        self.files
            .values()
            .filter(|file| file.dismissed_at.is_none())
    }

    /// Takes a file's match. Files must come in the order in which they changed.
    pub fn settle(&mut self, mut file: SourceFile, found: Match) -> Option<Sighting> {
        let earlier = self.files.remove(&file.id());
        if let Match::Page(url) = found {
            return Some(Sighting::of_pull(url, Some(file.change), file.pull));
        }
        // The removal of a page that we never knew is no news.
        if file.change == ChangeKind::Removed {
            return None;
        }
        let cause = file.trouble(&found)?;
        let mut is_told = false;
        if let Some(earlier) = earlier
            && earlier.dismissed_at.is_none()
        {
            is_told = earlier.is_told && earlier.file.pull == file.pull;
            file.change = earlier.file.change;
        }
        let unmatched = UnmatchedFile {
            file,
            cause,
            expected: match found {
                Match::Missing(guess) => Some(guess),
                _ => None,
            },
            is_told,
            dismissed_at: None,
        };
        self.files.insert(unmatched.file.id(), unmatched);
        None
    }

    pub async fn save(&self, context: &Context, site: &Site) -> Result<()> {
        let partition = site.keys().unmatched_files();
        let mut writes = Vec::new();
        for (id, file) in &self.files {
            if self.stored.get(id) != Some(file) {
                writes.push(partition.key(id).put(file));
            }
        }
        for id in self.stored.keys() {
            if !self.files.contains_key(id) {
                writes.push(partition.key(id).delete());
            }
        }
        Ok(context.store.write_all(writes).await?)
    }
}

/// Notes that a report has named the overdue files.
pub async fn mark_told(context: &Context, site: &Site) -> Result<()> {
    let partition = site.keys().unmatched_files();
    for (id, file) in context.store.list(&partition, Range::all()).await?.items {
        if !file.is_told && file.is_overdue(&site.settings, context.now()) {
            let tell = |stored: &mut Option<UnmatchedFile>| {
                if let Some(stored) = stored {
                    stored.is_told = true;
                }
            };
            context.store.update(&partition.key(id), tell).await?;
        }
    }
    Ok(())
}
