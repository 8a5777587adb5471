//! The benchmarks that need the libraries. `tests/bench/run` runs these and the rest.

#![expect(
    clippy::disallowed_methods,
    reason = "benchmarks run on the real clock"
)]

mod cost;
mod finding_drops;
mod first_week;
mod lambda;
mod memory;
mod shop;
mod startup;
mod targets;
mod time_to_tell;
mod window;

use std::io::BufReader;
use std::process::ExitCode;

use quick_xml::events::Event;
use targets::Targets;

/// The least that reading a sitemap can cost: a bare pass that collects `loc` and `lastmod`.
fn floor(path: &str) {
    let mut reader =
        quick_xml::Reader::from_reader(BufReader::new(std::fs::File::open(path).unwrap()));
    let mut buffer = Vec::new();
    let mut wanted = false;
    let mut values = Vec::new();
    loop {
        match reader.read_event_into(&mut buffer).unwrap() {
            Event::Start(tag) => wanted = matches!(tag.name().0, "loc" | "lastmod"),
            Event::Text(text) if std::mem::take(&mut wanted) => {
                values.push(text.into_inner().into_owned())
            }
            Event::Eof => break,
            _ => {}
        }
        buffer.clear();
    }
    println!("{}", values.len());
}

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let runtime = || tokio::runtime::Runtime::new().unwrap();
    let mut targets = Targets::default();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["floor", path] => floor(path),
        ["window"] => runtime().block_on(window::run(&mut targets)),
        ["cost"] => runtime().block_on(cost::run(&mut targets)),
        ["tell", ref sizes @ ..] => time_to_tell::run(sizes, &mut targets),
        ["startup", binaries] => runtime().block_on(startup::run(binaries.as_ref(), &mut targets)),
        ["memory", binaries] => runtime().block_on(memory::run(binaries.as_ref(), &mut targets)),
        ["drops"] => finding_drops::run(&mut targets),
        ["first-week"] => first_week::run(&mut targets),
        ["shop", folder, urls] => {
            runtime().block_on(shop::fill(folder.as_ref(), urls.parse().unwrap()))
        }
        _ => {
            eprintln!(
                "usage: bench floor FILE | window | cost | drops | first-week | tell [SEEDS [URLS [DAYS]]] | shop FOLDER URLS | startup BINARIES | memory BINARIES"
            );
            return ExitCode::from(2);
        }
    }
    targets.conclude()
}
