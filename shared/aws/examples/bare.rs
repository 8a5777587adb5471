//! The start-up benchmark's floor: a function that only builds the SDK clients.

use lambda_runtime::{LambdaEvent, service_fn};
use serde_json::Value;

#[tokio::main]
async fn main() -> Result<(), lambda_runtime::Error> {
    let config = aws_config::from_env().load().await;
    let clients = (
        aws_sdk_dynamodb::Client::new(&config),
        aws_sdk_sqs::Client::new(&config),
        aws_sdk_secretsmanager::Client::new(&config),
    );
    std::hint::black_box(&clients);
    lambda_runtime::run(service_fn(async |event: LambdaEvent<Value>| {
        Ok::<_, String>(event.payload)
    }))
    .await
}
