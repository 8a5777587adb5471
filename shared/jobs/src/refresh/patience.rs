//! How long a reader waits for a file. The more time a refresh has lost to files that hang, the less the rest get.

use std::time::Duration;

use chrono::TimeDelta;

use super::download::TIME_LIMIT;

/// A failure that took this long has cost time worth counting.
pub const SLOW: TimeDelta = TimeDelta::seconds(3);
const BRIEF: Duration = Duration::from_secs(3);

/// How long the reply may take to start. `None` if the file is not to be asked for at all.
pub fn for_file(was_sound: bool, lost: TimeDelta) -> Option<Duration> {
    let (full_until, brief_until) = if was_sound { (10, 30) } else { (2, 20) };
    match lost.num_minutes() {
        minutes if minutes < full_until => Some(TIME_LIMIT),
        minutes if minutes < brief_until => Some(BRIEF),
        _ => None,
    }
}
