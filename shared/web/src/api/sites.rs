//! Sites: their settings, totals and health.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::IntoResponse;
use chrono::{DateTime, Utc};
use indexwatch_core::settings::Settings;
use indexwatch_jobs::doctor::{self, Diagnosis};
use indexwatch_jobs::manage::sites::{self, ImportReport};
use indexwatch_jobs::report::{self, SitemapView, Stats};
use indexwatch_store::Page;
use indexwatch_store::items::{Site, Snapshot};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::App;
use crate::caller::{Admin, Caller, Visit};
use crate::error::Result;
use crate::extract::{Body, Query, Raw};
use crate::paging::{List, Listing, Paging};

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(list_sites, create_site))
        .routes(routes!(import_sites))
        .routes(routes!(get_site, patch_site, delete_site))
        .routes(routes!(get_stats))
        .routes(routes!(list_sitemaps))
        .routes(routes!(list_snapshots))
        .routes(routes!(run_doctor))
}

#[derive(Serialize, ToSchema)]
#[serde(untagged)]
enum SiteView {
    Whole {
        #[serde(flatten)]
        settings: Box<Settings>,
        created_at: DateTime<Utc>,
        warnings: Vec<String>,
        /// A restore of it has begun and not ended.
        restoring: bool,
        /// Its stored settings are damaged, so those shown are defaults. It can only be removed.
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        #[schema(required = false)]
        unreadable: bool,
    },
    /// What a read-only token sees.
    Named { id: String, url: String },
}

fn view(caller: &Caller, site: Site) -> SiteView {
    let Site {
        settings,
        created_at,
        state,
        ..
    } = site;
    match caller {
        Caller::Admin => SiteView::Whole {
            warnings: settings.warnings(),
            settings: Box::new(settings),
            created_at,
            restoring: state.restoring,
            unreadable: state.unreadable.is_some(),
        },
        Caller::Reader(_) => SiteView::Named {
            id: settings.id,
            url: settings.url,
        },
    }
}

/// So that a site which was read can be sent back.
fn without_read_only(mut body: Value) -> Value {
    body.as_object_mut().into_iter().for_each(|fields| {
        fields.retain(|name, _| !["created_at", "warnings", "restoring"].contains(&name.as_str()))
    });
    body
}

/// List sites
#[utoipa::path(get, path = "/v1/sites", params(Paging), responses((status = OK, body = List<SiteView>)))]
async fn list_sites(
    State(app): State<App>,
    caller: Caller,
    listing: Listing,
) -> Result<Json<List<SiteView>>> {
    // Filtered before paging, since a cursor holds a site's id.
    let mut sites = app.context().sites().await?;
    sites.retain(|site| {
        caller.sees(site)
            && listing
                .after
                .as_deref()
                .is_none_or(|after| site.id() > after)
    });
    let next = (sites.len() > listing.limit).then(|| sites[listing.limit - 1].id().to_owned());
    Ok(listing.reply(Page {
        items: sites
            .into_iter()
            .take(listing.limit)
            .map(|site| view(&caller, site))
            .collect(),
        next,
    }))
}

/// Store a site
///
/// Nothing is fetched until the next tick or run.
#[utoipa::path(post, path = "/v1/sites", request_body = Settings, responses((status = CREATED, body = SiteView)))]
async fn create_site(Admin(context): Admin, Body(body): Body<Value>) -> Result<impl IntoResponse> {
    let site = sites::create(&context, without_read_only(body)).await?;
    Ok((
        StatusCode::CREATED,
        [("location", format!("/v1/sites/{}", site.id()))],
        Json(view(&Caller::Admin, site)),
    ))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct ImportDefaults {
    /// For rows that name none.
    credential: Option<String>,
}

/// Add the sites in a CSV file with a `url` column
#[utoipa::path(post, path = "/v1/site-imports", params(ImportDefaults), request_body(content = String, content_type = "text/csv"), responses((status = OK, body = ImportReport)))]
async fn import_sites(
    Admin(context): Admin,
    Query(defaults): Query<ImportDefaults>,
    Raw(csv): Raw,
) -> Result<Json<ImportReport>> {
    Ok(Json(
        sites::import(&context, &csv, defaults.credential.as_deref()).await?,
    ))
}

/// Read a site's settings
#[utoipa::path(get, path = "/v1/sites/{site}", params(("site" = String, Path)), responses((status = OK, body = SiteView)))]
async fn get_site(visit: Visit) -> Json<SiteView> {
    Json(view(&visit.caller, visit.site))
}

/// Change a site's settings with a JSON merge patch
#[utoipa::path(patch, path = "/v1/sites/{site}", params(("site" = String, Path)), request_body = Object, responses((status = OK, body = SiteView)))]
async fn patch_site(visit: Visit, Body(patch): Body<Value>) -> Result<Json<SiteView>> {
    Ok(Json(view(
        &visit.caller,
        sites::patch(&visit.context, &visit.site, &without_read_only(patch)).await?,
    )))
}

/// Delete a site
///
/// Its data goes over the next ticks or runs.
#[utoipa::path(delete, path = "/v1/sites/{site}", params(("site" = String, Path)), responses((status = ACCEPTED, body = Object)))]
async fn delete_site(visit: Visit) -> Result<(StatusCode, Json<Value>)> {
    sites::delete(&visit.context, &visit.site).await?;
    Ok((
        StatusCode::ACCEPTED,
        Json(json!({"id": visit.site.id(), "deleted": true})),
    ))
}

/// Read a site's totals, quota and problems
#[utoipa::path(get, path = "/v1/sites/{site}/stats", params(("site" = String, Path)), responses((status = OK, body = Stats)))]
async fn get_stats(
    Visit {
        context,
        caller,
        site,
    }: Visit,
) -> Result<Json<Stats>> {
    Ok(Json(caller.stats(
        report::stats(&context, &site, &context.sites().await?).await?,
    )))
}

/// List a site's sitemap files
#[utoipa::path(get, path = "/v1/sites/{site}/sitemaps", params(("site" = String, Path), Paging), responses((status = OK, body = List<SitemapView>)))]
async fn list_sitemaps(visit: Visit, listing: Listing) -> Result<Json<List<SitemapView>>> {
    Ok(listing.reply(
        report::sitemaps(
            &visit.context,
            &visit.site,
            listing.after.clone(),
            listing.limit,
        )
        .await?,
    ))
}

/// List a site's daily totals, newest first
#[utoipa::path(get, path = "/v1/sites/{site}/snapshots", params(("site" = String, Path), Paging), responses((status = OK, body = List<Snapshot>)))]
async fn list_snapshots(visit: Visit, listing: Listing) -> Result<Json<List<Snapshot>>> {
    Ok(listing.reply_with(
        visit
            .context
            .store
            .list(&visit.site.keys().snapshots(), listing.newest_first())
            .await?,
        |snapshot| snapshot,
    ))
}

/// Try everything that a site depends on
#[utoipa::path(post, path = "/v1/sites/{site}/doctor", params(("site" = String, Path)), responses((status = OK, body = Diagnosis)))]
async fn run_doctor(visit: Visit) -> Result<Json<Diagnosis>> {
    Ok(Json(doctor::examine(&visit.context, &visit.site).await?))
}
