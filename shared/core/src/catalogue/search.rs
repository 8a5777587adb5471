//! Finds text in a site's addresses, in one pass over all of them.

use std::collections::BTreeSet;

use regex::bytes::{Regex, RegexBuilder};

use super::filter::InvalidFilter;
use super::table::Catalogue;

const MAX_SEARCH_CHARACTERS: usize = 2000;

/// Stored addresses are ASCII. Instead of decoding a million of them, each character of the text is
/// looked for in every form that it could have there.
fn pattern_for(text: &str) -> Result<Regex, InvalidFilter> {
    if text.chars().count() > MAX_SEARCH_CHARACTERS {
        return Err(InvalidFilter::Search);
    }
    let mut pattern = String::new();
    for character in text.chars() {
        if character.is_ascii_alphanumeric() {
            pattern.push(character);
            continue;
        }
        let cases = [
            character.to_string(),
            character.to_lowercase().collect(),
            character.to_uppercase().collect(),
        ];
        let mut forms: BTreeSet<String> = cases.iter().map(|case| escaped(case)).collect();
        if character.is_ascii_graphic() {
            forms.insert(regex::escape(&character.to_string()));
        }
        pattern += &format!("(?:{})", Vec::from_iter(forms).join("|"));
    }
    RegexBuilder::new(&pattern)
        .unicode(false)
        .case_insensitive(true)
        .build()
        .map_err(|_| InvalidFilter::Search)
}

fn escaped(text: &str) -> String {
    text.bytes().map(|byte| format!("%{byte:02X}")).collect()
}

impl Catalogue {
    /// The places of the entries whose address contains the text, in order.
    pub(super) fn search(&self, text: &str) -> Result<Vec<u32>, InvalidFilter> {
        let pattern = pattern_for(text.trim())?;
        let mut places = Vec::new();
        let mut place = 0;
        while place < self.entries.len() {
            let Some(found) = pattern.find_at(self.addresses.as_bytes(), self.starts[place]) else {
                break;
            };
            while self.starts[place + 1] <= found.start() {
                place += 1;
            }
            places.push(place as u32);
            place += 1;
        }
        Ok(places)
    }
}
