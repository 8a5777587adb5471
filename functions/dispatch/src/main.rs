//! Hands out what is due, makes each site's plan for the day, reviews its findings and draws up its mailed reports.

use indexwatch_jobs::schedule::Duty;

fn main() -> Result<(), lambda_runtime::Error> {
    indexwatch_aws::run_worker(Some(Duty::Dispatch))
}
