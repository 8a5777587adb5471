//! What a sitemap file does at every reading, and so is no news: stamping its dates, and making up addresses.

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

use crate::is_default;
use crate::time::Time;

/// Most dates moving again within this time is a habit.
const HABIT_WITHIN: TimeDelta = TimeDelta::days(7);
/// Fewer dates than this may well all be real, however often they move. Each URL's own limit bounds their cost.
const MIN_HABITUAL_DATES: usize = 5;
/// Readings running at which new addresses replace the last reading's new ones.
const CHURNING_AFTER: u8 = 3;
/// So many addresses leaving a file as so many join it is a swap.
pub const MIN_SWAPPED: usize = 10;
/// Swaps running that take away nearly all that the one before brought.
const SWAPPING_AFTER: u8 = 2;
/// Rarer swaps cost too little to matter.
const LONGEST_SWAP_GAP: TimeDelta = TimeDelta::days(3);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Habits {
    /// When most dates last moved together, unless a few have moved since.
    #[serde(skip_serializing_if = "is_default")]
    most_moved_at: Option<Time>,
    /// When dates last moved by habit, the file's or a URL's own.
    #[serde(skip_serializing_if = "is_default")]
    restless_at: Option<Time>,
    #[serde(skip_serializing_if = "is_default")]
    pub restless_example: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    churned_running: u8,
    #[serde(skip_serializing_if = "is_default")]
    churn_example: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    swaps: Option<Swaps>,
}

/// Churn that is slower than the readings, as when a nightly build puts its number into addresses.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Swaps {
    last_at: Time,
    /// The habit is taken to have ended if there is no further swap by then.
    expected_by: Time,
    running: u8,
    example: String,
}

impl Habits {
    /// Notes that `moved` of `dated` dates have moved. True if a build stamped them, so that none is a change.
    pub fn dates_moved(&mut self, moved: usize, dated: usize, example: &str, now: Time) -> bool {
        if moved == 0 {
            return false;
        }
        let every_date = moved == dated && moved > 1;
        let most_dates = every_date || (moved >= MIN_HABITUAL_DATES && moved * 2 > dated);
        let again = self
            .most_moved_at
            .take()
            .is_some_and(|last| (now - last).abs() < HABIT_WITHIN);
        if most_dates {
            self.most_moved_at = Some(now);
        }
        if most_dates && again {
            self.note_restless(example, now);
        }
        every_date || (most_dates && again)
    }

    pub fn note_restless(&mut self, example: &str, now: Time) {
        self.restless_at = Some(now);
        self.restless_example = Some(crate::text::clip(example, 120));
    }

    pub fn has_restless_dates(&self, now: Time) -> bool {
        self.restless_at
            .is_some_and(|last| (now - last).abs() < TimeDelta::days(2))
    }

    /// The addresses that were new at the last reading are gone, and `example` is among their replacements.
    pub fn churned(&mut self, example: &str) {
        self.churned_running = self.churned_running.saturating_add(1).min(CHURNING_AFTER);
        self.churn_example = Some(crate::text::clip(example, 120));
    }

    pub fn held_steady(&mut self) {
        self.churned_running = 0;
        self.churn_example = None;
    }

    /// Notes a swap, of which `example` is a new address. `undoes_last` if nearly all that the last one brought has gone.
    pub fn swapped(&mut self, example: &str, undoes_last: bool, now: Time) {
        let mut swaps = Swaps {
            last_at: now,
            expected_by: now,
            running: 0,
            example: crate::text::clip(example, 120),
        };
        if let Some(last) = &self.swaps
            && undoes_last
            && (now - last.last_at).abs() <= LONGEST_SWAP_GAP
        {
            swaps.running = last.running.saturating_add(1);
            swaps.expected_by = now + (now - last.last_at).abs() * 3;
        }
        self.swaps = Some(swaps);
    }

    pub fn stopped_swapping(&mut self) {
        self.swaps = None;
    }

    /// One of the made-up addresses of a file that keeps swapping them. A new address there must outlast a swap.
    pub fn swapping_example(&self, now: Time) -> Option<&str> {
        let swaps = self.swaps.as_ref()?;
        if swaps.running < SWAPPING_AFTER || !(swaps.last_at..swaps.expected_by).contains(&now) {
            return None;
        }
        Some(&swaps.example)
    }

    /// An example, if the file churns at either pace.
    pub fn made_up_address(&self, now: Time) -> Option<&str> {
        if self.is_churning() {
            self.churn_example.as_deref()
        } else {
            self.swapping_example(now)
        }
    }

    /// A new address in such a file is believed only once it is there at a second reading.
    pub fn is_churning(&self) -> bool {
        self.churned_running >= CHURNING_AFTER
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether each reading is taken for a stamp. A reading is its day, and how many of `dated` dates moved.
    fn stamps(dated: usize, readings: &[(i64, usize)]) -> Vec<bool> {
        let mut habits = Habits::default();
        let read = |(day, moved): &(i64, usize)| {
            habits.dates_moved(
                *moved,
                dated,
                "https://a.test/",
                Time::default() + TimeDelta::days(*day),
            )
        };
        readings.iter().map(read).collect()
    }

    #[test]
    fn a_stamp_moves_every_date_or_is_a_habit() {
        assert_eq!(stamps(2, &[(0, 2)]), [true]);
        assert_eq!(stamps(1, &[(0, 1), (1, 1)]), [false, false]);
        assert_eq!(
            stamps(450, &[(0, 400), (1, 0), (2, 400), (3, 449)]),
            [false, false, true, true]
        );
        assert_eq!(stamps(450, &[(0, 400), (8, 400)]), [false, false]);
        assert_eq!(
            stamps(450, &[(0, 450), (1, 3), (2, 400)]),
            [true, false, false]
        );
    }
}
