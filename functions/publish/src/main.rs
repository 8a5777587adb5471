//! Follows merged pull requests to live, crawlable, indexed pages.

#[tokio::main]
async fn main() -> Result<(), lambda_runtime::Error> {
    indexwatch_aws::run_worker(None).await
}
