//! An address without what varies from page to page of one template: languages, dates and ids.

use super::vocabulary::{is_locale, is_number};
use crate::url::path;

/// Deeper folders say little about the template.
const MAX_PARTS: usize = 8;

/// Where a page goes if no other segment takes it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    TopLevel,
    Numbered,
    Other,
}

#[derive(Clone, Copy, Debug)]
pub struct Word<'a> {
    pub text: &'a str,
    /// Its place among the path's parts. A sub-domain has none.
    pub place: Option<usize>,
    /// Something follows it, so it may stand for many pages.
    pub is_folder: bool,
}

pub struct Outline<'a> {
    /// The first language or country in the path; empty without one.
    pub locale: &'a str,
    pub words: Vec<Word<'a>>,
    pub shape: Shape,
}

impl<'a> Outline<'a> {
    /// `domain` is the site's host without `www.`. Another host below it counts as a first folder.
    pub fn of(url: &'a str, domain: &str) -> Outline<'a> {
        let whole_path = path(url);
        let (folders, query) = whole_path.split_once('?').unwrap_or((whole_path, ""));
        let mut outline = Outline {
            locale: "",
            words: Vec::new(),
            shape: Shape::TopLevel,
        };
        let host = crate::url::origin(url)
            .rsplit('/')
            .next()
            .unwrap_or_default();
        if let Some(label) = host
            .strip_suffix(domain)
            .and_then(|rest| rest.strip_suffix('.'))
            && label != "www"
            && !is_locale(label)
        {
            outline.words.push(Word {
                text: host,
                place: None,
                is_folder: true,
            });
        }
        let mut parts = folders
            .split('/')
            .filter(|part| !part.is_empty())
            .take(MAX_PARTS)
            .enumerate()
            .peekable();
        let mut is_first = true;
        while let Some((place, part)) = parts.next() {
            let is_last = parts.peek().is_none();
            if is_locale(part) {
                if outline.locale.is_empty() {
                    outline.locale = part;
                }
                continue;
            }
            let is_number = is_number(part);
            if is_first && !is_last {
                outline.shape = if is_number {
                    Shape::Numbered
                } else {
                    Shape::Other
                };
            }
            is_first = false;
            if !is_number {
                outline.words.push(Word {
                    text: part,
                    place: Some(place),
                    is_folder: !is_last || !query.is_empty(),
                });
            }
        }
        outline
    }
}
