//! Turns the API's pages into stretches of the table, and back.

use indexwatch_api::paging::{Page, PageRequest};
use indexwatch_store::Range;
use serde::Serialize;

/// Keeps a reply inside Lambda's 6 MB, however long the addresses and Google's replies are.
pub const MAX_REPLY_BYTES: usize = 3_000_000;

pub fn oldest_first(request: &PageRequest) -> Range {
    Range::first(request.limit).after(request.after.clone())
}

pub fn newest_first(request: &PageRequest) -> Range {
    Range::last(request.limit).after(request.after.clone())
}

pub fn page_of<S, T>(
    stored: indexwatch_store::Page<(String, S)>,
    reply: impl Fn(S) -> T,
) -> Page<T> {
    Page {
        items: stored
            .items
            .into_iter()
            .map(|(_, item)| reply(item))
            .collect(),
        next: stored.next,
    }
}

/// A page of a list that is short enough to be worked out whole each time.
pub fn page_by_number<T>(all: Vec<T>, request: &PageRequest) -> Page<T> {
    let skipped = number_in(request);
    let end = skipped.saturating_add(request.limit);
    let next = if end < all.len() {
        Some(end.to_string())
    } else {
        None
    };
    Page {
        items: all.into_iter().take(end).skip(skipped).collect(),
        next,
    }
}

/// How many items a numbered cursor says to pass over.
pub fn number_in(request: &PageRequest) -> usize {
    request
        .after
        .as_deref()
        .and_then(|text| text.parse().ok())
        .unwrap_or(0)
}

pub fn json_length(value: &impl Serialize) -> usize {
    serde_json::to_vec(value).map_or(0, |bytes| bytes.len())
}
