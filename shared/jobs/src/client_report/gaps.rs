//! What a report cannot vouch for, in sentences.

use indexwatch_core::client_report::Period;
use indexwatch_core::health::Doubt;
use indexwatch_core::record::view::STALE_DAYS;
use indexwatch_core::text::{count, thousands};
use indexwatch_core::time::{Day, quota_day};
use indexwatch_store::items::{Site, Topic};

use super::facts::Facts;
use crate::blindness::is_google_failing;

const OUTAGES_NAMED: usize = 5;

pub fn date(day: Day) -> String {
    day.format("%-d %B %Y").to_string()
}

pub fn gaps(site: &Site, facts: &Facts) -> Vec<String> {
    let mut gaps = of_the_period(site, facts);
    gaps.extend(of_the_present(site, facts));
    gaps.push("Only the pages in the site’s sitemaps, and any added by hand, are watched. Google is asked about each in turn, so a drop shows only at the page’s next turn, and one from before its first turn is not counted as a drop.".into());
    gaps
}

fn of_the_period(site: &Site, facts: &Facts) -> Vec<String> {
    let Facts { period, days, .. } = facts;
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
        let days = count(facts.blind_days.len() as u64, "day");
        gaps.push(format!(
            "There was no access to Google on {days} ({}).",
            Period {
                from: *from,
                to: *to
            }
        ));
    }
    if period.to == facts.present.day {
        gaps.push("The period’s last day was not over when this report was made.".into());
    }
    if let Some(last) = days.last()
        && last.share.checked < last.share.total
    {
        gaps.push(format!(
            "By {}, Google had not been asked about {} of the {}.",
            date(last.day),
            thousands(last.share.total - last.share.checked),
            count(last.share.total, "page")
        ));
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

fn of_the_present(site: &Site, facts: &Facts) -> Vec<String> {
    let present = &facts.present;
    let problems = &site.state.problems;
    let today = date(present.day);
    let mut gaps = Vec::new();
    if site.settings.paused {
        gaps.push(format!("On {today} the checks were paused."));
    } else if site.settings.credential.is_none() || problems.contains_key(&Topic::Access) {
        gaps.push(format!(
            "On {today} there was no access to Search Console, so newer drops would not show."
        ));
    } else if is_google_failing(&site.state) {
        gaps.push(format!(
            "On {today} Google was not answering, so newer drops would not show."
        ));
    } else if site.state.doubt == Some(Doubt::MostlyFailing) {
        gaps.push(format!("On {today} Google gave no answer for most pages."));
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
    }
    if !site.settings.live_checks.enabled || problems.contains_key(&Topic::Live) {
        gaps.push("The site itself is not being watched for changes, so a harmful one shows only once Google has acted on it.".into());
    }
    gaps
}
