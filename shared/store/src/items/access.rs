use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// The public facts of a credential. Its secret is never in the table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct CredentialInfo {
    pub name: String,
    pub kind: String,
    /// The service account's address.
    pub client_email: Option<String>,
    pub project_id: Option<String>,
    pub updated_at: DateTime<Utc>,
}

/// A read-only token. Only the hash of its secret is kept.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Token {
    pub name: String,
    pub hash: String,
    /// Each site's id and uid: a site that later takes the same id is another site.
    pub sites: Vec<(String, String)>,
    pub created_at: DateTime<Utc>,
}

indexwatch_core::named_enum! {
    pub enum QuotaKind {
        Inspection = "inspection",
        InspectionProject = "inspection_project",
        Indexing = "indexing",
        Metadata = "metadata",
    }
}
