//! Follows merged pull requests to live, crawlable, indexed pages.

fn main() -> Result<(), lambda_runtime::Error> {
    indexwatch_aws::run_worker(None)
}
