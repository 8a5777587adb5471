//! Hands out what is due, and makes each site's plan for the day.

use indexwatch_jobs::schedule::Duty;

fn main() -> Result<(), lambda_runtime::Error> {
    indexwatch_aws::run_worker(Some(Duty::Dispatch))
}
