//! Lists: how a page is asked for, and its envelope.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

#[derive(Serialize, ToSchema)]
pub struct List<T> {
    pub items: Vec<T>,
    /// Pass it as `cursor` to go on.
    pub next_cursor: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct CountedList<T> {
    pub items: Vec<T>,
    /// Pass it as `cursor` to go on.
    pub next_cursor: Option<String>,
    /// The length of the whole list.
    pub total: u64,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Paging {
    /// From 1 to 1,000; 100 by default.
    #[param(value_type = Option<u32>)]
    pub limit: Option<String>,
    pub cursor: Option<String>,
}

/// A stretch of a list, once its cursor has been checked and opened.
#[derive(Clone, Debug)]
pub struct PageRequest {
    pub after: Option<String>,
    pub limit: usize,
}

impl PageRequest {
    pub fn first(limit: usize) -> Self {
        Self { after: None, limit }
    }
}

#[derive(Debug)]
pub struct Page<T> {
    pub items: Vec<T>,
    /// Where the list goes on. It names stored keys, so it is signed before it goes out as a cursor.
    pub next: Option<String>,
}

/// A page that knows where it is in its list.
#[derive(Debug)]
pub struct CountedPage<T> {
    pub items: Vec<T>,
    pub total: u64,
    /// How many items come before it.
    pub skipped: u64,
    pub previous: Option<String>,
    pub next: Option<String>,
}

/// One page of a text that comes in several, which join end to end.
#[derive(Debug)]
pub struct TextPage {
    pub text: String,
    pub next: Option<String>,
}
