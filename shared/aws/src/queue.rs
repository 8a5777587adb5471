//! Sends messages over SQS.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context as _, Result, bail};
use async_trait::async_trait;
use aws_sdk_sqs::types::SendMessageBatchRequestEntry;
use backon::{BackoffBuilder, ExponentialBuilder};
use indexwatch_jobs::{Lane, Message, Queue};
use strum::VariantArray;

const BATCH: usize = 10;
const WAITS: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(25))
    .with_max_times(4);

pub struct Sqs {
    client: aws_sdk_sqs::Client,
    urls: BTreeMap<Lane, String>,
}

impl Sqs {
    pub fn new(client: aws_sdk_sqs::Client, url_of: impl Fn(Lane) -> Option<String>) -> Self {
        Self {
            client,
            urls: Lane::VARIANTS
                .iter()
                .filter_map(|lane| Some((*lane, url_of(*lane)?)))
                .collect(),
        }
    }

    async fn send_batch(&self, url: &str, messages: &[Message]) -> Result<()> {
        let mut entries = Vec::new();
        for (index, message) in messages.iter().enumerate() {
            // On a standard queue the group turns on fair queuing, so one site's backlog does not delay another's.
            let entry = SendMessageBatchRequestEntry::builder()
                .id(index.to_string())
                .message_group_id(&message.site);
            entries.push(
                entry
                    .message_body(serde_json::to_string(message)?)
                    .build()?,
            );
        }
        let mut waits = WAITS.build();
        loop {
            let reply = self
                .client
                .send_message_batch()
                .queue_url(url)
                .set_entries(Some(entries.clone()))
                .send()
                .await?;
            entries.retain(|entry| {
                reply
                    .failed()
                    .iter()
                    .any(|failed| failed.id() == entry.id())
            });
            if entries.is_empty() {
                return Ok(());
            }
            if let Some(refused) = reply.failed().iter().find(|failed| failed.sender_fault()) {
                bail!("SQS refused a message: {}", refused.code());
            }
            match waits.next() {
                Some(wait) => tokio::time::sleep(wait).await,
                None => bail!("SQS failed to take {} messages", entries.len()),
            }
        }
    }
}

#[async_trait]
impl Queue for Sqs {
    async fn send(&self, messages: Vec<Message>) -> Result<()> {
        for same_lane in messages
            .chunk_by(|one, other| one.lane() == other.lane())
            .collect::<Vec<_>>()
        {
            let lane = same_lane[0].lane();
            let url = self.urls.get(&lane).with_context(|| {
                format!("no queue is set for {lane}; deploy with infra/template.yaml")
            })?;
            for batch in same_lane.chunks(BATCH) {
                self.send_batch(url, batch).await?;
            }
        }
        Ok(())
    }
}
