//! One fixed time, so that a case replays alike.

use indexwatch_core::time::Time;

pub fn now() -> Time {
    "2026-12-25T00:00:00Z".parse().unwrap()
}
