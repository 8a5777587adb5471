//! Turns a finished refresh into the site's standing problems.

use anyhow::Result;
use indexwatch_core::problem::{Problem, ProblemCode};
use indexwatch_core::sitemap::Kind;
use indexwatch_core::sitemap::alerted::{Trouble, Troubles, first_of};
use indexwatch_core::sitemap::file::{File, FileState, file_id, nothing_is_listed};
use indexwatch_core::sitemap::tree::Tree;
use indexwatch_core::text::{clip, count};
use indexwatch_core::time::Time;
use indexwatch_core::url::normalise;
use indexwatch_store::items::{Site, Topic};

use super::discover::home_redirect;
use super::removal;
use crate::Context;
use crate::sitemap_lists::Files;

const FILES_NAMED: usize = 3;

pub async fn record(context: &Context, site: &Site, files: &Files, tree: &Tree) -> Result<()> {
    let now = context.now();
    let live: Vec<&File> = files.reached(tree).collect();
    let failure = failure(site, &live, tree, now)
        .map(|message| Problem::new(ProblemCode::SitemapFailed, message));
    let wrong_host = wrong_host(context, site, &live).await;
    let troubles = troubles(&live, tree, failure.as_ref(), wrong_host.as_ref());
    let notices = [
        (Topic::GoneSitemaps, gone(&troubles.given_up)),
        (Topic::Churn, churn(&live, now)),
        (Topic::Dates, restless_dates(&live, now)),
    ];
    let resubmit = live.iter().any(|file| file.resubmit);
    let update = context.update_state_raising(site, |state, events| {
        if state.problems.contains_key(&Topic::Sitemaps)
            || state.problems.contains_key(&Topic::Host)
        {
            state.alerted_sitemaps.assume_told(&troubles);
        }
        events.extend(state.alerted_sitemaps.review(&troubles, now));
        state.set_problem(Topic::Sitemaps, failure.clone());
        state.set_problem(Topic::Host, wrong_host.clone());
        for (topic, notice) in &notices {
            state.set_problem(*topic, notice.clone());
        }
        state.resubmit_wanted |= resubmit;
    });
    update.await.map(drop)
}

async fn wrong_host(context: &Context, site: &Site, live: &[&File]) -> Option<Problem> {
    let (what, url) = match home_redirect(context, site).await {
        Some(target) => ("The home page redirects to another site", target),
        None => (
            "All URLs in the sitemaps are on another host",
            all_foreign(live)?,
        ),
    };
    let origin = url.origin().ascii_serialization();
    let fix = format!(
        "make it the site's address under Settings (`indexwatch site set {} url={origin}/`), or add it to the site's hosts",
        site.id()
    );
    let message =
        format!("{what}, {origin}. If that is the right address, {fix}; if not, mend the site.");
    Some(Problem::new(ProblemCode::WrongHost, message))
}

/// The two problems file by file, for the alerts.
fn troubles(
    live: &[&File],
    tree: &Tree,
    failure: Option<&Problem>,
    wrong_host: Option<&Problem>,
) -> Troubles {
    let messages: Vec<&str> = [wrong_host, failure]
        .into_iter()
        .flatten()
        .map(|problem| problem.message.as_str())
        .collect();
    let mut troubles = Troubles {
        summary: messages.join(" "),
        ..Troubles::default()
    };
    let lists_nothing = nothing_is_listed(live);
    for file in live {
        let Some(failure) = &file.failure else {
            continue;
        };
        let key = file_id(&file.url);
        let name = clip(&file.url, 160);
        match file.state() {
            FileState::Gone if !lists_nothing => {
                let urls = match file.entries_given_up {
                    0 => "URLs".to_owned(),
                    entries => count(entries, "URL"),
                };
                let message = format!(
                    "{name} has been missing or empty for seven days, and is given up. Its {urls} left the totals, but for any that another file lists. Restore it, or stop listing it."
                );
                troubles.given_up.push(Trouble { key, message });
            }
            FileState::Gone | FileState::Failed => {
                troubles.standing.push(Trouble {
                    key,
                    message: format!("{name}: {}.", failure.cause),
                });
            }
            FileState::Ok | FileState::Warning => {}
        }
    }
    let of_site = |key: &str, problem: &Problem| Trouble {
        key: key.into(),
        message: problem.message.clone(),
    };
    if troubles.standing.is_empty() || tree.refusal.is_some() {
        troubles
            .standing
            .extend(failure.map(|problem| of_site("sources", problem)));
    }
    troubles
        .standing
        .extend(wrong_host.map(|problem| of_site("host", problem)));
    troubles
}

fn gone(given_up: &[Trouble]) -> Option<Problem> {
    Some(Problem::new(
        ProblemCode::SitemapGone,
        first_of(&Vec::from_iter(given_up))?,
    ))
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

fn churn(live: &[&File], now: Time) -> Option<Problem> {
    let churning: Vec<&File> = live
        .iter()
        .copied()
        .filter(|file| file.habits.made_up_address(now).is_some())
        .collect();
    let message = format!(
        "New addresses in {} are soon replaced by others, such as {}. A new URL there is watched only once it has outlasted those that came with it. Take session ids, build numbers and the like out of the addresses.",
        names(&churning),
        churning.first()?.habits.made_up_address(now)?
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
        .filter(|file| file.state() == FileState::Failed)
        .filter_map(name)
        .chain(tree.refusal.clone())
        .collect();
    if let Some(first) = failed.first() {
        let others = if failed.len() > 1 {
            format!(
                " {} more failed: see the Sitemaps page, or `indexwatch status {}`.",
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
            .filter(|file| file.state() == FileState::Gone)
            .find_map(name)
    {
        return Some(format!(
            "{gone}. No other sitemap lists a page, so the site's URLs stay watched. Mend it, or name another under Settings (`indexwatch site set {} sitemaps=ADDRESS`).",
            site.id()
        ));
    }
    let readable =
        |file: &&File| file.kind.is_some() && file.failure.as_ref().is_none_or(|it| it.empty);
    if live.iter().any(readable) {
        return None;
    }
    let tried: Vec<String> = live.iter().filter_map(name).take(2).collect();
    Some(format!(
        "No readable sitemap was found ({}). Name one in robots.txt, or under Settings (`indexwatch site set {} sitemaps=ADDRESS`).",
        tried.join("; "),
        site.id()
    ))
}

fn all_foreign(live: &[&File]) -> Option<url::Url> {
    let mut lists = live
        .iter()
        .filter(|file| file.kind != Some(Kind::Index) && file.entries > 0);
    if lists.clone().any(|file| file.foreign != file.entries) {
        return None;
    }
    lists.find_map(|file| normalise(file.foreign_example.as_ref()?))
}
