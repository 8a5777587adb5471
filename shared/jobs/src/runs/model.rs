//! What all runs have in common, and the one way in which they move on.

use anyhow::Result;
use async_trait::async_trait;
use indexwatch_store::items::Site;

use crate::Context;

#[async_trait]
pub trait OpenRun: Sync {
    type Step: Copy + Send + Sync + 'static;

    const STEPS: &'static [Self::Step];

    async fn position(&self, context: &Context, site: &Site) -> Result<Position>;

    /// Sends the step's message under a lease, unless one is on its way or at work.
    async fn offer(&self, context: &Context, site: &Site, step: Self::Step) -> Result<()>;

    /// Takes the run off the site's open ones.
    async fn close(&self, context: &Context, site: &Site) -> Result<()>;
}

pub enum Position {
    /// An index into the run's steps. One past the last is the end.
    At(usize),
    /// Its next step must wait for another run.
    Waiting,
    End,
}

/// Hands out the run's present step, or closes the run. It is safe to call at any time.
pub async fn advance<R: OpenRun>(context: &Context, site: &Site, run: R) -> Result<()> {
    match run.position(context, site).await? {
        Position::At(index) if index < R::STEPS.len() => {
            run.offer(context, site, R::STEPS[index]).await
        }
        Position::At(_) | Position::End => run.close(context, site).await,
        Position::Waiting => Ok(()),
    }
}
