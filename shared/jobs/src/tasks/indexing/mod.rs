//! The indexing task: notifies Google's Indexing API, inside the project's quota.

mod fitness;
mod offers;
mod sender;

use anyhow::Result;
use async_trait::async_trait;
use indexwatch_core::settings::IndexingMode;
use indexwatch_core::work::TaskKind;
use indexwatch_store::items::{Site, Topic};

use crate::Lane;
use crate::lease::Ending;
use crate::quota::Allowance;
use crate::task::{Task, Tick, Turn};
pub use offers::queue;
pub use sender::not_owner;

/// Enough to find a ready one in the submission queue, in one query.
const OFFERS_LOOKED_AT: usize = 300;

pub(crate) struct Indexing;

#[async_trait]
impl Task for Indexing {
    fn kind(&self) -> TaskKind {
        TaskKind::Indexing
    }

    fn lane(&self) -> Lane {
        Lane::Submit
    }

    fn applies(&self, site: &Site) -> bool {
        site.settings.indexing_api.mode != IndexingMode::Off
    }

    fn topic(&self) -> Option<Topic> {
        Some(Topic::Indexing)
    }

    async fn can_start(&self, tick: &Tick<'_>) -> Result<bool> {
        let Tick {
            context,
            site,
            sites,
            ..
        } = *tick;
        if !site.state.had_first_pass {
            return Ok(false);
        }
        let Some(allowance) = Allowance::of_indexing(context, site, sites).await? else {
            return Ok(false);
        };
        allowance.rewind(context).await?;
        let allowance = allowance.on_timer(context.now());
        Ok(
            allowance.room(indexwatch_core::quota::QuotaPart::Automatic) > 0
                && !allowance.is_resting(context.now()),
        )
    }

    async fn has_work(&self, tick: &Tick<'_>) -> Result<bool> {
        // Only a turn ends the notice, and there may be nothing left to send.
        if sender::is_notice_outdated(tick.context, tick.site).await? {
            return Ok(true);
        }
        let offers = tick
            .context
            .store
            .offers(&tick.site.keys(), None, OFFERS_LOOKED_AT)
            .await?;
        Ok(offers
            .items
            .iter()
            .any(|offer| offer.is_ready(tick.context.now())))
    }

    async fn work(&self, turn: Turn<'_>) -> Result<Ending> {
        sender::send_offers(turn).await
    }
}
