//! Secrets Manager, behind a brief cache.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result};
use async_trait::async_trait;
use aws_sdk_secretsmanager::Client;
use aws_sdk_secretsmanager::error::ProvideErrorMetadata;
use indexwatch_jobs::{AdminToken, Secrets};
use tokio::sync::Mutex;

const CACHE_FOR: Duration = Duration::from_secs(60);

pub struct Vault {
    client: Client,
    cache: Mutex<HashMap<String, (Instant, String)>>,
}

/// A secret that is being deleted answers with the second code.
fn is_missing(error: &impl ProvideErrorMetadata) -> bool {
    matches!(
        error.code(),
        Some("ResourceNotFoundException" | "InvalidRequestException")
    )
}

impl Vault {
    pub fn new(client: Client) -> Self {
        Self {
            client,
            cache: Mutex::default(),
        }
    }

    async fn get(&self, name: &str) -> Result<Option<String>> {
        let mut cache = self.cache.lock().await;
        if let Some((_, value)) = cache
            .get(name)
            .filter(|(read_at, _)| read_at.elapsed() < CACHE_FOR)
        {
            return Ok(Some(value.clone()));
        }
        let value = match self.client.get_secret_value().secret_id(name).send().await {
            Err(error) if is_missing(&error) => None,
            reply => reply?.secret_string,
        };
        cache.extend(
            value
                .clone()
                .map(|value| (name.to_owned(), (Instant::now(), value))),
        );
        Ok(value)
    }
}

pub struct Credentials {
    pub vault: Arc<Vault>,
    pub prefix: String,
}

#[async_trait]
impl Secrets for Credentials {
    async fn get(&self, name: &str) -> Result<Option<String>> {
        self.vault.get(&format!("{}{name}", self.prefix)).await
    }

    async fn put(&self, name: &str, value: &str) -> Result<()> {
        let name = format!("{}{name}", self.prefix);
        let client = &self.vault.client;
        self.vault.cache.lock().await.remove(&name);
        match client
            .put_secret_value()
            .secret_id(&name)
            .secret_string(value)
            .send()
            .await
        {
            Err(error) if is_missing(&error) => {
                let created = client
                    .create_secret()
                    .name(&name)
                    .secret_string(value)
                    .send()
                    .await;
                created
                    .map(drop)
                    .context("the secret could not be created; after a deletion its name stays taken for a minute")
            }
            reply => Ok(reply.map(drop)?),
        }
    }

    async fn forget(&self, name: &str) {
        let name = format!("{}{name}", self.prefix);
        self.vault.cache.lock().await.remove(&name);
    }

    async fn delete(&self, name: &str) -> Result<()> {
        let name = format!("{}{name}", self.prefix);
        self.vault.cache.lock().await.remove(&name);
        // Without force, the name would stay taken for at least a week.
        match self
            .vault
            .client
            .delete_secret()
            .secret_id(name)
            .force_delete_without_recovery(true)
            .send()
            .await
        {
            Err(error) if is_missing(&error) => Ok(()),
            reply => Ok(reply.map(drop)?),
        }
    }
}

pub struct Admin {
    pub vault: Arc<Vault>,
    pub name: Option<String>,
}

#[async_trait]
impl AdminToken for Admin {
    async fn current(&self) -> Result<String> {
        let name = self
            .name
            .as_ref()
            .context("INDEXWATCH_ADMIN_SECRET is not set; deploy with infra/template.yaml")?;
        self.vault
            .get(name)
            .await?
            .filter(|token| !token.is_empty())
            .context("the admin token's secret is missing or empty")
    }
}
