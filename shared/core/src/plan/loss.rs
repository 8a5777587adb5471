//! What a page is worth, and the chance that what we say about it has become wrong.

use super::Candidate;
use super::reason::Reason;
use crate::record::Tier;
use crate::status::Status;
use crate::traffic::{DailyRates, WINDOW_DAYS};

/// The assumed daily chance that an indexed page drops. Only ratios between pages affect the order.
const DAILY_DROP: f32 = 0.001;
/// Clicks a day credited to every page, so that pages without traffic go oldest first.
const BASE_WORTH: f32 = 0.001;
/// Impressions hint at clicks that 28 days were too few to show.
const CLICKS_PER_IMPRESSION: f32 = 0.01;
/// A missed recovery costs no clicks, only a wrong label.
const RECOVERY_WEIGHT: f32 = 0.1;
/// A page is busy, and its silence alarming, once it has missed this many usual impressions.
const ALARMING_IMPRESSIONS: f32 = 20.0;

pub fn worth(page: &Candidate) -> f32 {
    let DailyRates {
        clicks,
        impressions,
    } = page.traffic.rates();
    let remembered = page.lost_clicks as f32 / WINDOW_DAYS as f32;
    BASE_WORTH + (clicks + CLICKS_PER_IMPRESSION * impressions).max(remembered)
}

/// Days of trustworthy silence that the last verdict does not already explain.
fn silent_days(page: &Candidate, through: i32) -> i32 {
    i32::from(page.traffic.silent_days)
        .min(through - page.known_on)
        .max(0)
}

pub fn fell_silent(page: &Candidate, through: i32) -> bool {
    // Once a verdict has come during the silence, more silence is no alarm.
    let unexplained = page.known_on <= through - i32::from(page.traffic.silent_days) + 2;
    page.status == Status::Indexed && unexplained && has_missed_many_impressions(page)
}

pub fn has_missed_many_impressions(page: &Candidate) -> bool {
    page.traffic.rates().impressions * f32::from(page.traffic.silent_days) >= ALARMING_IMPRESSIONS
}

fn shown_again(page: &Candidate) -> bool {
    page.status.is_out() && page.traffic.last_seen > page.known_on
}

pub fn expected(page: &Candidate, today: i32, through: i32) -> f32 {
    let age = (today - page.known_on) as f32;
    let slowed = if page.tier == Tier::Archive || !page.active {
        0.5
    } else {
        1.0
    };
    slowed
        * match page.status {
            Status::Indexed => worth(page) * chance_dropped(page, today, through),
            _ if shown_again(page) => worth(page) * RECOVERY_WEIGHT,
            // A page with traffic would announce its own return.
            _ => BASE_WORTH * DAILY_DROP * age,
        }
}

/// Bayes' rule over the day of the drop: each silent day since then is certain if the page is out, and has
/// chance e^-rate if it is in.
fn chance_dropped(page: &Candidate, today: i32, through: i32) -> f32 {
    let silent = silent_days(page, through);
    let rate = page.traffic.rates().impressions;
    let silent_odds: f32 = (1..=silent.min(WINDOW_DAYS))
        .map(|days| (rate * days as f32).min(30.0).exp())
        .sum();
    let unobserved =
        (today - page.known_on.max(page.traffic.last_seen) - silent.min(WINDOW_DAYS)).max(0);
    let odds = DAILY_DROP * (silent_odds + unobserved as f32);
    odds / (1.0 + odds)
}

pub fn reason(page: &Candidate) -> Reason {
    match page.traffic.impressions {
        _ if shown_again(page) => Reason::ShownAgain,
        1.. if page.status == Status::Indexed && page.traffic.silent_days > 0 => Reason::Quiet,
        1.. if page.status == Status::Indexed => Reason::Valuable,
        _ => Reason::Own,
    }
}
