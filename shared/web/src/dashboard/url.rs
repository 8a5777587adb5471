//! One URL's page, and the progress of a check.

use askama::Template;
use axum::http::HeaderMap;
use axum::response::{IntoResponse, Response};
use indexwatch_api::activity::CheckView;
use indexwatch_api::urls::UrlDetail;
use indexwatch_core::record::Monitoring;
use indexwatch_core::url::readable;
use indexwatch_core::work::Progress;
use indexwatch_service::{SiteAccess, checks, urls};

use super::frame::{Frame, html, with_list_refreshed};
use super::message::Message;
use super::words::{Prose, Shown, When};
use crate::auth::{Name, OnSite};
use crate::error::Result;

#[derive(Template)]
#[template(path = "url.html", blocks = ["facts"])]
struct UrlPage {
    frame: Frame,
    page: UrlDetail,
    /// The facts go to htmx on their own, to replace those on the page.
    swap: bool,
}

impl UrlPage {
    fn readable(&self, url: &str) -> String {
        readable(url).into_owned()
    }

    fn canonical(&self, url: &Option<String>) -> String {
        url.as_deref().map(|url| self.readable(url)).shown()
    }
}

pub async fn show(OnSite(site): OnSite, frame: Frame, Name(id): Name) -> Result<Response> {
    let page = urls::detail(&site, &id).await?;
    Ok(html(&UrlPage {
        frame: frame.on(&site, "/urls"),
        page,
        swap: false,
    }))
}

#[derive(Template)]
#[template(path = "check.html", blocks = ["progress"])]
struct CheckPage {
    frame: Frame,
    check: CheckView,
    done: bool,
}

pub async fn check_progress(
    OnSite(site): OnSite,
    frame: Frame,
    Name(id): Name,
    headers: HeaderMap,
) -> Result<Response> {
    progress(&site, frame, &id, headers.contains_key("hx-request")).await
}

pub(super) async fn progress(
    site: &SiteAccess,
    frame: Frame,
    id: &str,
    htmx: bool,
) -> Result<Response> {
    let check = checks::get(site, id).await?;
    let page = CheckPage {
        frame: frame.on(site, "/urls"),
        done: check.state == Progress::Done,
        check,
    };
    match &page.check.items[..] {
        _ if !htmx => Ok(html(&page)),
        [one] if page.done => {
            let detail = urls::detail(site, &one.url.id).await?;
            let result = page.as_progress().to_string();
            let facts = UrlPage {
                frame: page.frame,
                page: detail,
                swap: true,
            };
            let both = axum::response::Html(format!("{result}{}", facts.as_facts()));
            Ok(with_list_refreshed(both.into_response()))
        }
        _ if page.done => Ok(with_list_refreshed(html(&page.as_progress()))),
        _ => Ok(html(&page.as_progress())),
    }
}

pub async fn metadata(
    OnSite(site): OnSite,
    Name(id): Name,
    headers: HeaderMap,
) -> Result<Response> {
    let said = match urls::metadata(&site, &id).await?.metadata {
        Some(metadata) => format!("The Indexing API remembers: {metadata}"),
        None => {
            "The Indexing API has no record of it. Most projects get this answer even after a successful notice.".into()
        }
    };
    Ok(Message::new(vec![said], true).respond(headers.contains_key("hx-request")))
}
