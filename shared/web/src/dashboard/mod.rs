//! The dashboard: pages rendered on the server, with htmx for what updates in place.

mod activity;
mod bulk;
mod chart;
mod choice;
mod destinations;
mod findings;
mod form;
mod frame;
mod matrix;
mod mend;
mod message;
mod notes;
mod pager;
mod portfolio;
mod publishing;
mod publishing_setup;
mod queue;
mod reports;
mod segments;
mod session;
mod settings;
mod setup;
mod site;
mod sitemaps;
mod time_to_index;
mod unlisted;
mod url;
mod urls;
mod watchlists;
mod words;

use axum::routing::{get, post};
use axum::{Router, middleware};
use indexwatch_service::Service;

use crate::api;
pub use message::no_such_page;

pub fn router(service: &Service) -> Router<Service> {
    let asset = |kind: &'static str, body: &'static str| {
        get(async move || {
            (
                [("content-type", kind), ("cache-control", "max-age=600")],
                body,
            )
        })
    };
    Router::new()
        .route("/", get(portfolio::show))
        .merge(setup::router())
        .route("/sites/{site}", get(site::show))
        .route("/sites/{site}/actions", post(site::act))
        .route("/sites/{site}/urls", get(urls::list).post(bulk::act))
        .route("/sites/{site}/urls/{id}", get(url::show))
        .route("/sites/{site}/urls/{id}/metadata", get(url::metadata))
        .route("/sites/{site}/checks/{id}", get(url::check_progress))
        .route(
            "/sites/{site}/export.csv",
            get(api::csv_page).post(bulk::export),
        )
        .route(
            "/sites/{site}/segments",
            get(segments::show).post(segments::act),
        )
        .route(
            "/sites/{site}/unlisted",
            get(unlisted::show).post(unlisted::watch),
        )
        .route(
            "/sites/{site}/findings",
            get(findings::show).post(findings::act),
        )
        .route(
            "/sites/{site}/watchlists",
            get(watchlists::list).post(watchlists::create),
        )
        .route(
            "/sites/{site}/watchlists/{name}",
            get(watchlists::show).post(watchlists::act),
        )
        .route(
            "/sites/{site}/watchlists/{name}/items",
            post(watchlists::upload_again),
        )
        .route("/sites/{site}/time-to-index", get(time_to_index::show))
        .route("/sites/{site}/sitemaps", get(sitemaps::show))
        .route("/sites/{site}/activity", get(activity::show))
        .route("/sites/{site}/queue", get(queue::show))
        .route(
            "/sites/{site}/publishing",
            get(publishing::show).post(publishing::act),
        )
        .route("/sites/{site}/publishing/pages", get(publishing::pages))
        .route(
            "/sites/{site}/publishing/setup",
            get(publishing_setup::show).post(publishing_setup::save),
        )
        .route("/sites/{site}/changelog.md", get(api::get_changelog))
        .route(
            "/sites/{site}/settings",
            get(settings::show).post(settings::save),
        )
        .route("/sites/{site}/notes", get(notes::show).post(notes::act))
        .route(
            "/sites/{site}/reports",
            get(reports::show).post(reports::act),
        )
        .route(
            "/sites/{site}/reports/{id}/report.html",
            get(api::reports::get_report_file),
        )
        .route(
            "/sites/{site}/report.html",
            get(api::reports::preview_report),
        )
        .route("/sites/{site}/alert-test", post(settings::test_alerts))
        .route("/sites/{site}/doctor", post(settings::doctor))
        .route_layer(middleware::from_fn_with_state(
            service.clone(),
            session::require,
        ))
        .route("/signin", get(session::sign_in_page).post(session::sign_in))
        .route("/signout", post(session::sign_out))
        .route_layer(middleware::from_fn(message::errors_as_pages))
        .route(
            "/assets/app.css",
            asset("text/css", include_str!("../../assets/app.css")),
        )
        .route(
            "/assets/app.js",
            asset("text/javascript", include_str!("../../assets/app.js")),
        )
        .route(
            "/assets/htmx.min.js",
            asset("text/javascript", include_str!("../../assets/htmx.min.js")),
        )
        .route(
            "/assets/icon.svg",
            asset("image/svg+xml", include_str!("../../assets/icon.svg")),
        )
}
