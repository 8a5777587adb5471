//! URLs as CSV, a page at a time.

use anyhow::Result;
use indexwatch_core::text::spreadsheet_cell;
use indexwatch_core::url::filter::Filter;
use indexwatch_store::items::Site;
use serde_json::Value;

use super::urls;
use crate::Context;

const COLUMNS: [&str; 14] = [
    "id",
    "url",
    "status",
    "tier",
    "monitoring",
    "priority",
    "lastmod",
    "checked_at",
    "due_at",
    "coverage_state",
    "last_crawled_at",
    "google_canonical",
    "inspection_link",
    "clicks",
];
const ROWS: usize = 4000;

/// One page of CSV and where the next starts. Only the first has the header row, so pages join end to end.
pub async fn export(
    context: &Context,
    site: &Site,
    filter: &Filter,
    after: Option<String>,
) -> Result<(Vec<u8>, Option<String>)> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    if after.is_none() {
        writer.write_record(COLUMNS)?;
    }
    let page = urls(context, site, filter, after, ROWS).await?;
    for view in &page.items {
        let fields = serde_json::to_value(view)?;
        writer.write_record(COLUMNS.map(|column| match &fields[column] {
            Value::Null => String::new(),
            Value::String(text) => spreadsheet_cell(text),
            number => number.to_string(),
        }))?;
    }
    Ok((writer.into_inner()?, page.next))
}
