//! The sitemaps, and whether the site is where its settings say.

use std::time::Duration;

use anyhow::Result;
use indexwatch_core::sitemap::file::{Source, Standing};
use indexwatch_core::sitemap::{Entry, Kind};
use indexwatch_core::text::{clip, count};
use indexwatch_core::url::normalise;
use indexwatch_store::items::Site;

use super::{Finding, Health, finding};
use crate::refresh::download::{Download, Validators, download};
use crate::refresh::lists::Files;
use crate::{Context, refresh};

const SOURCES_FETCHED: usize = 10;

pub async fn examine(context: &Context, site: &Site) -> Result<Vec<Finding>> {
    let sources = refresh::sources(context, site).await?;
    let mut findings = futures::future::join_all(
        sources
            .iter()
            .take(SOURCES_FETCHED)
            .map(|source| sitemap(context, site, source)),
    )
    .await;
    if findings.iter().all(|finding| finding.id == "sitemap_guess") {
        let fix = format!(
            "No readable sitemap was found. Name one in robots.txt, or run `indexwatch site set {} sitemaps=ADDRESS`.",
            site.id()
        );
        findings.push(finding(Health::Fail, "sitemap_unreadable", fix));
    }
    // The last refresh speaks for the files that were not fetched, and knows which have suddenly become empty.
    let reported: Vec<String> = findings
        .iter()
        .filter(|it| it.result != Health::Warn)
        .map(|it| it.detail.clone())
        .collect();
    let files = Files::load(context, site).await?;
    let tree = files.walk(&sources);
    let failed = files.reached(&tree).filter(|file| {
        file.standing() == Standing::Failed
            && !reported.iter().any(|detail| detail.starts_with(&file.url))
    });
    findings.extend(failed.take(20).filter_map(|file| {
        Some(finding(
            Health::Fail,
            "sitemap_unreadable",
            format!("{}: {}.", file.url, file.failure.as_ref()?.cause),
        ))
    }));
    if let Some(target) = refresh::home_redirect(context, site).await {
        let origin = target.origin().ascii_serialization();
        findings.push(finding(
            Health::Fail,
            "wrong_host",
            format!(
                "The home page redirects to {origin}. Run `indexwatch site set {} url={origin}/`.",
                site.id()
            ),
        ));
    }
    Ok(findings)
}

async fn sitemap(context: &Context, site: &Site, source: &Source) -> Finding {
    let outcome = match normalise(&source.url) {
        Some(url) => {
            download(
                &context.clients.fetcher,
                &url,
                &Validators::default(),
                Duration::from_secs(15),
            )
            .await
        }
        None => Download::Failed("it is no web address".into()),
    };
    let scope = site.settings.scope();
    let foreign = |entry: &Entry| normalise(&entry.loc).is_none_or(|url| !scope.contains(&url));
    let cause = match outcome {
        Download::Read(sitemap, _)
            if sitemap.kind != Kind::Index
                && !sitemap.entries.is_empty()
                && sitemap.entries.iter().all(foreign) =>
        {
            let example = clip(&sitemap.entries[0].loc, 120);
            let detail = format!(
                "{} lists only URLs on other hosts, such as {example}. Correct the site's `url`, or add the host to `hosts`.",
                source.url
            );
            return finding(Health::Fail, "wrong_host", detail);
        }
        Download::Read(sitemap, _) if sitemap.damage.is_none() => {
            let health = if sitemap.warnings.is_empty() {
                Health::Pass
            } else {
                Health::Warn
            };
            let facts = [format!(
                "{} lists {}",
                source.url,
                count(sitemap.entries.len() as u64, "item")
            )];
            return finding(
                health,
                "sitemap",
                facts
                    .into_iter()
                    .chain(sitemap.warnings)
                    .collect::<Vec<_>>()
                    .join("; ")
                    + ".",
            );
        }
        Download::Read(sitemap, _) => format!(
            "{}; check the job that writes it",
            sitemap.damage.unwrap_or_default()
        ),
        Download::Missing(cause) | Download::Blank(cause) | Download::Failed(cause) => cause,
        Download::Unchanged => "it answered 304 unasked".into(),
    };
    let (health, id) = if source.guess {
        (Health::Warn, "sitemap_guess")
    } else {
        (Health::Fail, "sitemap_unreadable")
    };
    finding(health, id, format!("{}: {cause}.", source.url))
}
