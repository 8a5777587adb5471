//! The ledger of one allowance: a day's count and a sliding minute, changed in one conditional write.

use std::collections::BTreeMap;

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

use crate::is_default;
use crate::share::Claim;
use crate::stored_as_pair;
use crate::time::{Day, Time, day_start, next_reset, quota_day};

/// A minute, a second for our whole-second clock, and a second for the call to arrive.
const WINDOW_SECONDS: i64 = 62;
/// No grant lasts longer than this.
const LONGEST_GRANT_SECONDS: i64 = 60;
/// Machines' clocks may differ by this much without either being wrong.
pub const CLOCK_SLACK: TimeDelta = TimeDelta::minutes(5);
const PROBE_AFTER: TimeDelta = TimeDelta::minutes(30);
/// The timer hands out the whole daily budget by this hour of the day, which leaves time to catch up.
const PACED_HOURS: i64 = 22;
/// It does so in equal parts, this many hours apart. Each part ends in a wait for Google's slowest
/// answer, which Lambda bills, so many small parts cost more than a few large ones.
const HOURS_BETWEEN_PARTS: i64 = 2;

/// The allowances that Google keeps apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[derive(Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case", const_into_str)]
pub enum QuotaKind {
    Inspection,
    InspectionProject,
    Indexing,
    Metadata,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limits {
    pub daily: u32,
    /// The part of `daily` that automatic work leaves alone.
    pub reserve: u32,
    pub per_minute: u32,
}

impl Limits {
    pub const INSPECTION_PROJECT: Limits = Limits {
        daily: 10_000_000,
        reserve: 0,
        per_minute: 15_000,
    };
    pub const METADATA: Limits = Limits {
        daily: u32::MAX,
        reserve: 0,
        per_minute: 180,
    };

    /// Publishing gets what metadata calls leave of the 380 calls a minute that they share.
    pub fn indexing(daily: u32) -> Limits {
        Limits {
            daily,
            reserve: 0,
            per_minute: 380 - Limits::METADATA.per_minute,
        }
    }

    pub fn daily_budget(self) -> u32 {
        self.daily.saturating_sub(self.reserve)
    }

    pub fn strictest(self, other: Limits) -> Limits {
        let daily = self.daily.min(other.daily);
        let daily_budget = self.daily_budget().min(other.daily_budget());
        Limits {
            daily,
            reserve: daily - daily_budget,
            per_minute: self.per_minute.min(other.per_minute),
        }
    }

    /// The hours in which the timer catches up, and uses what other sites have left.
    pub fn is_catching_up(now: Time) -> bool {
        (now - day_start(quota_day(now))).num_hours() >= PACED_HOURS
    }

    /// How much of a daily budget the timer may have spent by `now`.
    pub fn paced(daily_budget: u32, now: Time) -> u32 {
        let hour = (now - day_start(quota_day(now))).num_hours();
        let all_parts = PACED_HOURS / HOURS_BETWEEN_PARTS;
        let released_parts = (hour / HOURS_BETWEEN_PARTS + 1).min(all_parts);
        (u64::from(daily_budget) * released_parts as u64).div_ceil(all_parts as u64) as u32
    }
}

/// Which part of a day's quota a call draws on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum QuotaPart {
    Automatic,
    /// The half of the reserve that confirmations may use.
    Confirmation,
    Manual,
}

/// Units that may be sent until `until`, and no later.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Grant {
    pub id: u32,
    pub part: QuotaPart,
    pub units: u32,
    pub day: Day,
    pub until: Time,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Denial {
    DaySpent,
    WaitUntil(Time),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Refusal {
    pub at: Time,
    pub probe_at: Time,
}

impl Refusal {
    /// Google does not say which limit was hit, or when it resets, so we ask again soon.
    pub fn new(at: Time) -> Self {
        Self {
            at,
            probe_at: at + PROBE_AFTER,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct DayCount {
    day: Day,
    used: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Ledger {
    pub day: Day,
    pub automatic: u32,
    pub confirmation: u32,
    pub manual: u32,
    /// Google said no, whatever we have counted.
    pub refusal: Option<Refusal>,
    /// Units, by the Unix second at which they stop counting towards the minute.
    window: Vec<RecentCalls>,
    /// The latest grants given back, so that a repeated write cannot return them twice.
    returned: Vec<u32>,
    /// Today's automatic units by site uid, while several sites share them.
    #[serde(skip_serializing_if = "is_default")]
    pub claims: BTreeMap<String, Claim>,
    /// The day before `day` was taken up, in case the clock goes back to it.
    #[serde(skip_serializing_if = "is_default")]
    previous: Option<DayCount>,
    /// The day from which the clock went back, in case that was the right one.
    #[serde(skip_serializing_if = "is_default")]
    rewound_from: Option<Day>,
    /// Calls that were counted under another date, and that Google may have counted today.
    #[serde(skip_serializing_if = "is_default")]
    carried: u32,
}

impl Ledger {
    /// The ledger as it stands at `now`. We cannot tell which side of a jump of the clock was right, so the calls
    /// made on both count for the day on which it lands. That can cost the rest of that day, and never overspends.
    pub fn at(mut self, now: Time) -> Ledger {
        let today = quota_day(now);
        if today > self.day {
            self.advance_to(today);
        } else if self.is_ahead_of(now) {
            self.rewind_to(today);
        }
        let latest =
            now.timestamp() + WINDOW_SECONDS + LONGEST_GRANT_SECONDS + CLOCK_SLACK.num_seconds();
        for RecentCalls { until, .. } in self.window.iter_mut().filter(|calls| calls.until > latest)
        {
            *until = now.timestamp() + WINDOW_SECONDS;
        }
        self.window
            .retain(|calls| calls.until > now.timestamp() && calls.units > 0);
        self
    }

    /// It was last written on a later day, so the clock has gone back.
    pub fn is_ahead_of(&self, now: Time) -> bool {
        day_start(self.day) - now > CLOCK_SLACK
    }

    fn advance_to(&mut self, today: Day) {
        let just_left = self.previous.filter(|previous| previous.day > self.day);
        let leaps = just_left.is_some() || (today - self.day).num_days() > 1;
        let returns = self.rewound_from.take_if(|from| today >= *from).is_some();
        self.carried = match just_left {
            _ if !(returns && leaps) => 0,
            // The calls from before the clock went back belong to a day that is over.
            Some(left) if left.day < today => self.used().saturating_sub(left.used),
            _ => self.used(),
        };
        self.previous = Some(DayCount {
            day: self.day,
            used: self.used(),
        });
        self.day = today;
        self.automatic = 0;
        self.confirmation = 0;
        self.manual = 0;
        self.claims.clear();
    }

    fn rewind_to(&mut self, today: Day) {
        self.carried = self
            .previous
            .filter(|previous| previous.day == today)
            .map_or(0, |previous| previous.used);
        self.previous = Some(DayCount {
            day: self.day,
            used: self.used(),
        });
        self.rewound_from = Some(self.day);
        self.day = today;
    }

    /// For a ledger that cannot be read, and so may have been spent.
    pub fn spent_on(day: Day) -> Ledger {
        Ledger {
            day,
            carried: u32::MAX,
            ..Ledger::default()
        }
    }

    pub fn used(&self) -> u32 {
        self.automatic
            .saturating_add(self.confirmation)
            .saturating_add(self.manual)
    }

    /// What has been used today, with the calls that a jump of the clock may have put on this day.
    pub fn spent(&self, limits: Limits) -> u32 {
        self.used()
            .saturating_add(self.carried)
            .min(limits.daily)
            .max(self.used())
    }

    pub fn room(&self, part: QuotaPart, limits: Limits) -> u32 {
        let left = limits
            .daily
            .saturating_sub(self.used())
            .saturating_sub(self.carried);
        left.min(match part {
            QuotaPart::Automatic => limits
                .daily_budget()
                .saturating_sub(self.automatic)
                .saturating_sub(self.carried),
            QuotaPart::Confirmation => (limits.reserve / 2).saturating_sub(self.confirmation),
            QuotaPart::Manual => left,
        })
    }

    /// Takes up to `wanted.units`, to be sent before `wanted.until`.
    pub fn take(&mut self, wanted: Grant, limits: Limits, now: Time) -> Result<Grant, Denial> {
        if self.day > quota_day(now) {
            return Err(Denial::WaitUntil(day_start(self.day)));
        }
        let room = self.room(wanted.part, limits);
        if room == 0 {
            return Err(Denial::DaySpent);
        }
        // A few calls of each minute are kept for people, so that a check never waits behind routine work.
        let kept = if wanted.part == QuotaPart::Manual {
            0
        } else {
            limits.reserve.min(limits.per_minute / 10).min(10)
        };
        let free = (limits.per_minute - kept)
            .saturating_sub(self.window.iter().map(|entry| entry.units).sum());
        if free == 0 {
            let first = self
                .window
                .iter()
                .map(|entry| entry.until)
                .min()
                .unwrap_or(now.timestamp() + 1);
            return Err(Denial::WaitUntil(
                now + TimeDelta::seconds(first - now.timestamp()),
            ));
        }
        let until = wanted.until.min(next_reset(now));
        let grant = Grant {
            units: wanted.units.min(room).min(free),
            day: self.day,
            until,
            ..wanted
        };
        *self.part(grant.part) += grant.units;
        let leaves = until.timestamp() + WINDOW_SECONDS - 1;
        match self.window.iter_mut().find(|entry| entry.until == leaves) {
            Some(entry) => entry.units += grant.units,
            None => self.window.push(RecentCalls {
                until: leaves,
                units: grant.units,
            }),
        }
        Ok(grant)
    }

    /// Returns the units of a grant that were never sent. `site` is the uid that claimed them, if one did.
    pub fn give_back(&mut self, unsent: Grant, site: Option<&str>) {
        if unsent.units == 0 || self.returned.contains(&unsent.id) {
            return;
        }
        self.returned.insert(0, unsent.id);
        self.returned.truncate(16);
        if unsent.day == self.day {
            let part = self.part(unsent.part);
            *part = part.saturating_sub(unsent.units);
            if let Some(claim) = site.and_then(|site| self.claims.get_mut(site)) {
                claim.used = claim.used.saturating_sub(unsent.units);
            }
        }
        let leaves = unsent.until.timestamp() + WINDOW_SECONDS - 1;
        if let Some(entry) = self.window.iter_mut().find(|entry| entry.until == leaves) {
            entry.units = entry.units.saturating_sub(unsent.units);
        }
    }

    /// Adds what a backup knows, without ever lowering a count.
    pub fn raise_to(&mut self, other: &Ledger) {
        if other.day > self.day {
            self.advance_to(other.day);
        }
        if other.day == self.day {
            self.automatic = self.automatic.max(other.automatic);
            self.confirmation = self.confirmation.max(other.confirmation);
            self.manual = self.manual.max(other.manual);
        }
    }

    fn part(&mut self, part: QuotaPart) -> &mut u32 {
        match part {
            QuotaPart::Automatic => &mut self.automatic,
            QuotaPart::Confirmation => &mut self.confirmation,
            QuotaPart::Manual => &mut self.manual,
        }
    }
}

stored_as_pair! {
    /// Units that count towards the minute's limit until a Unix time.
    pub struct RecentCalls { until: i64, units: u32 }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::time::at;

    const LIMITS: Limits = Limits {
        daily: 100,
        reserve: 10,
        per_minute: 1000,
    };

    fn take(
        ledger: &mut Ledger,
        part: QuotaPart,
        limits: Limits,
        now: Time,
    ) -> Result<Grant, Denial> {
        *ledger = ledger.clone().at(now);
        let until = now + TimeDelta::seconds(3);
        ledger.take(
            Grant {
                id: 1,
                part,
                units: 500,
                day: quota_day(now),
                until,
            },
            limits,
            now,
        )
    }

    #[test]
    fn each_lane_gets_its_share_of_the_day() {
        let mut ledger = Ledger::default();
        let now = at("2026-12-25T12:00:00Z");
        for (part, units) in [
            (QuotaPart::Automatic, 90),
            (QuotaPart::Confirmation, 5),
            (QuotaPart::Manual, 5),
        ] {
            assert_eq!(take(&mut ledger, part, LIMITS, now).unwrap().units, units);
            assert_eq!(take(&mut ledger, part, LIMITS, now), Err(Denial::DaySpent));
        }
    }

    #[test]
    fn the_minute_outlasts_midnight_and_a_grant_does_not() {
        let limits = Limits {
            daily: 100,
            reserve: 0,
            per_minute: 10,
        };
        let mut ledger = Ledger::default();
        let grant = take(
            &mut ledger,
            QuotaPart::Automatic,
            limits,
            at("2026-12-25T07:59:59Z"),
        )
        .unwrap();
        assert_eq!(grant.until, at("2026-12-25T08:00:00Z"));
        let denial = take(
            &mut ledger,
            QuotaPart::Automatic,
            limits,
            at("2026-12-25T08:00:30Z"),
        );
        assert_eq!(denial, Err(Denial::WaitUntil(at("2026-12-25T08:01:01Z"))));
    }

    #[test]
    fn units_come_back_once_and_only_on_their_own_day() {
        let mut ledger = Ledger::default();
        let now = at("2026-12-25T12:00:00Z");
        let unsent = Grant {
            units: 20,
            ..take(&mut ledger, QuotaPart::Automatic, LIMITS, now).unwrap()
        };
        ledger.give_back(unsent, None);
        ledger.give_back(unsent, None);
        assert_eq!(ledger.used(), 70);
        take(
            &mut ledger,
            QuotaPart::Automatic,
            LIMITS,
            now + TimeDelta::days(1),
        )
        .unwrap();
        ledger.give_back(Grant { id: 2, ..unsent }, None);
        assert_eq!(ledger.used(), 90);
    }

    /// The units that a run gets on each of the days that the clock shows, counted from the first.
    fn granted_on(days: &[i64]) -> Vec<u32> {
        let mut ledger = Ledger::default();
        let mut run = |(hour, day): (usize, &i64)| {
            let now =
                at("2026-06-02T12:00:00Z") + TimeDelta::days(*day) + TimeDelta::hours(hour as i64);
            take(&mut ledger, QuotaPart::Automatic, LIMITS, now).map_or(0, |grant| grant.units)
        };
        days.iter().enumerate().map(&mut run).collect()
    }

    #[test]
    fn a_jump_of_the_clock_costs_a_day_and_gains_none() {
        assert_eq!(
            granted_on(&[0, 30, 0, 1, 2, 29, 30]),
            [90, 90, 0, 90, 90, 90, 90]
        );
        assert_eq!(granted_on(&[0, -30, 0, 1]), [90, 0, 0, 90]);
        assert_eq!(granted_on(&[0, -30, 1]), [90, 0, 90]);
        assert_eq!(granted_on(&[0, -1, 0, 1]), [90, 0, 0, 90]);
        assert_eq!(granted_on(&[0, -30, -29, 1, 2]), [90, 0, 90, 0, 90]);
    }
}
