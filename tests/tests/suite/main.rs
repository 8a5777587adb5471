//! The real jobs, store and router against the sandbox.

mod advice;
mod alert_tests;
mod alerts;
mod api;
mod blindness;
mod capacity;
mod catalogue;
mod clock_jumps;
mod dashboard;
mod failing_urls;
mod faults;
mod finding_alerts;
mod findings;
mod generators;
mod identity;
mod inspection;
mod lambda;
mod large_sites;
mod layout;
mod listed_urls;
mod lists;
mod live_checks;
mod long_alerts;
mod mcp;
mod notes;
mod project_quota;
mod publish_failures;
mod publish_progress;
mod publish_settings;
mod publishing;
mod quota;
mod reading;
mod rechecks;
mod report_doubts;
mod reports;
mod request_lists;
mod restore;
mod resubmission;
mod roles;
mod segments;
mod share_links;
mod sharing;
mod sign_in;
mod sitemaps;
mod stored_data;
mod submission;
mod time_to_index;
mod troubled_sitemaps;
mod unlisted;
mod unnoticed_writes;
mod upgrade;
mod views;
mod watchlist_changes;
mod watchlists;

fn sorted(mut items: Vec<String>) -> Vec<String> {
    items.sort();
    items
}

/// `count` paths, numbered from 0.
fn numbered(prefix: &str, count: usize) -> Vec<String> {
    (0..count).map(|n| format!("{prefix}{n}")).collect()
}

fn starting_with(prefix: &str, items: &[String]) -> usize {
    items.iter().filter(|item| item.starts_with(prefix)).count()
}

const NONE: [&str; 0] = [];
