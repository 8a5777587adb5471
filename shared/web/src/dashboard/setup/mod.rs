//! An admin's pages: Google and sites, alerts, people, and credentials.

mod alerts;
mod credentials;
mod google;
mod people;
mod sites;

use axum::Router;
use axum::routing::{get, post};
use indexwatch_service::Service;

pub fn router() -> Router<Service> {
    Router::new()
        .route("/setup", get(sites::show))
        .route("/setup/sites", post(sites::add))
        .route("/setup/sites/preview", post(sites::preview))
        .route("/setup/google", post(google::begin))
        .route(google::CALLBACK, get(google::finish))
        .route(
            "/setup/credentials/{name}/sites",
            post(credentials::move_sites),
        )
        .route("/setup/alerts", get(alerts::show).post(alerts::set))
        .route("/setup/tokens", get(people::show).post(people::act))
        .route(
            "/setup/credentials",
            get(credentials::show).post(credentials::store),
        )
        .route("/setup/credentials/{name}", post(credentials::delete))
        .route(
            "/setup/credentials/{name}/properties",
            get(sites::properties),
        )
}
