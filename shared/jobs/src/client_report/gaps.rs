//! What a report cannot vouch for, in sentences.

use indexwatch_core::client_report::Period;
use indexwatch_core::health::Doubt;
use indexwatch_core::record::view::STALE_DAYS;
use indexwatch_core::text::{count, thousands};
use indexwatch_core::time::{Day, quota_day};
use indexwatch_store::items::{Site, Topic};

use super::facts::Facts;
use super::words::date;
use crate::blindness;

const OUTAGES_NAMED: usize = 5;

pub fn gaps(site: &Site, facts: &Facts) -> Vec<String> {
    let mut gaps = of_the_period(site, facts);
    gaps.extend(of_the_last_day(facts));
    gaps.extend(unknown_clicks(facts));
    gaps.extend(facts.present.stoppage.clone());
    gaps.extend(of_the_present(site, facts));
    gaps.push("Only the pages in the site’s sitemaps, and any added by hand, are watched. Google is asked about each in turn, so a drop shows only at the page’s next turn, and one from before its first turn is not counted as a drop.".into());
    gaps
}

fn of_the_period(site: &Site, facts: &Facts) -> Vec<String> {
    let period = facts.period;
    let mut gaps = Vec::new();
    let first_day = quota_day(site.created_at);
    if first_day > period.from {
        gaps.push(format!(
            "The site has been watched only since {}.",
            date(first_day)
        ));
    }
    if facts.unseen_days > 0 {
        gaps.push(format!(
            "There are no figures for {} of the period.",
            count(facts.unseen_days, "day")
        ));
    }
    if let (Some(from), Some(to)) = (facts.blind_days.first(), facts.blind_days.last()) {
        let span = Period {
            from: *from,
            to: *to,
        };
        let among = if span.days() > facts.blind_days.len() as i64 {
            "some of "
        } else {
            ""
        };
        gaps.push(format!(
            "There was no access to Google on {} ({among}{span}).",
            count(facts.blind_days.len() as u64, "day")
        ));
    }
    if period.to == facts.present.day {
        gaps.push("The period’s last day was not over when this report was made.".into());
    }
    if facts.blind_days.is_empty() && !facts.outages.is_empty() {
        let named: Vec<String> = facts
            .outages
            .iter()
            .take(OUTAGES_NAMED)
            .copied()
            .map(date)
            .collect();
        let more = if facts.outages.len() > OUTAGES_NAMED {
            " and later"
        } else {
            ""
        };
        gaps.push(format!(
            "Checks were cut off from Google on {}{more}. Until they resumed, the figures rest on earlier answers.",
            named.join(", ")
        ));
    }
    gaps
}

/// The pages whose status on the period's last day was unknown, or an old one.
fn of_the_last_day(facts: &Facts) -> Vec<String> {
    let Some(last) = facts.days.last() else {
        return Vec::new();
    };
    let day = date(last.day);
    let pages = count(last.share.total, "page");
    let mut gaps = Vec::new();
    if last.share.checked < last.share.total {
        gaps.push(format!(
            "By {day}, Google had not been asked about {} of the {pages}.",
            thousands(last.share.total - last.share.checked)
        ));
    }
    if let Some(lately) = last.checked_in_period
        && lately < last.share.checked
    {
        gaps.push(format!(
            "For {} of the {pages}, the figures rest on an answer from before the period.",
            thousands(last.share.checked - lately)
        ));
    }
    if last.failing > 0 {
        gaps.push(format!(
            "On {day}, the last check of {} had brought no answer.",
            count(last.failing, "page")
        ));
    }
    gaps
}

pub fn unknown_clicks(facts: &Facts) -> Option<String> {
    let last_without = facts.days.iter().rfind(|it| it.lacks_traffic)?;
    if !facts.present.has_traffic {
        return None;
    }
    Some(format!(
        "Search Console gave no traffic figures up to {}. The clicks of pages that had dropped by then are unknown, and count as 0.",
        date(last_without.day)
    ))
}

/// What keeps Google's answers from us, unless it may pass by itself within hours.
pub fn stoppage(site: &Site, today: Day) -> Option<String> {
    let has_no_access =
        site.settings.credential.is_none() || site.state.problems.contains_key(&Topic::Access);
    let cause = if site.settings.paused {
        "the checks were paused"
    } else if has_no_access {
        "there was no access to Search Console"
    } else if blindness::has_lasted(&site.state) {
        "Google was not answering"
    } else if blindness::is_google_failing(&site.state) {
        return None;
    } else if site.state.doubt == Some(Doubt::MostlyFailing) {
        "Google gave no answer for most pages"
    } else if site.state.doubt == Some(Doubt::BusiestFailing) {
        "Google gave no answer for the pages that earn most of the clicks"
    } else {
        return None;
    };
    Some(format!(
        "On {} {cause}, so newer drops would not show.",
        date(today)
    ))
}

fn of_the_present(site: &Site, facts: &Facts) -> Vec<String> {
    let present = &facts.present;
    let problems = &site.state.problems;
    let today = date(present.day);
    let mut gaps = Vec::new();
    if present.stoppage.is_none() && blindness::is_google_failing(&site.state) {
        gaps.push(
            "When this report was made, Google was not answering, so newer drops would not show."
                .into(),
        );
    }
    if problems.contains_key(&Topic::Sitemaps) {
        gaps.push(format!(
            "On {today} a sitemap could not be read, so some pages may be missing."
        ));
    }
    if present.stale > 0 {
        gaps.push(format!(
            "On {today}, the last answer for {} was over {STALE_DAYS} days old.",
            count(present.stale, "page")
        ));
    }
    if !present.has_traffic {
        gaps.push("Search Console has given no traffic figures, so no clicks are shown.".into());
    } else if present.is_traffic_failing {
        gaps.push(format!(
            "On {today} Search Console gave no fresh traffic figures, so the clicks are from earlier ones."
        ));
    }
    if !site.settings.live_checks.enabled || problems.contains_key(&Topic::Live) {
        gaps.push("The site itself is not being watched for changes, so a harmful one shows only once Google has acted on it.".into());
    }
    gaps
}
