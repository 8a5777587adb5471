//! Search Console: inspection, properties, sitemaps and analytics.

use std::time::Duration;

use indexwatch_core::property::{Permission, Property};
use indexwatch_core::time::{Day, Time};
use indexwatch_core::verdict::Verdict;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde_json::{Value, json};

use super::account::Account;
use super::error::GoogleError;
use super::verdict::read_verdict;
use super::{Google, Result, Scope, Token};
use crate::http::Reply;

pub const ANALYTICS_PAGE_ROWS: usize = 25_000;
const SEGMENT: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'.')
    .remove(b'-')
    .remove(b'_')
    .remove(b'~');
/// A whole window of replies must fit the function's memory.
const MAX_INSPECTION_MEGABYTES: usize = 2;
/// A reply is kept in the history, whose items DynamoDB caps at 400 KB.
const MAX_KEPT_REPLY_BYTES: usize = 100_000;

#[derive(Debug, Deserialize)]
pub struct AnalyticsRow {
    #[serde(default)]
    pub keys: Vec<String>,
    #[serde(default)]
    pub clicks: f64,
    #[serde(default)]
    pub impressions: f64,
}

fn malformed() -> GoogleError {
    GoogleError::Transient("a malformed reply".into())
}

fn object(reply: &Reply) -> Result<Value> {
    Some(reply.json())
        .filter(Value::is_object)
        .ok_or_else(malformed)
}

/// Google documents `SITE_OWNER` and sends `siteOwner`.
fn read_permission(level: &str) -> Permission {
    match level.replace('_', "").to_ascii_lowercase().as_str() {
        "siteowner" => Permission::Owner,
        "siterestricteduser" => Permission::Restricted,
        "siteunverifieduser" => Permission::Unverified,
        _ => Permission::Full,
    }
}

fn property(entry: &Value) -> Option<Property> {
    Some(Property {
        name: entry["siteUrl"].as_str()?.to_owned(),
        permission: read_permission(entry["permissionLevel"].as_str()?),
    })
}

impl Google {
    fn site_url(&self, property: &str) -> String {
        format!(
            "{}/webmasters/v3/sites/{}",
            self.endpoints.search_console,
            utf8_percent_encode(property, SEGMENT)
        )
    }

    /// One attempt, which takes one unit of quota whatever comes of it.
    pub async fn inspect(
        &self,
        token: &Token,
        property: &str,
        url: &str,
        time_limit: Duration,
    ) -> Result<(Verdict, Value)> {
        let endpoint = format!(
            "{}/v1/urlInspection/index:inspect",
            self.endpoints.search_console
        );
        let body = json!({"inspectionUrl": url, "siteUrl": property, "languageCode": "en-US"});
        let request =
            |client: &reqwest::Client| client.post(endpoint).json(&body).timeout(time_limit);
        let reply = self
            .call_within(MAX_INSPECTION_MEGABYTES, token, request)
            .await?;
        let whole = object(&reply)?;
        let verdict = read_verdict(url, &whole)
            .ok_or(GoogleError::Transient("a reply without a verdict".into()))?;
        let kept = if reply.body.len() > MAX_KEPT_REPLY_BYTES {
            json!({"omitted": "the reply was over 100 KB"})
        } else {
            whole
        };
        Ok((verdict, kept))
    }

    pub async fn properties(&self, account: &Account, now: Time) -> Result<Vec<Property>> {
        let endpoint = format!("{}/webmasters/v3/sites", self.endpoints.search_console);
        let reply = object(
            &self
                .ask(account, Scope::Read, now, |client| client.get(&endpoint))
                .await?,
        )?;
        Ok(reply["siteEntry"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(property)
            .collect())
    }

    /// The last word on access. `None` if the key has none.
    pub async fn permission(
        &self,
        account: &Account,
        name: &str,
        now: Time,
    ) -> Result<Option<Permission>> {
        match self
            .ask(account, Scope::Read, now, |client| {
                client.get(self.site_url(name))
            })
            .await
        {
            Ok(reply) => Ok(
                Some(property(&reply.json()).ok_or_else(malformed)?.permission)
                    .filter(|it| *it != Permission::Unverified),
            ),
            Err(GoogleError::NotFound(_)) => Ok(None),
            // Google answers 404 here, so a 403 counts only if it speaks of the user's permission.
            Err(GoogleError::Forbidden(message))
                if message.contains("have sufficient permission") =>
            {
                Ok(None)
            }
            Err(error) => Err(error),
        }
    }

    pub async fn sitemaps(
        &self,
        account: &Account,
        property: &str,
        now: Time,
    ) -> Result<Vec<String>> {
        let endpoint = format!("{}/sitemaps", self.site_url(property));
        let reply = object(
            &self
                .ask(account, Scope::Read, now, |client| client.get(&endpoint))
                .await?,
        )?;
        Ok(reply["sitemap"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(|it| it["path"].as_str().map(str::to_owned))
            .collect())
    }

    pub async fn submit_sitemap(
        &self,
        account: &Account,
        property: &str,
        sitemap: &str,
        now: Time,
    ) -> Result<u16> {
        let endpoint = format!(
            "{}/sitemaps/{}",
            self.site_url(property),
            utf8_percent_encode(sitemap, SEGMENT)
        );
        Ok(self
            .ask(account, Scope::Sitemaps, now, |client| {
                client.put(&endpoint).header("content-length", 0)
            })
            .await?
            .status)
    }

    /// One page of final figures by page. Fresh data is partial, and would look like silence.
    pub async fn analytics(
        &self,
        account: &Account,
        property: &str,
        days: (Day, Day),
        start_row: usize,
        now: Time,
    ) -> Result<Vec<AnalyticsRow>> {
        #[derive(Deserialize)]
        struct Rows {
            #[serde(default)]
            rows: Vec<AnalyticsRow>,
        }
        let endpoint = format!("{}/searchAnalytics/query", self.site_url(property));
        let body = json!({
            "startDate": days.0, "endDate": days.1, "dimensions": ["page"], "type": "web", "dataState": "final",
            "rowLimit": ANALYTICS_PAGE_ROWS, "startRow": start_row,
        });
        let reply = self
            .ask(account, Scope::Read, now, |client| {
                client.post(&endpoint).json(&body)
            })
            .await?;
        Ok(serde_json::from_slice::<Rows>(&reply.body)
            .map_err(|_| malformed())?
            .rows)
    }
}
