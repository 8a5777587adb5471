//! A host whose clock and queue move only when told to: weeks of real jobs in seconds, for the demo and tests.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use async_trait::async_trait;
use chrono::{DateTime, TimeDelta};
use indexwatch_clients::{Clients, Endpoints};
use indexwatch_core::time::Time;
use indexwatch_core::work::Trigger;
use indexwatch_jobs::schedule::{self, Duty};
use indexwatch_jobs::{Anonymous, Clock, Context, Message, Queue, Secrets, Services};
use indexwatch_store::Store;
use tokio::time::Instant;

use crate::queue::JOB_TIME;

pub struct SteppedClock {
    seconds: AtomicI64,
    running_since: Option<Instant>,
}

impl SteppedClock {
    pub fn at(time: Time) -> Arc<Self> {
        Arc::new(Self {
            seconds: AtomicI64::new(time.timestamp()),
            running_since: None,
        })
    }

    /// Between steps it runs with the runtime's clock, so that waits and time-outs take their time.
    pub fn running_from(time: Time) -> Arc<Self> {
        Arc::new(Self {
            seconds: AtomicI64::new(time.timestamp()),
            running_since: Some(Instant::now()),
        })
    }

    fn seconds_run(&self) -> i64 {
        self.running_since
            .map_or(0, |start| start.elapsed().as_secs() as i64)
    }

    /// It never goes back.
    pub fn move_to(&self, time: Time) {
        self.seconds
            .fetch_max(time.timestamp() - self.seconds_run(), Ordering::SeqCst);
    }

    /// A jump, either way, as when someone sets the clock.
    pub fn set(&self, time: Time) {
        self.seconds
            .store(time.timestamp() - self.seconds_run(), Ordering::SeqCst);
    }

    pub fn advance(&self, by: TimeDelta) {
        self.move_to(self.now() + by);
    }
}

#[async_trait]
impl Clock for SteppedClock {
    fn now(&self) -> Time {
        DateTime::from_timestamp(self.seconds.load(Ordering::SeqCst) + self.seconds_run(), 0)
            .unwrap_or_default()
    }

    async fn sleep_until(&self, time: Time) {
        match self.running_since {
            Some(_) => tokio::time::sleep((time - self.now()).to_std().unwrap_or_default()).await,
            None => self.move_to(time),
        }
    }
}

#[derive(Default)]
pub struct HeldQueue(Mutex<VecDeque<Message>>);

impl HeldQueue {
    pub fn messages(&self) -> MutexGuard<'_, VecDeque<Message>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[async_trait]
impl Queue for HeldQueue {
    async fn send(&self, messages: Vec<Message>) -> Result<()> {
        self.messages().extend(messages);
        Ok(())
    }
}

pub struct SteppedHost {
    pub services: Arc<Services>,
    pub clock: Arc<SteppedClock>,
    pub queue: Arc<HeldQueue>,
}

impl SteppedHost {
    pub fn new(
        store: Store,
        secrets: Arc<dyn Secrets>,
        endpoints: Endpoints,
        clock: Arc<SteppedClock>,
    ) -> Self {
        let queue = Arc::new(HeldQueue::default());
        let clients = Clients::new(endpoints);
        let process = Arc::new(Anonymous("stepped"));
        let lease_time = TimeDelta::minutes(15);
        let services = Arc::new(Services {
            store,
            clients,
            queue: queue.clone(),
            secrets,
            clock: clock.clone(),
            process,
            lease_time,
            import_turn: Default::default(),
            last_unstored_plan: Default::default(),
            catalogues: Default::default(),
        });
        Self {
            services,
            clock,
            queue,
        }
    }

    pub fn context(&self) -> Context {
        Context::new(self.services.clone(), JOB_TIME)
    }

    /// Handles messages, one at a time, until none is left.
    pub async fn drain(&self) -> Result<()> {
        loop {
            let Some(message) = self.queue.messages().pop_front() else {
                return Ok(());
            };
            indexwatch_jobs::handle(&self.context(), message).await?;
        }
    }

    /// One tick of both schedules, with all the work that it starts.
    pub async fn tick(&self) -> Result<()> {
        for duty in [Duty::Ingest, Duty::Dispatch] {
            schedule::tick(&self.context(), duty).await?;
            self.drain().await?;
        }
        Ok(())
    }

    /// A whole pass over one site.
    pub async fn pass(&self, id: &str) -> Result<()> {
        let context = self.context();
        let site = context
            .site(id)
            .await?
            .ok_or_else(|| anyhow::anyhow!("no site has the id {id}"))?;
        schedule::start_pass(&context, &site, Trigger::Request).await?;
        self.finish_requested(id).await
    }

    /// Works until the site has no pass or publish run under way.
    pub async fn finish_requested(&self, id: &str) -> Result<()> {
        loop {
            self.drain().await?;
            let Some(site) = self
                .context()
                .site(id)
                .await?
                .filter(|site| site.state.pass.is_some() || site.state.publishing.is_some())
            else {
                return Ok(());
            };
            self.clock.advance(TimeDelta::minutes(1));
            schedule::follow_up(&self.context(), &site).await?;
        }
    }
}
