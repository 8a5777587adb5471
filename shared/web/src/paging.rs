//! Lists: their `limit`, their signed cursors, and their envelope.

use axum::Json;
use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::response::AppendHeaders;
use indexwatch_api::breakdown::BreakdownOptions;
use indexwatch_api::paging::{CountedList, CountedPage, List, Page, PageRequest, Paging};
use indexwatch_api::url_query::ExportOptions;
use indexwatch_service::{Service, Signer};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::error::{ApiError, Result};
use crate::extract::{Pairs, from_pairs, pairs};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NoFilter {}

/// Parameters that one list takes besides a filter which it shares with others.
pub trait Options: DeserializeOwned {
    const NAMES: &[&str];
}

impl Options for NoFilter {
    const NAMES: &[&str] = &[];
}

impl Options for BreakdownOptions {
    const NAMES: &[&str] = &["by"];
}

impl Options for ExportOptions {
    const NAMES: &[&str] = &["bom", "top"];
}

pub struct Listing<F = NoFilter, O = NoFilter> {
    pub filter: F,
    pub options: O,
    pub page: PageRequest,
    signer: Signer,
    /// The path and filter. A cursor is good for these alone.
    path: String,
    query: Pairs,
}

impl<F: DeserializeOwned, O: Options> FromRequestParts<Service> for Listing<F, O> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, service: &Service) -> Result<Self> {
        let signer = service.signer().await?;
        let all = pairs(parts.uri.query().unwrap_or_default().as_bytes());
        let (paging, mut query): (Pairs, Pairs) = all
            .into_iter()
            .partition(|(name, _)| name == "limit" || name == "cursor");
        query.sort();
        let paging: Paging = from_pairs(paging)?;
        let limit = paging
            .limit
            .map_or(Some(100), |text| text.parse().ok())
            .filter(|limit| (1..=1000).contains(limit));
        let limit = limit.ok_or(ApiError::invalid(
            "`limit` must be a whole number from 1 to 1000",
        ))?;
        let (options, filter) = query
            .iter()
            .cloned()
            .partition(|(name, _)| O::NAMES.contains(&name.as_str()));
        let mut listing = Listing {
            filter: from_pairs(filter)?,
            options: from_pairs(options)?,
            page: PageRequest::first(limit),
            signer,
            path: parts.uri.path().to_owned(),
            query,
        };
        if let Some(cursor) = paging.cursor {
            let forged = ApiError::invalid(
                "`cursor` is not one that this list gave with these filters; start again without it",
            );
            listing.page.after = Some(
                listing
                    .signer
                    .open(&listing.link(None), &cursor)
                    .ok_or(forged)?,
            );
        }
        Ok(listing)
    }
}

impl<F, O> Listing<F, O> {
    pub fn counted_reply<T>(&self, page: CountedPage<T>) -> Json<CountedList<T>> {
        Json(CountedList {
            items: page.items,
            next_cursor: self.cursor(page.next),
            total: page.total,
        })
    }
    /// This list's address, at a cursor or from its start.
    pub fn link(&self, cursor: Option<&str>) -> String {
        let mut query = url::form_urlencoded::Serializer::new(String::new());
        format!(
            "{}?{}",
            self.path,
            query
                .extend_pairs(&self.query)
                .extend_pairs(cursor.map(|cursor| ("cursor", cursor)))
                .finish()
        )
    }

    fn cursor(&self, next: Option<String>) -> Option<String> {
        next.map(|place| self.signer.seal(&self.link(None), &place))
    }

    /// The address of the page that starts at a place, if there is one.
    pub fn link_to(&self, place: Option<String>) -> Option<String> {
        self.cursor(place).map(|cursor| self.link(Some(&cursor)))
    }

    /// The address of the page that was asked for.
    pub fn own_link(&self) -> String {
        self.link_to(self.page.after.clone())
            .unwrap_or_else(|| self.link(None))
    }

    pub fn link_header(
        &self,
        next: Option<String>,
    ) -> AppendHeaders<Option<(&'static str, String)>> {
        AppendHeaders(
            self.link_to(next)
                .map(|link| ("link", format!("<{link}>; rel=\"next\""))),
        )
    }

    pub fn reply<T>(&self, page: Page<T>) -> Json<List<T>> {
        Json(List {
            items: page.items,
            next_cursor: self.cursor(page.next),
        })
    }
}
