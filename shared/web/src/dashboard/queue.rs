//! The two queues, in order, with their reasons.

use askama::Template;
use axum::response::Response;
use indexwatch_api::queue::{QueueFilter, QueueItem, QueueKind};
use indexwatch_service::queue;

use super::frame::{Frame, html};
use super::words::{Prose, Shown};
use crate::auth::OnSite;
use crate::error::Result;
use crate::paging::Listing;

#[derive(Template)]
#[template(path = "queue.html")]
struct QueuePage {
    frame: Frame,
    submitting: bool,
    api_off: bool,
    items: Vec<QueueItem>,
    next: Option<String>,
}

pub async fn show(
    OnSite(site): OnSite,
    frame: Frame,
    listing: Listing<QueueFilter>,
) -> Result<Response> {
    let page = queue::list(&site, listing.filter.kind, &listing.page).await?;
    Ok(html(&QueuePage {
        frame: frame.on(&site, "/queue"),
        submitting: listing.filter.kind == QueueKind::Submit,
        api_off: !queue::uses_indexing_api(&site),
        items: page.items,
        next: listing.link_to(page.next),
    }))
}
