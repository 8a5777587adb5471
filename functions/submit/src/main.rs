//! Tells IndexNow, the Indexing API and Search Console what changed.

fn main() -> Result<(), lambda_runtime::Error> {
    indexwatch_aws::run_worker(None)
}
