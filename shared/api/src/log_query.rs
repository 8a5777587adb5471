//! Which of a site's events, runs or submissions are wanted.

use chrono::{NaiveDate, NaiveTime, TimeDelta};
use indexwatch_core::time::Time;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use utoipa::IntoParams;

use crate::json::{InvalidJson, read_names};

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams, clap::Args)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct LogQuery {
    /// One or more, with commas, of an event's or a change's `kind`, a run's `trigger` or a submission's `channel`.
    #[arg(long, help = "One or more, with commas, such as dropped,recovered")]
    pub kind: Option<String>,
    /// The first day in UTC, such as 2026-03-02, or an RFC 3339 time.
    #[arg(long, value_name = "DATE")]
    pub from: Option<String>,
    /// The last day or time, which is included.
    #[arg(long, value_name = "DATE")]
    pub to: Option<String>,
}

/// Both ends are included.
#[derive(Clone, Copy, Debug)]
pub struct Period {
    pub from: Option<Time>,
    pub to: Option<Time>,
}

impl LogQuery {
    pub fn kinds<T: DeserializeOwned>(&self) -> Result<Vec<T>, InvalidJson> {
        read_names("kind", self.kind.as_deref())
    }

    pub fn period(&self) -> Result<Period, InvalidJson> {
        let last_second = TimeDelta::days(1) - TimeDelta::seconds(1);
        let from = self
            .from
            .as_deref()
            .map(|text| read_time("from", text, TimeDelta::zero()))
            .transpose()?;
        let to = self
            .to
            .as_deref()
            .map(|text| read_time("to", text, last_second))
            .transpose()?;
        if to.is_some() && from > to {
            return Err(InvalidJson::field("from", "it is after `to`; swap them"));
        }
        Ok(Period { from, to })
    }
}

pub(crate) fn read_time(
    field: &str,
    text: &str,
    into_the_day: TimeDelta,
) -> Result<Time, InvalidJson> {
    let time = match text.trim().parse::<NaiveDate>() {
        Ok(day) => day
            .and_time(NaiveTime::MIN)
            .and_utc()
            .checked_add_signed(into_the_day),
        Err(_) => text.trim().parse().ok(),
    };
    // Keys sort as their times do only between these years.
    let time = time.filter(|time: &Time| (0..253_402_300_800).contains(&time.timestamp()));
    time.ok_or_else(|| {
        InvalidJson::field(
            field,
            "write a day such as 2026-03-02, or a time such as 2026-03-02T14:00:00Z",
        )
    })
}
