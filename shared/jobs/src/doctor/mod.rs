//! Tries everything that a site depends on, and says how to mend each failure. It spends no quota and posts nothing.

mod channels;
mod google;
mod sitemaps;

use std::time::Duration;

use anyhow::Result;
use indexwatch_store::items::Site;
use serde::Serialize;
use utoipa::ToSchema;

use crate::Context;

/// The whole examination must fit in API Gateway's 30 seconds.
const PART_TIME_LIMIT: Duration = Duration::from_secs(20);

indexwatch_core::named_enum! {
    pub enum Health {
        Pass = "pass",
        Warn = "warn",
        Fail = "fail",
    }
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Finding {
    /// What was tried, or for a failure what kind it is.
    pub id: &'static str,
    pub result: Health,
    /// For a failure, the cause and the step that mends it.
    pub detail: String,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Diagnosis {
    pub site: String,
    pub sound: bool,
    pub checks: Vec<Finding>,
}

fn finding(result: Health, id: &'static str, detail: impl Into<String>) -> Finding {
    Finding {
        id,
        result,
        detail: detail.into(),
    }
}

pub async fn examine(context: &Context, site: &Site) -> Result<Diagnosis> {
    async fn timed(
        id: &'static str,
        part: impl Future<Output = Result<Vec<Finding>>>,
    ) -> Result<Vec<Finding>> {
        let late = |_| {
            Ok(vec![finding(
                Health::Fail,
                id,
                "No answer came within 20 seconds. Check that it is up, and try again.",
            )])
        };
        tokio::time::timeout(PART_TIME_LIMIT, Box::pin(part))
            .await
            .unwrap_or_else(late)
    }
    let (google, sitemaps, indexnow, alerts) = tokio::try_join!(
        timed("google", google::examine(context, site)),
        timed("sitemap", sitemaps::examine(context, site)),
        timed("indexnow", channels::indexnow(context, site)),
        timed("alerts", channels::credentials(context, site)),
    )?;
    let checks: Vec<Finding> = [google, sitemaps, indexnow, alerts]
        .into_iter()
        .flatten()
        .collect();
    Ok(Diagnosis {
        site: site.id().to_owned(),
        sound: checks.iter().all(|check| check.result != Health::Fail),
        checks,
    })
}
