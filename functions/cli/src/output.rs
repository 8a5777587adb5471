//! What the command prints: one JSON document or text on standard output, and progress on standard error.

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use comfy_table::{Table, presets};
use indexwatch_core::text::{plain, thousands};
use indexwatch_core::url::readable;
use serde::Serialize;
use serde_json::{Value, json};
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;

/// A mistake in how the command was called, which exits with 2.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Usage(pub String);

impl Usage {
    pub fn of(cause: impl Display) -> Self {
        Usage(cause.to_string())
    }
}

#[derive(Clone, Copy)]
pub struct Output {
    pub json: bool,
}

pub fn start_logging(level: Option<String>) {
    let level = level
        .and_then(|level| level.parse().ok())
        .unwrap_or(LevelFilter::WARN);
    let layer = tracing_subscriber::fmt::layer()
        .with_writer(io::stderr)
        .with_target(false);
    tracing_subscriber::registry()
        .with(layer.with_filter(Targets::new().with_target("indexwatch", level)))
        .init();
}

/// A reader that has had enough, such as `head`, is no error.
pub fn write(emit: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut output = io::BufWriter::with_capacity(64 * 1024, io::stdout().lock());
    match emit(&mut output).and_then(|()| output.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

pub fn note(text: impl Display) {
    writeln!(io::stderr(), "{}", plain(&text.to_string())).ok();
}

impl Output {
    /// Prints the document with `--json`, and otherwise the text.
    pub fn show(self, document: &impl Serialize, text: impl FnOnce() -> String) -> Result<()> {
        write(|output| {
            if self.json {
                serde_json::to_writer(&mut *output, document)?;
                return writeln!(output);
            }
            text()
                .trim_end()
                .lines()
                .try_for_each(|line| writeln!(output, "{}", plain(line).trim_end()))
        })
    }

    pub fn fail(self, error: &anyhow::Error) -> ExitCode {
        let mut message = format!("{error:#}");
        // SQLite's errors reach us as text, through the table's protocol.
        if ["disk is full", "disk I/O error", "No space left"]
            .iter()
            .any(|words| message.contains(words))
        {
            message += ". Free some space on the disk and run it again; what was stored is safe";
        }
        note(format_args!("error: {message}"));
        self.show(&json!({"error": message}), String::new).ok();
        ExitCode::from(if error.is::<Usage>() { 2 } else { 1 })
    }
}

/// A JSON value as a person reads it.
pub fn cell(value: &Value) -> String {
    match value {
        Value::Null => "-".into(),
        Value::String(text) if text.starts_with("http") && !text.contains(' ') => {
            plain(&readable(text))
        }
        Value::String(text) => plain(text),
        other => other.as_u64().map_or_else(|| other.to_string(), thousands),
    }
}

pub fn table(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut table = Table::new();
    table
        .load_style(presets::NOTHING)
        .set_header(header)
        .add_rows(rows);
    table.to_string() + "\n"
}

/// Some fields of each item, under their names.
pub fn columns(items: &[Value], fields: &[&str], when_empty: &str) -> String {
    match items {
        [] => when_empty.to_owned(),
        _ => table(
            fields,
            items
                .iter()
                .map(|item| fields.iter().map(|field| cell(&item[field])).collect()),
        ),
    }
}

pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
