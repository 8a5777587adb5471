//! The sitemaps, and whether the site is where its settings say.

use std::time::Duration;

use indexwatch_api::doctor::{DoctorCheck, DoctorResult};
use indexwatch_core::sitemap::file::{FileState, Source};
use indexwatch_core::sitemap::{Entry, Kind};
use indexwatch_core::text::{clip, count};
use indexwatch_core::url::normalise;
use indexwatch_jobs::Context;
use indexwatch_jobs::download::{Download, Validators, download};
use indexwatch_jobs::sitemap_lists::Files;
use indexwatch_jobs::tasks::refresh;
use indexwatch_store::items::{Site, Topic};

use crate::Result;

const SOURCES_FETCHED: usize = 10;
const FAILED_FILES_NAMED: usize = 20;
/// Someone is waiting, so this is far less than a refresh allows.
const PATIENCE: Duration = Duration::from_secs(15);

pub async fn examine(context: &Context, site: &Site) -> Result<Vec<DoctorCheck>> {
    let sources = refresh::sources(context, site).await?;
    let mut checks = futures::future::join_all(
        sources
            .iter()
            .take(SOURCES_FETCHED)
            .map(|source| sitemap(context, site, source)),
    )
    .await;
    if checks.iter().all(|check| check.id == "sitemap_guess") {
        let fix = format!(
            "No readable sitemap was found. Name one in robots.txt, or under Settings (`indexwatch site set {} sitemaps=ADDRESS`).",
            site.id()
        );
        checks.push(DoctorCheck::new(
            DoctorResult::Fail,
            "sitemap_unreadable",
            fix,
        ));
    }
    // The last refresh speaks for the files that were not fetched, and knows which have suddenly become empty.
    let reported: Vec<String> = checks
        .iter()
        .filter(|it| it.result != DoctorResult::Warn)
        .map(|it| it.detail.clone())
        .collect();
    let files = Files::load(context, site).await?;
    let tree = files.walk(&sources);
    let failed = files.reached(&tree).filter(|file| {
        file.state() == FileState::Failed
            && !reported.iter().any(|detail| is_about(detail, &file.url))
    });
    checks.extend(failed.take(FAILED_FILES_NAMED).filter_map(|file| {
        Some(DoctorCheck::new(
            DoctorResult::Fail,
            "sitemap_unreadable",
            format!("{}: {}.", file.url, file.failure.as_ref()?.cause),
        ))
    }));
    if let Some(gone) = site.state.problems.get(&Topic::GoneSitemaps) {
        checks.push(DoctorCheck::new(
            DoctorResult::Warn,
            "sitemap",
            gone.message.clone(),
        ));
    }
    if let Some(target) = refresh::home_redirect(context, site).await {
        let origin = target.origin().ascii_serialization();
        checks.push(DoctorCheck::new(
            DoctorResult::Fail,
            "wrong_host",
            format!(
                "The home page redirects to {origin}. Make that the site's address under Settings (`indexwatch site set {} url={origin}/`).",
                site.id()
            ),
        ));
    }
    Ok(checks)
}

fn is_about(detail: &str, url: &str) -> bool {
    let rest = detail.strip_prefix(url).unwrap_or_default();
    rest.starts_with(": ") || rest.starts_with(' ')
}

async fn sitemap(context: &Context, site: &Site, source: &Source) -> DoctorCheck {
    let outcome = match normalise(&source.url) {
        Some(url) => {
            let unknown = Validators::default();
            let reading = download(&context.clients.fetcher, &url, &unknown, 2 * PATIENCE);
            let Ok(outcome) = tokio::time::timeout(PATIENCE, reading).await else {
                let detail = format!(
                    "{} took over {} s, so it was not checked here. A run waits longer, and says if it fails.",
                    source.url,
                    PATIENCE.as_secs()
                );
                return DoctorCheck::new(DoctorResult::Warn, "sitemap", detail);
            };
            outcome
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
            return DoctorCheck::new(DoctorResult::Fail, "wrong_host", detail);
        }
        Download::Read(sitemap, _) if sitemap.damage.is_none() => {
            let health = if sitemap.warnings.is_empty() {
                DoctorResult::Pass
            } else {
                DoctorResult::Warn
            };
            let facts = [format!(
                "{} lists {}",
                source.url,
                count(sitemap.entries.len() as u64, "item")
            )];
            return DoctorCheck::new(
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
        Download::Unchanged => "it answered 304 to a request that was not conditional".into(),
    };
    let (health, id) = if source.guess {
        (DoctorResult::Warn, "sitemap_guess")
    } else {
        (DoctorResult::Fail, "sitemap_unreadable")
    };
    DoctorCheck::new(health, id, format!("{}: {cause}.", source.url))
}
