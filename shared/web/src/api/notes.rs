//! Dated notes.

use axum::Json;
use axum::http::StatusCode;
use indexwatch_api::notes::{NewNote, Note};
use indexwatch_api::paging::{List, Paging};
use indexwatch_service::notes;

use super::group::{Group, group};
use crate::auth::{Name, OnSite};
use crate::error::Result;
use crate::extract::Body;
use crate::paging::Listing;

pub const ROUTES: Group = group!(list_notes, add_note, delete_note);

/// List a site's notes, the latest day first
#[utoipa::path(
    get,
    path = "/v1/sites/{site}/notes",
    params(("site" = String, Path), Paging),
    responses((status = OK, body = List<Note>)),
)]
async fn list_notes(OnSite(site): OnSite, listing: Listing) -> Result<Json<List<Note>>> {
    Ok(listing.reply(notes::list(&site, &listing.page).await?))
}

/// Add a note, which the site's charts show
#[utoipa::path(
    post,
    path = "/v1/sites/{site}/notes",
    params(("site" = String, Path)),
    request_body = NewNote,
    responses((status = CREATED, body = Note)),
)]
async fn add_note(
    OnSite(site): OnSite,
    Body(new): Body<NewNote>,
) -> Result<(StatusCode, Json<Note>)> {
    Ok((StatusCode::CREATED, Json(notes::add(&site, new).await?)))
}

/// Delete a note
#[utoipa::path(
    delete,
    path = "/v1/sites/{site}/notes/{id}",
    params(("site" = String, Path), ("id" = String, Path)),
    responses((status = NO_CONTENT)),
)]
async fn delete_note(OnSite(site): OnSite, Name(id): Name) -> Result<StatusCode> {
    notes::delete(&site, &id).await?;
    Ok(StatusCode::NO_CONTENT)
}
