//! Signing in as a Google user, in two calls with Google's consent page between them.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use crate::access::CredentialInfo;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SignInRequest {
    /// An OAuth client's file. Without it, the sign-in that `name` holds is renewed.
    #[schema(value_type = Option<Object>)]
    pub client: Option<Value>,
    /// By default it is made from the user's address.
    pub name: Option<String>,
    pub redirect_uri: String,
    /// Also ask to resubmit sitemaps.
    #[serde(default)]
    pub sitemaps: bool,
    /// Also ask to use the Indexing API.
    #[serde(default)]
    pub indexing: bool,
}

#[derive(Serialize, ToSchema)]
pub struct SignInStart {
    /// Google's consent page.
    pub address: String,
    /// What Google's redirect must bring back.
    pub state: String,
    /// For the second call, within half an hour.
    pub ticket: String,
}

/// The ticket, and what Google's redirect has brought.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SignInAnswer {
    pub ticket: String,
    pub state: String,
    pub code: Option<String>,
    pub error: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct SignedIn {
    #[serde(flatten)]
    pub credential: CredentialInfo,
    pub warnings: Vec<String>,
}
