//! Manual checks: from the reserve, on a queue of their own.

use std::collections::HashMap;

use anyhow::Result;
use indexwatch_core::property::covers;
use indexwatch_core::url::{UrlId, UrlRecord};
use indexwatch_store::items::{Check, Site, Topic};

use super::desk::{Desk, Purpose};
use super::inspector::{Admission, Inspector};
use crate::quota::Allowance;
use crate::schedule::lease;
use crate::{Context, Job, Message, access, planning};

/// Sends the check's message, unless one is on its way or at work.
pub async fn offer(context: &Context, site: &Site, id: &str) -> Result<()> {
    let (key, fresh) = (site.keys().check(id, context.now()), lease::fresh(context));
    let offered = context.store.update(&key, |check| {
        let check = check.as_mut().filter(|check| check.finished_at.is_none())?;
        Some(
            (!lease::is_live(context, check.lease.as_ref()))
                .then(|| check.lease = Some(fresh.clone()))
                .is_some(),
        )
    });
    match offered.await? {
        Some(true) => {
            context
                .queue
                .send(vec![Message::new(
                    site.id(),
                    Job::Check {
                        id: id.to_owned(),
                        token: fresh.token,
                    },
                )])
                .await
        }
        Some(false) => Ok(()),
        None => close(context, site, id).await,
    }
}

async fn close(context: &Context, site: &Site, id: &str) -> Result<()> {
    context
        .update_state(site, |state| state.open_checks.retain(|open| open != id))
        .await
        .map(drop)
}

pub async fn work(context: &Context, site: &Site, id: &str, token: &str) -> Result<()> {
    let key = site.keys().check(id, context.now());
    let claim = |check: &mut Option<Check>| {
        check
            .as_mut()
            .and_then(|check| lease::take(context, &mut check.lease, token).then(|| check.clone()))
    };
    let Some(check) = context.store.update(&key, claim).await? else {
        return Ok(());
    };
    tracing::Span::current().record("run", id);
    let outcome = async {
        inspect(
            context,
            site,
            &unanswered(context, site, &check).await?,
            Purpose::Manual,
            id,
        )
        .await
    }
    .await;
    let save = |stored: &mut Option<Check>| {
        let Some(stored) = stored else { return };
        stored.lease = None;
        if let Ok((errors, finished)) = &outcome {
            stored
                .urls
                .iter_mut()
                .for_each(|url| url.error = url.error.take().or(errors.get(&url.id).cloned()));
            stored.finished_at = finished.then(|| context.now());
        }
    };
    context.store.update(&key, save).await?;
    if outcome?.1 {
        close(context, site, id).await?;
    }
    planning::snapshot(context, site).await
}

async fn unanswered(context: &Context, site: &Site, check: &Check) -> Result<Vec<UrlRecord>> {
    let mut records = context
        .store
        .urls(
            &site.keys(),
            &check.urls.iter().map(|url| url.id).collect::<Vec<_>>(),
        )
        .await?;
    let open = check.urls.iter().filter(|url| url.error.is_none());
    Ok(open
        .filter_map(|url| {
            records
                .remove(&url.id)
                .filter(|record| record.verdicts == url.verdicts)
        })
        .collect())
}

/// Inspects URLs now. Returns why some got no verdict, and whether all have had their turn.
pub async fn inspect(
    context: &Context,
    site: &Site,
    open: &[UrlRecord],
    purpose: Purpose,
    pass: &str,
) -> Result<(HashMap<UrlId, String>, bool)> {
    let site = &if site.state.properties.is_empty() {
        access::review(context, site).await?
    } else {
        site.clone()
    };
    let no_access = site
        .state
        .problems
        .get(&Topic::Access)
        .filter(|_| site.state.properties.is_empty());
    let account = match no_access.map_or(context.account(site).await?, |problem| {
        Err(problem.message.clone())
    }) {
        Ok(account) => account,
        Err(cause) => {
            return Ok((
                open.iter()
                    .map(|record| (record.id(), cause.clone()))
                    .collect(),
                true,
            ));
        }
    };
    let desks = Allowance::of_site(context, site)
        .await?
        .into_iter()
        .map(Desk::unpaced);
    let mut inspector = Inspector::new(context, site, account, desks.collect(), pass);
    let mut refused = HashMap::new();
    let feed = async {
        for record in open {
            match inspector.admit(record, purpose).await? {
                Admission::OutOfTime => return Ok(false),
                Admission::NoRoom => drop(refused.insert(record.id(), why_not(&inspector, record))),
                Admission::Sent | Admission::Done => {}
            }
        }
        Ok(true)
    };
    let outcome = feed.await;
    let (finished, results) = inspector.finish(outcome).await?;
    if let Some(cause) = &results.halted {
        refused
            .values_mut()
            .for_each(|reason| reason.clone_from(cause));
    }
    refused.extend(results.errors);
    Ok((refused, finished))
}

fn why_not(inspector: &Inspector, record: &UrlRecord) -> String {
    match inspector.desks.iter().find(|desk| covers(&desk.allowance.scope, &record.url)) {
        None => "no Search Console property of this site covers it; add one, or give the key access to it".into(),
        Some(desk) => desk.stopped.clone().unwrap_or(format!(
            "today's quota for {} is spent; it resets at midnight Pacific time",
            desk.allowance.scope
        )),
    }
}
