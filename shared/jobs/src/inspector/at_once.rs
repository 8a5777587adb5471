//! Inspects a few URLs out of their turn, for someone who waits.

use std::collections::HashMap;

use anyhow::Result;
use indexwatch_core::property::covers;
use indexwatch_core::record::UrlRecord;
use indexwatch_core::url::UrlId;
use indexwatch_store::items::{Site, Topic};

use super::property_quota::{PropertyQuota, Purpose};
use super::window::{Admission, Inspector};
use crate::quota::Allowance;
use crate::{Context, access};

pub struct Inspected {
    /// Why each URL that got no verdict got none.
    pub errors: HashMap<UrlId, String>,
    /// Those that had no turn before time ran out.
    pub unreached: Vec<UrlId>,
}

impl Inspected {
    fn none_of(records: &[UrlRecord], cause: String) -> Self {
        let errors = records
            .iter()
            .map(|record| (record.id(), cause.clone()))
            .collect();
        Self {
            errors,
            unreached: Vec::new(),
        }
    }
}

pub async fn inspect_at_once(
    context: &Context,
    site: &Site,
    records: &[UrlRecord],
    purpose: Purpose,
    run_id: &str,
) -> Result<Inspected> {
    let mut site = site.clone();
    if site.state.properties.is_empty() {
        site = access::review(context, &site).await?;
    }
    if site.state.properties.is_empty()
        && let Some(problem) = site.state.problems.get(&Topic::Access)
    {
        return Ok(Inspected::none_of(records, problem.message.clone()));
    }
    let account = match context.account(&site).await? {
        Ok(account) => account,
        Err(fault) => return Ok(Inspected::none_of(records, fault.to_string())),
    };
    let property_quotas = Allowance::of_site(context, &site)
        .await?
        .into_iter()
        .map(PropertyQuota::unpaced);
    let mut inspector = Inspector::new(context, &site, account, property_quotas.collect(), run_id);
    let mut errors = HashMap::new();
    let admit_all = async {
        for (place, record) in records.iter().enumerate() {
            match inspector.admit(record, purpose).await? {
                Admission::OutOfTime => {
                    return Ok(records[place..].iter().map(UrlRecord::id).collect());
                }
                Admission::NoRoom => {
                    errors.insert(record.id(), why_not(&inspector, record));
                }
                Admission::Sent | Admission::Done => {}
            }
        }
        Ok(Vec::new())
    };
    let outcome = admit_all.await;
    let (unreached, results) = inspector.finish(outcome).await?;
    if let Some(cause) = &results.halted {
        errors
            .values_mut()
            .for_each(|reason| reason.clone_from(cause));
    }
    errors.extend(results.errors);
    Ok(Inspected { errors, unreached })
}

fn why_not(inspector: &Inspector, record: &UrlRecord) -> String {
    match inspector.property_quotas.iter().find(|property_quota| covers(&property_quota.allowance.scope, &record.url)) {
        None => "no Search Console property of this site covers it; add one, or give the key access to it".into(),
        Some(property_quota) => property_quota.stopped.clone().unwrap_or(format!(
            "today's quota for {} is spent; it resets at midnight Pacific time",
            property_quota.allowance.scope
        )),
    }
}
