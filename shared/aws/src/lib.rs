//! The AWS host: SQS, Secrets Manager, logs and Lambda events.
//!
//! Internal to indexwatch: this API may change in any release.

mod event;
mod logs;
mod queue;
mod secrets;

use std::sync::Arc;

use anyhow::{Context as _, Result};
use chrono::TimeDelta;
pub use event::handle;
use indexwatch_clients::{Clients, Endpoints};
use indexwatch_jobs::schedule::Duty;
use indexwatch_jobs::{AdminToken, Anonymous, Context, Services, SystemClock};
use indexwatch_store::Store;
use lambda_runtime::{LambdaEvent, service_fn};
pub use queue::Sqs;
use serde_json::Value;

pub struct Host {
    pub services: Arc<Services>,
    pub admin_token: Arc<dyn AdminToken>,
}

#[expect(
    clippy::disallowed_methods,
    reason = "a function's settings come from its environment"
)]
fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

fn required(name: &str) -> Result<String> {
    variable(name).with_context(|| format!("{name} is not set; deploy with infra/template.yaml"))
}

/// Starts logging and builds the clients, once for each cold start.
pub async fn start() -> Result<Host> {
    logs::start(
        variable("INDEXWATCH_LOG_LEVEL"),
        variable("INDEXWATCH_METRIC_NAMESPACE"),
    );
    // Throttling is retried here; conflicts and unprocessed items are retried by the store.
    let config = aws_config::from_env()
        .retry_config(aws_config::retry::RetryConfig::standard().with_max_attempts(8))
        .load()
        .await;
    let vault = Arc::new(secrets::Vault::new(aws_sdk_secretsmanager::Client::new(
        &config,
    )));
    let lease_seconds = variable("INDEXWATCH_LEASE_SECONDS")
        .and_then(|text| text.parse::<u32>().ok())
        .unwrap_or(1800);
    let services = Services {
        store: Store::new(
            aws_sdk_dynamodb::Client::new(&config),
            required("INDEXWATCH_TABLE")?,
        ),
        clients: Clients::new(Endpoints::read(variable)?),
        queue: Arc::new(Sqs::new(aws_sdk_sqs::Client::new(&config), |lane| {
            variable(&format!(
                "INDEXWATCH_QUEUE_{}",
                lane.into_str().to_uppercase()
            ))
        })),
        secrets: Arc::new(secrets::Credentials {
            vault: vault.clone(),
            prefix: required("INDEXWATCH_SECRET_PREFIX")?,
        }),
        clock: Arc::new(SystemClock),
        process: Arc::new(Anonymous("lambda")),
        lease_time: TimeDelta::seconds(lease_seconds.into()),
        import_turn: Default::default(),
        last_unstored_plan: Default::default(),
        catalogues: Default::default(),
    };
    Ok(Host {
        services: Arc::new(services),
        admin_token: Arc::new(secrets::Admin {
            vault,
            name: variable("INDEXWATCH_ADMIN_SECRET"),
        }),
    })
}

/// Runs a function that takes SQS messages and, if it has a `duty`, its schedule's ticks.
#[tokio::main]
pub async fn run_worker(duty: Option<Duty>) -> Result<(), lambda_runtime::Error> {
    let services = start().await?.services;
    let invoke = |event: LambdaEvent<Value>| {
        let time_left = TimeDelta::milliseconds(
            event.context.deadline as i64 - SystemClock::precise_now().timestamp_millis(),
        );
        let context = Context::new(
            services.clone(),
            TimeDelta::seconds(time_left.num_seconds()),
        );
        async move {
            handle(&context, duty, event.payload)
                .await
                .map_err(|error| format!("{error:#}"))
        }
    };
    lambda_runtime::run(service_fn(invoke)).await
}
