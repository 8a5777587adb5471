//! Counts of URLs by segment, cause, status or sitemap.

use indexwatch_core::catalogue::{Dimension, Sums};
use indexwatch_core::cause::Cause;
use indexwatch_core::status::Status;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::json::{InvalidJson, read_names};
use crate::names;

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams, clap::Args)]
#[into_params(parameter_in = Query)]
pub struct BreakdownOptions {
    /// One or two of `segment`, `cause`, `status` and `sitemap`, with a comma; by default `segment,cause`.
    #[arg(long)]
    pub by: Option<String>,
}

impl BreakdownOptions {
    pub fn dimensions(&self) -> Result<Vec<Dimension>, InvalidJson> {
        let by = read_names("by", Some(self.by.as_deref().unwrap_or("segment,cause")))?;
        match by[..] {
            [_] => Ok(by),
            [first, second] if first != second => Ok(by),
            _ => Err(InvalidJson::field(
                "by",
                "give one, or two different ones, of segment, cause, status and sitemap",
            )),
        }
    }
}

/// It has the keys that were asked for.
#[derive(Debug, Serialize, ToSchema)]
pub struct BreakdownItem {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub segment: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<names::Cause>)]
    pub cause: Option<Cause>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<names::Status>)]
    pub status: Option<Status>,
    /// A file's id, or null for the URLs that no sitemap lists.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sitemap: Option<Option<String>>,
    #[serde(flatten)]
    pub counts: Counts,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, ToSchema)]
pub struct Counts {
    pub urls: u64,
    /// In the last 28 days.
    pub clicks: u64,
    pub impressions: u64,
    /// Like `clicks`, but a dropped page counts with what it earned before.
    pub clicks_at_stake: u64,
}

impl From<Sums> for Counts {
    fn from(sums: Sums) -> Self {
        Self {
            urls: sums.urls,
            clicks: sums.clicks,
            impressions: sums.impressions,
            clicks_at_stake: sums.clicks_at_stake,
        }
    }
}

/// A cause with its advice, and the active URLs that have it.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct CauseView {
    #[schema(value_type = names::Cause)]
    pub cause: Cause,
    pub label: &'static str,
    pub explanation: &'static str,
    pub next_step: &'static str,
    #[serde(flatten)]
    pub counts: Counts,
}

impl CauseView {
    pub fn new(cause: Cause, sums: Sums) -> Self {
        Self {
            cause,
            label: cause.label(),
            explanation: cause.explanation(),
            next_step: cause.next_step(),
            counts: sums.into(),
        }
    }
}
