//! Sends the submission queue to the Indexing API in batches, and records what came of each URL.

use anyhow::Result;
use futures::StreamExt;
use indexwatch_clients::google::Account;
use indexwatch_clients::google::{GoogleError, MAX_BATCH, Notice, Scope};
use indexwatch_core::problem::{Problem, ProblemCode};
use indexwatch_core::quota::{Denial, QuotaPart, Refusal};
use indexwatch_core::record::submission::{Channel, Submission, SubmissionOutcome};
use indexwatch_core::record::{ChangeKind, UrlRecord};
use indexwatch_core::text::clip;
use indexwatch_core::time::next_reset;
use indexwatch_core::url::UrlId;
use indexwatch_store::items::{Site, Topic};

use super::fitness::is_fit;
use super::offers::{Offered, queue};
use crate::lease::Ending;
use crate::quota::{self, Allowance, Permits};
use crate::runs::pass;
use crate::submissions::{REST_AFTER_FAILURE, log};
use crate::task::Turn;
use crate::{Context, access};

pub async fn send_offers(turn: Turn<'_>) -> Result<Ending> {
    let Turn {
        context,
        site,
        state,
        ..
    } = turn;
    let sites = context.sites().await?;
    let allowance = Allowance::of_indexing(context, site, &sites).await?;
    let (Some(mut allowance), Ok(account)) = (allowance, context.account(site).await?) else {
        return context
            .set_problem(site, Topic::Indexing, None)
            .await
            .map(|()| Ending::Done);
    };
    // A pass has two such steps, and the second must not repeat what the first has just failed at.
    if state.step.as_ref().is_some_and(pass::is_second_turn)
        && let Some(until) = state.resume_at
    {
        return Ok(Ending::Rest(until));
    }
    if allowance.is_resting(context.now()) {
        return Ok(Ending::Done);
    }
    quota::claim(context, &mut allowance, &sites).await?;
    if !turn.is_requested() {
        allowance = allowance.on_timer(context.now());
    }
    let probing = site
        .state
        .problems
        .get(&Topic::Indexing)
        .is_some_and(|problem| problem.needs_person)
        || allowance.ledger.refusal.is_some();
    let room = allowance.room(QuotaPart::Automatic) as usize;
    let mut sender = Sender {
        context,
        site,
        account,
        allowance,
        room,
        probing,
        notified: 0,
        postponed: false,
        trouble: None,
        keeps_failing: None,
    };
    let ending = sender.run().await?;
    quota::claim(context, &mut sender.allowance, &sites).await?;
    name_what_keeps_failing(context, site, sender.keeps_failing.take()).await?;
    if turn.is_requested() && sender.notified > 0 {
        pass::update_runs(context, site, |run| run.submitted += sender.notified).await?;
    }
    if sender.notified > 0 || sender.trouble.is_some() || room > 0 {
        context
            .set_problem(site, Topic::Indexing, sender.problem())
            .await?;
    }
    Ok(if sender.postponed || sender.trouble.is_some() {
        Ending::Rest(context.now() + REST_AFTER_FAILURE)
    } else {
        ending
    })
}

/// The URL that the site's notice names as failing has since been sent, or has left the queue.
pub(super) async fn is_notice_outdated(context: &Context, site: &Site) -> Result<bool> {
    let Some(id) = site.state.failing_offer else {
        return Ok(false);
    };
    let record = context.store.get(&site.keys().url(id)).await?;
    Ok(record.is_none_or(|record| record.offer_failures.is_none() || record.offer().is_none()))
}

/// Keeps the notice for as long as the URL that it names still backs off.
async fn name_what_keeps_failing(
    context: &Context,
    site: &Site,
    latest: Option<Failing>,
) -> Result<()> {
    let Some(Failing { record, cause }) = latest else {
        if is_notice_outdated(context, site).await? {
            let clear = context.update_state(site, |state| {
                state.failing_offer = None;
                state.set_problem(Topic::Offers, None);
            });
            clear.await?;
        }
        return Ok(());
    };
    let message = format!(
        "Some URLs keep failing on their way to the Indexing API, such as {} ({cause}). They are tried less and less often, after the others. Check that the page loads.",
        clip(record.address(), 200)
    );
    let name = context.update_state(site, |state| {
        state.failing_offer = Some(record.id());
        state.set_problem(
            Topic::Offers,
            Some(Problem::new(
                ProblemCode::SubmissionsFailing,
                message.clone(),
            )),
        );
    });
    name.await.map(drop)
}

struct Failing {
    record: UrlRecord,
    cause: String,
}

struct Sender<'a> {
    context: &'a Context,
    site: &'a Site,
    account: Account,
    allowance: Allowance,
    room: usize,
    /// The last attempt was refused, so one URL goes first instead of a batch that would burn the quota.
    probing: bool,
    notified: u64,
    /// Some URLs could not be decided, and stay in the queue.
    postponed: bool,
    trouble: Option<GoogleError>,
    /// The latest URL that has failed before and now has again.
    keeps_failing: Option<Failing>,
}

impl Sender<'_> {
    async fn run(&mut self) -> Result<Ending> {
        let mut after = None;
        while self.room > 0 && self.trouble.is_none() {
            if self.context.out_of_time() {
                return Ok(Ending::OutOfTime);
            }
            let page = queue(self.context, self.site, after, MAX_BATCH).await?;
            let mut fit = self.keep_fit(page.items).await?;
            while !fit.is_empty()
                && self.room > 0
                && self.trouble.is_none()
                && !self.context.out_of_time()
            {
                self.send_some(&mut fit).await?;
            }
            after = page.next;
            if after.is_none() {
                return Ok(if self.context.out_of_time() {
                    Ending::OutOfTime
                } else {
                    Ending::Done
                });
            }
        }
        Ok(Ending::Done)
    }

    /// Settles the offers that must not be sent, and returns those that may.
    async fn keep_fit(&mut self, offers: Vec<Offered>) -> Result<Vec<Offered>> {
        let looks: Vec<_> = offers
            .iter()
            .map(|(record, offer)| is_fit(self.context, self.site, record, *offer))
            .collect();
        let fitness: Vec<Option<bool>> = futures::stream::iter(looks).buffered(4).collect().await;

        let those = |wanted| {
            offers
                .iter()
                .zip(&fitness)
                .filter(|(_, fit)| **fit == Some(wanted))
                .map(|(offer, _)| offer.clone())
                .collect()
        };
        let unfit: Vec<Offered> = those(false);
        let keys = self.site.keys();
        let ids: Vec<UrlId> = unfit.iter().map(|(record, _)| record.id()).collect();
        let settle =
            self.context
                .store
                .edit_urls(&keys, &ids, self.context.now(), |id, record, _| {
                    if let Some((record, place)) = record
                        .as_mut()
                        .zip(ids.iter().position(|other| *other == id))
                    {
                        record.offer_settled(unfit[place].1, self.context.now());
                    }
                });
        settle.await?;
        if !self.context.out_of_time() {
            let undecided = offers.iter().zip(&fitness).filter(|(_, fit)| fit.is_none());
            let failed =
                undecided.map(|((record, _), _)| (record, "its page could not be read".to_owned()));
            self.set_back(failed.collect()).await?;
        }
        Ok(those(true))
    }

    /// Has URLs that fail again and again wait longer each time, behind the others.
    async fn set_back(&mut self, failed: Vec<(&UrlRecord, String)>) -> Result<()> {
        let ids: Vec<UrlId> = failed.iter().map(|(record, _)| record.id()).collect();
        let keys = self.site.keys();
        let now = self.context.now();
        let edit = self
            .context
            .store
            .edit_urls(&keys, &ids, self.context.now(), |_, record, _| {
                record
                    .iter_mut()
                    .for_each(|record| record.offer_failed(now));
            });
        edit.await?;
        for (record, cause) in failed {
            // Until a URL has a wait of its own, the task's rest keeps it from being tried at every tick.
            if record.offer_failures.is_none_or(|streak| streak.count < 2) {
                self.postponed = true;
            } else {
                self.keeps_failing = Some(Failing {
                    record: record.clone(),
                    cause,
                });
            }
        }
        Ok(())
    }

    async fn send_some(&mut self, fit: &mut Vec<Offered>) -> Result<()> {
        let context = self.context;
        let token = match context
            .clients
            .google
            .token(&self.account, Scope::Indexing, context.now())
            .await
        {
            Ok(token) => token,
            Err(error) => {
                self.trouble = Some(error);
                return Ok(());
            }
        };
        let mut permits = Permits::of(&self.allowance, QuotaPart::Automatic);
        let units = match permits
            .ensure(
                context,
                self.allowance.limits,
                if self.probing { 1 } else { fit.len() as u32 },
            )
            .await?
        {
            Ok(units) => units,
            Err(Denial::DaySpent) => {
                self.room = 0;
                return Ok(());
            }
            Err(Denial::WaitUntil(time)) => {
                context.wait_until(time).await;
                return Ok(());
            }
        };
        if permits
            .spend(units)
            .is_none_or(|until| context.now() >= until)
        {
            return Ok(());
        }
        self.room = self.room.saturating_sub(units as usize);
        let batch: Vec<Offered> = fit.drain(..units as usize).collect();
        let notices: Vec<_> = batch
            .iter()
            .map(|(record, offer)| Notice {
                url: record.address(),
                deleted: offer.change == Some(ChangeKind::Removed),
            })
            .collect();
        let replies = context
            .clients
            .google
            .publish(&token, &notices)
            .await
            .unwrap_or_else(|error| vec![Err(error); batch.len()]);
        self.record(&batch, &replies).await
    }

    async fn record(
        &mut self,
        batch: &[Offered],
        replies: &[Result<&str, GoogleError>],
    ) -> Result<()> {
        let context = self.context;
        let keys = self.site.keys();
        let at = self.context.now();
        let accepted = replies.iter().filter(|reply| reply.is_ok()).count() as u64;
        // Beside others that were accepted, a 403 is about that one URL.
        let settled = |error: &GoogleError| {
            matches!(error, GoogleError::Invalid(_))
                || (accepted > 0 && matches!(error, GoogleError::Forbidden(_)))
        };
        let ids: Vec<UrlId> = batch.iter().map(|(record, _)| record.id()).collect();
        let edit = context
            .store
            .edit_urls(&keys, &ids, context.now(), |id, record, effects| {
                let Some((record, place)) = record
                    .as_mut()
                    .zip(ids.iter().position(|other| *other == id))
                else {
                    return;
                };
                let (outcome, status, reply) = match &replies[place] {
                    Ok(reply) => (SubmissionOutcome::Notified, Some(200), (*reply).to_owned()),
                    Err(error @ GoogleError::Transient(_)) => {
                        (SubmissionOutcome::Unknown, None, error.to_string())
                    }
                    Err(error) => (
                        SubmissionOutcome::Refused,
                        error.status(),
                        error.to_string(),
                    ),
                };
                let url = record.address().to_owned();
                let reason = batch[place].1.reason(&batch[place].0);
                if outcome == SubmissionOutcome::Notified {
                    record.notified();
                }
                if replies[place].as_ref().err().is_none_or(settled) {
                    record.offer_settled(batch[place].1, at);
                }
                log(
                    self.site,
                    record,
                    &Submission {
                        at,
                        channel: Channel::IndexingApi,
                        url,
                        reason,
                        outcome,
                        status,
                        reply,
                    },
                    effects,
                );
            });
        edit.await?;
        let errors = || {
            replies
                .iter()
                .filter_map(|reply| reply.as_ref().err())
                .filter(|error| !settled(error))
        };
        let passing = |error: &&GoogleError| matches!(error, GoogleError::Transient(_));
        // That URLs which have failed before fail again says nothing about the service.
        let is_outage = accepted == 0
            && batch
                .iter()
                .any(|(record, _)| record.offer_failures.is_none());
        self.trouble = errors().find(|error| !passing(error)).cloned();
        if self.trouble.is_none() && is_outage {
            self.trouble = errors().next().cloned();
        }
        let unanswered = batch
            .iter()
            .zip(replies)
            .filter_map(|((record, _), reply)| {
                reply
                    .as_ref()
                    .err()
                    .filter(passing)
                    .map(|error| (record, error.to_string()))
            });
        self.set_back(unanswered.collect()).await?;
        self.notified += accepted;
        self.probing &= accepted == 0;
        match self.trouble {
            Some(GoogleError::Quota {
                per_minute: false, ..
            }) => {
                self.allowance
                    .set_refusal(
                        context,
                        Some(Refusal {
                            at,
                            probe_at: next_reset(at),
                        }),
                    )
                    .await
            }
            _ if accepted > 0 && self.allowance.ledger.refusal.is_some() => {
                self.allowance.set_refusal(context, None).await
            }
            _ => Ok(()),
        }
    }

    fn problem(&self) -> Option<Problem> {
        let failed = |message| Problem::new(ProblemCode::IndexingFailed, message);
        Some(match self.trouble.as_ref()? {
            // The ledger tells of a spent day, and stops telling at midnight.
            GoogleError::Quota { .. } => return None,
            GoogleError::Forbidden(_) => failed(not_owner(&self.account)),
            GoogleError::ApiDisabled => failed(access::api_disabled(
                "Web Search Indexing API",
                &self.account,
            )),
            GoogleError::Key(fault) => failed(fault.explain(&self.account)),
            error => Problem {
                needs_person: false,
                ..failed(format!(
                    "The Indexing API did not answer ({error}). The URLs wait, and are sent again later."
                ))
            },
        })
    }
}

pub fn not_owner(account: &Account) -> String {
    format!(
        "The Indexing API needs ownership of the property, and Full is too low. {}",
        access::how_to_grant(account, "Owner")
    )
}
