//! The report task: once a week or a month is over, stores its report and hands it to the outbox.

use anyhow::Result;
use async_trait::async_trait;
use indexwatch_core::client_report::Period;
use indexwatch_core::time::{Day, add_days, quota_day};
use indexwatch_core::work::TaskKind;
use indexwatch_store::items::{ClientReport, Delivery, Site};

use super::notify::Destination;
use crate::lease::{self, Ending};
use crate::task::{Task, Tick, Turn};
use crate::{Context, Lane, client_report, repair};

pub struct Report;

#[async_trait]
impl Task for Report {
    fn kind(&self) -> TaskKind {
        TaskKind::Report
    }

    fn lane(&self) -> Lane {
        Lane::Dispatch
    }

    fn applies(&self, site: &Site) -> bool {
        site.settings.reports.is_some()
    }

    async fn can_start(&self, tick: &Tick<'_>) -> Result<bool> {
        Ok(tick.workload.is_some() && !tick.site.state.clock_is_wrong)
    }

    async fn has_work(&self, tick: &Tick<'_>) -> Result<bool> {
        let today = tick.context.today();
        Ok(due_period(tick.site, today).is_some() || is_ahead(tick.site, today))
    }

    async fn work(&self, turn: Turn<'_>) -> Result<Ending> {
        let Turn { context, site, .. } = turn;
        let today = context.today();
        let due = due_period(site, today);
        // A report cannot be called back, so a wrong clock must not send one.
        if (due.is_none() && !is_ahead(site, today))
            || repair::clock_is_refused(context, site).await?
        {
            return Ok(Ending::Done);
        }
        let mut unreported_from = today;
        if let Some(period) = due {
            if !store_and_queue(context, site, period).await? {
                tracing::warn!("time ran out before the report was made");
                return Ok(Ending::Done);
            }
            unreported_from = add_days(period.to, 1);
        }
        let note =
            context.update_state(site, |state| state.unreported_from = Some(unreported_from));
        note.await?;
        if !turn.is_requested() {
            lease::offer(context, site, TaskKind::Notify, None).await?;
        }
        Ok(Ending::Done)
    }
}

/// After a long pause only the latest period is due.
fn due_period(site: &Site, today: Day) -> Option<Period> {
    let period = Period::last_whole(site.settings.reports.as_ref()?.every, today);
    if period.to < first_unreported_day(site) {
        return None;
    }
    Some(period)
}

/// A clock that ran ahead would otherwise stop the reports until its date came.
fn is_ahead(site: &Site, today: Day) -> bool {
    first_unreported_day(site) > today
}

fn first_unreported_day(site: &Site) -> Day {
    site.state
        .unreported_from
        .unwrap_or(quota_day(site.created_at))
}

/// The report and its message are written together, and only if the period has none. False if time ran out.
async fn store_and_queue(context: &Context, site: &Site, period: Period) -> Result<bool> {
    let keys = site.keys();
    let now = context.now();
    let id = format!("{}-{}-days", period.to, period.days());
    let key = keys.client_reports().key(&id);
    if context.store.get(&key).await?.is_some() {
        return Ok(true);
    }
    let Some(draft) = client_report::draft(context, site, period).await? else {
        return Ok(false);
    };
    let report = ClientReport {
        id: id.clone(),
        period,
        created_at: now,
        by: None,
        mailed_at: None,
        figures: draft.figures,
    };
    let outbox = keys.outboxes().key(Destination::ClientReports);
    let queue = context.store.update_with(&outbox, |outbox, writes| {
        let waiting = &mut outbox.get_or_insert_default().waiting;
        if waiting.iter().all(|other| other.id != id) {
            waiting.push(Delivery {
                id: id.clone(),
                closed_at: now,
                next_at: now,
                ..Delivery::default()
            });
            writes.extend([
                key.put(&report),
                keys.report_pages().key(&id).put(&draft.page),
            ]);
        }
    });
    queue.await?;
    Ok(true)
}
