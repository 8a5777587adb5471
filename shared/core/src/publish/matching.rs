//! Finds a changed file's page among the site's URLs. Generators have more rules than we could copy, so a preset
//! only guesses, and the sitemaps decide.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

use super::page::{Pull, own_url, slash_twin};
use crate::front_matter::FrontMatter;
use crate::record::{ChangeKind, UrlRecord};
use crate::settings::Settings;
use crate::time::Time;
use crate::url::{digest, path, readable, same_page};

/// Some sites have thousands of pages of one name. Past this many, only fresh ones and the guess itself are kept.
const MAX_NAMESAKES: usize = 200;

/// With so many pages in the folder where a file is expected, that is where the site keeps them.
const NEIGHBOURS_THAT_PROVE_A_FOLDER: usize = 3;
/// Generators make these from other pages' front matter, and a tag often has a page's name.
const LISTING_FOLDERS: [&str; 8] = [
    "tag",
    "tags",
    "category",
    "categories",
    "author",
    "authors",
    "series",
    "topics",
];

/// A page's source, as a pull request has left it or, for a removal, found it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SourceFile {
    pub path: String,
    pub change: ChangeKind,
    pub front: FrontMatter,
    pub pull: Pull,
}

/// A changed file whose page has not been found. Each run looks for it again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct UnmatchedFile {
    pub file: SourceFile,
    /// Why, with the route to add.
    pub cause: String,
    /// Where its page should turn up, if it matches none.
    #[serde(default)]
    pub expected: Option<String>,
    /// A report has named it.
    pub is_told: bool,
    pub dismissed_at: Option<Time>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Match {
    Page(String),
    Several(Vec<String>),
    /// With the address at which it was expected.
    Missing(String),
    /// The settings make no page of the file, or one of another site.
    NoPage,
}

/// A URL that the site is known to have, or to have had.
#[derive(Clone, Debug)]
pub struct KnownUrl {
    pub url: String,
    pub is_listed: bool,
    pub first_seen: Time,
    pub changed_at: Option<Time>,
}

impl KnownUrl {
    pub fn of(record: &UrlRecord) -> Self {
        Self {
            url: record.url.clone(),
            is_listed: record.sitemap.is_some(),
            first_seen: record.first_seen,
            changed_at: record.change.map(|change| change.at),
        }
    }

    fn is_fresh_since(&self, merged_at: Time) -> bool {
        self.first_seen >= merged_at || self.changed_at >= Some(merged_at)
    }
}

/// What is looked for on behalf of one file.
struct Wanted {
    /// The guess under the site's base path, and then as it stands.
    addresses: Vec<String>,
    is_stated: bool,
    /// What the last segment of its address may be.
    names: Vec<String>,
    /// What the other segments may be.
    folders: HashSet<String>,
}

impl UnmatchedFile {
    /// Until its deploy has had its time, the sitemaps cannot be expected to list it.
    pub fn is_overdue(&self, settings: &Settings, now: Time) -> bool {
        self.file.pull.deployed_by(&settings.publish) <= now
    }
}

impl SourceFile {
    pub fn id(&self) -> String {
        digest(self.path.as_bytes())
    }

    fn wanted(&self, settings: &Settings) -> Option<Wanted> {
        let guess = settings.publish.guess(&self.path, &self.front)?;
        let base = path(&settings.url).trim_end_matches('/');
        let mut spellings = vec![guess.address.clone()];
        if !base.is_empty() && guess.address.starts_with('/') {
            // What the site states may have the base path in it already.
            let has_base = guess.is_stated && guess.address.starts_with(&format!("{base}/"));
            spellings.insert(usize::from(has_base), format!("{base}{}", guess.address));
        }
        let addresses: Vec<String> = spellings
            .iter()
            .filter_map(|address| Some(own_url(settings, address)?.into()))
            .collect();
        let mut folders = segments(addresses.first()?);
        let mut names = vec![folders.pop().unwrap_or_default()];
        names.extend(addresses.iter().skip(1).map(|address| name_of(address)));
        if !guess.is_stated && guess.address != "/" {
            // Hugo names a page by its title where its permalinks ask for a slug and it has none.
            names.extend(self.front.title.as_deref().map(plain_segment));
        }
        folders.extend(self.front.folders.iter().map(|name| plain_segment(name)));
        Some(Wanted {
            addresses,
            is_stated: guess.is_stated,
            names,
            folders: folders.into_iter().collect(),
        })
    }

    /// For a person to finish.
    fn route_to_add(&self) -> String {
        let file = serde_json::Value::from(self.path.as_str());
        format!("{{\"file\": {file}, \"url\": \"/its/address\"}}")
    }

    /// Why it has no page, and what to do. `None` if it has one, or needs none.
    pub fn trouble(&self, found: &Match) -> Option<String> {
        let route = self.route_to_add();
        match found {
            Match::Page(_) | Match::NoPage => None,
            Match::Missing(guess) => Some(format!(
                "matches no page in the sitemaps (expected {}). It may not be deployed yet. If it is, at another address, add the route {route}",
                readable(path(guess))
            )),
            Match::Several(urls) => {
                let paths: Vec<_> = urls.iter().take(2).map(|url| readable(path(url))).collect();
                Some(format!(
                    "matches {} pages, such as {}. Add the route {route}",
                    urls.len(),
                    paths.join(" and ")
                ))
            }
        }
    }
}

/// Generators differ in case, in what they make of spaces and punctuation, and in a final `.html`.
fn plain_segment(segment: &str) -> String {
    let segment = segment.to_lowercase();
    let bare = segment.trim_end_matches(".html").trim_end_matches(".htm");
    bare.chars().filter(|c| c.is_alphanumeric()).collect()
}

fn segments(url: &str) -> Vec<String> {
    let mut segments: Vec<String> = readable(path(url))
        .split('/')
        .filter(|segment| !segment.is_empty())
        .map(plain_segment)
        .collect();
    segments.pop_if(|last| last == "index");
    segments
}

fn folders_of(url: &str) -> Vec<String> {
    let mut folders = segments(url);
    folders.pop();
    folders
}

fn name_of(url: &str) -> String {
    segments(url).pop().unwrap_or_default()
}

/// Is shown each of a site's URLs once, and keeps those that some file could be.
pub struct Matcher<'a> {
    settings: &'a Settings,
    by_name: HashMap<String, Vec<KnownUrl>>,
    guessed: HashSet<Vec<String>>,
    /// How many listed URLs there are in each folder where a file is expected.
    neighbours: HashMap<Vec<String>, usize>,
    earliest_merge: Option<Time>,
}

impl<'a> Matcher<'a> {
    pub fn new(settings: &'a Settings, files: &[SourceFile]) -> Self {
        let mut by_name = HashMap::new();
        let mut guessed = HashSet::new();
        let mut neighbours = HashMap::new();
        for wanted in files.iter().filter_map(|file| file.wanted(settings)) {
            neighbours.insert(folders_of(&wanted.addresses[0]), 0);
            guessed.extend(wanted.addresses.iter().map(|address| segments(address)));
            by_name.extend(wanted.names.into_iter().map(|name| (name, Vec::new())));
        }
        Self {
            settings,
            by_name,
            guessed,
            neighbours,
            earliest_merge: files.iter().map(|file| file.pull.merged_at).min(),
        }
    }

    pub fn offer(&mut self, known: KnownUrl) {
        let Some(earliest_merge) = self.earliest_merge else {
            return;
        };
        let mut folders = segments(&known.url);
        let name = folders.pop().unwrap_or_default();
        if let Some(neighbours) = self.neighbours.get_mut(&folders) {
            *neighbours += usize::from(known.is_listed);
        }
        let Some(namesakes) = self.by_name.get_mut(&name) else {
            return;
        };
        if namesakes.len() < MAX_NAMESAKES
            || known.changed_at >= Some(earliest_merge)
            || self.guessed.contains(&segments(&known.url))
        {
            namesakes.push(known);
        }
    }

    pub fn find(&self, file: &SourceFile) -> Match {
        let Some(wanted) = file.wanted(self.settings) else {
            return Match::NoPage;
        };
        let mut namesakes: Vec<&KnownUrl> = wanted
            .names
            .iter()
            .filter_map(|name| self.by_name.get(name))
            .flatten()
            .collect();
        namesakes.sort_by_key(|known| (!known.is_listed, &known.url));
        namesakes.dedup_by_key(|known| &known.url);
        if let Some(known) = at_guess(&wanted, &namesakes) {
            return Match::Page(known.url.clone());
        }
        let expected = wanted.addresses[0].clone();
        if wanted.is_stated {
            return Match::Page(expected);
        }
        // Where another file is expected, that file has the better claim.
        namesakes.retain(|known| !self.guessed.contains(&segments(&known.url)));
        let expected_folders = folders_of(&expected);
        if self.neighbours.get(&expected_folders) >= Some(&NEIGHBOURS_THAT_PROVE_A_FOLDER) {
            namesakes.retain(|known| {
                let folders = folders_of(&known.url);
                expected_folders
                    .iter()
                    .all(|folder| folders.contains(folder))
            });
        }
        let mut best = best_fits(file, &wanted, &namesakes);
        match best.len() {
            0 => Match::Missing(expected),
            1 => Match::Page(best.remove(0)),
            _ => Match::Several(best),
        }
    }
}

/// The URL that is the guess itself, or else the guess as some generator would spell it.
fn at_guess<'a>(wanted: &Wanted, namesakes: &[&'a KnownUrl]) -> Option<&'a KnownUrl> {
    wanted.addresses.iter().find_map(|address| {
        let is_exact = |known: &&&KnownUrl| {
            same_page(&known.url, address) || same_page(&known.url, &slash_twin(address))
        };
        let is_respelt =
            |known: &&&KnownUrl| known.is_listed && segments(&known.url) == segments(address);
        let listed = || namesakes.iter().filter(|known| known.is_listed);
        // One that no sitemap lists may be a wrong guess that an earlier run has stored.
        let found = listed()
            .find(is_exact)
            .or_else(|| listed().find(is_respelt))
            .or_else(|| namesakes.iter().find(is_exact));
        found.copied()
    })
}

/// How well a URL of the right name fits a file. The fields sort it, the best last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Fit {
    is_fresh: bool,
    /// Its folders that the file explains, less those that it does not.
    score: isize,
}

fn fit(file: &SourceFile, wanted: &Wanted, known: &KnownUrl) -> Option<Fit> {
    let is_fresh = known.is_fresh_since(file.pull.merged_at);
    let is_possible = match file.change {
        // A page that was there before the merge is some other file's.
        ChangeKind::New => known.is_listed && known.first_seen >= file.pull.merged_at,
        ChangeKind::Changed => known.is_listed,
        ChangeKind::Removed => known.is_listed || is_fresh,
    };
    let (explained, foreign): (Vec<String>, Vec<String>) = folders_of(&known.url)
        .into_iter()
        .partition(|folder| wanted.folders.contains(folder));
    if foreign
        .iter()
        .any(|folder| LISTING_FOLDERS.contains(&folder.as_str()))
    {
        return None;
    }
    // Without a sign of change, a name alone is too little to go by.
    if !is_possible || (!is_fresh && explained.len() < foreign.len()) {
        return None;
    }
    Some(Fit {
        is_fresh,
        score: explained.len() as isize - foreign.len() as isize,
    })
}

fn best_fits(file: &SourceFile, wanted: &Wanted, namesakes: &[&KnownUrl]) -> Vec<String> {
    let fit_of = |known: &KnownUrl| fit(file, wanted, known);
    let Some(best) = namesakes.iter().filter_map(|known| fit_of(known)).max() else {
        return Vec::new();
    };
    namesakes
        .iter()
        .filter(|known| fit_of(known) == Some(best))
        .map(|known| known.url.clone())
        .collect()
}
