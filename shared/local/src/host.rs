//! Wires the jobs to a data folder, and stands in for the scheduler.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use chrono::TimeDelta;
use indexwatch_clients::{Clients, Endpoints};
use indexwatch_jobs::purge::purge;
use indexwatch_jobs::schedule::{self, Duty};
use indexwatch_jobs::{Context, Services, SystemClock, repair};

use crate::folder::Folder;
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
        let workers = Arc::new(Workers::new());
        let process = Arc::new(LockedProcess::start(&folder.path.join("processes"))?);
        let services = Arc::new(Services {
            store: folder.table.store(None),
            clients: Clients::new(endpoints),
            queue: workers.clone(),
            secrets: Arc::new(folder.secrets()),
            clock: Arc::new(SystemClock),
            process: process.clone(),
            lease_time: TimeDelta::hours(1),
            import_turn: Default::default(),
            last_unstored_plan: Default::default(),
            catalogues: Default::default(),
        });
        workers.serve(&services);
        Ok(Host {
            services,
            folder: Arc::new(folder),
            workers,
            process,
        })
    }

    fn context(&self) -> Context {
        Context::new(self.services.clone(), JOB_TIME)
    }

    /// Does a tick's work for one site's requested pass, checks and publish run.
    pub async fn follow_up(&self, site: &str) -> Result<()> {
        if let Some(error) = self.workers.take_failure(site) {
            return Err(error);
        }
        let context = self.context();
        match context.site(site).await? {
            Some(site) => schedule::follow_up(&context, &site).await,
            None => Ok(()),
        }
    }

    /// Brings the records of an older format up to date, so that even the first list is right.
    pub async fn upgrade_sites(&self) -> Result<()> {
        repair::upgrade_sites(&self.context()).await
    }

    /// Deletes the data of deleted sites, and expired items.
    pub async fn tidy(&self) -> Result<()> {
        let purged = purge(&self.context()).await?;
        self.reclaim_space(purged).await
    }

    async fn reclaim_space(&self, purged: bool) -> Result<()> {
        let folder = self.folder.clone();
        let reclaim = move || {
            folder.sweep_if_due()?;
            // The work that follows does not depend on it, and the next purge tries again.
            if purged && let Err(error) = folder.compact() {
                tracing::warn!("{error:#}");
            }
            Ok(())
        };
        tokio::task::spawn_blocking(reclaim).await?
    }

    /// Ticks for ever. Without `scheduled`, only what people ask for is done.
    pub async fn keep_time(&self, scheduled: bool) {
        let duties: &[Duty] = if scheduled {
            &[Duty::Ingest, Duty::Dispatch]
        } else {
            &[Duty::Requested]
        };
        for round in 0.. {
            let mut errors = self.workers.take_all_failures();
            let mut purged = false;
            match schedule::tick_in_turns(&self.context(), duties, round).await {
                Ok(ticked) => purged = ticked.purged,
                Err(error) => errors.push(error),
            }
            errors.extend(self.reclaim_space(purged).await.err());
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
