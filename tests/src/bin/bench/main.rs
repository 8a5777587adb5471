//! The benchmarks that need the libraries. `tests/bench/run` runs these and the rest.

mod cost;
mod finding_drops;
mod lambda;
mod memory;
mod startup;
mod window;

use std::io::BufReader;
use std::process::ExitCode;

use quick_xml::events::Event;

/// The least that reading a sitemap can cost: a bare pass that collects `loc` and `lastmod`.
fn floor(path: &str) {
    let mut reader =
        quick_xml::Reader::from_reader(BufReader::new(std::fs::File::open(path).unwrap()));
    let (mut buffer, mut wanted, mut values) = (Vec::new(), false, Vec::new());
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
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["floor", path] => floor(path),
        ["window"] => runtime().block_on(window::run()),
        ["cost"] => runtime().block_on(cost::run()),
        ["startup", binaries] => runtime().block_on(startup::run(binaries.as_ref())),
        ["memory", binaries] => runtime().block_on(memory::run(binaries.as_ref())),
        ["drops"] => finding_drops::run(),
        _ => {
            eprintln!(
                "usage: bench floor FILE | window | cost | drops | startup BINARIES | memory BINARIES"
            );
            return ExitCode::from(2);
        }
    }
    ExitCode::SUCCESS
}
