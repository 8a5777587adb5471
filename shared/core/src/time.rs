//! Instants, and the Pacific days by which Google counts quota.

use chrono::{DateTime, Datelike, NaiveDate, NaiveTime, SecondsFormat, TimeDelta, TimeZone, Utc};
use chrono_tz::America::Los_Angeles;

/// An instant. Whole seconds everywhere, so that it serialises as the interface promises.
pub type Time = DateTime<Utc>;
/// A date in `America/Los_Angeles`, unless its user says otherwise.
pub type Day = NaiveDate;

pub fn quota_day(time: Time) -> Day {
    time.with_timezone(&Los_Angeles).date_naive()
}

pub fn day_start(day: Day) -> Time {
    let midnight = day.and_time(NaiveTime::MIN);
    // Pacific clocks change at 02:00, so midnight always exists.
    Los_Angeles
        .from_local_datetime(&midnight)
        .earliest()
        .map_or(midnight.and_utc(), |start| start.to_utc())
}

pub fn add_days(day: Day, days: i64) -> Day {
    day.checked_add_signed(TimeDelta::days(days)).unwrap_or(day)
}

/// The next Pacific midnight: 23, 24 or 25 hours after the last one.
pub fn next_reset(time: Time) -> Time {
    day_start(add_days(quota_day(time), 1))
}

/// Days as small integers, for compact records and counter names.
pub fn day_number(day: Day) -> i32 {
    day.num_days_from_ce() - 719_163
}

pub fn whole_seconds(time: Time) -> Time {
    DateTime::from_timestamp(time.timestamp(), 0).unwrap_or(time)
}

pub fn rfc3339(time: Time) -> String {
    time.to_rfc3339_opts(SecondsFormat::Secs, true)
}

#[cfg(test)]
pub(crate) fn at(text: &str) -> Time {
    text.parse().unwrap()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_spring_day_has_23_hours_and_the_autumn_day_25() {
        for (start, end) in [
            ("2026-03-08T08:00:00Z", "2026-03-09T07:00:00Z"),
            ("2026-11-01T07:00:00Z", "2026-11-02T08:00:00Z"),
        ] {
            let second = TimeDelta::seconds(1);
            assert_eq!(next_reset(at(start) - second), at(start));
            assert_eq!(next_reset(at(start)), at(end));
            assert_eq!(quota_day(at(end) - second), quota_day(at(start)));
        }
    }
}
