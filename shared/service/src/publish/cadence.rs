//! The week's counts, and limits that hold for one week alone.

use indexwatch_api::publish::{Lowered, Week};
use indexwatch_core::people::Subject;
use indexwatch_jobs::tasks::publish as pipeline;
use indexwatch_store::items::LoweredWeek;

use crate::actor::Scoped;
use crate::{Error, Result, SiteAccess};

pub async fn week(access: &SiteAccess) -> Result<Week> {
    let Scoped { context, site } = access.as_admin()?;
    Ok(pipeline::week(context, site, &[]).await?.into())
}

/// Lowers limits until Sunday ends. One that is left out goes back to the site's own.
pub async fn lower_limits(access: &SiteAccess, lowered: Lowered) -> Result<Week> {
    let Scoped { context, site } = access.as_admin()?;
    let limits = site.settings.publish.limits;
    let raises_any = lowered.new_per_week > Some(limits.new_per_week)
        || lowered.refresh_per_week > Some(limits.refresh_per_week)
        || lowered.long_tail_batches_per_week > Some(limits.long_tail_batches_per_week);
    if raises_any {
        return Err(Error::Invalid(
            "a week's limit can only be lowered; raise it in `publish.limits`".into(),
        ));
    }
    let monday = site.settings.publish.schedule.monday_of(context.now());
    let lowered = LoweredWeek {
        monday,
        limits: lowered.into(),
    };
    context
        .store
        .modify(&site.keys().pipeline(), |pipeline| {
            pipeline.lowered = Some(lowered)
        })
        .await?;
    access
        .record(Subject::Publishing, "Set this week's limits")
        .await?;
    week(access).await
}
