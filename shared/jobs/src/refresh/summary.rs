//! Turns a finished refresh into the site's standing problems.

use anyhow::Result;
use indexwatch_core::problem::{Problem, ProblemCode};
use indexwatch_core::sitemap::Kind;
use indexwatch_core::sitemap::file::{File, Standing, Tree, nothing_is_listed};
use indexwatch_core::text::{clip, count};
use indexwatch_core::time::Time;
use indexwatch_core::url::normalise;
use indexwatch_store::items::{Site, Topic};

use super::lists::Files;
use super::{home_redirect, removal};
use crate::Context;

const FILES_NAMED: usize = 3;

pub async fn record(context: &Context, site: &Site, files: &Files, tree: &Tree) -> Result<()> {
    let live: Vec<&File> = files.reached(tree).collect();
    let failure = failure(site, &live, tree, context.now())
        .map(|message| Problem::new(ProblemCode::SitemapFailed, message));
    let elsewhere = match home_redirect(context, site).await {
        Some(target) => Some(("The home page redirects to another site", target)),
        None => all_foreign(&live)
            .map(|example| ("All URLs in the sitemaps are on another host", example)),
    };
    let wrong_host = elsewhere.map(|(what, url)| {
        let (id, origin) = (site.id(), url.origin().ascii_serialization());
        let fix =
            format!("run `indexwatch site set {id} url={origin}/`, or add the host to `hosts`");
        Problem::new(
            ProblemCode::WrongHost,
            format!(
                "{what}, {origin}. If that is the right address, {fix}; if not, mend the site."
            ),
        )
    });
    let churn = churn(&live);
    let restless_dates = restless_dates(&live, context.now());
    let resubmit = live.iter().any(|file| file.resubmit);
    let update = context.update_state(site, |state| {
        state.set_problem(Topic::Sitemaps, failure.clone());
        state.set_problem(Topic::Host, wrong_host.clone());
        state.set_problem(Topic::Churn, churn.clone());
        state.set_problem(Topic::Dates, restless_dates.clone());
        state.resubmit_wanted |= resubmit;
    });
    update.await.map(drop)
}

/// "A", "A and B", or "A, B, C and 2 more files".
fn names(files: &[&File]) -> String {
    let mut names: Vec<String> = files
        .iter()
        .take(FILES_NAMED)
        .map(|file| clip(&file.url, 160))
        .collect();
    if files.len() > FILES_NAMED {
        names.push(count((files.len() - FILES_NAMED) as u64, "more file"));
    }
    match names.split_last() {
        Some((last, [])) => last.clone(),
        Some((last, others)) => format!("{} and {last}", others.join(", ")),
        None => String::new(),
    }
}

fn churn(live: &[&File]) -> Option<Problem> {
    let churning: Vec<&File> = live
        .iter()
        .copied()
        .filter(|file| file.habits.is_churning())
        .collect();
    let message = format!(
        "Each reading of {} brings new addresses that are gone by the next, such as {}. A new URL there is watched only once it is listed twice running. Take session ids and the like out of the addresses.",
        names(&churning),
        churning.first()?.habits.churn_example.as_ref()?
    );
    Some(Problem::new(ProblemCode::SitemapChurning, message))
}

fn restless_dates(live: &[&File], now: Time) -> Option<Problem> {
    let restless: Vec<&File> = live
        .iter()
        .copied()
        .filter(|file| file.habits.has_restless_dates(now))
        .collect();
    let message = format!(
        "Dates in {} move again and again, such as that of {}, so they no longer put a page ahead in the queue. Make `lastmod` the time of a page's last real edit.",
        names(&restless),
        restless.first()?.habits.restless_example.as_ref()?
    );
    Some(Problem::new(ProblemCode::LastmodUnreliable, message))
}

fn failure(site: &Site, live: &[&File], tree: &Tree, now: Time) -> Option<String> {
    let name = |file: &&File| {
        Some(format!(
            "{}: {}",
            clip(&file.url, 160),
            file.failure.as_ref()?.cause
        ))
    };
    let failed: Vec<String> = live
        .iter()
        .filter(|file| file.standing() == Standing::Failed)
        .filter_map(name)
        .chain(tree.refusal.clone())
        .collect();
    if let Some(first) = failed.first() {
        let others = if failed.len() > 1 {
            format!(
                " {} more failed: see `indexwatch status {}`.",
                failed.len() - 1,
                site.id()
            )
        } else {
            String::new()
        };
        let removals = if removal::is_unsure(live, tree, now) {
            "No URL of the site is removed for now. Those of a failing file stay"
        } else {
            "The URLs of a failing file stay"
        };
        return Some(format!(
            "{first}.{others} {removals}, unless it is missing or empty for seven days."
        ));
    }
    if nothing_is_listed(live)
        && let Some(gone) = live
            .iter()
            .filter(|file| file.standing() == Standing::Gone)
            .find_map(name)
    {
        return Some(format!(
            "{gone}. No other sitemap lists a page, so the site's URLs stay watched. Mend it, or run `indexwatch site set {} sitemaps=ADDRESS`.",
            site.id()
        ));
    }
    let readable =
        |file: &&File| file.kind.is_some() && file.failure.as_ref().is_none_or(|it| it.empty);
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
    let mut lists = live
        .iter()
        .filter(|file| file.kind != Some(Kind::Index) && file.entries > 0);
    let all = lists.clone().all(|file| file.foreign == file.entries);
    lists
        .find_map(|file| normalise(file.foreign_example.as_ref()?))
        .filter(|_| all)
}
