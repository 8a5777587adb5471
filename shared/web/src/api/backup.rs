//! Backup and restore, in pages that fit API Gateway.

use axum::Json;
use axum::http::StatusCode;
use indexwatch_jobs::backup::{self, Record};
use serde::Deserialize;
use serde_json::Value;
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::App;
use crate::caller::Admin;
use crate::error::{ApiError, Result};
use crate::extract::Body;
use crate::paging::{List, Listing, Paging};

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(read_backup))
        .routes(routes!(restore_backup))
}

/// Read everything but secrets, as backup records
#[utoipa::path(get, path = "/v1/backup", params(Paging), responses((status = OK, body = Object)))]
async fn read_backup(Admin(context): Admin, listing: Listing) -> Result<Json<List<Record>>> {
    Ok(listing.reply(backup::page(&context, listing.after.clone(), listing.limit).await?))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct RestoreBatch {
    /// In the backup's order.
    records: Vec<Value>,
}

/// Write a batch of backup records
#[utoipa::path(post, path = "/v1/restore", request_body = RestoreBatch, responses((status = NO_CONTENT)))]
async fn restore_backup(
    Admin(context): Admin,
    Body(batch): Body<RestoreBatch>,
) -> Result<StatusCode> {
    let read = |(index, value)| {
        Record::read(value)
            .map_err(|cause| ApiError::invalid(format!("`records[{index}]`: {cause}")))
    };
    let records = batch
        .records
        .into_iter()
        .enumerate()
        .map(read)
        .collect::<Result<_>>()?;
    Ok(backup::restore(&context, records)
        .await
        .map(|()| StatusCode::NO_CONTENT)?)
}
