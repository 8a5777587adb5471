//! The pages that Google shows and that we do not watch.

use askama::Template;
use axum::response::Response;
use indexwatch_api::unlisted::{UnlistedPage, WatchRequest};
use indexwatch_core::text::count;
use indexwatch_service::unlisted;

use super::form::Form;
use super::frame::{Frame, html, with_list_refreshed};
use super::pager::Pager;
use super::words::Shown;
use crate::auth::OnSite;
use crate::error::{ApiError, Result};
use crate::paging::Listing;

#[derive(Template)]
#[template(path = "unlisted.html")]
struct UnlistedPages {
    frame: Frame,
    items: Vec<UnlistedPage>,
    pager: Pager,
}

pub async fn show(OnSite(site): OnSite, frame: Frame, listing: Listing) -> Result<Response> {
    let page = unlisted::list(&site, &listing.page).await?;
    let pager = Pager::of(&page, |place| listing.link_to(place));
    Ok(html(&UnlistedPages {
        frame: frame.on(&site, "/urls"),
        items: page.items,
        pager,
    }))
}

pub async fn watch(OnSite(site): OnSite, form: Form) -> Result<Response> {
    let request = match form.action() {
        "all" => WatchRequest {
            all: true,
            urls: Vec::new(),
        },
        _ if form.get("url").is_none() => return Err(ApiError::invalid("Tick the pages first.")),
        _ => WatchRequest {
            all: false,
            urls: form.owned("url"),
        },
    };
    let done = unlisted::watch(&site, request).await?;
    let mut said = format!(
        "Now watching {}, to be inspected in turn.",
        count(done.watched, "more page")
    );
    if done.left > 0 {
        said += &format!(
            " Time ran out before the other {}: press the button again.",
            done.left.shown()
        );
    }
    Ok(with_list_refreshed(form.say(vec![said], true)))
}
