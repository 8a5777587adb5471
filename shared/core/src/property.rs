//! Search Console properties: what each covers, and what a key may do there.

use crate::stored_as_pair;
use ::url::Url;
use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

/// A URL's covering properties are kept as the bits of one number.
pub const MAX_PROPERTIES: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[derive(Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case", const_into_str)]
pub enum Permission {
    Unverified,
    Restricted,
    Full,
    Owner,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Property {
    pub name: String,
    pub permission: Permission,
}

pub(crate) fn in_domain(host: &str, domain: &str) -> bool {
    let domain = ::url::Host::parse(domain).map_or(domain.to_owned(), |domain| domain.to_string());
    host.strip_suffix(&domain)
        .is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}

/// The host of a normalised URL, without its port.
fn host_of(url: &str) -> &str {
    let authority = url.split('/').nth(2).unwrap_or_default();
    authority
        .rsplit_once(':')
        .filter(|(_, port)| port.parse::<u16>().is_ok())
        .map_or(authority, |(host, _)| host)
}

/// `url` must be normalised.
pub fn covers(property: &str, url: &str) -> bool {
    match property.strip_prefix("sc-domain:") {
        Some(domain) => host_of(url) == domain || in_domain(host_of(url), domain),
        None if property.is_ascii() => url.starts_with(property),
        None => Url::parse(property).is_ok_and(|prefix| url.starts_with(prefix.as_str())),
    }
}

pub fn coverage(properties: &[String], url: &str) -> u64 {
    let covering = properties
        .iter()
        .take(MAX_PROPERTIES)
        .enumerate()
        .filter(|(_, property)| covers(property, url));
    covering.fold(0, |mask, (index, _)| mask | 1 << index)
}

/// Sorts the narrowest first. Spending those first leaves the wide ones for the URLs that only they cover.
pub fn narrowness(property: &str) -> (bool, std::cmp::Reverse<usize>, String) {
    (
        property.starts_with("sc-domain:"),
        std::cmp::Reverse(property.len()),
        property.to_owned(),
    )
}

stored_as_pair! {
    /// The URLs that one and the same set of properties covers. The set is the bits of `properties`.
    #[derive(Copy)]
    pub struct CoverageGroup { properties: u64, urls: u64 }
}

impl CoverageGroup {
    pub fn is_covered(&self) -> bool {
        self.properties != 0
    }
}

stored_as_pair! {
    pub struct FolderSize { folder: String, urls: u64 }
}

/// Days to inspect everything once.
pub fn cycle_days(groups: &[CoverageGroup], daily_budgets: &[u32]) -> Option<u64> {
    let everything = groups.iter().fold(0, |all, group| all | group.properties);
    // A property with few URLs cannot lend the rest of its budget to the others.
    let all_but_one =
        (0..daily_budgets.len().min(MAX_PROPERTIES)).map(|index| everything & !(1 << index));
    // The slowest set of properties decides: it must serve every URL that has no other.
    let days = |set: u64| {
        let has_no_other =
            |group: &&CoverageGroup| group.is_covered() && group.properties & !set == 0;
        let urls: u64 = groups
            .iter()
            .filter(has_no_other)
            .map(|group| group.urls)
            .sum();
        let mut daily_budget = 0;
        for (index, budget) in daily_budgets.iter().take(MAX_PROPERTIES).enumerate() {
            if set >> index & 1 == 1 {
                daily_budget += u64::from(*budget);
            }
        }
        if daily_budget == 0 {
            return None;
        }
        Some(urls.div_ceil(daily_budget))
    };
    groups
        .iter()
        .map(|group| group.properties)
        .chain([everything])
        .chain(all_but_one)
        .filter_map(days)
        .max()
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Suggestion {
    /// A folder to add in Search Console as a URL-prefix property.
    pub property: String,
    pub urls: u64,
    /// The full cycle with this property and those listed before it.
    pub cycle_days: u64,
}

/// Folders that would shorten the cycle as properties of their own. `folders` is largest first.
pub fn suggest(
    properties: &[String],
    daily_budgets: &[u32],
    groups: &[CoverageGroup],
    folders: &[FolderSize],
) -> Vec<Suggestion> {
    let mut daily_budgets = daily_budgets.to_vec();
    let mut groups = groups.to_vec();
    let mut suggestions = Vec::new();
    let mut best = cycle_days(&groups, &daily_budgets).unwrap_or(0);
    let daily_budget = daily_budgets.iter().copied().max().unwrap_or(0);
    for FolderSize { folder, urls } in folders {
        if daily_budgets.len() >= MAX_PROPERTIES || suggestions.len() == 5 {
            break;
        }
        if crate::url::path(folder) == "/" || properties.contains(folder) {
            continue;
        }
        let covering = coverage(properties, folder);
        let Some(place) = groups
            .iter()
            .position(|group| group.properties == covering && group.is_covered())
        else {
            continue;
        };
        let mut split = groups.clone();
        let moved = split[place].urls.min(*urls);
        split[place].urls -= moved;
        split.push(CoverageGroup {
            properties: covering | 1 << daily_budgets.len(),
            urls: moved,
        });
        let more = [&daily_budgets[..], &[daily_budget]].concat();
        if let Some(days) = cycle_days(&split, &more).filter(|days| *days < best) {
            suggestions.push(Suggestion {
                property: folder.clone(),
                urls: *urls,
                cycle_days: days,
            });
            groups = split;
            daily_budgets = more;
            best = days;
        }
    }
    suggestions
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_property_covers_its_own_urls_only() {
        assert!(covers(
            "sc-domain:example.com",
            "http://docs.example.com:8080/a"
        ));
        assert!(covers(
            "sc-domain:bücher.example",
            "https://xn--bcher-kva.example/"
        ));
        assert!(!covers("sc-domain:example.com", "https://notexample.com/"));
        assert!(!covers("https://example.com/", "https://www.example.com/"));
        assert!(!covers(
            "https://example.com/blog/",
            "https://example.com/blogs"
        ));
    }

    #[test]
    fn a_folder_property_helps_only_as_far_as_its_folder_reaches() {
        let group = |properties, urls| CoverageGroup { properties, urls };
        let folder = |name, urls| FolderSize {
            folder: format!("https://a.com/{name}/"),
            urls,
        };
        let folders = [folder("shop", 6000), folder("blog", 3000)];
        let suggestions = suggest(
            &["sc-domain:a.com".into()],
            &[1000],
            &[group(1, 10_000)],
            &folders,
        );
        assert_eq!(
            suggestions
                .iter()
                .map(|it| it.cycle_days)
                .collect::<Vec<_>>(),
            [5, 4]
        );
        assert_eq!(
            cycle_days(&[group(0b10, 9000), group(0b11, 1000)], &[1000, 1000]),
            Some(9)
        );
    }

    #[test]
    fn a_folder_of_one_url_is_not_worth_a_property() {
        let folders =
            [("de", 3300), ("en", 3300), ("ru", 3300), ("about", 1)].map(|(name, urls)| {
                FolderSize {
                    folder: format!("https://a.test/{name}/"),
                    urls,
                }
            });
        let groups = [CoverageGroup {
            properties: 1,
            urls: 9901,
        }];
        let suggested = suggest(&["sc-domain:a.test".into()], &[200], &groups, &folders);
        assert_eq!(
            Vec::from_iter(suggested.iter().map(|it| it.cycle_days)),
            [34, 17, 13]
        );
    }
}
