//! URLs: lists, details, overrides, the queues and the export.

use axum::Json;
use axum::response::{IntoResponse, Response};
use indexwatch_core::url::filter::Filter;
use indexwatch_core::url::{Monitoring, Overrides, Tier};
use indexwatch_jobs::manage::urls;
use indexwatch_jobs::report::{self, QueueItem, QueueKind, UrlDetail, UrlView};
use serde::{Deserialize, Deserializer};
use serde_json::{Value, json};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::App;
use crate::caller::{Name, Visit};
use crate::error::Result;
use crate::extract::Body;
use crate::paging::{List, Listing, Paging};

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(list_urls))
        .routes(routes!(get_url, patch_url))
        .routes(routes!(get_metadata))
        .routes(routes!(list_queue))
        .routes(routes!(csv_page))
}

/// List a site's URLs, in the order of their ids
#[utoipa::path(get, path = "/v1/sites/{site}/urls", params(("site" = String, Path), Filter, Paging), responses((status = OK, body = List<UrlView>)))]
async fn list_urls(visit: Visit, listing: Listing<Filter>) -> Result<Json<List<UrlView>>> {
    Ok(listing.reply(
        report::urls(
            &visit.context,
            &visit.site,
            &listing.filter,
            listing.after.clone(),
            listing.limit,
        )
        .await?,
    ))
}

/// Read one URL with its history
#[utoipa::path(get, path = "/v1/sites/{site}/urls/{id}", params(("site" = String, Path), ("id" = String, Path)), responses((status = OK, body = UrlDetail)))]
async fn get_url(Visit { context, site, .. }: Visit, Name(id): Name) -> Result<Json<UrlDetail>> {
    Ok(Json(
        report::url_detail(&context, &site, &urls::get(&context, &site, &id).await?).await?,
    ))
}

/// `null` clears an override.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct UrlPatch {
    #[serde(default, deserialize_with = "given")]
    priority: Option<Option<u8>>,
    #[serde(default, deserialize_with = "given")]
    tier: Option<Option<Tier>>,
    #[serde(default, deserialize_with = "given")]
    monitoring: Option<Option<Monitoring>>,
}

/// Tells a field that is `null` from one that is absent.
fn given<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> std::result::Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}

/// Set or clear a URL's priority, tier or monitoring
#[utoipa::path(patch, path = "/v1/sites/{site}/urls/{id}", params(("site" = String, Path), ("id" = String, Path)), request_body = UrlPatch, responses((status = OK, body = UrlView)))]
async fn patch_url(
    Visit { context, site, .. }: Visit,
    Name(id): Name,
    Body(patch): Body<UrlPatch>,
) -> Result<Json<UrlView>> {
    let overrides = Overrides {
        priority: patch.priority,
        tier: patch.tier,
        monitoring: patch.monitoring,
    };
    let records = urls::set_overrides(
        &context,
        &site,
        &[urls::get(&context, &site, &id).await?.id()],
        overrides,
    )
    .await?;
    Ok(Json(
        report::views(&context, &site, &records)
            .await?
            .pop()
            .ok_or_else(urls::not_found)?,
    ))
}

/// Ask the Indexing API what it remembers of a URL
///
/// `metadata` is null for most projects even after a successful notice.
#[utoipa::path(get, path = "/v1/sites/{site}/urls/{id}/metadata", params(("site" = String, Path), ("id" = String, Path)), responses((status = OK, body = Object)))]
async fn get_metadata(
    Visit {
        context,
        caller,
        site,
    }: Visit,
    Name(id): Name,
) -> Result<Json<Value>> {
    caller.require_admin()?;
    let record = urls::get(&context, &site, &id).await?;
    Ok(Json(
        json!({"url": record.url, "metadata": urls::metadata(&context, &site, &record).await?}),
    ))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct QueueFilter {
    #[serde(default)]
    #[param(inline, required = false)]
    pub kind: QueueKind,
}

/// List the due URLs in the order in which they will be worked
#[utoipa::path(get, path = "/v1/sites/{site}/queue", params(("site" = String, Path), QueueFilter, Paging), responses((status = OK, body = List<QueueItem>)))]
async fn list_queue(visit: Visit, listing: Listing<QueueFilter>) -> Result<Json<List<QueueItem>>> {
    Ok(listing.reply(
        report::queue(
            &visit.context,
            &visit.site,
            listing.filter.kind,
            listing.after.clone(),
            listing.limit,
        )
        .await?,
    ))
}

/// Export URLs as CSV
///
/// Pages are chained by `Link: rel="next"`. Only the first has the header row.
#[utoipa::path(get, path = "/v1/sites/{site}/export.csv", operation_id = "export_urls", params(("site" = String, Path), Filter, ("cursor" = Option<String>, Query)), responses((status = OK, body = String, content_type = "text/csv")))]
pub async fn csv_page(visit: Visit, listing: Listing<Filter>) -> Result<Response> {
    let (csv, next) = report::export(
        &visit.context,
        &visit.site,
        &listing.filter,
        listing.after.clone(),
    )
    .await?;

    let headers = [
        ("content-type", "text/csv; charset=utf-8".to_owned()),
        (
            "content-disposition",
            format!("attachment; filename=\"{}.csv\"", visit.site.id()),
        ),
    ];
    Ok((headers, listing.link_header(next), csv).into_response())
}
