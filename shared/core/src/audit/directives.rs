//! What a page tells crawlers, in tags and headers: whether to index it, and under which address.

use super::checks::{Grade, Observation};
use super::evidence::Response;
use crate::page::ALTERNATE_ATTRIBUTES;
use crate::sitemap::date;
use crate::text::is_undecodable;
use crate::time::Time;
use crate::url::{normalise, same_page};

/// Rules that hold a colon, and so are not crawlers' names.
const VALUED_RULES: [&str; 4] = [
    "max-snippet",
    "max-image-preview",
    "max-video-preview",
    "unavailable_after",
];

/// Whether the text before a colon names a crawler, such as `MJ12bot` or `archive.org_bot`, and is no rule or time.
fn is_crawler_name(name: &str) -> bool {
    let is_rule = |word: &str| {
        VALUED_RULES.contains(&word) || matches!(word, "noindex" | "nofollow" | "none")
    };
    let ends_in_hour = name
        .rsplit(' ')
        .next()
        .is_some_and(|word| word.bytes().all(|byte| byte.is_ascii_digit()));
    !ends_in_hour && !name.split_whitespace().any(is_rule)
}

/// Whether one tag's or header's rules keep `agent` from indexing the page.
pub fn forbids_indexing(rules: &str, agent: &str, now: Time) -> bool {
    let rules = rules.to_ascii_lowercase();
    let mut applies = true;
    let parts: Vec<&str> = rules.split([',', ';']).take(100).map(str::trim).collect();
    for (index, &part) in parts.iter().enumerate() {
        let mut rule = part;
        if let Some((name, rest)) = part
            .split_once(':')
            .filter(|(name, _)| is_crawler_name(name.trim()))
        {
            applies = name.trim().eq_ignore_ascii_case(agent) || name.trim() == "robots";
            rule = rest.trim();
        }
        let forbids = match rule
            .strip_prefix("unavailable_after")
            .and_then(|rest| rest.trim_start().strip_prefix(':'))
        {
            // The date may hold a comma of its own.
            Some(start) => [
                start.to_owned(),
                format!("{start} {}", parts.get(index + 1).unwrap_or(&"")),
            ]
            .iter()
            .find_map(|text| date::parse(text).or_else(|| date::parse(&text.replacen('-', " ", 2))))
            .is_some_and(|end| end < now),
            None => {
                let words: Vec<&str> = rule.split_whitespace().collect();
                words.contains(&"noindex") || (!rule.contains(':') && words.contains(&"none"))
            }
        };
        if applies && forbids {
            return true;
        }
    }
    false
}

pub(crate) fn noindex(response: &Response, agent: &str, now: Time) -> Observation {
    let for_agent = |name: &str| name == "robots" || name.eq_ignore_ascii_case(agent);
    let tags = response
        .page
        .meta
        .iter()
        .filter(|(name, _)| for_agent(name))
        .map(|(_, rules)| ("a meta tag", rules));
    let mut all = tags.chain(
        response
            .robots_headers
            .iter()
            .map(|rules| ("X-Robots-Tag", rules)),
    );
    match all.find(|(_, rules)| forbids_indexing(rules, agent, now)) {
        Some((place, rules)) => Observation::new(
            "noindex",
            Grade::Fail,
            format!("has noindex in {place} ({rules})"),
        ),
        None => Observation::new("noindex", Grade::Pass, "has no noindex".into()),
    }
}

/// The targets of a `Link` header that have the given relation and name no alternate version.
/// An address may hold commas.
pub fn link_targets<'a>(header: &'a str, relation: &str) -> Vec<&'a str> {
    let has_relation = |parameters: &str| {
        let mut related = false;
        for (name, words) in parameters
            .split(';')
            .filter_map(|parameter| parameter.split_once('='))
        {
            let name = name.trim().to_ascii_lowercase();
            if ALTERNATE_ATTRIBUTES.contains(&name.as_str()) {
                return false;
            }
            related |= name == "rel"
                && words
                    .split([' ', '"', '\'', ','])
                    .any(|word| word.eq_ignore_ascii_case(relation));
        }
        related
    };
    header
        .split('<')
        .skip(1)
        .filter_map(|link| link.split_once('>'))
        .filter(|(_, parameters)| has_relation(parameters))
        .map(|link| link.0)
        .collect()
}

pub(crate) fn canonical(response: &Response) -> Observation {
    if response
        .page
        .canonicals
        .iter()
        .any(|target| is_undecodable(target))
    {
        let detail =
            "its canonical is not in the page's declared encoding; declare the right charset";
        return Observation::new("canonical", Grade::Inconclusive, detail.into());
    }
    let in_headers = response
        .link_headers
        .iter()
        .flat_map(|header| link_targets(header, "canonical"))
        .filter_map(|target| response.url.join(target).ok());
    let in_tags = response
        .page
        .canonicals
        .iter()
        .filter_map(|target| response.page.resolve(&response.url, target));
    let named: Vec<_> = in_tags
        .chain(in_headers)
        .filter_map(|url| normalise(url.as_str()))
        .collect();
    let (grade, detail) = match named
        .iter()
        .find(|url| !same_page(url.as_str(), response.url.as_str()))
    {
        Some(other) => (
            Grade::Fail,
            format!("its canonical names another page, {other}"),
        ),
        None if named.is_empty() => (Grade::Warn, "has no canonical".into()),
        None => (Grade::Pass, "its canonical names itself".into()),
    };
    Observation::new("canonical", grade, detail)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::time::at;

    #[test]
    fn noindex_is_found_in_every_spelling_and_nowhere_else() {
        let forbids = |rules| forbids_indexing(rules, "Googlebot", at("2026-12-25T00:00:00Z"));
        for rules in [
            "NOINDEX,follow",
            "none",
            "nofollow noindex",
            "googlebot: nofollow, noindex",
            "bingbot: all, googlebot: none",
            "max-snippet: 5, noindex",
            "nofollow max-snippet:5 noindex",
            "unavailable_after: Sat, 25 Jun 2050 15:00:00 PST, noindex",
            "MJ12bot: nofollow, googlebot: noindex",
            "unavailable_after: Fri, 25 Jun 2010 15:00:00 PST",
        ] {
            assert!(forbids(rules), "{rules}");
        }
        for rules in [
            "all",
            "max-image-preview:none",
            "max-image-preview: none",
            "bingbot: nofollow, noindex",
            "noimageindex",
            "MJ12bot: noindex",
            "360Spider: nofollow, noindex",
            "archive.org_bot: none",
            "Screaming Frog: noindex",
            "googlebot-news: noindex",
            "unavailable_after: 2030-01-01",
        ] {
            assert!(!forbids(rules), "{rules}");
        }
    }

    #[test]
    fn a_link_header_may_hold_several_links_and_commas() {
        assert_eq!(
            link_targets(
                r#"</a.css>; rel=preload, <https://a.com/x,y>; rel="alternate Canonical""#,
                "canonical"
            ),
            ["https://a.com/x,y"]
        );
    }
}
