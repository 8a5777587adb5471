//! Starts each site's hourly refresh, and reads sitemap files.

use indexwatch_jobs::schedule::Duty;

fn main() -> Result<(), lambda_runtime::Error> {
    indexwatch_aws::run_worker(Some(Duty::Ingest))
}
