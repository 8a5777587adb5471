//! Chooses which folders and sitemap files become segments.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::counts::{FolderCounts, Pages};
use crate::segment::automatic::{AutomaticSegment, AutomaticSegments, FolderRule};
use crate::segment::vocabulary::{is_template_word, subject_of};
use crate::segment::whole::Segments;

const MAX_SEGMENTS: usize = 24;
/// More folders or files than this side by side are topics or months, and not templates.
const MAX_SIBLINGS: usize = 8;
const MAX_FOLDERS_COUNTED: usize = 5000;
const MAX_WORD_BYTES: usize = 120;

pub struct Survey {
    known: AutomaticSegments,
    segments: Segments,
    /// What each sitemap file says that it lists, by its id.
    subjects: HashMap<String, String>,
    pages: u64,
    pages_by_subject: BTreeMap<String, SubjectCounts>,
    folders: BTreeMap<String, FolderCounts>,
}

#[derive(Default)]
struct SubjectCounts {
    all: u64,
    unclaimed: u64,
}

impl Survey {
    /// `files` has each sitemap's id and address.
    pub fn new<'a>(
        site_url: &str,
        mut known: AutomaticSegments,
        files: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Survey {
        let subjects = files
            .into_iter()
            .map(|(id, url)| (id.to_owned(), subject_of(url)))
            .collect();
        // A file that has joined its siblings since the last survey joins their segment.
        for segment in known
            .segments
            .iter_mut()
            .filter(|segment| segment.folders.is_empty())
        {
            segment.files = files_of(&subjects, segment.subject.as_deref().unwrap_or_default());
        }
        Survey {
            segments: Segments::new(site_url, &[], &known),
            known,
            subjects,
            pages: 0,
            pages_by_subject: BTreeMap::new(),
            folders: BTreeMap::new(),
        }
    }

    pub fn add(&mut self, url: &str, sitemap: Option<&str>) {
        let subject = sitemap
            .and_then(|id| self.subjects.get(id))
            .map_or("", String::as_str);
        let of_subject = self.pages_by_subject.entry(subject.to_owned()).or_default();
        self.pages += 1;
        of_subject.all += 1;
        let outline = self.segments.outline(url);
        if self.segments.automatic_index(&outline, sitemap).is_some() {
            return;
        }
        of_subject.unclaimed += 1;
        let Some(outer) = outline.words.first() else {
            return;
        };
        let has_room =
            self.folders.len() < MAX_FOLDERS_COUNTED || self.folders.contains_key(outer.text);
        if outer.is_folder && outer.text.len() <= MAX_WORD_BYTES && has_room {
            self.folders
                .entry(outer.text.to_owned())
                .or_default()
                .add(&outline, subject);
        }
    }

    /// The known segments, with any new ones after them.
    pub fn finish(self) -> AutomaticSegments {
        let mut found = self.known.clone();
        let mut claimed = Vec::new();
        for (word, folder) in self.template_folders() {
            if found.segments.len() >= MAX_SEGMENTS {
                break;
            }
            self.add_folder(&mut found, word, folder);
            claimed.push(folder);
        }
        self.add_subjects(&mut found, &claimed);
        found
    }

    /// A hundredth of the site, within bounds: a blog of 800 pages matters on a shop of a million.
    fn is_enough(&self, pages: u64) -> bool {
        pages >= (self.pages / 100).clamp(3, 100)
    }

    /// The subjects of the larger sitemaps, if they tell one part of the site from another.
    fn telling_subjects(&self) -> Vec<&str> {
        let large = self
            .pages_by_subject
            .iter()
            .filter(|(_, pages)| self.is_enough(pages.all));
        let subjects: Vec<&str> = large.map(|(subject, _)| subject.as_str()).collect();
        if !(2..=MAX_SIBLINGS).contains(&subjects.len()) {
            return Vec::new();
        }
        subjects
            .into_iter()
            .filter(|subject| !subject.is_empty())
            .collect()
    }

    fn large_folders(&self) -> impl Iterator<Item = (&str, &FolderCounts)> {
        let folders = self
            .folders
            .iter()
            .map(|(word, folder)| (word.as_str(), folder));
        folders.filter(|(_, folder)| self.is_enough(folder.pages.count))
    }

    fn folders_of(&self, subject: &str) -> Vec<&FolderCounts> {
        let folders = self.large_folders().map(|(_, folder)| folder);
        folders
            .filter(|folder| folder.subject() == Some(subject))
            .collect()
    }

    /// Largest first, but those in the default language or in English before their translations,
    /// since the first of them names the segment.
    fn template_folders(&self) -> Vec<(&str, &FolderCounts)> {
        let mut folders: Vec<_> = self.large_folders().collect();
        // `/shoes/`, `/hats/` and twenty more, all in the product sitemap, are one template.
        for subject in self.telling_subjects() {
            if self.folders_of(subject).len() > MAX_SIBLINGS {
                folders.retain(|(_, folder)| folder.subject() != Some(subject));
            }
        }
        if folders.len() > MAX_SEGMENTS {
            folders.retain(|(word, folder)| {
                is_template_word(word) || folder.pages.count * 50 >= self.pages
            });
        }
        folders.sort_by_cached_key(|(_, folder)| {
            let is_original = |locale: &String| locale.is_empty() || locale.starts_with("en");
            (
                !folder.locales.values().iter().any(is_original),
                Reverse(folder.pages.count),
            )
        });
        folders
    }

    fn add_folder(&self, found: &mut AutomaticSegments, word: &str, folder: &FolderCounts) {
        let mut left = folder.pages.count;
        for (inner, pages) in self.templates_within(word, folder) {
            if found.segments.len() + 1 < MAX_SEGMENTS {
                let rule = FolderRule {
                    outer: word.to_owned(),
                    inner: Some(inner.to_owned()),
                };
                add_rule(found, pages.name(), rule, pages);
                left -= pages.count;
            }
        }
        if !self.is_enough(left) {
            return;
        }
        // `/de/produkte/` joins `/en/products/` if their sitemaps say that they list the same thing.
        let subject = folder
            .subject()
            .filter(|subject| self.has_one_folder_a_language(subject));
        let locales = folder.locales.values();
        let translation = found.segments.iter().find(|segment| {
            let has_same_subject = subject.is_some() && segment.subject.as_deref() == subject;
            has_same_subject && !segment.folders.is_empty() && segment.locales.is_disjoint(&locales)
        });
        let name = translation.map_or_else(|| folder.pages.name(), |segment| segment.name.clone());
        let rule = FolderRule {
            outer: word.to_owned(),
            inner: None,
        };
        let segment = add_rule(found, name, rule, &folder.pages);
        if let Some(subject) = subject {
            segment.subject = Some(subject.to_owned());
            segment.locales.extend(locales);
        }
    }

    fn templates_within<'a>(
        &self,
        word: &str,
        folder: &'a FolderCounts,
    ) -> Vec<(&'a str, &'a Pages)> {
        let large = |within: &'a BTreeMap<String, Pages>| -> Vec<(&'a str, &'a Pages)> {
            let large = within.iter().filter(|(inner, pages)| {
                self.is_enough(pages.count) && inner.len() <= MAX_WORD_BYTES
            });
            large
                .map(|(inner, pages)| (inner.as_str(), pages))
                .collect()
        };
        let mut templates = large(&folder.kinds);
        // A folder that holds nearly the whole site is only where the site lives.
        let is_base_path = folder.pages.count * 10 >= self.pages * 9 && !is_template_word(word);
        let subfolders = large(&folder.subfolders);
        if is_base_path && subfolders.len() <= MAX_SIBLINGS {
            templates.extend(subfolders);
        }
        templates.sort_by_key(|(_, pages)| Reverse(pages.count));
        templates
    }

    fn has_one_folder_a_language(&self, subject: &str) -> bool {
        let mut seen = BTreeSet::new();
        let folders = self.folders_of(subject).into_iter();
        folders
            .flat_map(|folder| folder.locales.values())
            .all(|locale| seen.insert(locale))
    }

    /// Gives the pages that no folder has claimed a segment for each kind of sitemap.
    fn add_subjects(&self, found: &mut AutomaticSegments, claimed: &[&FolderCounts]) {
        for subject in self.telling_subjects() {
            let in_folders: u64 = claimed
                .iter()
                .map(|folder| folder.subjects.of(subject))
                .sum();
            let unclaimed = self.pages_by_subject[subject].unclaimed - in_folders;
            // Pages that were among the leftovers at an earlier survey stay there.
            let is_new = !found.subjects_seen.contains(subject);
            if is_new && self.is_enough(unclaimed) && found.segments.len() < MAX_SEGMENTS {
                found.segments.push(AutomaticSegment {
                    name: format!("{subject} sitemap"),
                    subject: Some(subject.to_owned()),
                    files: files_of(&self.subjects, subject),
                    ..AutomaticSegment::default()
                });
            }
        }
        for (subject, pages) in &self.pages_by_subject {
            if self.is_enough(pages.all) && found.subjects_seen.len() < 4 * MAX_SEGMENTS {
                found.subjects_seen.insert(subject.clone());
            }
        }
    }
}

fn files_of(subjects: &HashMap<String, String>, subject: &str) -> BTreeSet<String> {
    let files = subjects.iter().filter(|(_, of_file)| *of_file == subject);
    files.map(|(id, _)| id.clone()).collect()
}

/// Adds the rule to the segment of that name, which is made if need be.
fn add_rule<'a>(
    found: &'a mut AutomaticSegments,
    name: String,
    rule: FolderRule,
    pages: &Pages,
) -> &'a mut AutomaticSegment {
    let place = match found
        .segments
        .iter()
        .position(|segment| segment.name == name)
    {
        Some(place) => place,
        None => {
            found.segments.push(AutomaticSegment {
                name,
                ..AutomaticSegment::default()
            });
            found.segments.len() - 1
        }
    };
    let segment = &mut found.segments[place];
    segment.folders.push(rule);
    segment.paths.extend(pages.paths());
    segment
}
