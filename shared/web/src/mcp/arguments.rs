//! A tool call's arguments, read as the REST API reads its own.

use indexwatch_api::json::from_json;
use indexwatch_api::paging::PageRequest;
use indexwatch_service::Signer;
use rmcp::model::JsonObject;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::error::{ApiError, Result};

pub const USUAL_ITEMS: usize = 20;
pub const MAX_ITEMS: usize = 100;
/// Fewer than the API takes, since a model may ask without anyone having counted the cost.
pub const MAX_CHECKED: usize = 10;

#[derive(Clone)]
pub struct Arguments(JsonObject);

impl Arguments {
    /// Models often send an empty value for what they mean to leave out.
    pub fn new(mut fields: JsonObject) -> Self {
        fields.retain(|_, value| !value.is_null() && value != "");
        Arguments(fields)
    }

    pub fn optional<T: DeserializeOwned>(&mut self, name: &str) -> Result<Option<T>> {
        let value = self.0.remove(name).map(from_json).transpose();
        value.map_err(|error| ApiError::invalid(format!("`{name}`: {error}")))
    }

    pub fn required<T: DeserializeOwned>(&mut self, name: &str) -> Result<T> {
        self.optional(name)?
            .ok_or(ApiError::invalid(format!("give `{name}`")))
    }

    /// What has not been taken yet. `T` refuses unknown fields.
    pub fn rest<T: DeserializeOwned>(self) -> Result<T> {
        from_json(Value::Object(self.0)).map_err(ApiError::invalid)
    }

    /// Takes out `limit` and `cursor`.
    pub fn page(&mut self, signer: &Signer, tool: &str) -> Result<PageRequest> {
        let limit = self.optional("limit")?.unwrap_or(USUAL_ITEMS);
        if limit == 0 {
            return Err(ApiError::invalid("`limit` must be from 1 to 100"));
        }
        let mut page = PageRequest::first(limit.min(MAX_ITEMS));
        if let Some(cursor) = self.optional::<String>("cursor")? {
            let place = signer.open(&self.list_name(tool), &cursor).ok_or(ApiError::invalid(
                "`cursor` is not one that this tool gave with these arguments; start again without it",
            ))?;
            page.after = Some(place);
        }
        Ok(page)
    }

    /// What a cursor is good for.
    pub fn list_name(&self, tool: &str) -> String {
        let mut fields = self.0.clone();
        fields.sort_keys();
        format!("{tool} {}", Value::Object(fields))
    }
}
