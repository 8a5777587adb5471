//! Wires the jobs to a data folder, and stands in for the scheduler.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use chrono::TimeDelta;
use indexwatch_clients::{Clients, Endpoints};
use indexwatch_jobs::schedule::{self, Duty};
use indexwatch_jobs::{Context, Services, SystemClock, manage};

use crate::Folder;
use crate::process::LockedProcess;
use crate::queue::{JOB_TIME, Workers};

const TICK_EVERY: Duration = Duration::from_secs(5);

pub struct Host {
    pub services: Arc<Services>,
    pub folder: Arc<Folder>,
    workers: Arc<Workers>,
    process: Arc<LockedProcess>,
}

impl Host {
    pub fn start(folder: Folder, endpoints: Endpoints) -> Result<Host> {
        let (workers, process) =
            (Arc::new(Workers::new()), Arc::new(LockedProcess::start(&folder.path.join("processes"))?));
        let services = Arc::new(Services {
            store: folder.table.store(None),
            clients: Clients::new(endpoints),
            queue: workers.clone(),
            secrets: Arc::new(folder.secrets()),
            clock: Arc::new(SystemClock),
            process: process.clone(),
            lease_time: TimeDelta::hours(1),
            import_turn: Default::default(),
        });
        workers.serve(&services);
        Ok(Host { services, folder: Arc::new(folder), workers, process })
    }

    fn context(&self) -> Context {
        Context::new(self.services.clone(), JOB_TIME)
    }

    /// Does a tick's work for one site's requested pass, checks and publish run.
    pub async fn follow_up(&self, site: &str) -> Result<()> {
        self.workers.take_failure().map_or(Ok(()), Err)?;
        let context = self.context();
        match context.site(site).await? {
            Some(site) => schedule::follow_up(&context, &site).await,
            None => Ok(()),
        }
    }

    /// Deletes the data of deleted sites, and expired items.
    pub async fn tidy(&self) -> Result<()> {
        manage::sites::purge(&self.context()).await?;
        let folder = self.folder.clone();
        tokio::task::spawn_blocking(move || folder.sweep_if_due()).await?
    }

    /// Ticks for ever. Without `scheduled`, only what people ask for is done.
    pub async fn keep_time(&self, scheduled: bool) {
        let duties: &[Duty] = if scheduled { &[Duty::Ingest, Duty::Dispatch] } else { &[Duty::Requested] };
        loop {
            let mut errors = Vec::from_iter(self.workers.take_failure());
            for duty in duties {
                errors.extend(schedule::tick(&self.context(), *duty).await.err());
            }
            let folder = self.folder.clone();
            errors.extend(tokio::task::spawn_blocking(move || folder.sweep_if_due()).await.ok().and_then(Result::err));
            errors.iter().for_each(|error| tracing::error!("{error:#}"));
            tokio::time::sleep(TICK_EVERY).await;
        }
    }

    /// Waits until no job of this process is queued or at work.
    pub async fn idle(&self) {
        self.workers.idle().await;
    }

    /// Starts nothing more, and waits for calls under way to be saved and for unsent quota to be returned.
    pub async fn shut_down(&self) {
        self.process.stop();
        self.idle().await;
        self.process.sign_off();
    }
}
