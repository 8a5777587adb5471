//! Geometry for the inline SVG charts, in a box of 100 by 100.

use std::collections::BTreeMap;

use indexwatch_core::estimate::Estimate;
use indexwatch_core::verdict::Status;
use indexwatch_store::items::Snapshot;

/// URLs as three parts: indexed, out of the index, and unchecked.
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

    /// While some are unchecked, those that the queue happened to pick say little, and the random sample speaks.
    pub fn share(&self, estimate: &Option<Estimate>) -> Option<f64> {
        let counted =
            (self.total() > self.unchecked).then(|| self.indexed as f64 / self.total() as f64);
        estimate
            .filter(|_| self.unchecked > 0)
            .map(|estimate| estimate.indexed_share)
            .or(counted)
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

pub struct Column {
    pub day: String,
    pub split: Split,
    pub x: f64,
    pub width: f64,
}

impl History {
    pub fn peak(&self) -> u64 {
        self.0
            .iter()
            .map(|day| day.by_status.values().sum())
            .max()
            .unwrap_or(0)
    }

    /// Days without a snapshot stay empty, so that a gap shows.
    pub fn columns(&self) -> Vec<Column> {
        let Some((first, last)) = self.0.first().zip(self.0.last()) else {
            return Vec::new();
        };
        let step = 100.0 / ((last.day - first.day).num_days() + 1).max(14) as f64;
        let column = |it: &Snapshot| Column {
            day: it.day.format("%-d %b").to_string(),
            split: Split::of(&it.by_status),
            x: 100.0 - step * ((last.day - it.day).num_days() as f64 + 0.9),
            width: step * 0.8,
        };
        self.0.iter().map(column).collect()
    }

    /// Only days on which the share was known count, so that a first pass does not look like growth.
    fn shares(&self, last_days: i64) -> Vec<f64> {
        let Some(latest) = self.0.last() else {
            return Vec::new();
        };
        let known = |day: &Snapshot| {
            Some(Split::of(&day.by_status))
                .filter(|it| {
                    it.unchecked * 20 <= it.total()
                        || day.estimate.is_some_and(|it| it.sample >= 100)
                })?
                .share(&day.estimate)
        };
        self.0
            .iter()
            .filter(|it| (latest.day - it.day).num_days() <= last_days)
            .filter_map(known)
            .collect()
    }

    /// The box spans at least ten points of share, so that noise stays flat.
    pub fn sparkline(&self) -> String {
        let shares = self.shares(i64::MAX);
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
        match week
            .last()
            .zip(week.first())
            .filter(|_| week.len() > 1)
            .map(|(last, first)| (last - first) * 100.0)
        {
            None => "no trend yet".into(),
            Some(points) if points.abs() < 0.05 => "steady this week".into(),
            Some(points) => format!(
                "{} {:.1} points this week",
                if points > 0.0 { "▲" } else { "▼" },
                points.abs()
            ),
        }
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
}
