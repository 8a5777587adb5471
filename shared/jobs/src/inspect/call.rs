//! One inspection: the call, and the saving of whatever came of it.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use indexwatch_clients::google::{GoogleError, Token};
use indexwatch_core::event::Event;
use indexwatch_core::quota::CLOCK_SLACK;
use indexwatch_core::time::Time;

use indexwatch_core::url::history::HistoryEntry;
use indexwatch_core::verdict::{Status, Verdict};
use indexwatch_store::Held;
use indexwatch_store::items::Site;
use serde_json::Value;

use crate::{Context, traffic};

const TIME_LIMIT: Duration = Duration::from_secs(90);

pub struct Call {
    pub context: Context,
    pub site: Arc<Site>,
    pub pass: String,
    pub property: String,
    pub token: Token,
    pub held: Held,
    /// Its unit of quota is good until then.
    pub until: Time,
    /// The call is made to learn about Google, so its failure is not held against the URL.
    pub is_witness: bool,
}

pub enum Answer {
    Verdict(Status),
    Failed(GoogleError),
    /// The unit ran out before the call could start.
    NotSent,
}

impl Call {
    pub async fn make(&self) -> Result<Answer> {
        let (context, asked_at) = (&self.context, self.context.now());
        if asked_at >= self.until {
            return Ok(Answer::NotSent);
        }
        match context
            .clients
            .google
            .inspect(
                &self.token,
                &self.property,
                self.held.record.address(),
                context.time_limit(TIME_LIMIT),
            )
            .await
        {
            Ok((verdict, reply)) => self
                .save_verdict(&verdict, &reply, asked_at)
                .await
                .map(|()| Answer::Verdict(verdict.status)),
            // These say nothing about the URL, which keeps its place.
            Err(
                error @ (GoogleError::Quota { .. }
                | GoogleError::TokenExpired
                | GoogleError::ApiDisabled),
            ) => Ok(Answer::Failed(error)),
            Err(error) if self.is_witness => Ok(Answer::Failed(error)),
            Err(error) => {
                let (keys, cause) = (self.site.keys(), error.to_string());
                let note =
                    context
                        .store
                        .edit_held_url(&keys, &self.held, context.today(), |record, _| {
                            record.failed(&cause, &self.pass, context.now())
                        });
                note.await
                    .map(|()| Answer::Failed(error))
                    .map_err(Into::into)
            }
        }
    }

    async fn save_verdict(&self, verdict: &Verdict, reply: &Value, asked_at: Time) -> Result<()> {
        let (context, keys, before) = (&self.context, self.site.keys(), &self.held.record);
        let differs = |old: &Verdict| {
            old.status != verdict.status || old.google_canonical != verdict.google_canonical
        };
        let clicks = match before.verdict.as_ref().is_some_and(differs) {
            true => traffic::clicks_of(context, &self.site, &before.url)
                .await?
                .unwrap_or(0),
            false => 0,
        };
        let save =
            context
                .store
                .edit_held_url(&keys, &self.held, context.today(), |record, effects| {
                    if record.checked_at > Some(context.now() + CLOCK_SLACK) {
                        record.rewind_to(asked_at);
                    }
                    // A slow reply must not overwrite the answer to a later call.
                    if record.checked_at > Some(asked_at) {
                        return;
                    }
                    let outcome = record.inspected(verdict.clone(), asked_at, before.wake, clicks);
                    effects.history.extend(
                        outcome
                            .changed
                            .then(|| HistoryEntry::verdict(asked_at, record, reply.clone())),
                    );
                    effects.events.extend(
                        outcome
                            .event
                            .map(|kind| Event::of_page(kind, record, clicks, asked_at)),
                    );
                });
        Ok(save.await?)
    }
}
