//! URLs as CSV, a page at a time.

use indexwatch_api::paging::{PageRequest, TextPage};
use indexwatch_api::url_query::{ExportOptions, UrlQuery};
use indexwatch_api::urls::UrlView;
use indexwatch_core::url::UrlId;
use serde_json::Value;

use super::read::{list_within_reply, views};
use crate::actor::Scoped;
use crate::{Error, Result, SiteAccess};

const COLUMNS: [&str; 27] = [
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
    "cause",
    "segment",
    "impressions",
    "clicks_at_stake",
    "dropped_at",
    "first_seen_at",
    "first_indexed_at",
    "expected",
    "outcome",
    "miss",
    "target",
    "live_answer",
    "rich_results_verdict",
];

const ROWS: usize = 4000;
const ROW_BYTES_BESIDES_TEXT: usize = 280;
const BYTE_ORDER_MARK: &str = "\u{feff}";

/// Only the first page has the header row, so pages join end to end.
pub async fn export(
    access: &SiteAccess,
    query: &UrlQuery,
    options: &ExportOptions,
    after: Option<String>,
) -> Result<TextPage> {
    let has_bom = options.has_bom().map_err(Error::invalid)?;
    let top = options.top().map_err(Error::invalid)?.unwrap_or(u64::MAX);
    let mut text = if after.is_none() {
        heading(has_bom)
    } else {
        String::new()
    };
    let request = PageRequest {
        after,
        limit: top.min(ROWS as u64) as usize,
    };
    let mut page = list_within_reply(access, query, &request, ROW_BYTES_BESIDES_TEXT).await?;
    let wanted = top.saturating_sub(page.skipped);
    if page.items.len() as u64 >= wanted {
        page.items.truncate(wanted as usize);
        page.next = None;
    }
    text += &rows(&page.items)?;
    Ok(TextPage {
        text,
        next: page.next,
    })
}

/// These URLs, in this order, as a file that Excel can open.
pub async fn export_ids(access: &SiteAccess, ids: &[UrlId]) -> Result<String> {
    let Scoped { context, site } = access.as_reader();
    let mut stored = context.store.urls(&site.keys(), ids).await?;
    let records: Vec<_> = ids.iter().filter_map(|id| stored.remove(id)).collect();
    Ok(heading(true) + &rows(&views(context, site, &records).await?)?)
}

fn heading(has_bom: bool) -> String {
    let start = if has_bom { BYTE_ORDER_MARK } else { "" };
    format!("{start}{}\n", COLUMNS.join(","))
}

fn rows(views: &[UrlView]) -> Result<String> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    for view in views {
        let fields = serde_json::to_value(view)?;
        let cells = COLUMNS.map(|column| match &fields[column] {
            Value::Null => String::new(),
            Value::String(text) => spreadsheet_cell(text),
            number => number.to_string(),
        });
        writer.write_record(cells).map_err(Error::internal)?;
    }
    String::from_utf8(writer.into_inner().map_err(Error::internal)?).map_err(Error::internal)
}

/// A leading quote stops spreadsheets from running a cell as a formula.
fn spreadsheet_cell(text: &str) -> String {
    let is_risky =
        text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']);
    if is_risky {
        format!("'{text}")
    } else {
        text.to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_formula_stays_text() {
        assert_eq!(spreadsheet_cell(" =1+1"), "' =1+1");
    }
}
