//! Finds the sitemaps of a site that names none, and sees whether the site has moved.

use std::time::Duration;

use anyhow::Result;
use indexwatch_core::robots::{self, Robots};
use indexwatch_core::sitemap::file::{FileState, Source, file_id};
use indexwatch_core::url::normalise;
use indexwatch_store::items::Site;
use url::Url;

use crate::Context;
use crate::download::{Download, Validators, download};

/// Sources are kept in the site's item, which must stay well under 400 KB.
const MAX_SOURCE_BYTES: usize = 150_000;

/// Where Yoast and Rank Math, Astro and Gatsby, and WordPress itself put theirs.
const OTHER_USUAL_NAMES: [&str; 3] = ["sitemap_index.xml", "sitemap-index.xml", "wp-sitemap.xml"];
const GUESS_TIME_LIMIT: Duration = Duration::from_secs(15);

pub async fn sources(context: &Context, site: &Site) -> Result<Vec<Source>> {
    let source = |guess: bool| move |url: String| Source { url, guess };
    if !site.settings.sitemaps.is_empty() {
        return Ok(site
            .settings
            .sitemaps
            .iter()
            .cloned()
            .map(source(false))
            .collect());
    }
    let home = Url::parse(&site.settings.url)?;
    let mut found: Vec<Source> = from_robots(context, &home)
        .await
        .into_iter()
        .map(source(false))
        .collect();
    let robots_spoke = !found.is_empty();
    let known = from_search_console(context, site).await?;
    let mut any_works = false;
    // Silence from robots.txt or Google may pass, and must not remove the URLs that they led to.
    for earlier in site
        .state
        .sources
        .iter()
        .filter(|earlier| !robots_spoke || (earlier.guess && known.is_none()))
    {
        let file = context
            .store
            .get(&site.keys().files().key(file_id(&earlier.url)))
            .await?;
        let standing = file.map(|file| file.state());
        any_works |= standing == Some(FileState::Ok);
        if matches!(standing, Some(FileState::Ok | FileState::Failed)) {
            found.push(earlier.clone());
        }
    }
    let vouched = found.iter().any(|source| !source.guess);
    // Search Console keeps entries for files that went years ago, so its word is only a guess.
    found.extend(known.into_iter().flatten().map(source(true)));
    if !vouched {
        found.extend(
            guesses(context, &home, &found, any_works)
                .await?
                .into_iter()
                .map(String::from)
                .map(source(true)),
        );
    }
    let mut seen = std::collections::HashSet::new();
    let mut bytes = 0;
    found.retain(|source| seen.insert(source.url.clone()));
    found.retain(|source| {
        bytes += source.url.len() + 30;
        bytes < MAX_SOURCE_BYTES
    });
    Ok(found)
}

/// `sitemap.xml`, unless only one of the other usual names has a sitemap. Those are tried while nothing works.
async fn guesses(
    context: &Context,
    home: &Url,
    found: &[Source],
    any_works: bool,
) -> Result<Vec<Url>> {
    let in_folder_and_root = |name: &str| {
        let mut addresses = vec![home.join(name)?, home.join("/")?.join(name)?];
        addresses.dedup();
        anyhow::Ok(addresses)
    };
    let usual = in_folder_and_root("sitemap.xml")?;
    let has_other_name = |source: &Source| {
        OTHER_USUAL_NAMES
            .iter()
            .any(|name| source.url.ends_with(name))
    };
    if any_works {
        return Ok(if found.iter().any(has_other_name) {
            Vec::new()
        } else {
            usual
        });
    }
    for name in OTHER_USUAL_NAMES {
        let Some(other) = first_sitemap(context, in_folder_and_root(name)?).await else {
            continue;
        };
        return Ok(vec![first_sitemap(context, usual).await.unwrap_or(other)]);
    }
    Ok(usual)
}

async fn first_sitemap(context: &Context, addresses: Vec<Url>) -> Option<Url> {
    for url in addresses {
        let outcome = download(
            &context.clients.fetcher,
            &url,
            &Validators::default(),
            GUESS_TIME_LIMIT,
        )
        .await;
        if matches!(outcome, Download::Read(sitemap, _) if !sitemap.entries.is_empty()) {
            return Some(url);
        }
    }
    None
}

async fn from_robots(context: &Context, home: &Url) -> Vec<String> {
    let Ok(address) = home.join("/robots.txt") else {
        return Vec::new();
    };
    let Ok(file) = context
        .clients
        .fetcher
        .get(&address, &[], robots::MAX_BYTES)
        .await
    else {
        return Vec::new();
    };
    Robots::parse(file.content().unwrap_or_default())
        .sitemaps(&file.url)
        .into_iter()
        .map(String::from)
        .collect()
}

/// `None` if Google could not be asked.
async fn from_search_console(context: &Context, site: &Site) -> Result<Option<Vec<String>>> {
    let (Ok(account), false) = (
        context.account(site).await?,
        site.state.properties.is_empty(),
    ) else {
        return Ok(None);
    };
    let scope = site.settings.scope();
    let mut found = Vec::new();
    for property in &site.state.properties {
        let Ok(paths) = context
            .clients
            .google
            .sitemaps(&account, &property.name, context.now())
            .await
        else {
            return Ok(None);
        };
        // A domain property also lists the sitemaps of its other sub-domains.
        found.extend(
            paths
                .iter()
                .filter_map(|path| normalise(path))
                .filter(|url| scope.contains(url))
                .map(String::from),
        );
    }
    Ok(Some(found))
}

/// Where the home page ends up, if that is on another site.
pub async fn home_redirect(context: &Context, site: &Site) -> Option<Url> {
    let page = context
        .clients
        .fetcher
        .get(&normalise(&site.settings.url)?, &[], 0)
        .await
        .ok()?;
    Some(page.url).filter(|url| !site.settings.scope().contains(url))
}
