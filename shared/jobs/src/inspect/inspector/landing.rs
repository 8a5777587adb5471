//! What the window makes of each answer, and what it does when Google refuses.

use anyhow::Result;
use indexwatch_clients::google::GoogleError;
use indexwatch_core::quota::Refusal;

use super::{FORBIDDEN_BEFORE_ASKING, Inspector, Landed};
use crate::access;
use crate::inspect::call::Answer;
use crate::inspect::desk::Purpose;
use crate::inspect::failures::Risk;

impl Inspector<'_> {
    pub(super) async fn land_one(&mut self) -> Result<()> {
        match self.window.join_next().await {
            Some(landed) => self.land(landed?).await,
            None => Ok(()),
        }
    }

    pub(super) async fn land(
        &mut self,
        Landed {
            call,
            desk: index,
            purpose,
            answer,
        }: Landed,
    ) -> Result<()> {
        let desk = &mut self.desks[index];
        let record = call.held.record;
        let error = match answer? {
            Answer::Verdict(status) => {
                desk.forbidden = 0;
                desk.answered = true;
                self.failures_in_a_row = 0;
                if std::mem::take(&mut desk.probing) {
                    desk.allowance.set_refusal(self.context, None).await?;
                }
                self.results.errors.remove(&record.id());
                self.results.verdicts.push((record, status));
                return Ok(());
            }
            Answer::NotSent if call.is_witness => return Ok(()),
            Answer::NotSent => {
                self.again.push((record, purpose));
                return Ok(());
            }
            Answer::Failed(error) => error,
        };
        self.results.failed += 1;
        self.results.last_error = Some(error.to_string());
        self.results.over_quota = matches!(error, GoogleError::Quota { .. });
        let repeated = call.is_witness
            || self
                .results
                .errors
                .insert(record.id(), error.to_string())
                .is_some();
        match &error {
            GoogleError::Quota { .. } if desk.stopped.is_some() => {}
            GoogleError::Quota { .. } => {
                desk.stop_for_refusal();
                desk.allowance
                    .set_refusal(self.context, Some(Refusal::new(self.context.now())))
                    .await?;
            }
            GoogleError::ApiDisabled => self.halt(&error).await?,
            _ => {
                if !call.is_witness && error != GoogleError::TokenExpired {
                    self.failures_in_a_row += u32::from(!record.is_failing());
                    if purpose != Purpose::Manual
                        && let Some(risk) = Risk::of(&record)
                    {
                        *risk.count(&mut self.results.failed_calls) += 1;
                    }
                }
                desk.forbidden += u32::from(matches!(error, GoogleError::Forbidden(_)));
                if matches!(error, GoogleError::Forbidden(_))
                    && desk.forbidden % 20 == FORBIDDEN_BEFORE_ASKING
                {
                    self.ask_about_access(index).await?;
                }
                match error {
                    GoogleError::TokenExpired if !repeated => self.again.push((record, purpose)),
                    GoogleError::TokenExpired => self.failures_in_a_row += 1,
                    _ => {}
                }
            }
        }
        Ok(())
    }

    pub(super) async fn ask_about_access(&mut self, index: usize) -> Result<()> {
        let desk = &mut self.desks[index];
        // One or two 403s on a site that has had verdicts are about those URLs, whatever the permission.
        let answers = desk.answered
            || (self.site.state.first_inspected_on.is_some()
                && desk.forbidden < FORBIDDEN_BEFORE_ASKING);
        if desk.stopped.is_none()
            && access::confirm_loss(
                self.context,
                &self.site,
                &self.account,
                &desk.allowance.scope,
                answers,
            )
            .await?
        {
            desk.stopped = Some(format!("access to {} is lost", desk.allowance.scope));
        }
        Ok(())
    }

    pub(super) async fn halt(&mut self, error: &GoogleError) -> Result<()> {
        if self.results.halted.replace(error.to_string()).is_none()
            && !matches!(error, GoogleError::Transient(_))
        {
            access::review(self.context, &self.site).await?;
        }
        Ok(())
    }
}
