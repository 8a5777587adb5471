//! Names each target that a benchmark misses, and makes that its exit status.

use std::process::ExitCode;

#[derive(Default)]
pub struct Targets {
    missed: Vec<String>,
}

impl Targets {
    pub fn at_most(&mut self, what: &str, measured: f64, target: f64) {
        if measured > target || measured.is_nan() {
            self.missed.push(format!(
                "{what} is {measured:.2}, and should be at most {target}"
            ));
        }
    }

    pub fn at_least(&mut self, what: &str, measured: f64, target: f64) {
        if measured < target || measured.is_nan() {
            self.missed.push(format!(
                "{what} is {measured:.2}, and should be at least {target}"
            ));
        }
    }

    pub fn conclude(self) -> ExitCode {
        for miss in &self.missed {
            println!("MISSED: {miss}");
        }
        if self.missed.is_empty() {
            ExitCode::SUCCESS
        } else {
            ExitCode::FAILURE
        }
    }
}
