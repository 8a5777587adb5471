//! Serves the DynamoDB SDK from dynoxide, in process. There is no socket: dynoxide's own server answers any origin.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use aws_sdk_dynamodb::config::retry::RetryConfig;
use aws_sdk_dynamodb::config::timeout::TimeoutConfig;
use aws_sdk_dynamodb::config::{Region, StalledStreamProtectionConfig};
use aws_smithy_runtime_api::client::http::{
    HttpConnector, HttpConnectorFuture, SharedHttpConnector, http_client_fn,
};
use aws_smithy_runtime_api::client::orchestrator::{HttpRequest, HttpResponse};
use aws_smithy_runtime_api::client::result::ConnectorError;
use aws_smithy_types::body::SdkBody;
use dynoxide::{Database, DynoxideError};
use indexwatch_store::{Store, schema};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

const NAME: &str = "indexwatch";

/// An HTTP status and a JSON body, as DynamoDB would send them.
pub type Reply = (u16, Vec<u8>);

/// Sits between the SDK and the table, where tests inject faults and benchmarks count capacity.
pub trait Tap: Send + Sync {
    fn call(&self, table: &Table, operation: &str, body: &[u8]) -> Reply;

    /// How long the next call takes to arrive.
    fn delay(&self) -> Duration {
        Duration::ZERO
    }
}

#[derive(Clone)]
pub struct Table(Arc<Database>);

impl Table {
    pub fn open(path: &Path) -> anyhow::Result<Table> {
        let database = Database::new(
            path.to_str()
                .context("the data folder's path must be valid Unicode")?,
        )?;
        // With a write-ahead log, `synchronous=NORMAL` loses nothing when a process dies, and is much faster.
        database.disable_bulk_loading()?;
        Table(Arc::new(database)).prepared()
    }

    pub fn in_memory() -> anyhow::Result<Table> {
        Table(Arc::new(Database::memory()?)).prepared()
    }

    fn prepared(self) -> anyhow::Result<Table> {
        let exists = || anyhow::Ok(self.0.get_table_metadata(NAME)?.is_some());
        if !exists()? {
            let mut definition = schema::definition();
            definition["TableName"] = NAME.into();
            self.0.create_table(serde_json::from_value(definition)?)?;
        }
        let indexes = self
            .0
            .get_table_metadata(NAME)?
            .and_then(|table| table.gsi_definitions);
        if indexes.is_some_and(|definitions| definitions.contains(schema::DROPPED_INDEX)) {
            let update = json!({"Delete": {"IndexName": schema::DROPPED_INDEX}});
            let request = json!({"TableName": NAME, "GlobalSecondaryIndexUpdates": [update]});
            self.0.update_table(serde_json::from_value(request)?)?;
        }
        if self
            .0
            .get_table_metadata(NAME)?
            .is_some_and(|table| !table.ttl_enabled)
        {
            let expiry = json!({"TableName": NAME, "TimeToLiveSpecification": {"AttributeName": schema::TTL_ATTRIBUTE, "Enabled": true}});
            self.0
                .update_time_to_live(serde_json::from_value(expiry)?)?;
        }
        Ok(self)
    }

    /// No credentials, no signing, and an endpoint that is never dialled: the AWS default chain is not loaded.
    pub fn store(&self, tap: Option<Arc<dyn Tap>>) -> Store {
        let connector = SharedHttpConnector::new(Connector {
            table: self.clone(),
            tap,
        });
        let config = aws_sdk_dynamodb::Config::builder()
            .behavior_version_latest()
            .region(Region::from_static("local"))
            .endpoint_url("http://127.0.0.1")
            .allow_no_auth()
            .http_client(http_client_fn(move |_, _| connector.clone()))
            .retry_config(
                RetryConfig::standard()
                    .with_max_attempts(6)
                    .with_initial_backoff(Duration::from_millis(5)),
            )
            .timeout_config(TimeoutConfig::disabled())
            .stalled_stream_protection(StalledStreamProtectionConfig::disabled());
        Store::new(aws_sdk_dynamodb::Client::from_conf(config.build()), NAME)
    }

    pub fn call(&self, operation: &str, body: &[u8]) -> Reply {
        let database = &self.0;
        match operation {
            "GetItem" => answer(body, |request| database.get_item(request)),
            "PutItem" => answer(body, |request| database.put_item(request)),
            "Query" => answer(body, |request| database.query(request)),
            "Scan" => answer(body, |request| database.scan(request)),
            "BatchGetItem" => answer(body, |request| database.batch_get_item(request)),
            "BatchWriteItem" => answer(body, |request| database.batch_write_item(request)),
            "TransactWriteItems" => answer(body, |request| database.transact_write_items(request)),
            _ => refusal("UnknownOperationException", operation),
        }
    }

    /// Deletes expired items, which DynamoDB does by itself.
    pub fn sweep(&self) -> anyhow::Result<()> {
        Ok(self.0.sweep_ttl().map(drop)?)
    }
}

pub fn refusal(kind: &str, message: &str) -> Reply {
    (
        400,
        json!({"__type": format!("com.amazonaws.dynamodb.v20120810#{kind}"), "message": message})
            .to_string()
            .into_bytes(),
    )
}

fn answer<Q: DeserializeOwned, A: Serialize>(
    body: &[u8],
    call: impl FnOnce(Q) -> Result<A, DynoxideError>,
) -> Reply {
    match serde_json::from_slice(body).map(call) {
        Ok(Ok(reply)) => (200, serde_json::to_vec(&reply).unwrap_or_default()),
        Ok(Err(error)) => (error.status_code(), error.to_json().into_bytes()),
        Err(error) => refusal("SerializationException", &error.to_string()),
    }
}

#[derive(Clone)]
struct Connector {
    table: Table,
    tap: Option<Arc<dyn Tap>>,
}

impl std::fmt::Debug for Connector {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("embedded table")
    }
}

impl HttpConnector for Connector {
    fn call(&self, request: HttpRequest) -> HttpConnectorFuture {
        let Connector { table, tap } = self.clone();
        HttpConnectorFuture::new(async move {
            let operation = request
                .headers()
                .get("x-amz-target")
                .and_then(|target| target.rsplit('.').next());
            let operation = operation.unwrap_or_default().to_owned();
            let (status, body) = match tap {
                // On the caller's own thread, so that a seed decides the order of the calls.
                Some(tap) => {
                    match tap.delay() {
                        Duration::ZERO => tokio::task::yield_now().await,
                        delay => tokio::time::sleep(delay).await,
                    }
                    tap.call(
                        &table,
                        &operation,
                        request.body().bytes().unwrap_or_default(),
                    )
                }
                None => {
                    let call =
                        move || table.call(&operation, request.body().bytes().unwrap_or_default());
                    tokio::task::spawn_blocking(call)
                        .await
                        .map_err(|error| ConnectorError::other(error.into(), None))?
                }
            };
            let status = status
                .try_into()
                .map_err(|_| ConnectorError::other("no HTTP status".into(), None))?;
            Ok(HttpResponse::new(status, SdkBody::from(body)))
        })
    }
}
