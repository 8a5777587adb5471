//! How long to wait before trying again when the table is busy or a write has lost a race.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};

use crate::{Error, Result};

/// Races are over in milliseconds, so the waits start short and there may be many.
const WAITS: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(1))
    .with_max_delay(Duration::from_millis(170))
    .with_max_times(100)
    .with_jitter();

pub(crate) struct Retries(ExponentialBackoff);

impl Retries {
    pub fn new() -> Self {
        Self(WAITS.build())
    }

    /// Waits longer each time, and fails once the table has been busy for too long.
    pub async fn wait(&mut self) -> Result<()> {
        let delay = self.0.next().ok_or(Error::Contended)?;
        tokio::time::sleep(delay).await;
        Ok(())
    }
}
