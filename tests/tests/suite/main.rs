//! The real jobs, store and router against the sandbox.

mod advice;
mod alerts;
mod api;
mod blindness;
mod capacity;
mod clock_jumps;
mod failing_urls;
mod faults;
mod identity;
mod inspection;
mod lambda;
mod large_sites;
mod listed_urls;
mod long_alerts;
mod project_quota;
mod publish_settings;
mod publishing;
mod quota;
mod rechecks;
mod request_pool;
mod restore;
mod resubmission;
mod sharing;
mod sitemaps;
mod stored_data;
mod submission;
mod troubled_sitemaps;
mod upgrade;
mod views;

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
