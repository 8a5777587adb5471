//! Clears away what deleted sites leave in the table.

use anyhow::Result;
use chrono::TimeDelta;
use indexwatch_store::Range;
use indexwatch_store::keys::{self, SiteKeys};

use crate::Context;

/// A job that was under way when its site was deleted may go on writing for this long.
const LAST_WRITES: TimeDelta = TimeDelta::minutes(20);

/// Deletes the data of deleted sites, until it is gone or time runs out. True if it has just finished with some.
pub async fn purge(context: &Context) -> Result<bool> {
    let mut purged = false;
    for (uid, deleted_at) in context
        .store
        .list(&keys::tombstones(), Range::all())
        .await?
        .items
    {
        let last_sweep = context.now() - deleted_at >= LAST_WRITES;
        for partition in SiteKeys::new(&uid).every_partition() {
            while context.store.clear_some(&partition).await? > 0 {
                purged = true;
                if context.out_of_time() {
                    return Ok(false);
                }
            }
        }
        if last_sweep {
            context
                .store
                .write_all(vec![keys::tombstones().key(uid).delete()])
                .await?;
            // The process that deleted the bulk may have ended before it could reclaim the space.
            purged = true;
        }
    }
    Ok(purged)
}
