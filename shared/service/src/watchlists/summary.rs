//! How a list stands, in a few sentences.

use indexwatch_api::watchlists::{LiveTotals, Watchlist};
use indexwatch_core::text::{count, thousands};
use indexwatch_core::watchlist;

/// How much we can see of a site.
pub enum Sight {
    Whole,
    GoogleOnly,
    Refused(String),
    Paused,
}

pub fn summary(list: &watchlist::Watchlist, view: &Watchlist, sight: &Sight) -> String {
    let mut sentences = Vec::new();
    if list.fix.is_some()
        && list.completed_at.is_none()
        && !view.complete
        && let Some(live) = &view.live
    {
        sentences.extend(whether_the_fix_took(live));
    }
    let to_mend = view.by_miss.values().sum();
    if to_mend > 0 && !view.complete {
        sentences.push(format!("{} to mend.", count(to_mend, "page")));
    }
    sentences.push(progress(view));
    if to_mend > 0 && view.complete {
        sentences.push(format!(
            "A temporary redirect or a chain remains on {}.",
            count(to_mend, "page")
        ));
    }
    if let Some(day) = view.likely_end {
        let day = day.format("%-d %B %Y");
        sentences.push(format!(
            "At this week's pace, Google will have seen to the others by {day}."
        ));
    }
    sentences.extend(missing_items(list));
    match sight {
        Sight::Paused => sentences.push("The site is paused, so nothing is checked.".into()),
        Sight::GoogleOnly if view.live.is_some() => {
            sentences.push("Live checks are off, so this goes by Google's verdicts alone.".into())
        }
        Sight::Refused(how) if view.live.is_some() => sentences.push(format!(
            "The site turns our live checks away ({how}), so this goes by Google's verdicts."
        )),
        _ => {}
    }
    sentences.join(" ")
}

fn progress(view: &Watchlist) -> String {
    let pages = count(view.total, "page");
    if view.complete {
        return format!("Complete: {pages}, all as expected.");
    }
    let met = view.days.last().map_or(0, |today| today.met);
    format!("As expected so far: {} of {pages}.", thousands(met))
}

fn whether_the_fix_took(live: &LiveTotals) -> Option<String> {
    let fetched = count(live.sound + live.faulty, "page");
    match (live.sound, live.faulty) {
        (0, 0) => None,
        (_, 0) => Some(format!(
            "The fix is live as far as we can see: {fetched} fetched, and none has a fault that a fetch can show."
        )),
        (0, _) => Some(format!(
            "The fix has not taken: {fetched} fetched, and none is sound."
        )),
        (_, faulty) => Some(format!(
            "The fix has taken only in part: {fetched} fetched, and {} with a fault.",
            thousands(faulty)
        )),
    }
}

fn missing_items(list: &watchlist::Watchlist) -> Vec<String> {
    let mut sentences = Vec::new();
    if list.queued > 0 {
        sentences.push(format!(
            "Still being added: {}.",
            count(list.queued, "page")
        ));
    }
    if list.to_follow > 0 {
        sentences.push(format!(
            "Yet to arrive: {}. If the upload has stopped, send the whole list again.",
            count(list.to_follow, "page")
        ));
    }
    if list.left_out > 0 {
        sentences.push(format!(
            "`max_urls` left no room for {}; raise it and send the list again.",
            count(list.left_out, "page")
        ));
    }
    sentences
}
