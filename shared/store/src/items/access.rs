//! Credentials and tokens, without their secrets.

use indexwatch_core::people::Role;
use indexwatch_core::time::Time;
use indexwatch_core::{is_default, stored_as_pair};
use serde::{Deserialize, Serialize};

/// The public facts of a credential. Its secret is never in the table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CredentialInfo {
    pub name: String,
    pub kind: String,
    /// The address of the service account or the Google user.
    pub client_email: Option<String>,
    pub project_id: Option<String>,
    pub updated_at: Time,
    /// It is a Google user's sign-in, which can end, and not a service account's key.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_sign_in: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub updated_by: Option<String>,
}

/// A person's token. Only the hash of its secret is kept.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Token {
    pub name: String,
    pub hash: String,
    pub sites: Vec<GrantedSite>,
    pub created_at: Time,
    #[serde(default, skip_serializing_if = "is_default")]
    pub role: Role,
    #[serde(default, skip_serializing_if = "is_default")]
    pub updated_by: Option<String>,
}

stored_as_pair! {
    /// Access goes by the uid: a site that later takes the same id is another site.
    pub struct GrantedSite { id: String, uid: String }
}
