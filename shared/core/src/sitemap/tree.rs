//! Which files a refresh must read, and which of them share a message.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::file::{File, Source};

pub const MAX_LEVELS: usize = 5;
pub const MAX_FILES: usize = 5000;
const MAX_BUNDLED_FILES: usize = 10;
const MAX_BUNDLED_ENTRIES: u64 = 20_000;
/// Keeps a batch of full messages inside what SQS takes at once.
const MAX_BUNDLED_ADDRESS: usize = 1000;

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
pub fn walk<'a>(
    sources: &[Source],
    children: impl Fn(&str) -> Option<(bool, &'a [String])>,
) -> Tree {
    let mut tree = Tree::default();
    let mut seen = BTreeSet::new();
    let mut level: Vec<_> = sources
        .iter()
        .map(|it| Reached {
            url: it.url.clone(),
            guess: it.guess,
            news: false,
        })
        .collect();
    for depth in 1.. {
        level.retain(|file| seen.insert(file.url.clone()));
        let Some(first) = level.first() else { break };
        if depth > MAX_LEVELS {
            tree.refusal = Some(format!(
                "{} is more than {MAX_LEVELS} levels deep; flatten the sitemap indexes",
                first.url
            ));
            break;
        }
        if seen.len() > MAX_FILES {
            tree.refusal = Some(
                "the sitemap indexes name over 5,000 files; list the ones to watch in `sitemaps`"
                    .into(),
            );
            break;
        }
        let below = level.iter().filter_map(|file| children(&file.url));
        let next = below.flat_map(|(news, urls)| {
            urls.iter().map(move |url| Reached {
                url: url.clone(),
                guess: false,
                news,
            })
        });
        let next = next
            .filter(|file| !seen.contains(&file.url))
            .take(10 * MAX_FILES)
            .collect();
        tree.files.append(&mut level);
        level = next;
    }
    tree
}

/// Groups files into messages, each a first file and those after it. A message costs more than a small file does,
/// so those that were small and healthy last time travel together. Any other may be slow, and goes alone and after them.
pub fn bundle<'a>(
    files: Vec<Reached>,
    known: impl Fn(&str) -> Option<&'a File>,
) -> Vec<(Reached, Vec<Reached>)> {
    let mut alone = Vec::new();
    let mut shared = Vec::<(Reached, Vec<Reached>)>::new();
    let mut load = 0;
    for file in files {
        let healthy =
            |last: &&File| last.failure.is_none() && last.url.len() <= MAX_BUNDLED_ADDRESS;
        match (
            known(&file.url).filter(healthy).map(|last| last.entries),
            shared.last_mut(),
        ) {
            (None, _) => alone.push((file, Vec::new())),
            (Some(entries), Some((_, more)))
                if more.len() + 1 < MAX_BUNDLED_FILES
                    && entries.saturating_add(load) <= MAX_BUNDLED_ENTRIES =>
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
    [shared, alone].concat()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sitemap::file::Fault;
    use crate::time::Time;

    #[test]
    fn only_small_healthy_files_share_a_message() {
        let sized = |entries| File {
            entries,
            ..File::default()
        };
        let small = sized(100);
        let large = sized(50_000);
        let mut failed = sized(100);
        failed.fail(
            "no answer in time".into(),
            Fault::Unreadable,
            Time::default(),
        );
        let names = ["large", "new", "failed"].into_iter().chain(["small"; 12]);
        let files = names
            .map(|name| Reached {
                url: name.into(),
                guess: false,
                news: false,
            })
            .collect();
        let known = [("small", &small), ("large", &large), ("failed", &failed)];
        let messages = bundle(files, |url| Some(known.iter().find(|it| it.0 == url)?.1));
        let sizes: Vec<_> = messages
            .iter()
            .map(|(first, more)| (first.url.as_str(), 1 + more.len()))
            .collect();
        assert_eq!(
            sizes,
            [
                ("large", 1),
                ("small", 10),
                ("small", 2),
                ("new", 1),
                ("failed", 1)
            ]
        );
    }
}
