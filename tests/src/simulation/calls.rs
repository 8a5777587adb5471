//! What the outside world has heard, held against the limits after each step.

use std::collections::BTreeMap;

use chrono::TimeDelta;
use indexwatch_core::quota::{Limits, QuotaKind};
use indexwatch_core::status::Status;
use indexwatch_core::time::{Time, quota_day};
use indexwatch_sandbox::{Call, Coverage, Service};
use indexwatch_store::keys;
use serde_json::Value;

use super::outcome::{Outcome, Tally, promise};
use super::outside::{INSPECTIONS_A_MINUTE, NOTICES_A_DAY};
use super::state::{Heard, Simulation};
use crate::WEBHOOK;

impl Heard {
    pub fn tally(&self) -> Tally {
        Tally::from([
            (
                "inspections",
                self.inspections
                    .values()
                    .map(|times| times.len() as u64)
                    .sum(),
            ),
            (
                "notices",
                self.notices.values().map(|count| u64::from(*count)).sum(),
            ),
            ("URLs sent to IndexNow", self.by_indexnow.len() as u64),
            (
                "alerts of drops",
                self.alerts
                    .iter()
                    .filter(|body| body.contains("\"dropped\""))
                    .count() as u64,
            ),
        ])
    }
}

impl Simulation {
    pub(super) fn truth(&self, url: &str) -> Status {
        match self.rig.world().index.get(url) {
            Some(known) if known.coverage == Coverage::Indexed => Status::Indexed,
            Some(_) => Status::NotIndexed,
            None => Status::Unknown,
        }
    }

    pub(super) async fn check_the_calls(&mut self, askers: usize) -> Outcome {
        let calls = std::mem::take(&mut self.rig.world().calls);
        let mut answered: BTreeMap<&str, usize> = BTreeMap::new();
        for call in &calls {
            match (call.service, call.status) {
                (Service::Inspect, status) => {
                    self.check_the_quota(call).await?;
                    self.heard.faulted += usize::from(call.faulted);
                    if status == 200 && !call.faulted {
                        let by_hand = self.checks.iter().any(|check| check.2 == call.url);
                        let times = answered.entry(&call.url).or_default();
                        *times += 1;
                        promise(*times <= askers || by_hand, || {
                            format!("lease: {} was inspected twice at once", call.url)
                        })?;
                        let verdict = (call.at, self.truth(&call.url));
                        self.heard
                            .verdicts
                            .entry(call.url.clone())
                            .or_default()
                            .push(verdict);
                    }
                }
                (Service::Publish, _) => {
                    let sent = self.heard.notices.entry(quota_day(call.at)).or_default();
                    *sent += 1;
                    promise(*sent <= NOTICES_A_DAY, || {
                        format!("quota: {sent} notices were sent in a day")
                    })?;
                }
                (Service::Indexnow, 200 | 202) => {
                    let urls = serde_json::from_str::<Value>(&call.body).unwrap()["urlList"].take();
                    self.heard
                        .by_indexnow
                        .extend(serde_json::from_value::<Vec<String>>(urls).unwrap());
                }
                (Service::Site, 200) if call.url == WEBHOOK => {
                    self.heard.alerts.push(call.body.clone())
                }
                _ => {}
            }
        }
        Ok(())
    }

    async fn check_the_quota(&mut self, call: &Call) -> Outcome {
        let ledger = self
            .store
            .get_or_default(&keys::ledger(QuotaKind::Inspection, &call.scope))
            .await
            .unwrap();
        let times = self
            .heard
            .inspections
            .entry(call.scope.clone())
            .or_default();
        times.push(call.at);
        let recent = |counts: &dyn Fn(Time) -> bool| {
            times.iter().rev().take_while(|time| counts(**time)).count() as u32
        };
        let day = recent(&|time| quota_day(time) == quota_day(call.at));
        let minute = recent(&|time| call.at - time <= TimeDelta::seconds(60));
        let limits = Limits {
            daily: self.inspections_a_day,
            reserve: 0,
            per_minute: INSPECTIONS_A_MINUTE,
        };
        let counted = if ledger.day > quota_day(call.at) {
            day
        } else {
            ledger.at(call.at).spent(limits)
        };
        promise(
            day <= counted.min(limits.daily) && minute <= INSPECTIONS_A_MINUTE,
            || {
                format!(
                    "quota: {} got {minute} calls in a minute and {day} today, of which {counted} are counted",
                    call.scope
                )
            },
        )
    }
}
