//! One inspection: the call, and the saving of whatever came of it.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use indexwatch_clients::google::{GoogleError, Token};

use indexwatch_core::status::Status;
use indexwatch_core::time::Time;

use indexwatch_store::Held;
use indexwatch_store::items::Site;

use super::verdicts::Answered;
use crate::Context;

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
    pub is_probe: bool,
}

pub enum Answer {
    Verdict(Status),
    /// It says nothing new, so it has not been saved yet.
    SameVerdict(Box<Answered>),
    Failed(GoogleError),
    /// The unit ran out before the call could start.
    NotSent,
}

impl Call {
    pub async fn make(&self) -> Result<Answer> {
        let context = &self.context;
        let asked_at = self.context.now();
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
            Ok((verdict, reply)) => {
                let answered = Answered {
                    verdict,
                    reply,
                    asked_at,
                };
                // A probe's URL is still in the queue, where it would look due.
                if !self.is_probe && answered.says_nothing_new(&self.held.record) {
                    return Ok(Answer::SameVerdict(Box::new(answered)));
                }
                answered.save(context, &self.site, &self.held).await?;
                Ok(Answer::Verdict(answered.verdict.status))
            }
            // These say nothing about the URL, which keeps its place.
            Err(
                error @ (GoogleError::Quota { .. }
                | GoogleError::TokenExpired
                | GoogleError::ApiDisabled),
            ) => Ok(Answer::Failed(error)),
            Err(error) if self.is_probe => Ok(Answer::Failed(error)),
            Err(error) => {
                let keys = self.site.keys();
                let cause = error.to_string();
                context
                    .store
                    .edit_held_urls(&keys, &[&self.held], context.now(), |_, record, effects| {
                        effects
                            .events
                            .extend(record.failed(&cause, &self.pass, context.now()));
                    })
                    .await?;
                Ok(Answer::Failed(error))
            }
        }
    }
}
