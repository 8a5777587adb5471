//! When two spellings of an address are one page.

use std::borrow::Cow;
use std::fmt::Write;

use super::address::normalise;

/// Parameters that say where a visitor came from, and never which page is meant. Any `utm_` one does too.
const TRACKING: [&str; 20] = [
    "_ga",
    "_gl",
    "_hsenc",
    "_hsmi",
    "dclid",
    "fbclid",
    "gad_campaignid",
    "gad_source",
    "gbraid",
    "gclid",
    "gclsrc",
    "igshid",
    "mc_cid",
    "mc_eid",
    "mkt_tok",
    "msclkid",
    "srsltid",
    "ttclid",
    "wbraid",
    "yclid",
];

/// The one spelling that all spellings of a page share. `url` must come from [`normalise`].
///
/// It is for comparing only: some servers answer 404 to any spelling but their own.
pub fn standard_spelling(url: &str) -> Cow<'_, str> {
    if !url
        .bytes()
        .any(|byte| matches!(byte, b'%' | b'?') || is_never_bare(byte))
    {
        return Cow::Borrowed(url);
    }
    Cow::Owned(without_tracking(&standard_escapes(url)).into_owned())
}

pub fn same_page(one: &str, other: &str) -> bool {
    if one == other {
        return true;
    }
    match (normalise(one), normalise(other)) {
        (Some(one), Some(other)) => {
            standard_spelling(one.as_str()) == standard_spelling(other.as_str())
        }
        _ => false,
    }
}

pub fn has_tracking(url: &str) -> bool {
    url.split_once('?')
        .is_some_and(|(_, query)| query.split('&').any(is_tracking))
}

pub fn without_tracking(url: &str) -> Cow<'_, str> {
    let Some((path, query)) = url.split_once('?') else {
        return Cow::Borrowed(url);
    };
    if !has_tracking(url) {
        return Cow::Borrowed(url);
    }
    let kept: Vec<&str> = query
        .split('&')
        .filter(|pair| !pair.is_empty() && !is_tracking(pair))
        .collect();
    if kept.is_empty() {
        return Cow::Borrowed(path);
    }
    Cow::Owned(format!("{path}?{}", kept.join("&")))
}

fn is_tracking(pair: &str) -> bool {
    let name = pair
        .split('=')
        .next()
        .unwrap_or_default()
        .to_ascii_lowercase();
    name.starts_with("utm_") || TRACKING.contains(&name.as_str())
}

/// Browsers leave these bare, but RFC 3986 has no place for them, so they can only stand for their escapes.
fn is_never_bare(byte: u8) -> bool {
    matches!(byte, b'|' | b'^' | b'`' | b'{' | b'}')
}

/// RFC 3986's rule: escapes in upper case, and none for letters, digits or `-._~`. `%2F` and `/` stay apart.
fn standard_escapes(url: &str) -> String {
    let mut spelt = String::with_capacity(url.len());
    let mut rest = url;
    while let Some(first) = rest.chars().next() {
        if let Some(byte) = leading_escape(rest) {
            if byte.is_ascii_alphanumeric() || b"-._~".contains(&byte) {
                spelt.push(char::from(byte));
            } else {
                _ = write!(spelt, "%{byte:02X}");
            }
            rest = &rest[3..];
            continue;
        }
        // A stray `%` is escaped too, or it could form a new escape with the digits that were just unescaped.
        if first == '%' || (first.is_ascii() && is_never_bare(first as u8)) {
            _ = write!(spelt, "%{:02X}", first as u8);
        } else {
            spelt.push(first);
        }
        rest = &rest[first.len_utf8()..];
    }
    spelt
}

fn leading_escape(text: &str) -> Option<u8> {
    let mut byte = [0];
    hex::decode_to_slice(text.strip_prefix('%')?.get(..2)?, &mut byte).ok()?;
    Some(byte[0])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn same(one: &str, other: &str) -> bool {
        same_page(
            &format!("https://a.test{one}"),
            &format!("https://a.test{other}"),
        )
    }

    #[test]
    fn escapes_and_tracking_parameters_make_no_other_page() {
        for (one, other) in [
            ("/%ed%85%90/", "/%ED%85%90/"),
            ("/텐/", "/%ed%85%90/"),
            ("/%7Eann/%61", "/~ann/a"),
            ("/a|b", "/a%7cb"),
            (
                "/jobs/a?utm_campaign=google_jobs_apply&UTM_source=x",
                "/jobs/a",
            ),
            ("/p?id=1&srsltid=AfmB&size=2", "/p?id=1&size=2"),
        ] {
            assert!(same(one, other), "{one}");
        }
    }

    #[test]
    fn whatever_could_choose_the_page_counts() {
        for (one, other) in [
            ("/a%2Fb", "/a/b"),
            ("/A", "/a"),
            ("/a/", "/a"),
            ("/a?id=1", "/a"),
            ("/%4%31", "/A"),
        ] {
            assert!(!same(one, other), "{one}");
        }
    }
}
