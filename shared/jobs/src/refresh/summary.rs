//! Turns a finished refresh into the site's standing problems.

use anyhow::Result;
use indexwatch_core::problem::{Problem, ProblemCode};
use indexwatch_core::sitemap::Kind;
use indexwatch_core::sitemap::file::{File, Standing, Tree};
use indexwatch_core::text::clip;
use indexwatch_core::url::normalise;
use indexwatch_store::items::{Site, Topic};

use super::home_redirect;
use super::lists::Files;
use crate::Context;

pub async fn record(context: &Context, site: &Site, files: &Files, tree: &Tree) -> Result<()> {
    let live: Vec<&File> = files.reached(tree).collect();
    let failure = failure(site, &live, tree).map(|message| Problem::new(ProblemCode::SitemapFailed, message));
    let elsewhere = match home_redirect(context, site).await {
        Some(target) => Some(("The home page redirects to another site", target)),
        None => all_foreign(&live).map(|example| ("All URLs in the sitemaps are on another host", example)),
    };
    let wrong_host = elsewhere.map(|(what, url)| {
        let (id, origin) = (site.id(), url.origin().ascii_serialization());
        let fix = format!("run `indexwatch site set {id} url={origin}/`, or add the host to `hosts`");
        Problem::new(
            ProblemCode::WrongHost,
            format!("{what}, {origin}. If that is the right address, {fix}; if not, mend the site."),
        )
    });
    let resubmit = live.iter().any(|file| file.resubmit);
    let update = context.update_state(site, |state| {
        state.set_problem(Topic::Sitemaps, failure.clone());
        state.set_problem(Topic::Host, wrong_host.clone());
        state.resubmit_wanted |= resubmit;
    });
    update.await.map(drop)
}

fn failure(site: &Site, live: &[&File], tree: &Tree) -> Option<String> {
    let name = |file: &&File| Some(format!("{}: {}", clip(&file.url, 160), file.failure.as_ref()?.cause));
    let failed: Vec<String> = live
        .iter()
        .filter(|file| file.standing() == Standing::Failed)
        .filter_map(name)
        .chain(tree.refusal.clone())
        .collect();
    if let Some(first) = failed.first() {
        let others = if failed.len() > 1 {
            format!(" {} more failed: see `indexwatch status {}`.", failed.len() - 1, site.id())
        } else {
            String::new()
        };
        return Some(format!("{first}.{others} No URL is removed meanwhile."));
    }
    let readable = |file: &&File| {
        file.kind.is_some() && file.failure.as_ref().is_none_or(|it| it.empty || file.standing() == Standing::Gone)
    };
    (!live.iter().any(readable)).then(|| {
        let tried: Vec<String> = live.iter().filter_map(name).take(2).collect();
        format!(
            "No readable sitemap was found ({}). Name one in robots.txt, or run `indexwatch site set {} sitemaps=ADDRESS`.",
            tried.join("; "),
            site.id()
        )
    })
}

fn all_foreign(live: &[&File]) -> Option<url::Url> {
    let mut lists = live.iter().filter(|file| file.kind != Some(Kind::Index) && file.entries > 0);
    let all = lists.clone().all(|file| file.foreign == file.entries);
    lists.find_map(|file| normalise(file.foreign_example.as_ref()?)).filter(|_| all)
}
