//! A site's totals day by day, which the charts are drawn from.

use anyhow::Result;
use indexwatch_core::health::Doubt;
use indexwatch_core::tally::Tally;
use indexwatch_core::time::day_number;
use indexwatch_store::items::{Site, Snapshot};

use crate::Context;

/// Keeps today's totals for the charts. The day's last call wins.
pub async fn snapshot(context: &Context, site: &Site) -> Result<()> {
    let store = &context.store;
    let keys = site.keys();
    let day = context.today();
    let estimate = store
        .get_or_default(&keys.draws())
        .await?
        .estimate(None, day_number(day));
    let snapshot = Snapshot {
        day,
        by_status: store.tally(&keys).await?.by_status(),
        estimate,
    };
    Ok(store
        .update(&keys.snapshots().key(day), |stored| {
            *stored = Some(snapshot.clone())
        })
        .await?)
}

/// Copies what the counters say of how well we see into the site's own item, if that has changed.
pub async fn note_doubt(context: &Context, site: &Site, tally: &Tally) -> Result<()> {
    let doubt = Doubt::of_counters(tally, site.state.findings.as_ref(), context.today());
    if doubt != site.state.doubt {
        context
            .update_state(site, |state| state.doubt = doubt)
            .await?;
    }
    Ok(())
}
