//! `check` and `doctor`.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use axum::http::Method;
use indexwatch_api::activity::MAX_CHECKED;
use indexwatch_core::settings::Settings;
use indexwatch_core::url::normalise;
use serde_json::{Value, json};

use crate::client::Client;
use crate::output::{Output, Usage, cell, items, table, text};

pub async fn urls(client: &Client, urls: &[String], output: Output) -> Result<bool> {
    let addresses = |site: &Value| {
        indexwatch_api::settings::read(
            json!({"id": site["id"], "url": site["url"], "hosts": items(&site["hosts"])}),
        )
        .ok()
    };
    let sites: Vec<Settings> = client
        .all("/v1/sites")
        .await?
        .iter()
        .filter_map(addresses)
        .collect();
    let mut by_site = BTreeMap::<&str, Vec<&String>>::new();
    for given in urls {
        let url = normalise(given).ok_or(Usage(format!(
            "\"{given}\" is not a whole http or https address"
        )))?;
        // Of several sites on one host, the one whose address is the longest start of the URL.
        let owner = sites
            .iter()
            .filter(|site| site.scope().contains(&url))
            .max_by_key(|site| {
                if url.as_str().starts_with(&site.url) {
                    site.url.len()
                } else {
                    0
                }
            });
        let owner = owner.with_context(|| {
            format!("{url} is on no site's hosts; add its site with `indexwatch site add`")
        })?;
        by_site.entry(&owner.id).or_default().push(given);
    }
    let mut results = Vec::new();
    for (site, urls) in by_site {
        for urls in urls.chunks(MAX_CHECKED) {
            results.extend_from_slice(items(
                &client
                    .complete(site, "checks", &json!({"urls": urls}))
                    .await?["items"],
            ));
        }
    }
    let row = |item: &Value| {
        if item["answered"] != true {
            return vec![cell(&item["url"]), "no answer".into(), cell(&item["error"])];
        }
        [
            "url",
            "status",
            "coverage_state",
            "last_crawled_at",
            "since_change",
        ]
        .map(|field| cell(&item[field]))
        .to_vec()
    };
    output.show(&json!({"items": results}), || {
        table(
            &[
                "url",
                "status",
                "Google says",
                "last crawled",
                "since the last change",
            ],
            results.iter().map(row),
        )
    })?;
    Ok(results.iter().all(|item| item["answered"] == true))
}

pub async fn doctor(client: &Client, site: Option<&str>, output: Output) -> Result<bool> {
    let mut sites = Vec::new();
    for id in client.site_ids(site).await? {
        sites.push(
            client
                .call(
                    Method::POST,
                    &format!("/v1/sites/{id}/doctor"),
                    &Value::Null,
                )
                .await?,
        );
    }
    let line = |check: &Value| {
        format!(
            "  {}  {}: {}\n",
            text(&check["result"]).to_uppercase(),
            cell(&check["id"]),
            cell(&check["detail"])
        )
    };
    let part = |site: &Value| {
        format!(
            "{}\n{}",
            cell(&site["site"]),
            items(&site["checks"]).iter().map(line).collect::<String>()
        )
    };
    let none = "There is no site to examine. Add one: indexwatch site add https://example.com";
    output.show(&json!({"sites": sites}), || {
        if sites.is_empty() {
            none.into()
        } else {
            sites.iter().map(part).collect::<Vec<_>>().join("\n")
        }
    })?;
    Ok(sites.iter().all(|site| site["sound"] == true))
}
