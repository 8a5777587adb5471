//! `watchlist`, and `findings --fixed`.

use anyhow::{Context, Result};
use axum::http::Method;
use indexwatch_api::watchlists::{WatchlistItem, WatchlistRequest};
use indexwatch_core::finding::next_step_for;
use indexwatch_core::settings::{Scope, check_name};
use indexwatch_core::watchlist::{Item, Miss, Outcome};
use indexwatch_service::watchlists::file;
use indexwatch_service::watchlists::items::Rules;
use serde_json::{Value, json};

use crate::arguments::{NewWatchlist, WatchlistCommand};
use crate::client::Client;
use crate::input;
use crate::output::{Output, Usage, cell, columns, note, text};
use crate::progress::Progress;

/// The API takes 1 MB.
const BYTES_PER_REQUEST: usize = 900_000;

pub async fn perform(client: &Client, command: WatchlistCommand, output: Output) -> Result<bool> {
    match command {
        WatchlistCommand::Add(new) => add(client, new, output).await?,
        WatchlistCommand::List { site } => list(client, site.as_deref(), output).await?,
        WatchlistCommand::Show { site, name } => {
            let site = client.site_id(&site).await?;
            let list = client.get(&path_of(&site, &name)?).await?;
            output.show(&list, || describe(&site, &list))?;
        }
        WatchlistCommand::Remove { site, name } => {
            let path = path_of(&client.site_id(&site).await?, &name)?;
            client.call(Method::DELETE, &path, &Value::Null).await?;
            output.show(&json!({"name": name, "deleted": true}), || {
                format!("Removed {name}.")
            })?;
        }
    }
    Ok(true)
}

pub async fn from_finding(client: &Client, site: &str, id: &str, output: Output) -> Result<bool> {
    check_name("a finding's id", id).map_err(Usage::of)?;
    let site = client.site_id(site).await?;
    let path = format!("/v1/sites/{site}/findings/{id}/fix");
    let list = client.call(Method::POST, &path, &Value::Null).await?;
    output.show(&list, || describe(&site, &list))?;
    Ok(true)
}

fn path_of(site: &str, name: &str) -> Result<String> {
    check_name("a watchlist's name", name).map_err(Usage::of)?;
    Ok(format!("/v1/sites/{site}/watchlists/{name}"))
}

/// The whole file is checked here first, so that a bad last row cannot leave half a list.
async fn add(client: &Client, new: NewWatchlist, output: Output) -> Result<()> {
    let site = client.site_id(&new.site).await?;
    let path = path_of(&site, &new.name)?;
    let mut request = WatchlistRequest {
        expect: serde_json::from_value(new.expect.into())?,
        since: new.since,
        any_target: new.any_target,
        ..WatchlistRequest::default()
    };
    request.since().map_err(Usage::of)?;
    let settings = client.get(&format!("/v1/sites/{site}")).await?;
    let hosts: Vec<String> = serde_json::from_value(settings["hosts"].clone())?;
    let rules = Rules {
        site_url: text(&settings["url"]).to_owned(),
        scope: Scope::new(text(&settings["url"]), &hosts),
        expect: request.expect,
        any_target: request.any_target,
    };
    let items = file::read(input::open(&new.file)?, &rules)
        .with_context(|| new.file.display().to_string())?;
    let total = items.len();
    let mut batches = in_requests(items)?.into_iter();
    let first = batches.next().unwrap_or_default();
    let mut sent = first.len();
    request.to_follow = u32::try_from(total - sent)?;
    request.items = Some(first);
    let mut list = client.call(Method::PUT, &path, &json!(request)).await?;
    let progress = Progress::start();
    for items in batches {
        progress.report(&format!("sent {sent} of {total} URLs"));
        sent += items.len();
        list = client
            .call(
                Method::POST,
                &format!("{path}/items"),
                &json!({"items": items}),
            )
            .await
            .context("the list is not whole yet; give the same command again")?;
    }
    drop(progress);
    output.show(&list, || describe(&site, &list))?;
    if client.host().is_some() {
        note("The next `indexwatch run` checks them.");
    }
    Ok(())
}

fn in_requests(items: Vec<Item>) -> Result<Vec<Vec<WatchlistItem>>> {
    let mut batches: Vec<Vec<WatchlistItem>> = Vec::new();
    let mut bytes = 0;
    for Item { url, target } in items {
        let item = WatchlistItem { url, target };
        let length = serde_json::to_vec(&item)?.len() + 1;
        match batches.last_mut() {
            Some(batch) if bytes + length <= BYTES_PER_REQUEST => batch.push(item),
            _ => {
                bytes = 0;
                batches.push(vec![item]);
            }
        }
        bytes += length;
    }
    Ok(batches)
}

async fn list(client: &Client, site: Option<&str>, output: Output) -> Result<()> {
    let mut lists = Vec::new();
    for id in client.site_ids(site).await? {
        for mut list in client.all(&format!("/v1/sites/{id}/watchlists")).await? {
            list["site"] = id.as_str().into();
            lists.push(list);
        }
    }
    output.show(&json!({"items": lists, "next_cursor": null}), || {
        let none = "No watchlists. `indexwatch watchlist add` makes one.";
        columns(
            &lists,
            &["site", "name", "expect", "total", "summary"],
            none,
        )
    })
}

/// The counts of a JSON object that are above zero, each with its key as the product's own type.
fn counts<T: serde::de::DeserializeOwned>(object: &Value) -> Vec<(T, String)> {
    let pairs = object.as_object().into_iter().flatten();
    pairs
        .filter(|(_, pages)| **pages != 0)
        .filter_map(|(key, pages)| {
            Some((
                serde_json::from_value(key.as_str().into()).ok()?,
                cell(pages),
            ))
        })
        .collect()
}

fn describe(site: &str, list: &Value) -> String {
    let name = text(&list["name"]);
    let mut lines = vec![
        format!(
            "{name}: expects {}, since {}",
            cell(&list["expect"]),
            cell(&list["since"])
        ),
        cell(&list["summary"]),
    ];
    for (outcome, pages) in counts::<Outcome>(&list["by_outcome"]) {
        lines.push(format!(
            "{}: {pages} (--outcome {outcome})",
            outcome.label()
        ));
    }
    for (miss, pages) in counts::<Miss>(&list["by_miss"]) {
        lines.push(format!(
            "To mend: {pages}, {} (--miss {miss}). {}",
            miss.label().to_lowercase(),
            next_step_for(miss)
        ));
    }
    if list["expect"] == "redirect" && !list["clicks"].is_null() {
        let [before, now, targets] =
            ["before", "now", "targets"].map(|field| cell(&list["clicks"][field]));
        lines.push(format!("Clicks in 28 days: the old pages had {before} and have {now}; their targets have {targets}."));
    }
    lines.push(format!(
        "Its pages: indexwatch urls {site} --watchlist {name}"
    ));
    lines.join("\n  ")
}
