//! Lists: their `limit`, their signed cursors, and their envelope.

use axum::Json;
use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::response::AppendHeaders;
use indexwatch_store::{Page, Range};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::App;
use crate::error::{ApiError, Result};
use crate::extract::{Pairs, from_pairs, pairs};
use crate::signer::Signer;

#[derive(Serialize, ToSchema)]
pub struct List<T> {
    items: Vec<T>,
    /// Pass it as `cursor` to go on. A filtered page may be short and still have one.
    next_cursor: Option<String>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Paging {
    /// From 1 to 1,000; 100 by default.
    #[param(value_type = Option<u32>)]
    limit: Option<String>,
    cursor: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NoFilter {}

pub struct Listing<F = NoFilter> {
    pub filter: F,
    pub limit: usize,
    pub after: Option<String>,
    signer: Signer,
    /// The path and filter. A cursor is good for these alone.
    path: String,
    query: Pairs,
}

impl<F: DeserializeOwned> FromRequestParts<App> for Listing<F> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        let signer = Signer::of(app).await?;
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
        let mut listing = Listing {
            filter: from_pairs(query.clone())?,
            limit,
            after: None,
            signer,
            path: parts.uri.path().to_owned(),
            query,
        };
        if let Some(cursor) = paging.cursor {
            let forged = ApiError::invalid(
                "`cursor` is not one that this list gave with these filters; start again without it",
            );
            listing.after = Some(
                listing
                    .signer
                    .open(&listing.link(None), &cursor)
                    .ok_or(forged)?,
            );
        }
        Ok(listing)
    }
}

impl<F> Listing<F> {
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

    pub fn next_link(&self, next: Option<String>) -> Option<String> {
        self.cursor(next).map(|cursor| self.link(Some(&cursor)))
    }

    pub fn link_header(
        &self,
        next: Option<String>,
    ) -> AppendHeaders<Option<(&'static str, String)>> {
        AppendHeaders(
            self.next_link(next)
                .map(|link| ("link", format!("<{link}>; rel=\"next\""))),
        )
    }

    pub fn range(&self) -> Range {
        Range::first(self.limit).after(self.after.clone())
    }

    pub fn newest_first(&self) -> Range {
        Range {
            backwards: true,
            ..self.range()
        }
    }

    pub fn reply<T>(&self, page: Page<T>) -> Json<List<T>> {
        Json(List {
            items: page.items,
            next_cursor: self.cursor(page.next),
        })
    }

    pub fn reply_with<S, T>(
        &self,
        page: Page<(String, S)>,
        view: impl Fn(S) -> T,
    ) -> Json<List<T>> {
        self.reply(Page {
            items: page
                .items
                .into_iter()
                .map(|(_, stored)| view(stored))
                .collect(),
            next: page.next,
        })
    }
}
