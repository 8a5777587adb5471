//! The days that a report covers. They are Pacific days, like the daily totals and Search Console's own.

use std::fmt;

use chrono::{Datelike, Weekday};
use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

use crate::time::{Day, Time, add_days, day_start};

const MAX_DAYS: i64 = 366;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[derive(Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case", const_into_str)]
pub enum Every {
    Week,
    Month,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum InvalidPeriod {
    #[error("`from` must be a date from 2000 on, such as 2026-03-01")]
    TooEarly,
    #[error("`from` is after `to`; swap them")]
    Backwards,
    #[error("`from` has not come yet; today is {0}, in Pacific time")]
    NotBegun(Day),
    #[error("a report covers at most 366 days; give a later `from`")]
    TooLong,
}

/// Both days are in it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Period {
    pub from: Day,
    pub to: Day,
}

fn first_of_month(day: Day) -> Day {
    add_days(day, -i64::from(day.day0()))
}

impl Period {
    /// Weeks run from Monday to Sunday.
    pub fn last_whole(every: Every, today: Day) -> Period {
        let start_of = |day: Day| match every {
            Every::Week => day.week(Weekday::Mon).first_day(),
            Every::Month => first_of_month(day),
        };
        let to = add_days(start_of(today), -1);
        Period {
            from: start_of(to),
            to,
        }
    }

    /// It ends today at the latest.
    pub fn asked(from: Option<Day>, to: Option<Day>, today: Day) -> Result<Period, InvalidPeriod> {
        if from.is_none() && to.is_none() {
            return Ok(Period::last_whole(Every::Month, today));
        }
        let to = to.unwrap_or(today);
        let from = from.unwrap_or(first_of_month(to.min(today)));
        let period = Period {
            from,
            to: to.min(today),
        };
        if from.year() < 2000 {
            return Err(InvalidPeriod::TooEarly);
        }
        if from > today {
            return Err(InvalidPeriod::NotBegun(today));
        }
        if from > to {
            return Err(InvalidPeriod::Backwards);
        }
        if period.days() > MAX_DAYS {
            return Err(InvalidPeriod::TooLong);
        }
        Ok(period)
    }

    pub fn days(self) -> i64 {
        (self.to - self.from).num_days() + 1
    }

    pub fn start(self) -> Time {
        day_start(self.from)
    }

    /// The first moment after it.
    pub fn end(self) -> Time {
        day_start(add_days(self.to, 1))
    }

    pub fn file_name(self, site: &str) -> String {
        format!("{site}-{}-to-{}.html", self.from, self.to)
    }

    pub fn holds(self, time: Time) -> bool {
        (self.start()..self.end()).contains(&time)
    }
}

impl fmt::Display for Period {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Period { from, to } = *self;
        let is_one_month = from == first_of_month(to) && add_days(to, 1).day() == 1;
        if is_one_month {
            return write!(out, "{}", to.format("%B %Y"));
        }
        if from != to {
            let form = if from.year() == to.year() {
                "%-d %B"
            } else {
                "%-d %B %Y"
            };
            write!(out, "{} to ", from.format(form))?;
        }
        write!(out, "{}", to.format("%-d %B %Y"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn day(text: &str) -> Day {
        text.parse().unwrap()
    }

    #[test]
    fn the_last_whole_period_ends_before_today() {
        let last = |every, today| Period::last_whole(every, day(today)).to_string();
        assert_eq!(last(Every::Month, "2028-03-01"), "February 2028");
        assert_eq!(last(Every::Month, "2027-01-31"), "December 2026");
        assert_eq!(
            last(Every::Week, "2027-01-04"),
            "28 December 2026 to 3 January 2027"
        );
        assert_eq!(last(Every::Week, "2026-06-14"), "1 June to 7 June 2026");
    }

    #[test]
    fn an_asked_period_is_completed_cut_at_today_or_refused() {
        let today = day("2026-06-10");
        let asked = |from: &str, to: &str| {
            Period::asked(from.parse().ok(), to.parse().ok(), today).map(|it| it.to_string())
        };
        assert_eq!(asked("", "").unwrap(), "May 2026");
        assert_eq!(asked("", "2026-04-30").unwrap(), "April 2026");
        assert_eq!(asked("2026-06-10", "").unwrap(), "10 June 2026");
        assert_eq!(
            asked("2026-06-01", "9999-12-31").unwrap(),
            "1 June to 10 June 2026"
        );
        assert_eq!(
            asked("2026-06-02", "2026-06-01"),
            Err(InvalidPeriod::Backwards)
        );
        assert_eq!(asked("2026-06-11", ""), Err(InvalidPeriod::NotBegun(today)));
        assert_eq!(asked("2025-06-09", ""), Err(InvalidPeriod::TooLong));
        assert_eq!(
            asked("0026-06-01", "0026-06-02"),
            Err(InvalidPeriod::TooEarly)
        );
    }
}
