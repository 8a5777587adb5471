//! The indexed share day by day, as the coordinates of a drawing.

use indexwatch_core::client_report::Period;
use indexwatch_core::time::Day;

use super::facts::{DayShare, Facts};

const LEFT: f64 = 48.0;
const WIDTH: f64 = 640.0;
const TOP: f64 = 22.0;
const HEIGHT: f64 = 150.0;

pub struct Chart {
    /// A day without figures breaks the line.
    pub line: String,
    /// Where the line starts or resumes, since a day on its own has no line to show it.
    pub dots: String,
    /// The intervals of the estimated days.
    pub margins: String,
    pub levels: Vec<Level>,
    /// Where each note stands, in the notes' order.
    pub notes: Vec<f64>,
}

pub struct Level {
    pub y: f64,
    pub label: String,
}

struct Scale {
    period: Period,
    /// In whole percent.
    lowest: f64,
    highest: f64,
}

impl Scale {
    /// It spans at least ten points, so that a small change looks small.
    fn of(period: Period, days: &[&DayShare]) -> Scale {
        let mut lowest: f64 = 90.0;
        let mut highest: f64 = 0.0;
        for DayShare { share, .. } in days {
            let value = share.value().unwrap_or_default();
            lowest = lowest.min(100.0 * share.estimate.map_or(value, |it| it.low));
            highest = highest.max(100.0 * share.estimate.map_or(value, |it| it.high));
        }
        let lowest = (lowest / 10.0).floor() * 10.0;
        let highest = ((highest / 10.0).ceil() * 10.0).max(lowest + 10.0);
        Scale {
            period,
            lowest,
            highest,
        }
    }

    fn x(&self, day: Day) -> f64 {
        let steps = (self.period.days() - 1).max(1) as f64;
        (LEFT + WIDTH * (day - self.period.from).num_days() as f64 / steps).round()
    }

    fn y(&self, percent: f64) -> f64 {
        (TOP + HEIGHT * (self.highest - percent) / (self.highest - self.lowest)).round()
    }
}

impl Chart {
    /// `None` with fewer than two days to draw.
    pub fn of(facts: &Facts, notes_shown: usize) -> Option<Chart> {
        let days: Vec<&DayShare> = facts
            .days
            .iter()
            .filter(|it| it.share.speaks_for_all())
            .collect();
        if days.len() < 2 {
            return None;
        }
        let scale = Scale::of(facts.period, &days);
        let mut line = String::new();
        let mut dots = String::new();
        let mut margins = String::new();
        let mut day_before = None;
        for DayShare { day, share, .. } in days {
            let x = scale.x(*day);
            let y = scale.y(100.0 * share.value()?);
            if day.pred_opt() != day_before {
                line += &format!("M{x} {y}");
                dots += &format!("M{x} {y}h0");
            }
            line += &format!("L{x} {y}");
            day_before = Some(*day);
            if let Some(estimate) = share.estimate {
                margins += &format!(
                    "M{x} {}V{}",
                    scale.y(100.0 * estimate.low),
                    scale.y(100.0 * estimate.high)
                );
            }
        }
        let levels = [
            scale.lowest,
            scale.lowest.midpoint(scale.highest),
            scale.highest,
        ];
        let level = |percent: f64| Level {
            y: scale.y(percent),
            label: format!("{percent}%"),
        };
        let notes = facts.notes.iter().take(notes_shown);
        Some(Chart {
            line,
            dots,
            margins,
            levels: levels.map(level).into(),
            notes: notes.map(|note| scale.x(note.day)).collect(),
        })
    }
}
