//! A site's findings, and saying that one is intended or fixed.

use askama::Template;
use axum::response::Response;
use indexwatch_api::findings::{Finding, FindingFilter, FindingPatch};
use indexwatch_core::finding::FindingState;
use indexwatch_service::{findings, watchlists};
use strum::VariantArray;

use super::form::{Form, go_to, unknown_action};
use super::frame::{Frame, html};
use super::watchlists::page_of;
use super::words::{Counted, Prose, Shown, When};
use crate::auth::OnSite;
use crate::error::Result;
use crate::paging::Listing;

#[derive(Template)]
#[template(path = "findings.html")]
struct Findings {
    frame: Frame,
    state: FindingState,
    findings: Vec<Finding>,
    next: Option<String>,
}

pub async fn show(
    OnSite(site): OnSite,
    frame: Frame,
    listing: Listing<FindingFilter>,
) -> Result<Response> {
    let page = findings::list(&site, listing.filter, &listing.page).await?;
    Ok(html(&Findings {
        frame: frame.on(&site, "/findings"),
        state: listing.filter.state,
        findings: page.items,
        next: listing.link_to(page.next),
    }))
}

pub async fn act(OnSite(site): OnSite, form: Form) -> Result<Response> {
    let id = form.get("id").unwrap_or_default();
    let state = match form.action() {
        "fixed" => {
            let list = watchlists::fix(&site, id).await?;
            return Ok(go_to(form.htmx, &page_of(&site, &list)));
        }
        "accept" => FindingState::Accepted,
        "reopen" => FindingState::Open,
        _ => return Err(unknown_action()),
    };
    let patch = FindingPatch {
        state: Some(state),
        note: form.get("note").map(str::to_owned),
    };
    findings::change(&site, id, patch).await?;
    Ok(form.reload())
}
