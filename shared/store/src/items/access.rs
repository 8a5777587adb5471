//! Credentials and tokens, without their secrets.

use indexwatch_core::stored_as_pair;
use indexwatch_core::time::Time;
use serde::{Deserialize, Serialize};

/// The public facts of a credential. Its secret is never in the table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CredentialInfo {
    pub name: String,
    pub kind: String,
    /// The service account's address.
    pub client_email: Option<String>,
    pub project_id: Option<String>,
    pub updated_at: Time,
}

/// A read-only token. Only the hash of its secret is kept.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Token {
    pub name: String,
    pub hash: String,
    pub sites: Vec<GrantedSite>,
    pub created_at: Time,
}

stored_as_pair! {
    /// Access goes by the uid: a site that later takes the same id is another site.
    pub struct GrantedSite { id: String, uid: String }
}
