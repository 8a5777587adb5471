//! Serves the REST API and the dashboard behind API Gateway.

use chrono::TimeDelta;
use indexwatch_web::App;

#[tokio::main]
async fn main() -> Result<(), lambda_http::Error> {
    indexwatch_web::prepare_router();
    let host = indexwatch_aws::start().await?;
    // API Gateway gives up after 30 seconds.
    let app = App {
        services: host.services,
        admin_token: host.admin_token,
        request_time: TimeDelta::seconds(28),
    };
    lambda_http::run(indexwatch_web::router(app)).await
}
