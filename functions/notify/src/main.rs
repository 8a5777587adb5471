//! Delivers alerts.

fn main() -> Result<(), lambda_runtime::Error> {
    indexwatch_aws::run_worker(None)
}
