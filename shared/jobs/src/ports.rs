//! What differs between AWS and one machine.

use async_trait::async_trait;
use indexwatch_core::time::{Time, whole_seconds};

use crate::Message;

#[async_trait]
pub trait Queue: Send + Sync {
    /// Delivery may repeat, reorder or lose messages. An error means that some may not have been sent.
    async fn send(&self, messages: Vec<Message>) -> anyhow::Result<()>;
}

#[async_trait]
pub trait Secrets: Send + Sync {
    async fn get(&self, name: &str) -> anyhow::Result<Option<String>>;
    async fn put(&self, name: &str, value: &str) -> anyhow::Result<()>;
    /// Deleting what is not there is no error.
    async fn delete(&self, name: &str) -> anyhow::Result<()>;
    /// Has the next `get` pass over any cache.
    async fn forget(&self, _name: &str) {}
}

#[async_trait]
pub trait Clock: Send + Sync {
    /// In whole seconds.
    fn now(&self) -> Time;
    async fn sleep_until(&self, time: Time);
}

pub trait Process: Send + Sync {
    fn id(&self) -> &str;
    /// True only if that process has certainly ended, so its leases need not run out.
    fn has_ended(&self, id: &str) -> bool;
    /// Someone has asked this process to stop: start nothing new.
    fn is_stopping(&self) -> bool;
}

/// A process, such as a function's invocation, that cannot know whether another has died, so leases simply run out.
pub struct Anonymous(pub &'static str);

impl Process for Anonymous {
    fn id(&self) -> &str {
        self.0
    }

    fn has_ended(&self, _: &str) -> bool {
        false
    }

    fn is_stopping(&self) -> bool {
        false
    }
}

pub struct SystemClock;

impl SystemClock {
    #[expect(
        clippy::disallowed_methods,
        reason = "this is the one place that reads the real clock"
    )]
    pub fn precise_now() -> Time {
        chrono::Utc::now()
    }
}

#[async_trait]
impl Clock for SystemClock {
    fn now(&self) -> Time {
        whole_seconds(Self::precise_now())
    }

    async fn sleep_until(&self, time: Time) {
        tokio::time::sleep((time - Self::precise_now()).to_std().unwrap_or_default()).await;
    }
}

/// Where the admin token comes from. It is kept apart from the credentials, out of the API's reach.
#[async_trait]
pub trait AdminToken: Send + Sync {
    async fn current(&self) -> anyhow::Result<String>;
}

#[async_trait]
impl AdminToken for String {
    async fn current(&self) -> anyhow::Result<String> {
        Ok(self.clone())
    }
}
