//! The brand's one right spelling.

use std::ops::Range;

use crate::settings::publish::PageRules;

/// Where the brand is spelt another way. Addresses and other joined words are left alone.
pub fn misspellings(text: &str, rules: &PageRules) -> Vec<Range<usize>> {
    let Some(right) = rules.brand.as_deref() else {
        return Vec::new();
    };
    let lower = text.to_ascii_lowercase();
    let joined = |c: char| c.is_alphanumeric() || "/@_-`".contains(c);
    let mut places = Vec::new();
    for form in rules
        .brand_misspellings
        .iter()
        .map(String::as_str)
        .chain([right])
        .filter(|form| !form.is_empty())
    {
        for (start, found) in lower.match_indices(&form.to_ascii_lowercase()) {
            let before = &text[..start];
            let after = &text[start + found.len()..];
            let in_address = before.ends_with('.')
                || after
                    .strip_prefix('.')
                    .is_some_and(|rest| rest.starts_with(char::is_alphanumeric));
            if &text[start..start + found.len()] != right
                && !before.ends_with(joined)
                && !after.starts_with(joined)
                && !in_address
            {
                places.push(start..start + found.len());
            }
        }
    }
    places.sort_by_key(|place| place.start);
    places.dedup_by(|later, earlier| later.start < earlier.end);
    places
}

pub fn respell(text: &str, rules: &PageRules) -> String {
    let mut text = text.to_owned();
    for place in misspellings(&text, rules).into_iter().rev() {
        text.replace_range(place, rules.brand.as_deref().unwrap_or_default());
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_are_respelt_and_addresses_are_not() {
        let rules = PageRules {
            brand: Some("AcmeCloud".into()),
            brand_misspellings: vec!["Acme Cloud".into()],
            ..PageRules::default()
        };
        let text = "acmecloud, or acme cloud. See https://acmecloud.com/acmecloud";
        assert_eq!(
            respell(text, &rules),
            "AcmeCloud, or AcmeCloud. See https://acmecloud.com/acmecloud"
        );
    }
}
