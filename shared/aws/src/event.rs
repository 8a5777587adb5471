//! Turns a Lambda event into jobs.

use anyhow::{Context as _, Result};
use aws_lambda_events::sqs::{SqsEvent, SqsMessage};
use indexwatch_jobs::schedule::{self, Duty};
use indexwatch_jobs::{Context, Message};
use serde_json::{Value, json};

/// An SQS batch gets back the ids of the messages that failed. Any other event is a tick.
pub async fn handle(context: &Context, duty: Option<Duty>, event: Value) -> Result<Value> {
    if event.get("Records").is_none() {
        let duty = duty.context("this function takes only SQS events")?;
        let ticked = schedule::tick(context, duty).await;
        if duty == Duty::Dispatch {
            tracing::info!(metric.Ticks = 1, "tick");
        }
        return ticked.map(|_| json!({"tick": "done"}));
    }
    let batch: SqsEvent = serde_json::from_value(event)?;
    let mut failures = Vec::new();
    for record in &batch.records {
        if let Err(error) = handle_record(context, record).await {
            tracing::error!(
                message_id = record.message_id,
                metric.FailedMessages = 1,
                "{error:#}"
            );
            failures.push(json!({"itemIdentifier": record.message_id}));
        }
    }
    Ok(json!({"batchItemFailures": failures}))
}

async fn handle_record(context: &Context, record: &SqsMessage) -> Result<()> {
    let message = Message::parse(record.body.as_deref().unwrap_or_default())
        .context("the message is malformed")?;
    anyhow::ensure!(
        !context.out_of_time(),
        "time ran out before this message's turn"
    );
    indexwatch_jobs::handle(context, message).await
}
