//! One destination's stored messages. The timer closes at most one an hour. Each is tried under its own id until it
//! arrives or expires, and none holds back another.

use anyhow::Result;
use chrono::TimeDelta;
use indexwatch_core::event::{Event, EventKind};
use indexwatch_core::problem::{Problem, ProblemCode};
use indexwatch_core::quota::CLOCK_SLACK;
use indexwatch_core::time::{Time, rfc3339};
use indexwatch_store::Range;
use indexwatch_store::items::{AlertItem, Delivery, Expired, Outbox, Site};

use super::alert::Alert;
use super::content::Content;
use super::destination::Destination;
use super::sending::{SendError, spare_those_who_know};
use super::{client_reports, reports};
use crate::{Context, repair};

const SPACING: TimeDelta = TimeDelta::hours(1);
const BACK_OFF_MINUTES: [i64; 6] = [1, 5, 30, 60, 120, 300];
const LONGEST_BACK_OFF: TimeDelta = TimeDelta::hours(5);
/// The longest that a receiver may ask us to wait.
const LONGEST_WAIT: TimeDelta = TimeDelta::hours(25);
const EXPIRES_AFTER: TimeDelta = TimeDelta::days(30);
/// After this many failures running the receiver is taken to be down, and only the newest message is still tried.
const FAILURES_OF_AN_OUTAGE: usize = 2;
/// The site's other destination hears of a failure that has lasted this long.
const LASTING_FAILURE: TimeDelta = TimeDelta::hours(6);
/// A mail server's "try later" becomes a problem only after this long.
const ROUTINE_DELAY: TimeDelta = TimeDelta::hours(1);
/// Format 1 sent a long message's later events in sequels, whose ids add this mark and the id of the last event told.
const SEQUEL_MARK: char = '-';

pub fn is_due(outbox: &Outbox, now: Time) -> bool {
    outbox
        .sending
        .iter()
        .chain(&outbox.waiting)
        .any(|delivery| is_ready(delivery, now))
        || may_close(outbox, now)
        || outbox.is_unsettled
}

/// A time further off than any that we set was set under a clock that ran ahead.
fn is_ready(delivery: &Delivery, now: Time) -> bool {
    delivery.next_at <= now || delivery.next_at > now + LONGEST_WAIT
}

fn may_close(outbox: &Outbox, now: Time) -> bool {
    // A receiver that is down would otherwise come back to a message for every hour.
    let is_down = outbox
        .waiting
        .iter()
        .filter(|delivery| !delivery.refused)
        .count()
        > FAILURES_OF_AN_OUTAGE;
    let spacing = if is_down { LONGEST_BACK_OFF } else { SPACING };
    if outbox.is_urgent && !is_down {
        return outbox.filling.is_some();
    }
    let is_recent =
        |time: &Time| (now - spacing + TimeDelta::seconds(1)..=now + CLOCK_SLACK).contains(time);
    outbox.filling.is_some()
        && !outbox
            .last_closed_at
            .iter()
            .chain(&outbox.last_sent_at)
            .any(is_recent)
}

/// Items are keyed by their ids, so adding them again after a crash changes nothing.
pub async fn add(
    context: &Context,
    site: &Site,
    destination: Destination,
    items: &[AlertItem],
) -> Result<()> {
    let is_for_it = |item: &&AlertItem| match item {
        AlertItem::Event(_) => true,
        AlertItem::Finding(news) => news.destinations.contains(destination.into_str()),
    };
    let items: Vec<&AlertItem> = items.iter().filter(is_for_it).collect();
    if items.is_empty() {
        return Ok(());
    }
    let keys = site.keys();
    let fresh = format!("msg_{:032x}", fastrand::u128(..));
    let key = keys.outboxes().key(destination);
    let open = context.store.modify(&key, |outbox| {
        outbox.is_urgent |= items.iter().any(|item| item.is_urgent());
        outbox.filling.get_or_insert(fresh.clone()).clone()
    });
    let message = open.await?;
    let writes = items
        .iter()
        .map(|item| keys.add_to_message(&message, item, context.now()));
    Ok(context.store.write_all(writes.collect()).await?)
}

/// `hurry` is for someone who asked for a pass, and waits neither for the hour nor for a back-off.
pub async fn deliver(
    context: &Context,
    site: &Site,
    destination: Destination,
    hurry: bool,
) -> Result<()> {
    let now = context.now();
    let key = site.keys().outboxes().key(destination);
    let close = context.store.modify(&key, |outbox| {
        outbox.waiting.extend(outbox.sending.take());
        if (hurry || may_close(outbox, now))
            && let Some(id) = outbox.filling.take()
        {
            outbox.waiting.push(Delivery {
                id,
                closed_at: now,
                next_at: now,
                ..Delivery::default()
            });
            outbox.last_closed_at = Some(now);
            outbox.is_urgent = false;
        }
        outbox.clone()
    });
    let Outbox {
        mut waiting,
        is_unsettled,
        ..
    } = close.await?;
    if !hurry && !waiting.iter().any(|delivery| is_ready(delivery, now)) {
        waiting.clear();
    }
    if waiting.is_empty() && !is_unsettled {
        return Ok(());
    }
    // Older messages go first whenever any goes, so that a recovery is never told before its drop.
    let (mut refused, others): (Vec<Delivery>, Vec<Delivery>) =
        waiting.into_iter().partition(|delivery| delivery.refused);
    refused.retain(|delivery| hurry || is_ready(delivery, now));
    refused.sort_by_key(|delivery| delivery.attempts);
    let newest = others.last().map(|delivery| delivery.id.clone());
    let mut round = Round {
        context,
        site,
        destination,
        failing: Vec::new(),
        cause: None,
        has_delivered: false,
        not_before: None,
    };
    let mut passed_over = Vec::new();
    for delivery in others.into_iter().chain(refused) {
        let is_down =
            round.failing.len() >= FAILURES_OF_AN_OUTAGE && Some(&delivery.id) != newest.as_ref();
        if context.out_of_time() {
            break;
        } else if is_down || round.not_before.is_some() {
            passed_over.push(delivery.id);
        } else {
            round.attempt(delivery).await?;
        }
    }
    round.finish(&passed_over).await
}

/// Whether a message that is given up raises an event.
#[derive(Clone, Copy, PartialEq)]
enum Expiry {
    Told,
    Silent,
}

/// Why the latest message did not arrive.
enum Failure {
    Kept(String),
    /// As that, but likely to pass.
    Delayed(String),
    /// It has reached some of its recipients, and is not tried again for the others.
    Partial(String),
}

/// One go at a destination's waiting messages.
struct Round<'a> {
    context: &'a Context,
    site: &'a Site,
    destination: Destination,
    /// The messages that have failed since the last that arrived.
    failing: Vec<String>,
    cause: Option<Failure>,
    has_delivered: bool,
    /// The receiver has asked for a pause.
    not_before: Option<Time>,
}

impl Round<'_> {
    async fn change<R>(&self, change: impl FnMut(&mut Outbox) -> R) -> Result<R> {
        Ok(self
            .context
            .store
            .modify(&self.site.keys().outboxes().key(self.destination), change)
            .await?)
    }

    async fn attempt(&mut self, mut delivery: Delivery) -> Result<()> {
        let outcome = match self.destination {
            Destination::Reports => reports::send(self.context, self.site, &delivery.id).await?,
            Destination::ClientReports => {
                client_reports::send(self.context, self.site, &mut delivery).await?
            }
            Destination::Webhook | Destination::Slack | Destination::Email => {
                return self.attempt_alert(delivery).await;
            }
        };
        self.note_outcome(delivery, outcome, Expiry::Told).await
    }

    async fn note_outcome(
        &mut self,
        delivery: Delivery,
        outcome: Result<(), SendError>,
        expiry: Expiry,
    ) -> Result<()> {
        match outcome {
            Ok(()) => self.arrived(&delivery).await,
            Err(failure @ SendError::SomeRecipients { .. }) => {
                self.cause = Some(Failure::Partial(failure.to_string()));
                self.arrived(&delivery).await
            }
            Err(failure) => self.failed(delivery, &failure, expiry).await,
        }
    }

    async fn attempt_alert(&mut self, mut delivery: Delivery) -> Result<()> {
        let context = self.context;
        let site = self.site;
        let (message, told) = delivery
            .id
            .split_once(SEQUEL_MARK)
            .unwrap_or((&delivery.id, ""));
        let range = Range::all()
            .under(format!("{message}#"))
            .after(Some(format!("{message}#{told}")));
        let items = context.store.values(&site.keys().messages(), range).await?;
        // One that was never tried is empty if a crash came just after it was opened.
        if items.is_empty() && delivery.attempts == 0 {
            return self.discard(&delivery).await;
        }
        if items.is_empty() && repair::clock_is_refused(context, site).await? {
            return Ok(());
        }
        if items.is_empty() {
            return self
                .give_up(&delivery, "its events are no longer stored")
                .await;
        }
        let tells_only_of_expiry = items.iter().all(|item| {
            item.event()
                .is_some_and(|event| event.kind == EventKind::AlertExpired)
        });
        spare_those_who_know(&mut delivery, &items);
        let alert = Alert::new(
            site.id(),
            &site.settings.url,
            context.clients.public_url.as_deref(),
            items,
        );
        let outcome = self
            .destination
            .send(context, site, &mut delivery, Content::Alert(alert))
            .await?;
        // Otherwise one lost alert would be followed by another every month.
        let expiry = if tells_only_of_expiry {
            Expiry::Silent
        } else {
            Expiry::Told
        };
        self.note_outcome(delivery, outcome, expiry).await
    }

    async fn failed(
        &mut self,
        mut delivery: Delivery,
        failure: &SendError,
        expiry: Expiry,
    ) -> Result<()> {
        let context = self.context;
        let site = self.site;
        let now = context.now();
        self.cause = Some(if failure.is_routine() {
            Failure::Delayed(failure.to_string())
        } else {
            Failure::Kept(failure.to_string())
        });
        self.not_before = failure.not_before(now);
        self.failing.push(delivery.id.clone());
        let is_too_old = now - delivery.closed_at >= EXPIRES_AFTER && delivery.attempts > 0;
        if is_too_old && !repair::clock_is_refused(context, site).await? {
            if expiry == Expiry::Silent {
                return self.discard(&delivery).await;
            }
            return self.give_up(&delivery, &failure.to_string()).await;
        }
        let wait = BACK_OFF_MINUTES[(delivery.attempts as usize).min(BACK_OFF_MINUTES.len() - 1)];
        delivery.next_at = self
            .not_before
            .unwrap_or(now)
            .max(now + TimeDelta::minutes(wait));
        delivery.attempts += 1;
        let store = |outbox: &mut Outbox| {
            outbox
                .waiting
                .iter_mut()
                .filter(|other| other.id == delivery.id)
                .for_each(|it| *it = delivery.clone());
        };
        self.change(store).await
    }

    async fn arrived(&mut self, delivery: &Delivery) -> Result<()> {
        let now = self.context.now();
        let refused = std::mem::take(&mut self.failing);
        self.has_delivered = true;
        let note = self.change(|outbox| {
            outbox.last_sent_at = Some(now);
            outbox.remove(delivery);
            for other in &mut outbox.waiting {
                other.refused |= refused.contains(&other.id);
                if !other.refused {
                    other.next_at = other.next_at.min(now);
                }
            }
        });
        note.await
    }

    async fn discard(&self, delivery: &Delivery) -> Result<()> {
        self.change(|outbox| outbox.remove(delivery)).await
    }

    async fn give_up(&self, delivery: &Delivery, cause: &str) -> Result<()> {
        let context = self.context;
        let keys = self.site.keys();
        let now = context.now();
        let (what, carrier) = self.destination.words();
        let detail = format!(
            "The {what} of {} could not be delivered by {carrier} ({cause}), and has been given up.",
            rfc3339(delivery.closed_at),
        );
        let event = Event::new(EventKind::AlertExpired, None, detail, now);
        let count = context.update_state(self.site, |state| {
            let earlier = state
                .expired_alerts
                .filter(|expired| expired.is_recent(now));
            state.expired_alerts = Some(Expired {
                last_at: now,
                messages: earlier.map_or(0, |it| it.messages) + 1,
            });
        });
        count.await?;
        let key = keys.outboxes().key(self.destination);
        let remove = context.store.update_with(&key, |outbox, writes| {
            outbox.iter_mut().for_each(|outbox| outbox.remove(delivery));
            writes.extend(keys.raise(&event));
        });
        Ok(remove.await?)
    }

    async fn finish(self, passed_over: &[String]) -> Result<()> {
        let now = self.context.now();
        let postpone = self.change(|outbox| {
            // They go with the next attempt at an older message, unless the receiver is up and they may go at once.
            let is_up = self.failing.is_empty();
            for delivery in outbox
                .waiting
                .iter_mut()
                .filter(|delivery| passed_over.contains(&delivery.id))
            {
                if !is_up || delivery.refused {
                    delivery.next_at = self.not_before.unwrap_or(now + LONGEST_BACK_OFF);
                }
            }
            outbox.clone()
        });
        let outbox = postpone.await?;
        let failing_since = outbox
            .waiting
            .iter()
            .filter(|delivery| delivery.attempts > 0)
            .map(|delivery| delivery.closed_at)
            .min();
        self.note_problem(failing_since).await?;
        if outbox.is_unsettled {
            self.change(|outbox| outbox.is_unsettled = false).await?;
        }
        Ok(())
    }

    async fn note_problem(&self, failing_since: Option<Time>) -> Result<()> {
        let now = self.context.now();
        if let Some(Failure::Delayed(_)) = self.cause {
            note_delay(self.context, self.site, self.destination).await?;
        }
        let is_undecided = match (&self.cause, failing_since) {
            (None, Some(_)) => true,
            (Some(Failure::Delayed(_)), Some(since)) => now - since < ROUTINE_DELAY,
            _ => false,
        };
        if is_undecided {
            return Ok(());
        }
        let (what, carrier) = self.destination.words();
        let article = if what.starts_with('a') { "An" } else { "A" };
        let problem = self.cause.as_ref().map(|cause| {
            let message = match cause {
                Failure::Kept(cause) | Failure::Delayed(cause) => format!(
                    "{article} {what} could not be delivered by {carrier} ({cause}). Each is kept and tried again for 30 days. Check the receiver and its credential.",
                ),
                Failure::Partial(cause) => format!(
                    "{article} {what} went by {carrier} to some, but {cause}. Correct the address, or take it out."
                ),
            };
            Problem::new(ProblemCode::AlertFailed, message)
        });
        let has_lasted = failing_since.is_some_and(|since| now - since >= LASTING_FAILURE);
        let can_be_told = Destination::of(self.site)
            .iter()
            .any(|other| *other != self.destination);
        let topic = self.destination.topic();
        let note = self.context.update_state(self.site, |state| {
            state.set_problem(topic, problem.clone());
            if self.has_delivered {
                state.tried_destinations.insert(topic);
            }
            if problem.is_none() || (has_lasted && can_be_told) {
                state.set_lasting_problem(topic, problem.clone());
            }
        });
        note.await.map(drop)
    }
}

/// A message that is put off is no problem yet, but the destination is no longer known to work.
pub async fn note_delay(context: &Context, site: &Site, destination: Destination) -> Result<()> {
    let forget = context.update_state(site, |state| {
        state.tried_destinations.remove(&destination.topic());
    });
    forget.await.map(drop)
}

/// Ends the back-off of the waiting messages, since someone has mended their way. True if there are any.
pub async fn retry_now(context: &Context, site: &Site, destination: Destination) -> Result<bool> {
    let now = context.now();
    let key = site.keys().outboxes().key(destination);
    let hasten = |stored: &mut Option<Outbox>| {
        let Some(outbox) = stored else {
            return false;
        };
        for delivery in &mut outbox.waiting {
            delivery.next_at = now;
        }
        !outbox.waiting.is_empty()
    };
    Ok(context.store.update(&key, hasten).await?)
}

/// For a destination that has been taken out of the settings.
pub async fn discard(context: &Context, site: &Site, destination: Destination) -> Result<()> {
    context
        .store
        .update(&site.keys().outboxes().key(destination), |outbox| {
            *outbox = None
        })
        .await?;
    Ok(())
}
