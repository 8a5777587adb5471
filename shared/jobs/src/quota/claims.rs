//! Sites that share an allowance note in its ledger what each could use today, so that none is spent out by a quicker.

use anyhow::Result;
use chrono::TimeDelta;
use indexwatch_core::quota::QuotaKind;
use indexwatch_core::work::TaskKind;
use indexwatch_store::items::{Site, Topic};
use indexwatch_store::keys;

use super::allowance::Allowance;
use super::sharing::claim_of;
use crate::Context;

/// Nothing is kept for a site that nobody has run for this long. A weekly cron job is still counted.
const ABANDONED_AFTER: TimeDelta = TimeDelta::days(8);

const MAX_OFFERS_COUNTED: u32 = 1000;

/// Renews the site's own claim, and makes one for each other site that has none yet today.
pub async fn claim(context: &Context, allowance: &mut Allowance, sites: &[Site]) -> Result<()> {
    let sharing = &allowance.sharing;
    if sharing.others.is_empty() {
        return Ok(());
    }
    let mut needs = Vec::new();
    for site in sites {
        let is_unknown = sharing.others.contains(&site.uid)
            && claim_of(&allowance.ledger, &site.uid).wants.is_none();
        if is_unknown || site.uid == sharing.site {
            needs.extend(
                need(context, site, allowance)
                    .await?
                    .map(|need| (&site.uid, need)),
            );
        }
    }
    let key = keys::ledger(allowance.kind, &allowance.scope);
    let note = context.store.modify(&key, |ledger| {
        *ledger = ledger.clone().at(context.now());
        for (uid, need) in &needs {
            let claim = ledger.claims.entry(uid.to_string()).or_default();
            claim.wants = Some(claim.used.saturating_add(*need));
        }
        ledger.clone()
    });
    allowance.ledger = note.await?;
    Ok(())
}

/// The calls that a site has waiting. `None` until its sitemaps have been read once.
async fn need(context: &Context, site: &Site, allowance: &Allowance) -> Result<Option<u32>> {
    let keys = site.keys();
    let refresh = context
        .store
        .get_or_default(&keys.tasks().key(TaskKind::Refresh))
        .await?;
    if refresh
        .started_at
        .is_some_and(|started| context.now() - started > ABANDONED_AFTER)
    {
        return Ok(Some(0));
    }
    if refresh.finished_at.is_none() {
        return Ok(None);
    }
    if allowance.kind == QuotaKind::Indexing {
        if site
            .state
            .problems
            .get(&Topic::Indexing)
            .is_some_and(|problem| problem.needs_person)
        {
            return Ok(Some(0));
        }
        let offers = context
            .store
            .offers(
                &keys,
                None,
                allowance.limits.daily.min(MAX_OFFERS_COUNTED) as usize,
            )
            .await?;
        return Ok(Some(
            offers
                .items
                .iter()
                .filter(|offer| offer.is_ready(context.now()))
                .count() as u32,
        ));
    }
    let tally = context.store.tally(&keys).await?;
    let uncovered = context
        .store
        .get_or_default(&keys.plan())
        .await?
        .uncovered();
    Ok(Some(
        tally
            .due(context.today())
            .saturating_sub(tally.failing() + uncovered) as u32,
    ))
}
