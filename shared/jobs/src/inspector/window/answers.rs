//! What the window makes of each answer, and what it does when Google refuses.

use anyhow::Result;
use indexwatch_clients::google::GoogleError;
use indexwatch_core::quota::Refusal;
use indexwatch_core::record::UrlRecord;
use indexwatch_core::status::Status;

use super::{Completed, FORBIDDEN_BEFORE_ASKING, Inspector};
use crate::access;
use crate::inspector::call::Answer;
use crate::inspector::failures::Risk;
use crate::inspector::property_quota::Purpose;

impl Inspector<'_> {
    pub(super) async fn complete_one(&mut self) -> Result<()> {
        match self.window.join_next().await {
            Some(completed) => self.complete(completed?).await,
            None => Ok(()),
        }
    }

    pub(super) async fn complete(
        &mut self,
        Completed {
            call,
            property_quota: index,
            purpose,
            answer,
        }: Completed,
    ) -> Result<()> {
        let record = call.held.record.clone();
        let error = match answer? {
            Answer::Verdict(status) => return self.note_verdict(index, record, status).await,
            Answer::SameVerdict(answered) => {
                let status = answered.verdict.status;
                self.unsaved
                    .add(self.context, &self.site, call.held, *answered)
                    .await?;
                return self.note_verdict(index, record, status).await;
            }
            Answer::NotSent if call.is_probe => return Ok(()),
            Answer::NotSent => {
                self.again.push((record, purpose));
                return Ok(());
            }
            Answer::Failed(error) => error,
        };
        let property_quota = &mut self.property_quotas[index];
        self.results.failed += 1;
        self.results.last_error = Some(error.to_string());
        self.results.over_quota = matches!(error, GoogleError::Quota { .. });
        let repeated = call.is_probe
            || self
                .results
                .errors
                .insert(record.id(), error.to_string())
                .is_some();
        match &error {
            GoogleError::Quota { .. } if property_quota.stopped.is_some() => {}
            GoogleError::Quota { .. } => {
                property_quota.stop_for_refusal();
                property_quota
                    .allowance
                    .set_refusal(self.context, Some(Refusal::new(self.context.now())))
                    .await?;
            }
            GoogleError::ApiDisabled => self.halt(&error).await?,
            _ => {
                if !call.is_probe && error != GoogleError::TokenExpired {
                    // Google has answered a new URL that it calls invalid, so a run of those is no sign of an outage.
                    let is_bad_new_url =
                        record.verdict.is_none() && matches!(error, GoogleError::Invalid(_));
                    self.failures_in_a_row += u32::from(!record.is_failing() && !is_bad_new_url);
                    if purpose != Purpose::Manual
                        && let Some(risk) = Risk::of(&record)
                    {
                        *risk.count(&mut self.results.failed_calls) += 1;
                    }
                }
                property_quota.forbidden += u32::from(matches!(error, GoogleError::Forbidden(_)));
                if matches!(error, GoogleError::Forbidden(_))
                    && property_quota.forbidden % 20 == FORBIDDEN_BEFORE_ASKING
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

    async fn note_verdict(
        &mut self,
        index: usize,
        record: UrlRecord,
        status: Status,
    ) -> Result<()> {
        let property_quota = &mut self.property_quotas[index];
        property_quota.forbidden = 0;
        property_quota.answered = true;
        self.failures_in_a_row = 0;
        if std::mem::take(&mut property_quota.probing) {
            property_quota
                .allowance
                .set_refusal(self.context, None)
                .await?;
        }
        self.results.errors.remove(&record.id());
        self.results.verdicts.push((record, status));
        Ok(())
    }

    pub(super) async fn ask_about_access(&mut self, index: usize) -> Result<()> {
        let property_quota = &mut self.property_quotas[index];
        // One or two 403s on a site that has had verdicts are about those URLs, whatever the permission.
        let answers = property_quota.answered
            || (self.site.state.first_inspected_on.is_some()
                && property_quota.forbidden < FORBIDDEN_BEFORE_ASKING);
        if property_quota.stopped.is_none()
            && access::confirm_loss(
                self.context,
                &self.site,
                &self.account,
                &property_quota.allowance.scope,
                answers,
            )
            .await?
        {
            property_quota.stopped = Some(format!(
                "access to {} is lost",
                property_quota.allowance.scope
            ));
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
