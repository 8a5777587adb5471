//! What one worker's inspections have brought.

use std::collections::HashMap;

use indexwatch_core::record::UrlRecord;
use indexwatch_core::status::Status;
use indexwatch_core::url::UrlId;
use indexwatch_store::items::FailedCalls;

#[derive(Default)]
pub struct Results {
    /// Each record as it was before its verdict.
    pub verdicts: Vec<(UrlRecord, Status)>,
    pub errors: HashMap<UrlId, String>,
    pub failed: u64,
    /// Those of them that count towards the share of failing URLs.
    pub failed_calls: FailedCalls,
    pub last_error: Option<String>,
    /// Google said that the quota is spent.
    pub over_quota: bool,
    /// Why the whole site was stopped.
    pub halted: Option<String>,
}
