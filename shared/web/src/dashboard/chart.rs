//! Geometry for the inline SVG charts, in a box of 100 by 100.

use std::collections::BTreeMap;

use indexwatch_api::notes::Note;
use indexwatch_api::stats::{Estimate, Snapshot};
use indexwatch_core::client_report::{Change, IndexedShare};
use indexwatch_core::status::Status;
use indexwatch_core::time::Day;

use super::words::Shown;

/// The part of its day that a column takes.
const FILLED: f64 = 0.8;
const MIN_SAMPLE_FOR_A_TREND: u32 = 100;

/// URLs as three parts: indexed, out of the index, and unchecked. For a watchlist they are met, wrong and waiting.
pub struct Split {
    pub indexed: u64,
    pub out: u64,
    pub unchecked: u64,
}

impl Split {
    pub fn of(by_status: &BTreeMap<Status, u64>) -> Split {
        let sum = |wanted: fn(Status) -> bool| {
            by_status
                .iter()
                .filter(|(status, _)| wanted(**status))
                .map(|(_, pages)| pages)
                .sum()
        };
        Split {
            indexed: sum(|it| it == Status::Indexed),
            out: sum(Status::is_out),
            unchecked: sum(|it| it == Status::Unchecked),
        }
    }

    pub fn total(&self) -> u64 {
        self.indexed + self.out + self.unchecked
    }

    /// While many are unchecked, those that the queue happened to pick say little, and the random sample speaks.
    fn indexed_share(&self, estimate: &Option<Estimate>) -> IndexedShare {
        IndexedShare::new(
            self.indexed,
            self.checked(),
            self.total(),
            estimate.map(Into::into),
        )
    }

    pub fn share(&self, estimate: &Option<Estimate>) -> Option<f64> {
        self.indexed_share(estimate).value()
    }

    pub fn checked(&self) -> u64 {
        self.indexed + self.out
    }

    /// The share, marked if it is not of every URL.
    pub fn share_in_words(&self, estimate: &Option<Estimate>) -> String {
        let about = if self.indexed_share(estimate).estimate.is_some() {
            "≈ "
        } else {
            ""
        };
        format!("{about}{}", self.share(estimate).shown())
    }

    /// What the share rests on, unless that is every URL.
    pub fn basis(&self, estimate: &Option<Estimate>) -> Option<String> {
        if self.unchecked == 0 {
            return None;
        }
        Some(match self.indexed_share(estimate).estimate {
            Some(estimate) => {
                format!(
                    "{:.0} to {:.0}%, from {} drawn over the last week",
                    (estimate.low * 100.0).floor(),
                    (estimate.high * 100.0).ceil(),
                    estimate.sample.shown()
                )
            }
            None if self.checked() == 0 => "none checked yet".to_owned(),
            None => format!("of the {} checked so far", self.checked().shown()),
        })
    }

    /// Each part's class, start and length, where `whole` URLs fill the box.
    pub fn parts(&self, whole: u64) -> Vec<(&'static str, f64, f64)> {
        let scale = |pages: u64| (pages as f64 * 10_000.0 / whole.max(1) as f64).round() / 100.0;
        let parts = [
            ("indexed", 0, self.indexed),
            ("out", self.indexed, self.out),
            ("unchecked", self.indexed + self.out, self.unchecked),
        ];
        parts
            .into_iter()
            .filter(|part| part.2 > 0)
            .map(|(class, start, pages)| (class, scale(start), scale(pages)))
            .collect()
    }
}

/// A site's days, oldest first.
pub struct History(pub Vec<Snapshot>);

/// A note, where its day lies in a chart.
pub struct NoteMark {
    pub x: f64,
    pub day: String,
    pub text: String,
}

/// The middle of the day `anchor` lies at `anchor_x`. Notes come the latest first, and marks from left to right.
pub fn marks(notes: &[Note], anchor: Day, anchor_x: f64, day_width: f64) -> Vec<NoteMark> {
    let mut marks = Vec::new();
    for note in notes.iter().rev() {
        let x = anchor_x + day_width * (note.day - anchor).num_days() as f64;
        // Charts go by Pacific days, so a reader's today may be their tomorrow.
        if (0.0..=100.0 + day_width).contains(&x) {
            marks.push(NoteMark {
                x: x.min(99.8),
                day: note.day.format("%-d %b").to_string(),
                text: note.text.clone(),
            });
        }
    }
    marks
}

pub fn marks_over(columns: &[Column], notes: &[Note]) -> Vec<NoteMark> {
    let Some(last) = columns.last() else {
        return Vec::new();
    };
    marks(
        notes,
        last.date,
        last.x + last.width / 2.0,
        last.width / FILLED,
    )
}

pub struct Column {
    pub date: Day,
    pub day: String,
    pub split: Split,
    pub x: f64,
    pub width: f64,
}

/// `days` go oldest first. One that is missing stays empty, so that a gap shows.
pub fn columns(days: Vec<(Day, Split)>) -> Vec<Column> {
    let Some((&(first, _), &(last, _))) = days.first().zip(days.last()) else {
        return Vec::new();
    };
    let step = 100.0 / ((last - first).num_days() + 1).max(14) as f64;
    let column = |(day, split): (Day, Split)| Column {
        date: day,
        day: day.format("%-d %b").to_string(),
        split,
        x: 100.0 - step * ((last - day).num_days() as f64 + 0.9),
        width: step * FILLED,
    };
    days.into_iter().map(column).collect()
}

impl History {
    pub fn peak(&self) -> u64 {
        self.0
            .iter()
            .map(|day| day.by_status.values().sum())
            .max()
            .unwrap_or(0)
    }

    pub fn columns(&self) -> Vec<Column> {
        columns(
            self.0
                .iter()
                .map(|it| (it.day, Split::of(&it.by_status)))
                .collect(),
        )
    }

    /// Only days on which the share was known count, so that a first pass does not look like growth.
    fn shares(&self, last_days: i64) -> Vec<IndexedShare> {
        let Some(latest) = self.0.last() else {
            return Vec::new();
        };
        let mut shares = Vec::new();
        for day in &self.0 {
            let split = Split::of(&day.by_status);
            let is_nearly_all_checked = split.unchecked * 20 <= split.total();
            let is_sampled = day
                .estimate
                .is_some_and(|it| it.sample >= MIN_SAMPLE_FOR_A_TREND);
            let is_known = split.total() > 0 && (is_nearly_all_checked || is_sampled);
            if is_known && (latest.day - day.day).num_days() <= last_days {
                shares.push(split.indexed_share(&day.estimate));
            }
        }
        shares
    }

    /// The box spans at least ten points of share, so that noise stays flat.
    pub fn sparkline(&self) -> String {
        let known = self.shares(i64::MAX).into_iter();
        let shares: Vec<f64> = known.filter_map(IndexedShare::value).collect();
        let (low, high) = shares
            .iter()
            .fold((1.0_f64, 0.0_f64), |(low, high), share| {
                (low.min(*share), high.max(*share))
            });
        let point = |(day, share): (usize, &f64)| {
            format!(
                "{:.1},{:.1} ",
                day as f64 * 100.0 / (shares.len() - 1).max(1) as f64,
                50.0 - 90.0 * (share - (low + high) / 2.0) / (high - low).max(0.1)
            )
        };
        shares.iter().enumerate().map(point).collect()
    }

    pub fn trend(&self) -> String {
        let week = self.shares(7);
        let [first, .., last] = week[..] else {
            return "no trend yet".into();
        };
        let Some(Change::Clear(points)) = last.change_since(first) else {
            return "no clear change this week".into();
        };
        if points.abs() < 0.05 {
            return "steady this week".into();
        }
        format!(
            "{} {:.1} points this week",
            if points > 0.0 { "▲" } else { "▼" },
            points.abs()
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_trend_spans_a_week_however_few_the_snapshots() {
        let snapshot = |day: &str, indexed: u64| Snapshot {
            day: day.parse().unwrap(),
            by_status: BTreeMap::from([
                (Status::Indexed, indexed),
                (Status::NotIndexed, 100 - indexed),
            ]),
            estimate: None,
        };
        let history = History(vec![
            snapshot("2026-12-11", 50),
            snapshot("2026-12-18", 90),
            snapshot("2026-12-25", 80),
        ]);
        assert_eq!(history.trend(), "▼ 10.0 points this week");
    }

    #[test]
    fn a_change_between_intervals_that_overlap_is_no_trend() {
        let snapshot = |day: &str, indexed: u32| Snapshot {
            day: day.parse().unwrap(),
            by_status: BTreeMap::from([(Status::Indexed, 10), (Status::Unchecked, 990)]),
            estimate: indexwatch_core::estimate::Estimate::of(indexed, 100).map(Into::into),
        };
        let trend = |indexed| {
            History(vec![
                snapshot("2026-12-20", 80),
                snapshot("2026-12-25", indexed),
            ])
            .trend()
        };
        assert_eq!(
            [trend(68), trend(50)],
            ["no clear change this week", "▼ 30.0 points this week"]
        );
    }
}
