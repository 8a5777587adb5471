//! The two queues, in order, with their reasons.

use askama::Template;
use axum::response::Response;
use indexwatch_core::settings::IndexingMode;
use indexwatch_jobs::report::{self, QueueItem, QueueKind};

use super::frame::{Frame, Shown, html};
use crate::api::QueueFilter;
use crate::caller::Visit;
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
    Visit { context, site, .. }: Visit,
    frame: Frame,
    listing: Listing<QueueFilter>,
) -> Result<Response> {
    let page = report::queue(
        &context,
        &site,
        listing.filter.kind,
        listing.after.clone(),
        listing.limit,
    )
    .await?;
    let (submitting, api_off) = (
        listing.filter.kind == QueueKind::Submit,
        site.settings.indexing_api.mode == IndexingMode::Off,
    );
    Ok(html(&QueuePage {
        frame: frame.on(&site, "/queue"),
        submitting,
        api_off,
        items: page.items,
        next: listing.next_link(page.next),
    }))
}
