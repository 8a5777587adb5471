//! Tells search engines what changed. Each channel is a task of its own, so each fails alone.

mod fitness;
pub mod indexing;
pub mod indexnow;
pub mod sitemaps;

use chrono::TimeDelta;
use indexwatch_core::url::UrlRecord;
use indexwatch_core::url::history::HistoryEntry;
use indexwatch_core::url::submission::{Submission, SubmissionOutcome};
use indexwatch_store::Effects;
use indexwatch_store::items::Site;

const REST_AFTER_FAILURE: TimeDelta = TimeDelta::hours(1);

/// Logs a submission, with the URL's record, and has the URL inspected afterwards.
fn log(site: &Site, record: &mut UrlRecord, submission: &Submission, effects: &mut Effects) {
    effects
        .writes
        .push(site.keys().submission(submission).put(submission));
    if submission.outcome == SubmissionOutcome::Notified {
        effects.history.push(HistoryEntry::submitted(submission));
        record.submitted(submission.at);
    }
}
