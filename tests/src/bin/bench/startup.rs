//! From the start of each function's process to its first response, beside a function that only builds the SDK clients.

use std::path::Path;

use serde_json::{Value, json};

use crate::lambda::{Aws, Function};
use crate::targets::Targets;

const FUNCTIONS: [&str; 8] = [
    "examples/bare",
    "ingest",
    "dispatch",
    "inspect",
    "submit",
    "notify",
    "publish",
    "api",
];
const ROUNDS: usize = 41;
const TARGET: f64 = 1.5;

pub async fn run(binaries: &Path, targets: &mut Targets) {
    let (_aws, environment) = Aws::start().await;
    let mut times = FUNCTIONS.map(|_| Vec::new());
    for _ in 0..ROUNDS {
        for (name, times) in FUNCTIONS.iter().zip(&mut times) {
            let mut function = Function::start(&binaries.join(name), &environment).await;
            // Like the floor's, these events need no other service.
            match *name {
                "api" => drop(function.request("GET", "/healthz", Value::Null).await),
                _ => drop(function.invoke(json!({"Records": []})).await),
            }
            times.push(function.started.elapsed());
        }
    }
    let medians = times.map(|mut times| *times.select_nth_unstable(ROUNDS / 2).1);
    for (name, median) in FUNCTIONS.iter().zip(medians) {
        let ratio = median.div_duration_f64(medians[0]);
        println!("{name}: {median:.1?}, {ratio:.2} times the floor");
        targets.at_most(
            &format!("the start of {name} against the floor"),
            ratio,
            TARGET,
        );
    }
}
