//! A site's watchlists, the page of each, and the forms that make and change them.

use askama::Template;
use axum::response::Response;
use indexwatch_api::notes::Note;
use indexwatch_api::paging::PageRequest;
use indexwatch_api::url_query::UrlQuery;
use indexwatch_api::watchlists::{ListDay, Watchlist, WatchlistRequest};
use indexwatch_core::finding::next_step_for;
use indexwatch_core::settings::slug;
use indexwatch_core::time::rfc3339;
use indexwatch_core::watchlist::{Expectation, Outcome};
use indexwatch_service::{Error, SiteAccess, notes, urls, watchlists};
use serde::Deserialize;
use strum::VariantArray;

use super::chart::{Column, Split, columns, marks_over};
use super::form::{Form, Upload, go_to, unknown_action};
use super::frame::{Frame, html};
use super::words::{Counted, Prose, Shown, When};
use crate::auth::{Name, OnSite};
use crate::error::{ApiError, Result};
use crate::extract::{Query, from_pairs, pairs};

/// The URLs that a new list is to have, when someone comes from a filtered list of them.
struct Chosen {
    filter: String,
    urls: u64,
}

#[derive(Template)]
#[template(path = "watchlists.html")]
struct Watchlists {
    frame: Frame,
    lists: Vec<Watchlist>,
    chosen: Option<Chosen>,
}

#[derive(Template)]
#[template(path = "watchlist.html")]
struct ListPage {
    frame: Frame,
    list: Watchlist,
    notes: Vec<Note>,
}

fn split_of(day: &ListDay) -> Split {
    Split {
        indexed: day.met,
        out: day.wrong,
        unchecked: day.total.saturating_sub(day.met + day.wrong),
    }
}

impl ListPage {
    fn columns(&self) -> Vec<Column> {
        columns(
            self.list
                .days
                .iter()
                .map(|day| (day.day, split_of(day)))
                .collect(),
        )
    }

    fn peak(&self) -> u64 {
        self.list
            .days
            .iter()
            .map(|day| day.total)
            .max()
            .unwrap_or(0)
    }

    fn is_migration(&self) -> bool {
        self.list.expect == Expectation::Redirect
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Wanted {
    filter: Option<String>,
}

pub async fn list(
    OnSite(site): OnSite,
    frame: Frame,
    Query(wanted): Query<Wanted>,
) -> Result<Response> {
    let mut chosen = None;
    if let Some(filter) = wanted.filter {
        let query: UrlQuery = from_pairs(pairs(filter.as_bytes()))?;
        let urls = urls::list(&site, &query, &PageRequest::first(1))
            .await?
            .total;
        chosen = Some(Chosen { filter, urls });
    }
    let lists = watchlists::list(&site, &PageRequest::first(usize::MAX))
        .await?
        .items;
    Ok(html(&Watchlists {
        frame: frame.on(&site, "/watchlists"),
        lists,
        chosen,
    }))
}

pub async fn show(OnSite(site): OnSite, Name(name): Name, frame: Frame) -> Result<Response> {
    let list = watchlists::get(&site, &name).await?;
    Ok(html(&ListPage {
        frame: frame.on(&site, "/watchlists"),
        list,
        notes: notes::all(&site).await?,
    }))
}

pub fn page_of(site: &SiteAccess, list: &Watchlist) -> String {
    format!("/sites/{}/watchlists/{}", site.id(), list.name)
}

async fn free_name(site: &SiteAccess, upload: &Upload) -> Result<String> {
    let stem = upload
        .file
        .as_ref()
        .and_then(|file| file.name.split('.').next());
    let name = slug(upload.form.get("name").or(stem).unwrap_or_default());
    if name.is_empty() {
        return Err(ApiError::invalid(
            "Give the list a name, with a Latin letter or a digit in it.",
        ));
    }
    match watchlists::get(site, &name).await {
        Err(Error::NotFound(_)) => Ok(name),
        Err(error) => Err(error.into()),
        Ok(_) => Err(ApiError::invalid(format!(
            "There is a list called \"{name}\" already. Choose another name, or upload the file on that list's page."
        ))),
    }
}

pub async fn create(OnSite(site): OnSite, upload: Upload) -> Result<Response> {
    let form = &upload.form;
    let is_chosen = |expect: &&Expectation| form.get("expect") == Some(expect.into_str());
    let expect = Expectation::VARIANTS.iter().find(is_chosen);
    let request = WatchlistRequest {
        expect: *expect.ok_or(ApiError::invalid("Choose what you expect of these pages."))?,
        since: form.get("since").map(str::to_owned),
        filter: form.get("filter").map(str::to_owned),
        any_target: form.get("any_target").is_some(),
        ..WatchlistRequest::default()
    };
    let name = free_name(&site, &upload).await?;
    let list = if request.filter.is_some() {
        watchlists::put(&site, &name, request).await?
    } else {
        watchlists::put_file(&site, &name, request, upload.file_or_text("urls")?).await?
    };
    Ok(go_to(form.htmx, &page_of(&site, &list)))
}

pub async fn upload_again(
    OnSite(site): OnSite,
    Name(name): Name,
    upload: Upload,
) -> Result<Response> {
    let bytes = upload.file_or_text("urls")?;
    let list = match upload.form.action() {
        "add" => watchlists::add_file(&site, &name, bytes).await?,
        "replace" => {
            let old = watchlists::get(&site, &name).await?;
            let request = WatchlistRequest {
                expect: old.expect,
                since: Some(rfc3339(old.since)),
                any_target: old.any_target,
                ..WatchlistRequest::default()
            };
            watchlists::put_file(&site, &name, request, bytes).await?
        }
        _ => return Err(unknown_action()),
    };
    Ok(go_to(upload.form.htmx, &page_of(&site, &list)))
}

pub async fn act(OnSite(site): OnSite, Name(name): Name, form: Form) -> Result<Response> {
    match form.action() {
        "fetch" => {
            watchlists::fetch(&site, &name).await?;
            Ok(form.reload())
        }
        "remove" => {
            watchlists::remove(&site, &name).await?;
            Ok(go_to(
                form.htmx,
                &format!("/sites/{}/watchlists", site.id()),
            ))
        }
        _ => Err(unknown_action()),
    }
}
