//! The real jobs, store and router against the sandbox.

mod alerts;
mod api;
mod capacity;
mod faults;
mod inspection;
mod lambda;
mod large_sites;
mod long_alerts;
mod project_quota;
mod publish_settings;
mod publishing;
mod quota;
mod rechecks;
mod request_pool;
mod restore;
mod resubmission;
mod sitemaps;
mod submission;
mod views;

fn sorted(mut items: Vec<String>) -> Vec<String> {
    items.sort();
    items
}

const NONE: [&str; 0] = [];
