//! What a finding says, in words that a client would understand.

use super::lifecycle::Finding;
use super::list_words;
use super::measure::{Measure, OnSite};
use super::size::Size;
use crate::cause::Cause;
use crate::live::LiveChanges;
use crate::text::clip;
use crate::text::{count, thousands};
use crate::time::rfc3339;
use crate::trouble::{FindingKind, Subject, Trouble};
use crate::url::{UrlId, readable};

pub(super) struct Words {
    pub headline: String,
    pub details: Vec<String>,
    pub next_step: String,
}

pub(super) fn while_it_lasts(finding: &Finding, measure: &Measure) -> Words {
    let trouble = measure.subject.trouble;
    let likely = measure.likely();
    let about = if likely.urls > measure.known.urls {
        "About "
    } else {
        ""
    };
    let mut headline = format!(
        "{about}{} {}",
        pages_in(likely.urls, &measure.subject),
        what_of(trouble, likely.urls)
    );
    if likely.clicks > 0 {
        let about = if likely.clicks > measure.known.clicks {
            "about "
        } else if likely.urls > measure.known.urls {
            "at least "
        } else {
            ""
        };
        headline += &format!(", with {about}{} at stake", count(likely.clicks, "click"));
    }
    let mut details = Vec::from_iter(measure.seen.clone().or(why(trouble).map(str::to_owned)));
    if let Some(estimate) = measure
        .estimate
        .filter(|estimate| estimate.likely.urls > measure.known.urls)
    {
        details.push(format!(
            "We have seen {} so far; a random sample puts the whole at {} to {}.",
            thousands(measure.known.urls),
            thousands(estimate.low.urls),
            thousands(estimate.high.urls)
        ));
    }
    if measure.waiting > 0 {
        details.push(format!(
            "Not counted towards its severity: {}, which Google may take two weeks over.",
            count(measure.waiting, "new page")
        ));
    }
    if measure.may_be_early {
        details.push("No page of the list redirects yet. If the move is still to come, make the list again with its date.".to_owned());
    }
    if measure.unconfirmed > 0 {
        details.push(format!(
            "{} not confirmed by a second inspection yet.",
            count(measure.unconfirmed, "drop")
        ));
    }
    if trouble.kind() == FindingKind::LiveChange {
        details.push(what_google_has_done(measure));
    }
    if trouble == Trouble::LiveChange(Cause::RobotsTxt)
        && measure.alike_on_site > measure.known.urls
    {
        details.push(format!(
            "In all segments together, it blocks {}.",
            count(measure.alike_on_site, "page")
        ));
    }
    let mut next_step = next_step(trouble);
    match measure.on_site {
        Some(OnSite::StillFaulty { urls }) if urls > likely.urls => details.push(format!(
            "Live checks show the same on about {} there, so more will follow.",
            count(urls, "page")
        )),
        Some(OnSite::StillFaulty { .. }) => {
            details.push("Live checks show that it is still so.".to_owned())
        }
        Some(OnSite::MendedAt(at)) => {
            details.push(format!(
                "Live checks saw the site mended on {}.",
                at.date_naive()
            ));
            next_step = "Wait for Google to crawl them again. For the costliest, request indexing in Search Console.";
        }
        None => {}
    }
    if let Some(pull) = &finding.pull {
        details.push(format!(
            "It began after PR #{}, merged on {}.",
            pull.number,
            pull.merged_at.date_naive()
        ));
    }
    Words {
        headline: headline + ".",
        details,
        next_step: next_step.to_owned(),
    }
}

fn what_google_has_done(measure: &Measure) -> String {
    let pages = match measure.acted_on {
        0 => "none".to_owned(),
        pages => thousands(pages),
    };
    match measure.acted_on_unfetched {
        0 => format!("Google has acted on {pages} of them so far."),
        others => format!(
            "Google has acted on {pages} of those we have seen, and on {} more.",
            thousands(others)
        ),
    }
}

/// Pages may also leave a finding by leaving the sitemaps, or for another cause, so this claims no more than it knows.
pub(super) fn once_resolved(finding: &Finding) -> Words {
    let trouble = finding.subject.trouble;
    let place = place_of(&finding.subject);
    let state = match trouble {
        Trouble::Dropped(cause) => {
            format!("that dropped is out of Google as \"{}\"", cause.label())
        }
        Trouble::NotIndexed(cause) => format!(
            "that we never saw indexed is kept out as \"{}\"",
            cause.label()
        ),
        Trouble::LiveChange(cause) => live_fault(cause, 1),
        Trouble::RobotsFailing => "is behind a failing robots.txt".to_owned(),

        _ => what_of(trouble, 1),
    };
    let next_step = match trouble {
        Trouble::LiveChange(_) => {
            "Nothing. Any page that Google dropped meanwhile has a finding of its own until it is back."
        }
        _ => "Nothing.",
    };
    let page = if trouble.kind() == FindingKind::LiveChange {
        "watched page"
    } else {
        "page"
    };
    Words {
        headline: format!("No {page}{place} {state} any more."),
        details: vec![at_its_worst(finding.worst)],
        next_step: next_step.to_owned(),
    }
}

pub(super) fn once_subsided(finding: &Finding, measure: &Measure) -> String {
    let left = measure.known.urls;
    format!(
        "Only {} still {}. {}",
        pages_in(left, &finding.subject),
        if left == 1 {
            "has this trouble"
        } else {
            "have this trouble"
        },
        at_its_worst(finding.worst)
    )
}

fn at_its_worst(worst: Size) -> String {
    match worst.clicks {
        0 => format!("At its worst it had {}.", count(worst.urls, "page")),
        clicks => format!(
            "At its worst it had {} and {} at stake.",
            count(worst.urls, "page"),
            count(clicks, "click")
        ),
    }
}

fn place_of(subject: &Subject) -> String {
    if let Some(name) = &subject.watchlist {
        return format!(" on the watchlist \"{name}\"");
    }
    if matches!(subject.trouble, Trouble::Left(_)) {
        return " that left the sitemaps in the last 30 days".to_owned();
    }
    match &subject.segment {
        Some(name) if name.contains(' ') => format!(" in \"{name}\""),
        Some(name) => format!(" in {name}"),
        None => String::new(),
    }
}

fn pages_in(pages: u64, subject: &Subject) -> String {
    format!("{}{}", count(pages, "page"), place_of(subject))
}

fn what_of(trouble: Trouble, pages: u64) -> String {
    let (is, has) = if pages == 1 {
        ("is", "has")
    } else {
        ("are", "have")
    };
    match trouble {
        Trouble::Dropped(cause) => format!("{has} dropped out of Google as \"{}\"", cause.label()),
        Trouble::NotIndexed(cause) => format!("{is} kept out of Google as \"{}\"", cause.label()),
        Trouble::Unreadable(Cause::IndexedBlockedByRobots) => {
            format!("{is} in Google but blocked by robots.txt")
        }
        Trouble::Unreadable(_) => format!("{is} in Google without content"),
        Trouble::CanonicalOverruled => format!("{has} a canonical that Google overrules"),
        Trouble::RichResultsFailing => format!("{has} failing rich results"),
        Trouble::LiveChange(cause) => format!("now {}", live_fault(cause, pages)),
        Trouble::RobotsFailing => "cannot be crawled, because robots.txt fails".to_owned(),
        Trouble::Unlisted => format!("{is} shown by Google but in no sitemap"),
        Trouble::Watchlist(miss) | Trouble::Left(miss) => list_words::what_of(miss, pages),
    }
}

fn live_fault(cause: Cause, pages: u64) -> String {
    let (verb, rest) = match cause {
        Cause::Noindex => ("tell", " Google to stay away (noindex)"),
        Cause::RobotsTxt => ("fall", " under a Disallow in robots.txt"),
        Cause::Redirect => ("redirect", " elsewhere"),
        Cause::Alternate => ("name", " another page as canonical"),
        Cause::NotFound | Cause::Soft404 => ("answer", " \"not found\""),
        Cause::ServerError => ("answer", " with a server error"),
        _ => ("answer", " with an error"),
    };
    format!("{verb}{}{rest}", if pages == 1 { "s" } else { "" })
}

fn why(trouble: Trouble) -> Option<&'static str> {
    match trouble {
        Trouble::Dropped(cause) | Trouble::NotIndexed(cause) | Trouble::Unreadable(cause) => {
            Some(cause.explanation())
        }
        Trouble::CanonicalOverruled => Some(Cause::DuplicateOtherCanonical.explanation()),
        Trouble::RichResultsFailing => Some(
            "Google finds errors in their structured data, so their results lose stars, prices and the like.",
        ),
        Trouble::Unlisted => Some("We do not watch them, so their drop would go unseen."),
        Trouble::Watchlist(miss) | Trouble::Left(miss) => Some(list_words::why(miss)),
        Trouble::LiveChange(_) | Trouble::RobotsFailing => None,
    }
}

fn next_step(trouble: Trouble) -> &'static str {
    match trouble {
        Trouble::Dropped(cause) | Trouble::NotIndexed(cause) | Trouble::Unreadable(cause) => {
            cause.next_step()
        }
        Trouble::CanonicalOverruled => Cause::DuplicateOtherCanonical.next_step(),
        Trouble::RichResultsFailing => {
            "Put one of them through Google's Rich Results Test, and mend the template's markup."
        }
        Trouble::LiveChange(Cause::RobotsTxt) => {
            "Take the rule out of robots.txt, which Google reads about once a day. If it is meant, accept this finding."
        }
        Trouble::LiveChange(Cause::ServerError) => {
            "Look in the server's log now. Google drops pages that keep failing."
        }
        Trouble::LiveChange(_) => {
            "Mend or revert the change: each page loses its place as Google crawls it. If it is meant, take them out of the sitemap."
        }
        Trouble::RobotsFailing => {
            "Make robots.txt answer 200 or 404. Google crawls nothing on a host while it fails."
        }
        Trouble::Watchlist(miss) => list_words::next_step(miss),
        Trouble::Left(_) => list_words::NEXT_STEP_FOR_LEAVERS,
        Trouble::Unlisted => {
            "Add them to a sitemap, or watch them from the list of pages that are not watched."
        }
    }
}

/// What a live check saw of a trouble, on one of its pages.
pub(super) fn what_was_seen(
    live: &LiveChanges,
    trouble: Trouble,
    example: Option<&str>,
) -> Option<String> {
    match trouble {
        Trouble::LiveChange(Cause::RobotsTxt) => {
            let lines = live.robots_change.as_ref()?.lines.join("; ");
            Some(format!(
                "The lines that changed in robots.txt: \"{}\".",
                readable(&lines)
            ))
        }
        Trouble::LiveChange(_) => {
            let url = example?;
            let page = live.pages.get(&UrlId::of(url))?;
            Some(format!("{} {}.", clip(&readable(url), 200), page.detail))
        }
        Trouble::RobotsFailing => {
            let (origin, file) = live.failing_robots.first_key_value()?;
            let since = rfc3339(file.since);
            Some(format!(
                "{origin}/robots.txt has answered {} since {since}.",
                file.status
            ))
        }
        _ => None,
    }
}
