//! Serves the REST API, the dashboard, share links and MCP behind API Gateway.

use chrono::TimeDelta;
use indexwatch_service::Service;

#[tokio::main]
async fn main() -> Result<(), lambda_http::Error> {
    let host = indexwatch_aws::start().await?;
    // API Gateway gives up after 30 seconds.
    let service = Service::new(host.services, host.admin_token, TimeDelta::seconds(28));
    lambda_http::run(indexwatch_web::router(service)).await
}
