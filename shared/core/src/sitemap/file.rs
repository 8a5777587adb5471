//! One sitemap file's standing, and which files a refresh must read.

use std::collections::BTreeSet;

use chrono::{DateTime, TimeDelta, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Kind;
use crate::time::Time;
use crate::url::digest;

pub const MAX_LEVELS: usize = 5;
pub const MAX_FILES: usize = 5000;
const MAX_BUNDLED_FILES: usize = 10;
const MAX_BUNDLED_ENTRIES: u64 = 20_000;
/// Keeps a batch of full messages inside what SQS takes at once.
const MAX_BUNDLED_ADDRESS: usize = 1000;
const GONE_AFTER: TimeDelta = TimeDelta::days(7);

/// A sitemap that a refresh starts from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Source {
    pub url: String,
    /// Nobody vouched for it today, so it may well not exist.
    pub guess: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = SitemapFailure)]
pub struct Failure {
    pub cause: String,
    /// Since when the file has been empty, 404 or 410 without a break.
    pub absent_since: Option<DateTime<Utc>>,
    pub empty: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = SitemapState)]
pub enum Standing {
    Ok,
    /// Always empty, or a guess that never worked.
    Warning,
    Failed,
    Gone,
}

/// Names of the blobs that hold a file's long lists.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Lists {
    pub ids: Option<String>,
    pub dates: Option<String>,
    pub children: Option<String>,
    /// URLs that this file may have stopped listing, until a refresh decides their fate.
    pub doubts: Option<String>,
}

impl Lists {
    pub fn names(&self) -> impl Iterator<Item = &String> {
        [&self.ids, &self.dates, &self.children, &self.doubts].into_iter().flatten()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct File {
    pub url: String,
    pub guess: bool,
    pub kind: Option<Kind>,
    /// What it lists from now on is news.
    pub has_baseline: bool,
    /// Whether the files that this index names for the first time bring news.
    pub children_are_news: bool,
    /// A feed or news sitemap, which URLs leave as they age.
    pub rolling: bool,
    pub entries: u64,
    pub foreign: u64,
    pub foreign_example: Option<String>,
    pub lists: Lists,
    pub etag: Option<String>,
    pub last_modified: Option<String>,
    /// The settings under which it was read; others make the cache validators void.
    pub read_under: String,
    /// The refresh to which it last reported.
    pub refresh: String,
    /// The refresh in which URLs last left it.
    pub lost_urls_in: String,
    pub read_at: Option<Time>,
    pub changed_at: Option<Time>,
    pub resubmit: bool,
    pub resubmitted_at: Option<Time>,
    pub failure: Option<Failure>,
    pub warnings: Vec<String>,
}

pub fn file_id(url: &str) -> String {
    digest(url.as_bytes())[..12].to_owned()
}

impl File {
    pub fn fail(&mut self, cause: String, absent: bool, empty: bool, now: Time) {
        let since = self.failure.as_ref().and_then(|failure| failure.absent_since).unwrap_or(now);
        self.failure = Some(Failure { cause, absent_since: absent.then_some(since), empty });
        (self.etag, self.last_modified) = (None, None);
    }

    pub fn standing(&self) -> Standing {
        let Some(failure) = &self.failure else { return Standing::Ok };
        let ever_listed = self.changed_at.is_some();
        match failure.absent_since.zip(self.read_at) {
            _ if !ever_listed && (failure.empty || self.guess) => Standing::Warning,
            Some((since, read_at)) if read_at - since >= GONE_AFTER => Standing::Gone,
            _ => Standing::Failed,
        }
    }
}

/// A file that the sources lead to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reached {
    pub url: String,
    pub guess: bool,
    pub news: bool,
}

#[derive(Debug, Default)]
pub struct Tree {
    pub files: Vec<Reached>,
    /// Why some files were not followed.
    pub refusal: Option<String>,
}

/// Walks down from the sources, breadth first. `children` gives what an index lists, and whether that is news.
pub fn walk<'a>(sources: &[Source], children: impl Fn(&str) -> Option<(bool, &'a [String])>) -> Tree {
    let mut tree = Tree::default();
    let mut seen = BTreeSet::new();
    let mut level: Vec<_> =
        sources.iter().map(|it| Reached { url: it.url.clone(), guess: it.guess, news: false }).collect();
    for depth in 1.. {
        level.retain(|file| seen.insert(file.url.clone()));
        let Some(first) = level.first() else { break };
        if depth > MAX_LEVELS {
            tree.refusal =
                Some(format!("{} is more than {MAX_LEVELS} levels deep; flatten the sitemap indexes", first.url));
            break;
        }
        if seen.len() > MAX_FILES {
            tree.refusal =
                Some("the sitemap indexes name over 5,000 files; list the ones to watch in `sitemaps`".into());
            break;
        }
        let below = level.iter().filter_map(|file| children(&file.url));
        let next =
            below.flat_map(|(news, urls)| urls.iter().map(move |url| Reached { url: url.clone(), guess: false, news }));
        let next = next.filter(|file| !seen.contains(&file.url)).take(10 * MAX_FILES).collect();
        tree.files.append(&mut level);
        level = next;
    }
    tree
}

/// Groups files into messages, each a first file and those after it. A message costs more than a small file does,
/// so those that were small and healthy last time travel together. Any other may be slow, and goes alone.
pub fn bundle<'a>(files: Vec<Reached>, known: impl Fn(&str) -> Option<&'a File>) -> Vec<(Reached, Vec<Reached>)> {
    let (mut alone, mut shared, mut load) = (Vec::new(), Vec::<(Reached, Vec<Reached>)>::new(), 0);
    for file in files {
        let healthy = |last: &&File| last.failure.is_none() && last.url.len() <= MAX_BUNDLED_ADDRESS;
        match (known(&file.url).filter(healthy).map(|last| last.entries), shared.last_mut()) {
            (None, _) => alone.push((file, Vec::new())),
            (Some(entries), Some((_, more)))
                if more.len() + 1 < MAX_BUNDLED_FILES && entries.saturating_add(load) <= MAX_BUNDLED_ENTRIES =>
            {
                load += entries;
                more.push(file);
            }
            (Some(entries), _) => {
                load = entries;
                shared.push((file, Vec::new()));
            }
        }
    }
    [alone, shared].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_small_healthy_files_share_a_message() {
        let sized = |entries| File { entries, ..File::default() };
        let (small, large, mut failed) = (sized(100), sized(50_000), sized(100));
        failed.fail("no answer in time".into(), false, false, Time::default());
        let names = ["large", "new", "failed"].into_iter().chain(["small"; 12]);
        let files = names.map(|name| Reached { url: name.into(), guess: false, news: false }).collect();
        let known = [("small", &small), ("large", &large), ("failed", &failed)];
        let messages = bundle(files, |url| Some(known.iter().find(|it| it.0 == url)?.1));
        let sizes: Vec<_> = messages.iter().map(|(first, more)| (first.url.as_str(), 1 + more.len())).collect();
        assert_eq!(sizes, [("new", 1), ("failed", 1), ("large", 1), ("small", 10), ("small", 2)]);
    }
}
