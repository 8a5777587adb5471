//! How long a reader waits for a file. The more time a refresh has lost to files that hang, the less the rest get.

use std::time::Duration;

use chrono::TimeDelta;

use crate::download::TIME_LIMIT;

/// A failure that took this long has cost time worth counting.
pub const SLOW: TimeDelta = TimeDelta::seconds(3);
const BRIEF: Duration = Duration::from_secs(3);

/// Up to how much lost time a file is waited for in full, and up to how much briefly.
struct Patience {
    full_until: TimeDelta,
    brief_until: TimeDelta,
}

/// A file that was sound last time is likely to answer, so it is given up last. Both limits keep a refresh well
/// inside its hour.
const WITH_SOUND_FILES: Patience = Patience {
    full_until: TimeDelta::minutes(10),
    brief_until: TimeDelta::minutes(30),
};
const WITH_OTHERS: Patience = Patience {
    full_until: TimeDelta::minutes(2),
    brief_until: TimeDelta::minutes(20),
};

/// How long the reply may take to start. `None` if the file is not to be asked for at all.
pub fn reply_timeout(was_sound: bool, lost: TimeDelta) -> Option<Duration> {
    let patience = if was_sound {
        WITH_SOUND_FILES
    } else {
        WITH_OTHERS
    };
    if lost < patience.full_until {
        return Some(TIME_LIMIT);
    }
    if lost < patience.brief_until {
        return Some(BRIEF);
    }
    None
}
