//! What the three tasks that tell search engines of changes have in common.

use chrono::TimeDelta;
use indexwatch_core::record::UrlRecord;
use indexwatch_core::record::history::HistoryEntry;
use indexwatch_core::record::submission::{Submission, SubmissionOutcome};
use indexwatch_store::Effects;
use indexwatch_store::items::{Site, Unsent};

pub const REST_AFTER_FAILURE: TimeDelta = TimeDelta::hours(1);

/// Logs a submission, with the URL's record, and has the URL inspected afterwards.
pub fn log(site: &Site, record: &mut UrlRecord, submission: &Submission, effects: &mut Effects) {
    effects
        .writes
        .push(site.keys().submission(submission).put(submission));
    if submission.outcome == SubmissionOutcome::Notified {
        effects.history.push(HistoryEntry::submitted(submission));
        record.submitted(submission.at);
    }
}

/// Queues the record's latest change for IndexNow. A site without a key queues nothing.
pub fn queue_for_indexnow(site: &Site, record: &UrlRecord, effects: &mut Effects) {
    if site.indexnow_key().is_some()
        && let Some(change) = record.change
    {
        let unsent = Unsent {
            url: record.address().to_owned(),
            kind: change.kind,
            at: change.at,
        };
        effects.writes.push(
            site.keys()
                .unsent_change(record.id(), change.at)
                .put(&unsent),
        );
    }
}
