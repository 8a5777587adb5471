//! The site's own calendar: when the pipeline runs, and how much has gone out this week.

use std::collections::BTreeSet;

use chrono::{Datelike, NaiveDate, TimeDelta, TimeZone};
use chrono_tz::Tz;
use serde::{Deserialize, Serialize};

use super::page::{Class, Published};
use crate::settings::publish::{Cadence, Schedule};
use crate::time::{Day, Time, add_days};

impl Schedule {
    pub fn day_of(&self, time: Time) -> Day {
        time.with_timezone(&self.zone().unwrap_or(Tz::UTC))
            .date_naive()
    }

    pub fn monday_of(&self, time: Time) -> Day {
        let day = self.day_of(time);
        add_days(day, -i64::from(day.weekday().num_days_from_monday()))
    }

    /// A time that the clocks skip runs an hour later, and one that they repeat runs once.
    pub fn run_on(&self, day: Day) -> Option<Time> {
        if !self.weekdays()?.contains(&day.weekday()) {
            return None;
        }
        let zone = self.zone()?;
        let local = day.and_time(self.time()?);
        let time = [0, 1].into_iter().find_map(|hours| {
            zone.from_local_datetime(&(local + TimeDelta::hours(hours)))
                .earliest()
        });
        Some(time?.to_utc())
    }

    /// The last scheduled time before the day of `now`.
    pub fn previous_run(&self, now: Time) -> Time {
        (1..=7)
            .find_map(|back| self.run_on(add_days(self.day_of(now), -back)))
            .unwrap_or(now)
    }
}

/// Limits that a person has lowered for one week.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Lowered {
    pub new_per_week: Option<u32>,
    pub refresh_per_week: Option<u32>,
    pub long_tail_batches_per_week: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    pub used: u32,
    pub limit: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Week {
    pub monday: NaiveDate,
    pub new: Usage,
    pub refresh: Usage,
    pub long_tail_batches: Usage,
}

impl Week {
    pub fn count(
        pages: &[Published],
        schedule: &Schedule,
        limits: Cadence,
        lowered: Lowered,
        now: Time,
    ) -> Week {
        let monday = schedule.monday_of(now);
        let first_day = |page: &Published| schedule.day_of(page.first_at.unwrap_or(page.at));
        let of_class = |class| {
            pages.iter().filter(move |page| {
                page.went_live() && page.class == class && first_day(page) >= monday
            })
        };
        let distinct = |class| {
            of_class(class)
                .map(|page| &page.url)
                .collect::<BTreeSet<_>>()
                .len()
        };
        let days = of_class(Class::LongTail)
            .map(first_day)
            .collect::<BTreeSet<_>>()
            .len();
        let usage = |used: usize, limit: u32, lower: Option<u32>| Usage {
            used: used as u32,
            limit: lower.map_or(limit, |lower| lower.min(limit)),
        };
        Week {
            monday,
            new: usage(
                distinct(Class::New),
                limits.new_per_week,
                lowered.new_per_week,
            ),
            refresh: usage(
                distinct(Class::Refresh),
                limits.refresh_per_week,
                lowered.refresh_per_week,
            ),
            long_tail_batches: usage(
                days,
                limits.long_tail_batches_per_week,
                lowered.long_tail_batches_per_week,
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::time::at;

    #[test]
    fn mending_a_long_tail_page_is_no_second_batch() {
        let page = |day: &str| {
            let fields = serde_json::json!({
                "url": "https://a.test/p", "change": "new", "class": "long-tail", "tracked": false, "live": true,
                "faults": [], "first_at": "2026-06-01T18:00:00Z", "at": format!("{day}T18:00:00Z"),
            });
            serde_json::from_value(fields).unwrap()
        };
        let pages = [page("2026-06-01"), page("2026-06-03")];
        let now = at("2026-06-04T18:00:00Z");
        let week = Week::count(
            &pages,
            &Schedule::default(),
            Cadence::default(),
            Lowered::default(),
            now,
        );
        assert_eq!(week.long_tail_batches.used, 1);
    }

    #[test]
    fn monday_looks_back_to_friday_across_a_clock_change() {
        let schedule = Schedule::default();
        let monday = at("2026-11-03T01:30:00Z");
        assert_eq!(schedule.run_on(schedule.day_of(monday)), Some(monday));
        assert_eq!(schedule.previous_run(monday), at("2026-10-31T00:30:00Z"));
        let skipped = Schedule {
            at: "02:30".into(),
            days: vec!["sun".into()],
            ..schedule
        };
        assert_eq!(
            skipped.run_on("2026-03-08".parse().unwrap()),
            Some(at("2026-03-08T10:30:00Z"))
        );
    }
}
