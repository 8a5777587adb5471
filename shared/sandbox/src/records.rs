//! What the simulated services hold: accounts, Google's copies of pages, web resources, pull requests and messages.

use std::collections::HashMap;

use chrono::{DateTime, NaiveDate, Utc};
use serde::{Deserialize, Serialize};

use crate::http::Reply;

#[derive(Clone, Debug, Deserialize)]
pub struct PullRequest {
    pub title: String,
    /// `None` if it was closed unmerged.
    pub merged_at: Option<DateTime<Utc>>,
    pub updated_at: DateTime<Utc>,
    /// Each file's status and name. A rename is written `old -> new`.
    pub files: Vec<(String, String)>,
}

#[derive(Clone, Debug, Default)]
pub struct Account {
    pub project: String,
    pub key_deleted: bool,
    pub search_console_disabled: bool,
    pub indexing_disabled: bool,
}

pub(crate) struct Grant {
    pub email: String,
    pub scopes: Vec<String>,
    pub expires: i64,
    /// For a user's token, the id of its OAuth client.
    pub client: Option<String>,
}

/// Google's side of users' sign-ins.
#[derive(Default)]
pub struct OAuth {
    /// The addresses of those who can sign in.
    pub(crate) users: Vec<String>,
    pub(crate) clients: HashMap<String, OAuthClient>,
    pub(crate) codes: HashMap<String, Code>,
    /// By refresh token.
    pub(crate) sign_ins: HashMap<String, SignIn>,
    /// Apps are in Testing, so a sign-in lasts seven days.
    pub is_testing: bool,
    /// The users' organisation asks them to sign in again.
    pub asks_for_reauthentication: bool,
}

pub(crate) struct OAuthClient {
    pub secret: String,
    /// `None` for gcloud's own client, which Search Console refuses to charge.
    pub project: Option<String>,
    /// `None` for a desktop client.
    pub redirect_uris: Option<Vec<String>>,
}

#[derive(Clone)]
pub(crate) struct SignIn {
    pub user: String,
    pub client: String,
    pub scopes: Vec<String>,
    pub at: DateTime<Utc>,
}

pub(crate) struct Code {
    pub sign_in: SignIn,
    pub redirect_uri: String,
    pub challenge: String,
    pub gives_refresh_token: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Coverage {
    #[default]
    Indexed,
    Crawled,
    Discovered,
    Unknown,
    Redirect,
    Duplicate,
    Noindex,
    NotFound,
    #[serde(rename = "soft_404")]
    Soft404,
    ServerError,
    IndexedButBlocked,
    IndexedWithoutContent,
    RobotsTxt,
    RemovalRequest,
    Alternate,
    DuplicateNoCanonical,
    RedirectError,
    Unauthorized,
    Forbidden,
    #[serde(rename = "other_4xx")]
    Other4xx,
}

impl Coverage {
    pub fn is_indexed(self) -> bool {
        matches!(
            self,
            Coverage::Indexed | Coverage::IndexedButBlocked | Coverage::IndexedWithoutContent
        )
    }
}

/// Google's stored copy of a URL.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Known {
    pub coverage: Coverage,
    pub crawled_at: Option<DateTime<Utc>>,
    pub canonical: Option<String>,
    /// Clicks on each day while it is shown, with 30 impressions for each.
    pub daily_clicks: u32,
    /// The first Pacific day without impressions.
    pub silent_from: Option<NaiveDate>,
    pub has_broken_markup: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Resource {
    pub reply: Reply,
    /// Whether it sends an ETag and honours `If-None-Match`.
    pub etag: bool,
    /// A firewall that answers 403 to user agents containing this.
    pub refuses: Option<String>,
    /// A receiver that answers 413 to a request whose body is larger.
    pub max_request_bytes: Option<usize>,
    /// Its body's `{fetch}` becomes a number that differs on every fetch, and `{now}` the time.
    pub dynamic: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct SlackMessage {
    pub channel: String,
    pub ts: String,
    pub thread_ts: Option<String>,
    /// `None` for the bot.
    pub user: Option<String>,
    pub text: String,
}
