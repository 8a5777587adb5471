//! A batch of a restore. Its records are a stored shape, which the service reads and checks.

use serde::Deserialize;
use serde_json::Value;
use utoipa::ToSchema;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RestoreBatch {
    /// In the backup's order.
    pub records: Vec<Value>,
}
