//! Dates as sitemaps and feeds write them: W3C forms, RFC 822, and near misses of both.
//!
//! A date with no zone is UTC. Forms that could be read two ways, such as `01/02/2024`, are no date.

use chrono::{DateTime, Datelike, NaiveDate, TimeDelta};
use serde::Serializer;

use crate::time::{Time, rfc3339};

const MONTHS: [&str; 12] = [
    "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec",
];

pub fn parse(text: &str) -> Option<Time> {
    let text = text.trim();
    let time = numeric(text)
        .or_else(|| named_month(text))
        .or_else(|| unix_time(text))?;
    // Year 0 and year 1 are what databases write for "no date".
    if !(1000..=9999).contains(&time.year()) {
        return None;
    }
    Some(time)
}

pub fn serialize<S: Serializer>(time: &Option<Time>, serializer: S) -> Result<S::Ok, S::Error> {
    match time {
        Some(time) => serializer.serialize_str(&rfc3339(*time)),
        None => serializer.serialize_none(),
    }
}

struct Scanner<'a> {
    rest: &'a str,
}

impl Scanner<'_> {
    fn number(&mut self, fewest: usize, most: usize) -> Option<u32> {
        let length = self
            .rest
            .bytes()
            .take(most)
            .take_while(u8::is_ascii_digit)
            .count();
        let (digits, rest) = self.rest.split_at(length);
        if length < fewest {
            return None;
        }
        self.rest = rest;
        Some(
            digits
                .bytes()
                .fold(0, |number, digit| number * 10 + u32::from(digit - b'0')),
        )
    }

    fn skip(&mut self, marks: &[char]) -> bool {
        self.rest
            .strip_prefix(marks)
            .map(|rest| self.rest = rest)
            .is_some()
    }
}

fn numeric(text: &str) -> Option<Time> {
    let mut scanner = Scanner { rest: text };
    let year = scanner.number(4, 4)?;
    let (month, day) = if scanner.skip(&['-', '/', '.']) {
        (
            scanner.number(1, 2)?,
            if scanner.skip(&['-', '/', '.']) {
                scanner.number(1, 2)?
            } else {
                1
            },
        )
    } else if scanner.rest.is_empty() {
        (1, 1)
    } else {
        (scanner.number(2, 2)?, scanner.number(2, 2)?)
    };
    let date = NaiveDate::from_ymd_opt(year as i32, month, day)?;
    if scanner.rest.starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    scanner.skip(&['T', 't', '_']);
    with_clock(date, scanner.rest)
}

fn named_month(text: &str) -> Option<Time> {
    let words: Vec<&str> = text
        .split(|c: char| c == ',' || c.is_whitespace())
        .filter(|word| !word.is_empty())
        .take(12)
        .collect();
    let month_of = |word: &str| {
        MONTHS.iter().position(|month| {
            word.get(..3)
                .is_some_and(|it| it.eq_ignore_ascii_case(month))
        })
    };
    // Searching from the end passes over a weekday that looks like a month, as French "mar." does.
    let place = words
        .iter()
        .take(3)
        .rposition(|word| month_of(word).is_some())?;
    let before = place
        .checked_sub(1)
        .and_then(|index| words[index].parse().ok());
    let (day, year_place) = match before {
        Some(day) => (day, place + 1),
        None => (words.get(place + 1)?.parse().ok()?, place + 2),
    };
    let year = match words.get(year_place)?.parse().ok()? {
        short @ 0..50 => short + 2000,
        short @ 50..100 => short + 1900,
        year => year,
    };
    let date = NaiveDate::from_ymd_opt(year, month_of(words[place])? as u32 + 1, day)?;
    with_clock(date, &words[year_place + 1..].join(" "))
}

fn unix_time(text: &str) -> Option<Time> {
    let digits = matches!(text.len(), 10 | 13)
        && text.starts_with('1')
        && text.bytes().all(|byte| byte.is_ascii_digit());
    if !digits {
        return None;
    }
    DateTime::from_timestamp(text.get(..10)?.parse().ok()?, 0)
}

fn with_clock(date: NaiveDate, clock: &str) -> Option<Time> {
    let mut scanner = Scanner {
        rest: clock.trim_start(),
    };
    let mut seconds = 0;
    if let Some(mut hour) = scanner.number(1, 2) {
        scanner.skip(&[':']);
        let minute = scanner.number(2, 2).unwrap_or(0);
        scanner.skip(&[':']);
        let second = scanner.number(2, 2).unwrap_or(0);
        if scanner.skip(&['.', ',']) {
            scanner.rest = scanner
                .rest
                .trim_start_matches(|c: char| c.is_ascii_digit());
        }
        for (mark, added) in [("AM", 0), ("PM", 12), ("am", 0), ("pm", 12)] {
            if let Some(rest) = scanner.rest.trim_start().strip_prefix(mark) {
                hour = hour % 12 + added;
                scanner.rest = rest;
            }
        }
        seconds = hour * 3600 + minute * 60 + second.min(59);
        if minute > 59 || second > 60 || seconds > 86_400 {
            return None;
        }
    }
    let shift = TimeDelta::seconds(i64::from(seconds) - zone_seconds(scanner.rest.trim())?);
    date.and_hms_opt(0, 0, 0)?
        .and_utc()
        .checked_add_signed(shift)
}

fn zone_seconds(zone: &str) -> Option<i64> {
    let letters = zone.bytes().take_while(u8::is_ascii_alphabetic).count();
    let named = match zone[..letters].to_ascii_uppercase().as_str() {
        "" | "Z" | "UT" | "UTC" | "GMT" => 0,
        "CET" | "BST" => 1,
        "CEST" => 2,
        "EDT" => -4,
        "EST" | "CDT" => -5,
        "CST" | "MDT" => -6,
        "MST" | "PDT" => -7,
        "PST" => -8,
        _ => return None,
    };
    let mut scanner = Scanner {
        rest: zone[letters..].trim_start(),
    };
    let sign = if scanner.rest.starts_with('-') { -1 } else { 1 };
    if !scanner.skip(&['+', '-']) {
        return if scanner.rest.is_empty() {
            Some(named * 3600)
        } else {
            None
        };
    }
    let hours = scanner.number(1, 2)?;
    scanner.skip(&[':']);
    let minutes = scanner.number(2, 2).unwrap_or(0);
    // What may follow an offset only repeats it: `Z`, `(CET)`, `[Europe/Paris]`.
    let valid =
        hours < 24 && minutes < 60 && !scanner.rest.starts_with(|c: char| c.is_ascii_digit());
    if !valid {
        return None;
    }
    Some(sign * i64::from(hours * 3600 + minutes * 60))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_one_instant() {
        for text in [
            "2024-03-05T14:30Z",
            "2024-03-05T14:30:00.999999999999Z",
            "2024-03-05T16:30+02:00",
            "2024-03-05t09:30:00-0500",
            "2024-03-05 15:30:00 +01",
            "2024-03-05 14:30:00 UTC",
            "2024/3/5 2:30 PM",
            "20240305T143000Z",
            "2024-03-05T15:30:00+01:00[Europe/Paris]",
            "Tue, 05 Mar 2024 09:30:00 EST",
            "Sun, 5 March 24 14:30 GMT",
            "Tue Mar 05 2024 15:30:00 GMT+0100 (CET)",
            "1709649000",
        ] {
            assert_eq!(
                parse(text).map(rfc3339).as_deref(),
                Some("2024-03-05T14:30:00Z"),
                "{text}"
            );
        }
    }

    #[test]
    fn a_bad_or_ambiguous_date_is_no_date() {
        for text in [
            "",
            "soon",
            "2024-02-30",
            "2024-13",
            "01/02/2024",
            "0001-01-01",
            "2024-01-01T25:00Z",
            "2024-01-01T1é",
        ] {
            assert_eq!(parse(text), None, "{text}");
        }
    }
}
