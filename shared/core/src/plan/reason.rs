//! Why a URL is where it is in the queue, in words.

use crate::text::count;
use crate::time::{Time, quota_day, rfc3339};
use crate::url::{Cause, ChangeKind, Rank, UrlRecord};

crate::named_enum! {
    /// Stored by position: add new reasons at the end.
    pub enum Reason {
        Own = "own",
        Silent = "silent",
        Quiet = "quiet",
        Valuable = "valuable",
        ShownAgain = "shown_again",
        Sample = "sample",
        OldestFirst = "oldest_first",
        Uncovered = "uncovered",
        Lost = "lost",
    }
}

pub fn explain(reason: Reason, record: &UrlRecord, now: Time) -> String {
    let age = match record
        .checked_at
        .map(|checked| (quota_day(now) - quota_day(checked)).num_days())
    {
        None => "never checked".to_owned(),
        Some(..=0) => "checked today".to_owned(),
        Some(days) => format!("checked {} ago", count(days as u64, "day")),
    };
    let why = match reason {
        Reason::Own => own_reason(record, &age),
        Reason::Silent => format!("a busy page whose impressions have stopped; {age}"),
        Reason::Quiet => format!("had search traffic, but none lately; {age}"),
        Reason::Valuable => format!("earns search traffic, so a drop would be costly; {age}"),
        Reason::ShownAgain => format!("has impressions again, so it may be back; {age}"),
        Reason::Lost => {
            format!("indexed until lately and now not found, so watched for its return; {age}")
        }
        Reason::Sample => format!("in today's random sample, for the coverage estimate; {age}"),
        Reason::OldestFirst => format!("among the longest waiting; {age}"),
        Reason::Uncovered => format!("{age}; waits for a Search Console property that covers it"),
    };
    match record.due_at() {
        Some(due) if due > now => format!("{why}; not before {}", rfc3339(due)),
        _ => why,
    }
}

fn own_reason(record: &UrlRecord, age: &str) -> String {
    let is_new = record
        .change
        .is_some_and(|change| change.kind == ChangeKind::New);
    match (
        record.rank(),
        record.wake.map(|wake| wake.cause),
        &record.failure,
    ) {
        (Rank::Confirm, ..) => "confirming a drop before anyone is told".into(),
        (Rank::Retry(_), _, Some(failure)) => format!("the last call failed: {}", failure.cause),
        (Rank::Override(_), ..) => match record.priority {
            Some(priority) => format!("priority {priority}, set by hand"),
            None => format!("tier {}, set by hand; {age}", record.tier()),
        },
        (_, Some(Cause::Published), _) => "just published".into(),
        (_, Some(Cause::Neighbour), _) => "a neighbour of a dropped page".into(),
        (_, Some(Cause::Changed), _) if record.is_restless() => {
            format!("changes all the time, so it waits its turn; {age}")
        }
        (_, Some(Cause::Changed), _) if is_new => format!("new in the sitemap; {age}"),
        (_, Some(Cause::Changed), _) => format!("changed: its lastmod moved; {age}"),
        (_, Some(Cause::Revived), _) => format!("added to monitoring; {age}"),
        (_, Some(Cause::Submitted), _) => format!("following up a submission; {age}"),
        (Rank::Unchecked, ..) => age.into(),
        _ if record.is_gone() => {
            format!(
                "not found, so checked every {}; {age}",
                count(record.interval_days() as u64, "day")
            )
        }
        _ => format!("tier {}; {age}", record.tier()),
    }
}
