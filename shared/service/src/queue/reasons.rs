//! Why a URL is where it is in the queue, in words.

use indexwatch_core::plan::Reason;
use indexwatch_core::record::{ChangeKind, DueReason, ListTurn, Rank, UrlRecord};
use indexwatch_core::text::{count, span};
use indexwatch_core::time::{Time, quota_day};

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
        Reason::LosingSegment => {
            format!("its segment is losing pages, and there is quota to spare; {age}")
        }
        Reason::Busy => format!("among the site's busiest pages; {age}"),
        Reason::LikelyOut => format!("next by how often pages like it are not indexed; {age}"),
        Reason::Sample => format!("in today's random sample, for the coverage estimate; {age}"),
        Reason::Watchlist => match record.list_turn() {
            Some(ListTurn::Leaver) => {
                format!("had clicks, and has lately left the sitemaps; {age}")
            }
            Some(ListTurn::Met) => format!("on a watchlist, and as expected so far; {age}"),
            _ => format!("on a watchlist; {age}"),
        },
        Reason::OldestFirst => format!("among the longest waiting; {age}"),
        Reason::Uncovered => format!("{age}; waits for a Search Console property that covers it"),
    };
    match record.due_at() {
        Some(due) if due > now => format!("{why}; not for another {}", span(due - now)),
        _ => why,
    }
}

fn own_reason(record: &UrlRecord, age: &str) -> String {
    let is_new = record
        .change
        .is_some_and(|change| change.kind == ChangeKind::New);
    match (
        record.rank(),
        record.due_trigger.map(|trigger| trigger.reason),
        &record.failure,
    ) {
        (Rank::Confirm, ..) => "confirming a drop before anyone is told".into(),
        (Rank::Retry(_), _, Some(failure)) => format!("the last call failed: {}", failure.cause),
        (Rank::Override(_), ..) => match record.priority {
            Some(priority) => format!("priority {priority}, set by hand"),
            None => format!("tier {}, set by hand; {age}", record.tier()),
        },
        (_, Some(DueReason::Published), _) => "just published".into(),
        (_, Some(DueReason::Neighbour), _) => "a neighbour of a dropped page".into(),
        (_, Some(DueReason::LiveChange), _) => format!("a live check saw it change; {age}"),
        (_, Some(DueReason::Recovering), _) => {
            format!("other pages with its trouble have come back; {age}")
        }
        (_, Some(DueReason::Changed), _) if record.is_restless() => {
            format!("changes all the time, so it waits its turn; {age}")
        }
        (_, Some(DueReason::Changed), _) if is_new => format!("new in the sitemap; {age}"),
        (_, Some(DueReason::Changed), _) => format!("changed: its lastmod moved; {age}"),
        (_, Some(DueReason::Override), _) => format!("asked for by hand; {age}"),
        (_, Some(DueReason::NewPage), _) => {
            format!("a new page, followed until it is indexed; {age}")
        }
        (_, Some(DueReason::Revived), _) => format!("added to monitoring; {age}"),
        (_, Some(DueReason::Submitted), _) => format!("following up a submission; {age}"),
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
