//! Mends stored data after an upgrade, a restore, a clock that ran ahead, or the loss of an item.
//!
//! Whoever notices the need only notes it with the site. The site's next refresh does the work, before it reads a file.

mod clock;
mod twins;
mod unreadable;

use anyhow::Result;
use indexwatch_core::record::UrlRecord;
use indexwatch_core::url::UrlId;
use indexwatch_core::work::TaskKind;
use indexwatch_store::FORMAT;
use indexwatch_store::items::{Repair, Site};

use crate::{Context, lease, survey};
pub(crate) use clock::{clock_is_refused, note_that_clock_went_back, watch_the_clock};
pub(crate) use unreadable::set_aside_unreadable;

const RECORDS_AT_ONCE: usize = 1000;

/// Brings every site up to this format now, for a host that has the time. What is left, the refreshes finish.
pub async fn upgrade_sites(context: &Context) -> Result<()> {
    for site in context.sites().await? {
        if site.state.format < FORMAT && site.state.unreadable.is_none() && !site.state.restoring {
            mend(context, &site).await?;
            catalogue_at_once(context, &site).await?;
        }
    }
    Ok(())
}

/// So that the first list after an upgrade is quick, and has its segments.
async fn catalogue_at_once(context: &Context, site: &Site) -> Result<()> {
    lease::while_holding(context, site, TaskKind::Plan, survey::update(context, site)).await?;
    Ok(())
}

/// False if time ran out; the next call goes on from there.
pub(crate) async fn mend(context: &Context, site: &Site) -> Result<bool> {
    let is_outdated = site.state.format < FORMAT;
    if site.state.repair.is_none() && !is_outdated {
        return Ok(true);
    }
    let wanted = site.state.repair.clone().unwrap_or_default();
    let rewinds = wanted.clock_went_back && clock::is_credible(context, site).await?;
    if (is_outdated || rewinds)
        && !mend_records(context, site, wanted.after.clone(), rewinds).await?
    {
        return Ok(false);
    }
    if is_outdated {
        while context.store.clear_some(&site.keys().file_totals()).await? > 0 {}
    }
    if rewinds {
        clock::rewind_site(context, site).await?;
    }
    if wanted.reimport {
        unreadable::import_again(context, site).await?;
    }
    // Counters merge the days that have passed, and under a clock that ran ahead they merged too many.
    let must_recount = wanted.recount || rewinds;
    let left = Repair {
        clock_went_back: wanted.clock_went_back && !rewinds,
        recount: must_recount && !recount(context, site).await?,
        ..Repair::default()
    };
    let note = context.update_state(site, |state| {
        state.format = FORMAT;
        // Whatever was asked for meanwhile is still to do.
        let asked = Repair {
            after: wanted.after.clone(),
            ..state.repair.clone().unwrap_or_default()
        };
        if asked == wanted {
            state.repair = Some(left.clone()).filter(|left| *left != Repair::default());
        }
    });
    note.await.map(|_| true)
}

async fn mend_records(
    context: &Context,
    site: &Site,
    mut after: Option<String>,
    rewinds: bool,
) -> Result<bool> {
    let keys = site.keys();
    let mend = |record: &mut UrlRecord| {
        record.upgrade();
        if rewinds {
            record.rewind_to(context.now());
        }
    };
    let needs_mending = |record: &&UrlRecord| {
        let mut mended = UrlRecord::clone(record);
        mend(&mut mended);
        mended != **record
    };
    loop {
        let page = context
            .store
            .scan_urls(&keys, after, RECORDS_AT_ONCE)
            .await?;
        let ids: Vec<UrlId> = page
            .items
            .iter()
            .filter(needs_mending)
            .map(UrlRecord::id)
            .collect();
        context
            .store
            .edit_urls(&keys, &ids, context.now(), |_, record, _| {
                record.iter_mut().for_each(mend)
            })
            .await?;
        if site.state.format < FORMAT {
            twins::unite(context, site, page.items).await?;
        }
        after = page.next;
        if after.is_none() {
            return Ok(true);
        }
        if context.out_of_time() {
            context
                .update_state(site, |state| {
                    state.repair.get_or_insert_default().after = after.clone()
                })
                .await?;
            return Ok(false);
        }
    }
}

/// Under the plan's lease, since the plan is what else changes counters without changing a record.
async fn recount(context: &Context, site: &Site) -> Result<bool> {
    let keys = site.keys();
    let recount = async {
        Ok(context
            .store
            .recount(&keys, context.today(), || context.out_of_time())
            .await?)
    };
    let recounted = lease::while_holding(context, site, TaskKind::Plan, recount).await?;
    Ok(recounted == Some(true))
}
