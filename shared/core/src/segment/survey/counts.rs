//! What a survey counts of each folder that might be a template.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use crate::segment::outline::{Outline, Word};
use crate::segment::vocabulary::is_template_word;
use crate::url::readable;

/// Bounds the memory for a site with a folder for each user or topic. URLs come in random order, so
/// the common values are met before the room runs out.
const MAX_DISTINCT: usize = 40;
const FORMS_SHOWN: usize = 5;

/// How often each of some values was met.
#[derive(Default)]
pub struct Frequencies(BTreeMap<String, u64>);

impl Frequencies {
    pub fn add(&mut self, value: &str) {
        if let Some(count) = self.0.get_mut(value) {
            *count += 1;
        } else if self.0.len() < MAX_DISTINCT {
            self.0.insert(value.to_owned(), 1);
        }
    }

    pub fn of(&self, value: &str) -> u64 {
        self.0.get(value).copied().unwrap_or(0)
    }

    pub fn values(&self) -> BTreeSet<String> {
        self.0.keys().cloned().collect()
    }

    pub fn commonest_first(&self) -> Vec<&str> {
        let mut values: Vec<&str> = self.0.keys().map(String::as_str).collect();
        values.sort_by_key(|value| Reverse(self.of(value)));
        values
    }
}

/// The pages under one word.
#[derive(Default)]
pub struct Pages {
    pub count: u64,
    /// The path up to the word, with `*` for whatever varies.
    forms: Frequencies,
}

impl Pages {
    fn add(&mut self, words: &[Word]) {
        self.count += 1;
        self.forms.add(&form(words));
    }

    pub fn name(&self) -> String {
        let forms = self.forms.commonest_first();
        format!("{}/", readable(forms.first().copied().unwrap_or_default()))
    }

    pub fn paths(&self) -> Vec<String> {
        let forms = self.forms.commonest_first().into_iter().take(FORMS_SHOWN);
        // A pattern names no host.
        let path = |form: &str| {
            format!(
                "{}/**",
                readable(&form[form.find('/').unwrap_or(form.len())..])
            )
        };
        forms.map(path).collect()
    }
}

fn form(words: &[Word]) -> String {
    let mut form = String::new();
    let mut next_place = 0;
    for word in words {
        if let Some(place) = word.place {
            form += &"/*".repeat(place - next_place);
            form.push('/');
            next_place = place + 1;
        }
        form += word.text;
    }
    form
}

/// A first word, with what lies under it.
#[derive(Default)]
pub struct FolderCounts {
    pub pages: Pages,
    /// By a later word that names a kind of page, such as `products` in `/collections/sale/products/`.
    pub kinds: BTreeMap<String, Pages>,
    /// By the second word, for the pages that have no such word.
    pub subfolders: BTreeMap<String, Pages>,
    pub subjects: Frequencies,
    pub locales: Frequencies,
}

impl FolderCounts {
    pub fn add(&mut self, outline: &Outline, subject: &str) {
        let Some((&outer, rest)) = outline.words.split_first() else {
            return;
        };
        self.pages.add(&[outer]);
        self.subjects.add(subject);
        self.locales.add(outline.locale);
        if let Some(&kind) = rest.iter().find(|word| is_template_word(word.text)) {
            self.kinds
                .entry(kind.text.to_owned())
                .or_default()
                .add(&[outer, kind]);
        } else if let Some(&second) = rest.first()
            && second.is_folder
            && (self.subfolders.len() < MAX_DISTINCT || self.subfolders.contains_key(second.text))
        {
            self.subfolders
                .entry(second.text.to_owned())
                .or_default()
                .add(&[outer, second]);
        }
    }

    /// What the sitemaps of nearly all of its pages say that they list.
    pub fn subject(&self) -> Option<&str> {
        let subject = *self.subjects.commonest_first().first()?;
        let is_usual = self.subjects.of(subject) * 10 >= self.pages.count * 9;
        if subject.is_empty() || !is_usual {
            return None;
        }
        Some(subject)
    }
}
