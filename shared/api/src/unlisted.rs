//! Pages that Google shows and that we do not watch.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Debug, Serialize, ToSchema)]
pub struct UnlistedPage {
    pub url: String,
    /// In the last 28 days.
    pub clicks: u32,
    pub impressions: u32,
}

/// Give either `urls` or `all`.
#[derive(Default, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct WatchRequest {
    pub urls: Vec<String>,
    pub all: bool,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Watched {
    pub watched: u64,
    /// Those that the request's time did not reach. Send it again for them.
    pub left: u64,
}
