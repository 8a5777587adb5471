//! In-process queues: each message is a task, and each lane lets only a few run at once.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError, Weak};
use std::time::Duration;

use anyhow::{Context as _, Result};
use async_trait::async_trait;
use backon::{ExponentialBuilder, Retryable};
use chrono::TimeDelta;
use indexwatch_jobs::{Context, Lane, Message, Queue, Services};
use strum::VariantArray;
use tokio::sync::watch;

use crate::fair_lane::FairLane;

pub const JOB_TIME: TimeDelta = TimeDelta::minutes(15);
/// A message that fails comes twice more, as it would from SQS.
const REDELIVERIES: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(400))
    .with_max_times(2);

pub struct Workers {
    services: OnceLock<Weak<Services>>,
    lanes: HashMap<Lane, Arc<FairLane>>,
    unfinished: watch::Sender<usize>,
    /// By site: the error of its last message that failed every attempt, until someone takes it.
    failures: Arc<Mutex<HashMap<String, anyhow::Error>>>,
}

impl Workers {
    pub fn new() -> Self {
        let width = |lane| match lane {
            Lane::Dispatch => 1,
            // Two of the largest sitemaps fit 256 MB.
            Lane::Ingest => 2,
            Lane::Inspect | Lane::Check => 32,
            _ => 4,
        };
        let lanes = Lane::VARIANTS
            .iter()
            .map(|lane| (*lane, FairLane::new(width(*lane))))
            .collect();
        Self {
            services: OnceLock::new(),
            lanes,
            unfinished: watch::Sender::new(0),
            failures: Arc::default(),
        }
    }

    pub fn serve(&self, services: &Arc<Services>) {
        self.services.get_or_init(|| Arc::downgrade(services));
    }

    pub async fn idle(&self) {
        self.unfinished
            .subscribe()
            .wait_for(|count| *count == 0)
            .await
            .ok();
    }

    pub fn take_failure(&self, site: &str) -> Option<anyhow::Error> {
        let mut failures = self.failures.lock().unwrap_or_else(PoisonError::into_inner);
        failures.remove(site)
    }

    pub fn take_all_failures(&self) -> Vec<anyhow::Error> {
        let mut failures = self.failures.lock().unwrap_or_else(PoisonError::into_inner);
        failures.drain().map(|(_, error)| error).collect()
    }
}

async fn deliver(services: Arc<Services>, message: Message) -> Result<()> {
    let attempt = || async {
        let context = Context::new(services.clone(), JOB_TIME);
        indexwatch_jobs::handle(&context, message.clone()).await
    };
    let outcome = attempt.retry(REDELIVERIES).await;
    outcome.with_context(|| format!("the {} job of {} failed", message.lane(), message.site))
}

#[async_trait]
impl Queue for Workers {
    async fn send(&self, messages: Vec<Message>) -> Result<()> {
        let services = self
            .services
            .get()
            .and_then(Weak::upgrade)
            .context("the host has shut down")?;
        for message in messages {
            let services = services.clone();
            let ticket = self.lanes[&message.lane()].join(&message.site);
            let unfinished = self.unfinished.clone();
            let failures = self.failures.clone();
            let site = message.site.clone();
            unfinished.send_modify(|count| *count += 1);
            tokio::spawn(ticket.run(async move {
                if !services.process.is_stopping() {
                    // Its own task, so that even a panic is counted and reported.
                    let outcome = tokio::spawn(deliver(services, message))
                        .await
                        .unwrap_or_else(|panic| Err(panic.into()));
                    if let Err(error) = outcome {
                        let mut failures = failures.lock().unwrap_or_else(PoisonError::into_inner);
                        failures.insert(site, error);
                    }
                }
                unfinished.send_modify(|count| *count -= 1);
            }));
        }
        Ok(())
    }
}
