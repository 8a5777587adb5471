//! A manual check: one step, under a lease of its own, so that several checks of a site can run at once.

use anyhow::Result;
use async_trait::async_trait;
use indexwatch_core::record::UrlRecord;
use indexwatch_store::items::{Check, CheckedUrl, Site};
use indexwatch_store::keys::timed_id;

use super::model::{self, OpenRun, Position};
use crate::{Context, Job, Message, lease};

struct OpenCheck<'a> {
    id: &'a str,
}

#[derive(Clone, Copy)]
struct InspectUrls;

#[async_trait]
impl OpenRun for OpenCheck<'_> {
    type Step = InspectUrls;

    const STEPS: &'static [InspectUrls] = &[InspectUrls];

    async fn position(&self, context: &Context, site: &Site) -> Result<Position> {
        match context
            .store
            .get(&site.keys().checks().key(self.id))
            .await?
        {
            Some(check) if check.finished_at.is_none() => Ok(Position::At(0)),
            _ => Ok(Position::End),
        }
    }

    async fn offer(&self, context: &Context, site: &Site, _: InspectUrls) -> Result<()> {
        let key = site.keys().check(self.id, context.now());
        let fresh = lease::fresh(context);
        let take_lease = context.store.update(&key, |check| {
            let Some(check) = check else { return false };
            if check.finished_at.is_some() || lease::is_live(context, check.lease.as_ref()) {
                return false;
            }
            check.lease = Some(fresh.clone());
            true
        });
        if !take_lease.await? {
            return Ok(());
        }
        let job = Job::Check {
            id: self.id.to_owned(),
            token: fresh.token,
        };
        context.queue.send(vec![Message::new(site.id(), job)]).await
    }

    async fn close(&self, context: &Context, site: &Site) -> Result<()> {
        context
            .update_state(site, |state| {
                state.open_checks.retain(|open| open != self.id)
            })
            .await?;
        Ok(())
    }
}

pub async fn start(context: &Context, site: &Site, records: &[UrlRecord]) -> Result<Check> {
    let now = context.now();
    let urls = records.iter().map(|record| CheckedUrl {
        id: record.id(),
        verdicts: record.verdicts,
        error: None,
    });
    let check = Check {
        id: timed_id(now),
        requested_at: now,
        finished_at: None,
        lease: None,
        urls: urls.collect(),
    };
    context
        .store
        .put(&site.keys().check(&check.id, now), &check)
        .await?;
    context
        .update_state(site, |state| state.open_checks.push(check.id.clone()))
        .await?;
    advance(context, site, &check.id).await?;
    Ok(check)
}

pub(crate) async fn advance(context: &Context, site: &Site, id: &str) -> Result<()> {
    model::advance(context, site, OpenCheck { id }).await
}

pub(crate) async fn close(context: &Context, site: &Site, id: &str) -> Result<()> {
    OpenCheck { id }.close(context, site).await
}
