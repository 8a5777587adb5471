//! The dashboard: pages rendered on the server, with htmx for what updates in place.

mod chart;
mod form;
mod frame;
mod portfolio;
mod publishing;
mod queue;
mod session;
mod settings;
mod setup;
mod site;
mod urls;

use axum::routing::{get, post};
use axum::{Router, middleware};

use crate::{App, api};

pub fn router(app: &App) -> Router<App> {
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
        .route("/setup", get(setup::show))
        .route("/setup/credentials", post(setup::add_credential))
        .route(
            "/setup/credentials/{name}/properties",
            get(setup::list_properties),
        )
        .route("/setup/sites", post(setup::add_sites))
        .route("/setup/tokens", post(setup::change_tokens))
        .route("/sites/{site}", get(site::show))
        .route("/sites/{site}/actions", post(site::act))
        .route("/sites/{site}/urls", get(urls::list).post(urls::act))
        .route("/sites/{site}/urls/{id}", get(urls::show))
        .route("/sites/{site}/urls/{id}/metadata", get(urls::metadata))
        .route("/sites/{site}/checks/{id}", get(urls::check_progress))
        .route("/sites/{site}/export.csv", get(api::csv_page))
        .route("/sites/{site}/queue", get(queue::show))
        .route(
            "/sites/{site}/publishing",
            get(publishing::show).post(publishing::act),
        )
        .route("/sites/{site}/changelog.md", get(api::get_changelog))
        .route(
            "/sites/{site}/settings",
            get(settings::show).post(settings::save),
        )
        .route("/sites/{site}/doctor", post(settings::doctor))
        .route_layer(middleware::from_fn_with_state(
            app.clone(),
            session::require,
        ))
        .route("/signin", get(session::sign_in_page).post(session::sign_in))
        .route("/signout", post(session::sign_out))
        .route_layer(middleware::from_fn(frame::errors_as_pages))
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
