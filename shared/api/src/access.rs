//! Credentials, the properties that they can see, and read-only tokens.

use chrono::{DateTime, Utc};
use indexwatch_core::property::{self, Permission};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::names;

/// The public facts of a credential. Its secret is never in the table.
#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct CredentialInfo {
    pub name: String,
    pub kind: String,
    /// The service account's address.
    pub client_email: Option<String>,
    pub project_id: Option<String>,
    pub updated_at: DateTime<Utc>,
}

#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct Property {
    pub name: String,
    #[schema(value_type = names::Permission)]
    pub permission: Permission,
}

impl From<property::Property> for Property {
    fn from(stored: property::Property) -> Self {
        Self {
            name: stored.name,
            permission: stored.permission,
        }
    }
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewToken {
    pub name: String,
    pub sites: Vec<String>,
}

#[derive(Serialize, ToSchema)]
pub struct TokenView {
    pub name: String,
    pub sites: Vec<String>,
    pub created_at: DateTime<Utc>,
    /// Shown once, when the token is made.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub token: Option<String>,
}
