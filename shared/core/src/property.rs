//! Search Console properties: what each covers, and what a key may do there.

use ::url::Url;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// A URL's covering properties are kept as the bits of one number.
pub const MAX_PROPERTIES: usize = 64;

crate::named_enum! {
    pub enum Permission {
        Unverified = "unverified",
        Restricted = "restricted",
        Full = "full",
        Owner = "owner",
    }
}

impl Permission {
    /// Google documents `SITE_OWNER` and sends `siteOwner`.
    pub fn read(level: &str) -> Permission {
        match level.replace('_', "").to_ascii_lowercase().as_str() {
            "siteowner" => Permission::Owner,
            "siterestricteduser" => Permission::Restricted,
            "siteunverifieduser" => Permission::Unverified,
            _ => Permission::Full,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Property {
    pub name: String,
    pub permission: Permission,
}

fn in_domain(host: &str, domain: &str) -> bool {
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

/// Whether the property could cover any page of the site.
pub fn touches(property: &str, site: &crate::settings::Scope) -> bool {
    match property.strip_prefix("sc-domain:") {
        Some(domain) => site.hosts().any(|host| in_domain(host, domain)),
        None => Url::parse(property).is_ok_and(|prefix| site.contains(&prefix)),
    }
}

/// Sorts the narrowest first. Spending those first leaves the wide ones for the URLs that only they cover.
pub fn narrowness(property: &str) -> (bool, std::cmp::Reverse<usize>, String) {
    (
        property.starts_with("sc-domain:"),
        std::cmp::Reverse(property.len()),
        property.to_owned(),
    )
}

/// Days to inspect everything once, given the URLs under each set of covering properties.
pub fn cycle_days(groups: &[(u64, u64)], rations: &[u32]) -> Option<u64> {
    let everything = groups.iter().fold(0, |all, group| all | group.0);
    // The slowest set of properties decides: it must serve every URL that has no other.
    let days = |set: u64| {
        let urls: u64 = groups
            .iter()
            .filter(|(mask, _)| *mask != 0 && mask & !set == 0)
            .map(|group| group.1)
            .sum();
        let ration: u64 = rations
            .iter()
            .take(MAX_PROPERTIES)
            .enumerate()
            .filter(|(index, _)| set >> index & 1 == 1)
            .map(|it| u64::from(*it.1))
            .sum();
        (ration > 0).then(|| urls.div_ceil(ration))
    };
    groups
        .iter()
        .map(|group| group.0)
        .chain([everything])
        .filter_map(days)
        .max()
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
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
    rations: &[u32],
    groups: &[(u64, u64)],
    folders: &[(String, u64)],
) -> Vec<Suggestion> {
    let (mut rations, mut groups) = (rations.to_vec(), groups.to_vec());
    let (mut suggestions, mut best) = (Vec::new(), cycle_days(&groups, &rations).unwrap_or(0));
    let ration = rations.iter().copied().max().unwrap_or(0);
    for (folder, urls) in folders
        .iter()
        .filter(|(folder, _)| crate::url::path(folder) != "/" && !properties.contains(folder))
    {
        let mask = coverage(properties, folder);
        let Some(place) = groups.iter().position(|group| group.0 == mask && mask != 0) else {
            continue;
        };
        if rations.len() >= MAX_PROPERTIES || suggestions.len() == 5 {
            break;
        }
        let (mut split, mut more) = (groups.clone(), rations.clone());
        let moved = split[place].1.min(*urls);
        split[place].1 -= moved;
        split.push((mask | 1 << rations.len(), moved));
        more.push(ration);
        if let Some(days) = cycle_days(&split, &more).filter(|days| *days < best) {
            suggestions.push(Suggestion {
                property: folder.clone(),
                urls: *urls,
                cycle_days: days,
            });
            (groups, rations, best) = (split, more, days);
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
        let folders = [
            ("https://a.com/shop/".to_owned(), 6000),
            ("https://a.com/blog/".to_owned(), 3000),
        ];
        let suggestions = suggest(
            &["sc-domain:a.com".into()],
            &[1000],
            &[(1, 10_000)],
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
            cycle_days(&[(0b10, 9000), (0b11, 1000)], &[1000, 1000]),
            Some(9)
        );
    }
}
