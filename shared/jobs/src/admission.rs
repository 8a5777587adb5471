//! Whoever adds URLs to a site does so in its turn. So two jobs cannot both take the last room under `max_urls`,
//! or each store its own spelling of one page.

use anyhow::Result;
use chrono::TimeDelta;
use indexwatch_store::items::{Lease, Site};

use crate::Context;
use crate::lease;

/// Far longer than a turn takes. The turn of a job that has died ends after this.
const LONGEST_TURN: TimeDelta = TimeDelta::minutes(3);

/// How many more URLs the site may watch. It holds only within a turn.
pub async fn room(context: &Context, site: &Site) -> Result<u64> {
    Ok(site
        .settings
        .max_urls
        .saturating_sub(context.store.tally(&site.keys()).await?.taking_room()))
}

/// Does `work` in the site's turn. `None` if time ran out while waiting for it.
pub async fn in_turn<T>(
    context: &Context,
    site: &Site,
    work: impl Future<Output = T>,
) -> Result<Option<T>> {
    let mut queued = context.import_turn.lock().await;
    let token = queued
        .get_or_insert_with(|| lease::fresh(context).token)
        .clone();
    let key = site.keys().admission();
    loop {
        let until = context.deadline.min(context.now() + LONGEST_TURN);
        let own = Lease {
            token: token.clone(),
            until,
            ..lease::fresh(context)
        };
        let take = |stored: &mut Option<Lease>| {
            if lease::is_live(
                context,
                stored.as_ref().filter(|lease| lease.token != token),
            ) {
                return false;
            }
            *stored = Some(own.clone());
            true
        };
        if context.store.update(&key, take).await? {
            break;
        }
        if !context
            .wait_until(context.now() + TimeDelta::seconds(1))
            .await
        {
            return Ok(None);
        }
    }
    let outcome = Box::pin(work).await;
    context
        .store
        .update(&key, |stored| {
            drop(stored.take_if(|lease| lease.token == token))
        })
        .await?;
    Ok(Some(outcome))
}
