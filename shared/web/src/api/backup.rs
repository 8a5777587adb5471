//! Backup and restore, in pages that fit API Gateway.

use axum::Json;
use axum::http::StatusCode;
use indexwatch_api::backup::RestoreBatch;
use indexwatch_api::paging::{List, Paging};
use indexwatch_service::backup::{self, Record};

use super::group::{Group, group};
use crate::auth::Caller;
use crate::error::Result;
use crate::extract::Body;
use crate::paging::Listing;

pub const ROUTES: Group = group!(read_backup, restore_backup);

/// Read everything but secrets, as backup records
#[utoipa::path(
    get,
    path = "/v1/backup",
    params(Paging),
    responses((status = OK, body = Object)),
)]
async fn read_backup(Caller(actor): Caller, listing: Listing) -> Result<Json<List<Record>>> {
    Ok(listing.reply(backup::page(&actor, &listing.page).await?))
}

/// Write a batch of backup records
#[utoipa::path(
    post,
    path = "/v1/restore",
    request_body = RestoreBatch,
    responses((status = NO_CONTENT)),
)]
async fn restore_backup(
    Caller(actor): Caller,
    Body(batch): Body<RestoreBatch>,
) -> Result<StatusCode> {
    backup::restore(&actor, batch).await?;
    Ok(StatusCode::NO_CONTENT)
}
