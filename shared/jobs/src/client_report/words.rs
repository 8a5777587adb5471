//! Dates and shares as a report writes them.

use indexwatch_core::client_report::IndexedShare;
use indexwatch_core::text;
use indexwatch_core::time::Day;

pub fn date(day: Day) -> String {
    day.format("%-d %B %Y").to_string()
}

pub fn percent(share: &IndexedShare) -> String {
    let about = if share.estimate.is_some() {
        "about "
    } else {
        ""
    };
    share.value().map_or("–".into(), |value| {
        format!("{about}{}", text::percent(value))
    })
}

pub fn interval(share: &IndexedShare) -> Option<String> {
    let estimate = share.estimate?;
    Some(format!(
        "{} to {}",
        text::percent(estimate.low),
        text::percent(estimate.high)
    ))
}

pub fn points(points: f64) -> String {
    if points.abs() < 0.05 {
        return "unchanged".into();
    }
    let way = if points > 0.0 { "up" } else { "down" };
    format!("{way} {:.1} points", points.abs())
}
