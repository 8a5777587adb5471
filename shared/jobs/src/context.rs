//! What a job works with: the host's services, and its own deadline.

use std::ops::Deref;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use chrono::TimeDelta;
use indexwatch_clients::Clients;
use indexwatch_clients::credential::Credential;
use indexwatch_clients::credential::InvalidCredential;
use indexwatch_clients::google::Account;
use indexwatch_core::event::{self, Event};
use indexwatch_core::problem::Problem;
use indexwatch_core::time::{Day, Time, quota_day};
use indexwatch_store::items::{Site, SiteState, Topic};
use indexwatch_store::{Store, keys};

use crate::catalogue_cache::CatalogueCache;
use crate::day_plan::DayPlan;
use crate::{Clock, Process, Queue, Secrets, problem_events};

/// Time kept back for the slowest outside call, and for saving its result.
const WIND_DOWN: TimeDelta = TimeDelta::seconds(100);

pub struct Services {
    pub store: Store,
    pub clients: Clients,
    pub queue: Arc<dyn Queue>,
    pub secrets: Arc<dyn Secrets>,
    pub clock: Arc<dyn Clock>,
    pub process: Arc<dyn Process>,
    /// How long a message may wait before it is taken to be lost.
    pub lease_time: TimeDelta,
    /// Jobs of one process queue here for their turn to add URLs, instead of polling the table for it.
    /// It holds the token that they all use, so that a turn which one could not end does not keep the next waiting.
    pub import_turn: tokio::sync::Mutex<Option<String>>,
    /// The plan that was last worked out for a reader, so that each page of a queue does not scan the site again.
    pub last_unstored_plan: tokio::sync::Mutex<Option<DayPlan>>,
    pub catalogues: CatalogueCache,
}

/// Why a credential cannot be used. Each message says what a person must do.
#[derive(Debug, thiserror::Error)]
pub enum CredentialFault {
    #[error(
        "The site has no Google key, so nothing is inspected. Connect Google in the dashboard, or with `indexwatch login`. \
         Or, in Google Cloud, enable the Search Console API, create a service account and download its JSON key. In Search Console, add its address as a Full user. Then: \
         indexwatch run {site_url} --key key.json"
    )]
    NoGoogleKey { site_url: String },
    #[error(
        "the secret of the credential \"{name}\" is missing; store it under Set-up, or with `indexwatch credential add {name} FILE`"
    )]
    SecretMissing { name: String },
    #[error(
        "the credential \"{name}\" is malformed ({cause}); store it under Set-up, or with `indexwatch credential add {name} FILE`"
    )]
    Malformed {
        name: String,
        cause: InvalidCredential,
    },
    #[error("the credential \"{name}\" is for {kind}; name a Google key instead")]
    NotGoogle { name: String, kind: &'static str },
    #[error("the report needs a Slack bot token")]
    NotSlack,
}

#[derive(Clone)]
pub struct Context {
    services: Arc<Services>,
    /// The host's, unless [`Context::noting_unreadable_apart`] has made another.
    pub store: Store,
    pub deadline: Time,
    stop_at: Time,
}

impl Deref for Context {
    type Target = Services;

    fn deref(&self) -> &Services {
        &self.services
    }
}

impl Context {
    pub fn new(services: Arc<Services>, time_allowed: TimeDelta) -> Self {
        let deadline = services.clock.now() + time_allowed;
        Self {
            store: services.store.clone(),
            services,
            deadline,
            stop_at: deadline - WIND_DOWN.min(time_allowed / 2),
        }
    }

    /// For work that must leave time for what follows it.
    pub fn for_at_most(&self, time: TimeDelta) -> Self {
        Self {
            stop_at: self.stop_at.min(self.now() + time),
            ..self.clone()
        }
    }

    /// For a reader that wants to know which unreadable items it has met itself.
    pub fn noting_unreadable_apart(&self) -> Self {
        Self {
            store: self.store.with_own_notebook(),
            ..self.clone()
        }
    }

    pub fn now(&self) -> Time {
        self.clock.now()
    }

    pub fn today(&self) -> Day {
        quota_day(self.now())
    }

    /// Time to save the place and stop.
    pub fn out_of_time(&self) -> bool {
        self.now() >= self.stop_at || self.process.is_stopping()
    }

    /// `limit`, or less if the deadline is nearer.
    pub fn time_limit(&self, limit: Duration) -> Duration {
        let left = (self.deadline - self.now() - TimeDelta::seconds(3))
            .to_std()
            .unwrap_or_default();
        limit.min(left.max(Duration::from_secs(1)))
    }

    /// Waits a second at a time, so that a request to stop is heard. False if time ran out first.
    pub async fn wait_until(&self, time: Time) -> bool {
        // Counted, since a clock that is set back meanwhile would put `time` far off.
        for _ in 0..=(time - self.now()).num_seconds() {
            if self.now() >= time || self.out_of_time() {
                break;
            }
            self.clock
                .sleep_until(time.min(self.now() + TimeDelta::seconds(1)))
                .await;
        }
        !self.out_of_time()
    }

    pub async fn site(&self, id: &str) -> Result<Option<Site>> {
        Ok(self.store.site(id).await?)
    }

    pub async fn sites(&self) -> Result<Vec<Site>> {
        Ok(self.store.sites().await?)
    }

    /// The site as it is now, unless it has been deleted.
    pub async fn reload(&self, site: &Site) -> Result<Option<Site>> {
        Ok(self
            .site(site.id())
            .await?
            .filter(|stored| stored.uid == site.uid))
    }

    /// Changes the site's state, and raises an event for each standing problem that begins or ends with that.
    /// Returns the site as stored, or as given if it has been deleted.
    pub async fn update_state(
        &self,
        site: &Site,
        mut change: impl FnMut(&mut SiteState),
    ) -> Result<Site> {
        self.update_state_raising(site, |state, _| change(state))
            .await
    }

    /// Like [`Context::update_state`], for a change that has events of its own.
    pub async fn update_state_raising(
        &self,
        site: &Site,
        mut change: impl FnMut(&mut SiteState, &mut Vec<Event>),
    ) -> Result<Site> {
        let key = keys::sites().key(site.id());
        let updated = self.store.update_with(&key, |stored, writes| {
            let stored = stored.as_mut().filter(|stored| stored.uid == site.uid)?;
            let access_before = stored.state.problems.get(&Topic::Access).cloned();
            let mut events = Vec::new();
            change(&mut stored.state, &mut events);
            stored.clear_problems_of_unused_channels();
            let access_after = stored.state.problems.get(&Topic::Access);
            events.extend(event::of_access(
                access_before.as_ref(),
                access_after,
                self.now(),
            ));
            events.extend(problem_events::begun_or_ended(stored, self.now()));
            writes.extend(events.iter().flat_map(|event| site.keys().raise(event)));
            Some(stored.clone())
        });
        Ok(updated.await?.unwrap_or_else(|| site.clone()))
    }

    pub async fn set_problem(
        &self,
        site: &Site,
        topic: Topic,
        problem: Option<Problem>,
    ) -> Result<()> {
        self.update_state(site, |state| state.set_problem(topic, problem.clone()))
            .await
            .map(drop)
    }

    /// The inner error is for a person to mend; the outer one is ours.
    pub async fn credential(&self, name: &str) -> Result<Result<Credential, CredentialFault>> {
        let name = name.to_owned();
        let Some(secret) = self.secrets.get(&name).await? else {
            return Ok(Err(CredentialFault::SecretMissing { name }));
        };
        let credential = Credential::read(&serde_json::from_str(&secret).unwrap_or_default());
        Ok(credential.map_err(|cause| CredentialFault::Malformed { name, cause }))
    }

    pub async fn account(&self, site: &Site) -> Result<Result<Account, CredentialFault>> {
        let Some(name) = &site.settings.credential else {
            return Ok(Err(CredentialFault::NoGoogleKey {
                site_url: site.settings.url.clone(),
            }));
        };
        Ok(self
            .credential(name)
            .await?
            .and_then(|credential| match credential {
                Credential::Google(account) => Ok(account),
                other => Err(CredentialFault::NotGoogle {
                    name: name.clone(),
                    kind: other.kind(),
                }),
            }))
    }
}
