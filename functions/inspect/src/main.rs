//! Asks Google about URLs: routine work, and manual checks from a queue of their own. It runs live checks too.

fn main() -> Result<(), lambda_runtime::Error> {
    indexwatch_aws::run_worker(None)
}
