//! A report's opening sentences. They are the text of its mail too, so they must not mislead by themselves.

use indexwatch_core::client_report::{Change, LossGroup};
use indexwatch_core::text::{count, thousands};

use super::facts::Facts;
use super::steps::{MORE_THAN_CHANCE, newly_found, next_steps};
use super::words::{date, interval, percent, points};

/// Of the pages or of the days. Less than this is left to the body of the report.
const PERCENT_THAT_MATTERS: u64 = 10;

pub fn sentences(facts: &Facts) -> Vec<String> {
    let mut sentences = vec![share_sentence(facts)];
    sentences.extend(change_sentence(facts));
    sentences.extend(change_of_size(facts));
    sentences.extend(new_pages(facts));
    sentences.extend(unseen_days(facts));
    sentences.extend(unanswered_pages(facts));
    let dropped = LossGroup::total(&facts.dropped);
    let regained = LossGroup::total(&facts.regained);
    if dropped.pages > 0 {
        sentences.push(format!(
            "{} dropped out of Google in the period{}.",
            count(dropped.pages, "page"),
            worth(&dropped)
        ));
        sentences.extend(drops_seen_earlier(facts));
    } else if facts.was_watched() {
        sentences.push(no_drops(facts));
    }
    sentences.extend(unconfirmed_drops(facts));
    if regained.pages > 0 {
        sentences.push(format!(
            "{} came back{}.",
            count(regained.pages, "page"),
            worth(&regained)
        ));
    }
    sentences.extend(facts.present.stoppage.clone());
    let mut steps = next_steps(facts);
    steps.retain(|step| !facts.present.of_new_pages.contains(&step.id));
    if let Some(largest) = newly_found(facts).first()
        && Some(largest) != steps.first()
    {
        sentences.push(format!("Newly found: {}", largest.headline));
    }
    if let Some(gravest) = steps.first() {
        sentences.push(format!(
            "The most pressing matter on {}: {}",
            date(facts.present.day),
            gravest.headline
        ));
    }
    sentences
}

fn matters(part: u64, whole: u64) -> bool {
    part * 100 >= whole * PERCENT_THAT_MATTERS
}

pub fn is_resized(before: u64, after: u64) -> bool {
    matters(before.abs_diff(after), before)
}

/// Pages that leave the sitemaps leave the share too, so it can stand still while they drop.
fn change_of_size(facts: &Facts) -> Option<String> {
    let start = facts.start?;
    let (before, after) = (start.share.total, facts.days.last()?.share.total);
    if !is_resized(before, after) {
        return None;
    }
    Some(format!(
        "The site went from {} on {} to {}, so the share is not of the same pages.",
        count(before, "page"),
        date(start.day),
        thousands(after)
    ))
}

/// They lower the share, though nothing is wrong.
fn new_pages(facts: &Facts) -> Option<String> {
    let present = &facts.present;
    if present.waiting == 0 {
        return None;
    }
    Some(format!(
        "On {}, Google had yet to take in {}, which can take two weeks. Until then the share counts a new page as out.",
        date(present.day),
        count(present.waiting, "new page")
    ))
}

/// Days without figures are said at the top when they are many, or could hide how the period ended.
fn unseen_days(facts: &Facts) -> Option<String> {
    let Facts {
        period,
        days,
        blind_days,
        unseen_days,
        ..
    } = facts;
    let has_its_end = days.last().is_some_and(|last| last.day == period.to);
    let are_few = !matters(*unseen_days, period.days() as u64);
    if *unseen_days == 0 || (are_few && has_its_end && blind_days.is_empty()) {
        return None;
    }
    let verb = if blind_days.len() as u64 == *unseen_days {
        "could not be"
    } else {
        "was not"
    };
    Some(format!(
        "Google {verb} asked on {unseen_days} of the period’s {}, so pages may have dropped unseen.",
        count(period.days() as u64, "day")
    ))
}

fn unanswered_pages(facts: &Facts) -> Option<String> {
    let last = facts.days.last()?;
    if last.failing < MORE_THAN_CHANCE || !matters(last.failing, last.share.total) {
        return None;
    }
    Some(format!(
        "On {}, Google was giving no answer for {} of the {}, so they may have dropped unseen.",
        date(last.day),
        thousands(last.failing),
        count(last.share.total, "page")
    ))
}

pub fn no_drops(facts: &Facts) -> String {
    let partly = "No drop was confirmed, but not every page or day was checked.";
    let Some(last) = facts.days.last() else {
        return partly.into();
    };
    if last.share.checked < last.share.total
        || unanswered_pages(facts).is_some()
        || facts.unseen_days > 0
    {
        return partly.into();
    }
    match last.checked_in_period {
        Some(checked) if checked >= last.share.total => {
            "No drop was confirmed in the period.".into()
        }
        Some(checked) => format!(
            "No drop was confirmed, but the period’s checks reached only {} of the {}.",
            thousands(checked),
            count(last.share.total, "page")
        ),
        None => "No drop was confirmed among the pages that were checked in the period.".into(),
    }
}

/// Explains how pages can drop in a period whose share is unchanged.
fn drops_seen_earlier(facts: &Facts) -> Option<String> {
    let start = facts.start?;
    if start.unconfirmed == 0 || start.day >= facts.period.from {
        return None;
    }
    Some(format!(
        "The share on {} had already lost {} whose drop was not yet confirmed.",
        date(start.day),
        count(start.unconfirmed, "page")
    ))
}

/// The share has lost them already, so without this it would disagree with the drops.
pub fn unconfirmed_drops(facts: &Facts) -> Option<String> {
    let last = facts.days.last()?;
    if last.unconfirmed == 0 {
        return None;
    }
    Some(format!(
        "On {}, a second check had yet to confirm the drop of {}. The share counts such pages as out; the figures for drops do not have them yet.",
        date(last.day),
        count(last.unconfirmed, "page")
    ))
}

fn worth(group: &LossGroup) -> String {
    if group.clicks == 0 {
        return String::new();
    }
    format!(", worth {} in 28 days", count(group.clicks, "click"))
}

fn share_sentence(facts: &Facts) -> String {
    let Some(last) = facts.days.last().filter(|it| it.share.value().is_some()) else {
        return "No routine check was answered in this period, so there is no indexed share to report."
            .into();
    };
    let share = &last.share;
    let start = format!("On {}, {} of", date(last.day), percent(share));
    let pages = count(share.total, "page");
    if !share.speaks_for_all() {
        return format!(
            "Too few of the site’s {pages} have been checked to give its indexed share. By {}, Google had answered for {}, and had indexed {} of those.",
            date(last.day),
            thousands(share.checked),
            thousands(share.indexed)
        );
    }
    if let Some(interval) = interval(share) {
        return format!(
            "{start} the site’s {pages} were in Google’s index. That is estimated from a random sample (95% interval: {interval})."
        );
    }
    if share.checked < share.total {
        return format!(
            "{start} the pages checked so far were in Google’s index: {} of {}. The site has {pages}.",
            thousands(share.indexed),
            thousands(share.checked)
        );
    }
    format!(
        "{start} the site’s pages were in Google’s index: {} of {}.",
        thousands(share.indexed),
        thousands(share.total)
    )
}

fn change_sentence(facts: &Facts) -> Option<String> {
    let start = facts.start?;
    let margin = interval(&start.share)
        .map(|it| format!(" ({it})"))
        .unwrap_or_default();
    let earlier = format!("{}{margin} on {}", percent(&start.share), date(start.day));
    Some(match facts.days.last()?.share.change_since(start.share)? {
        Change::Clear(change) => format!("The share is {} from {earlier}.", points(change)),
        Change::WithinMargin(_) => format!(
            "The share was {earlier}, and any difference is within the margin of error, so a real change cannot be ruled out."
        ),
    })
}
