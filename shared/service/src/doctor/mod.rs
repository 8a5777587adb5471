//! Tries everything that a site depends on, and says how to mend each failure. It spends no quota and posts nothing.

mod channels;
mod google;
mod sitemaps;

use std::time::Duration;

use indexwatch_api::doctor::{Diagnosis, DoctorCheck, DoctorResult};

use crate::actor::Scoped;
use crate::{Result, SiteAccess};

/// The whole examination must fit in API Gateway's 30 seconds.
const PART_TIME_LIMIT: Duration = Duration::from_secs(20);

pub async fn examine(access: &SiteAccess) -> Result<Diagnosis> {
    let Scoped { context, site } = access.as_admin()?;
    async fn timed(
        id: &'static str,
        part: impl Future<Output = Result<Vec<DoctorCheck>>>,
    ) -> Result<Vec<DoctorCheck>> {
        let late = |_| {
            Ok(vec![DoctorCheck::new(
                DoctorResult::Fail,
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
    let checks: Vec<DoctorCheck> = [google, sitemaps, indexnow, alerts]
        .into_iter()
        .flatten()
        .collect();
    Ok(Diagnosis {
        site: site.id().to_owned(),
        sound: checks
            .iter()
            .all(|check| check.result != DoctorResult::Fail),
        checks,
    })
}
