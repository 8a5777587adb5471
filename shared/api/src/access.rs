//! Credentials, the properties that they can see, and people's tokens.

use chrono::{DateTime, Utc};
use indexwatch_core::people::Role;
use indexwatch_core::property::{self, Permission};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::names;

/// The public facts of a credential. Its secret is never in the table.
#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct CredentialInfo {
    pub name: String,
    pub kind: String,
    /// The address of the service account or the Google user, if it is known.
    pub client_email: Option<String>,
    pub project_id: Option<String>,
    pub updated_at: DateTime<Utc>,
    /// The name of the token that stored it.
    pub updated_by: Option<String>,
    /// It is a Google user's sign-in, and not a service account's key.
    pub sign_in: bool,
}

/// A credential, with what depends on it.
pub struct CredentialInUse {
    pub info: CredentialInfo,
    /// The names of the sites that use it.
    pub sites: Vec<String>,
    /// Why Google refuses it, if it does.
    pub refusal: Option<String>,
}

/// A property, as a site that could be added.
pub struct Offer {
    pub property: Property,
    /// Why it would be better left out.
    pub objection: Option<String>,
    pub is_added: bool,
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
    /// An admin has every site, whatever this says, and needs none.
    #[serde(default)]
    pub sites: Vec<String>,
    #[serde(default)]
    #[schema(value_type = names::Role)]
    pub role: Role,
}

/// What is left out stays as it is.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TokenPatch {
    pub sites: Option<Vec<String>>,
    #[schema(value_type = Option<names::Role>)]
    pub role: Option<Role>,
}

#[derive(Clone, Serialize, ToSchema)]
pub struct TokenView {
    pub name: String,
    #[schema(value_type = names::Role)]
    pub role: Role,
    /// An admin has every site, whatever this says.
    pub sites: Vec<String>,
    pub created_at: DateTime<Utc>,
    /// The name of the token that made it, or last changed it.
    pub updated_by: Option<String>,
    /// Shown once, when the token is made.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub token: Option<String>,
}
