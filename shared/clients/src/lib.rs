//! Clients of the services that indexwatch talks to, and the guarded fetcher of users' sites.
//!
//! Internal to indexwatch: this API may change in any release.

pub mod coding;
pub mod credential;
mod endpoints;
pub mod fetch;
pub mod github;
pub mod google;
mod http;
pub mod indexnow;
pub mod mail;
pub mod slack;
pub mod webhook;

pub use endpoints::{Endpoints, InvalidEndpoint};
pub use http::{HttpError, USER_AGENT};

pub struct Clients {
    pub fetcher: fetch::Fetcher,
    pub github: github::GitHub,
    pub google: google::Google,
    pub indexnow: indexnow::IndexNow,
    pub mailer: mail::Mailer,
    pub slack: slack::Slack,
    pub public_url: Option<String>,
}

impl Clients {
    pub fn new(endpoints: Endpoints) -> Self {
        let http = http::Http::default();
        Self {
            fetcher: fetch::Fetcher::new(&endpoints),
            mailer: mail::Mailer::new(&endpoints),
            public_url: endpoints.public_url.clone(),
            indexnow: indexnow::IndexNow {
                http: http.clone(),
                endpoint: endpoints.indexnow.clone(),
            },
            slack: slack::Slack {
                http: http.clone(),
                root: endpoints.slack.clone(),
            },
            github: github::GitHub {
                http: http.clone(),
                root: endpoints.github.clone(),
            },
            google: google::Google::new(http, endpoints),
        }
    }
}
