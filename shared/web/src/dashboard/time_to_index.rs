//! How long new pages take to be indexed.

use askama::Template;
use axum::response::Response;
use indexwatch_api::notes::Note;
use indexwatch_api::paging::PageRequest;
use indexwatch_api::time_to_index::{Holdout, TimeToIndex, TimingKey};
use indexwatch_core::time::Day;
use indexwatch_service::{notes, time_to_index};

use super::chart::{NoteMark, marks};
use super::frame::{Frame, html};
use super::words::Shown;
use crate::auth::OnSite;
use crate::error::Result;

const WEEKS_CHARTED: i64 = 26;
const FEWEST_WEEKS_CHARTED: i64 = 2;

#[derive(Template)]
#[template(path = "time_to_index.html")]
struct Timings {
    frame: Frame,
    weeks: Vec<TimeToIndex>,
    segments: Vec<TimeToIndex>,
    submitted: Vec<TimeToIndex>,
    holdout: Option<Holdout>,
    notes: Vec<Note>,
}

/// One week in a box of 100 by 100. A figure that is not known yet has no height.
struct Bar {
    week: String,
    x: f64,
    width: f64,
    median: Option<f64>,
    p90: Option<f64>,
    title: String,
}

fn hours(hours: &Option<f64>) -> String {
    hours.map_or("still waiting".to_owned(), |hours| format!("{hours:.1} h"))
}

fn key_of(item: &TimeToIndex) -> String {
    match (item.week, &item.segment, item.submitted) {
        (Some(monday), _, _) => monday.format("%-d %b %Y").to_string(),
        (_, Some(segment), _) => segment.clone(),
        (_, _, Some(true)) => "Submitted".to_owned(),
        _ => "Not submitted".to_owned(),
    }
}

impl Timings {
    /// Each with how many weeks it lies before the last.
    fn charted(&self) -> Vec<(i64, &TimeToIndex)> {
        let last: Day = self
            .weeks
            .last()
            .and_then(|item| item.week)
            .unwrap_or_default();
        let aged = self
            .weeks
            .iter()
            .map(|item| ((last - item.week.unwrap_or(last)).num_weeks(), item));
        aged.filter(|(age, _)| *age < WEEKS_CHARTED).collect()
    }

    fn peak(&self) -> f64 {
        let longest = self
            .charted()
            .into_iter()
            .filter_map(|(_, item)| item.p90_hours.or(item.median_hours));
        longest.fold(1.0, f64::max)
    }

    fn weeks_charted(&self) -> i64 {
        self.charted().first().map_or(0, |(age, _)| age + 1)
    }

    fn week_width(&self) -> f64 {
        100.0 / self.weeks_charted().max(FEWEST_WEEKS_CHARTED) as f64
    }

    fn marks(&self) -> Vec<NoteMark> {
        let Some(monday) = self.charted().first().and_then(|(_, item)| item.week) else {
            return Vec::new();
        };
        let day_width = self.week_width() / 7.0;
        marks(&self.notes, monday, day_width / 2.0, day_width)
    }

    fn bars(&self) -> Vec<Bar> {
        let charted = self.charted();
        let weeks = self.weeks_charted();
        let step = self.week_width();
        let peak = self.peak();
        let height = |hours: f64| (hours * 100.0 / peak).max(0.5);
        let bar = |(age, item): (i64, &TimeToIndex)| Bar {
            week: key_of(item),
            x: step * ((weeks - 1 - age) as f64 + 0.1),
            width: step * 0.8,
            median: item.median_hours.map(height),
            p90: item.p90_hours.map(height),
            title: format!(
                "median {}, 90th percentile {}",
                hours(&item.median_hours),
                hours(&item.p90_hours)
            ),
        };
        charted.into_iter().map(bar).collect()
    }
}

pub async fn show(OnSite(site): OnSite, frame: Frame) -> Result<Response> {
    let all = PageRequest::first(usize::MAX);
    Ok(html(&Timings {
        frame: frame.on(&site, "/time-to-index"),
        weeks: time_to_index::list(&site, TimingKey::Week, &all)
            .await?
            .items,
        segments: time_to_index::list(&site, TimingKey::Segment, &all)
            .await?
            .items,
        submitted: time_to_index::list(&site, TimingKey::Submitted, &all)
            .await?
            .items,
        holdout: time_to_index::holdout(&site).await?,
        notes: notes::all(&site).await?,
    }))
}
