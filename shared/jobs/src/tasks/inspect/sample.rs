//! Adds a turn's verdicts to the random samples that the estimates come from.

use anyhow::Result;
use indexwatch_core::segment::digest_of_named;
use indexwatch_core::status::Status;
use indexwatch_core::time::{day_number, quota_day};
use indexwatch_core::url::folder;
use indexwatch_store::items::{PlanHeader, SegmentDraws, Site};

use crate::inspector::Results;
use crate::{Context, segments};

struct Draw<'a> {
    group: &'a str,
    is_indexed: bool,
}

/// Whatever the reason for a call, it counts towards a sample if the URL's lot fell in it.
pub async fn record(
    context: &Context,
    site: &Site,
    plan: &PlanHeader,
    results: &Results,
) -> Result<()> {
    if plan.sample_below == 0.0 {
        return Ok(());
    }
    let day = day_number(plan.day);
    let segments = segments::load(context, site).await?;
    let named_segments = digest_of_named(&site.settings.segments);
    let mut by_folder = Vec::new();
    let mut by_segment = Vec::new();
    for (record, status) in &results.verdicts {
        if !record.is_active()
            || record
                .checked_at
                .is_some_and(|at| quota_day(at) >= plan.day)
        {
            continue;
        }
        let lot = record.id().lot(day);
        let is_indexed = *status == Status::Indexed;
        if lot < plan.sample_below {
            let main = plan
                .folders
                .iter()
                .find(|main| main.folder == folder(&record.url));
            by_folder.push(Draw {
                group: main.map_or("", |main| &main.folder),
                is_indexed,
            });
        }
        let segment = segments.name_of(&record.url, record.sitemap.as_deref());
        // After an edit, the plan's further draws are from other pages than the name now stands for.
        let below = match plan.segment_sample_below.get(segment) {
            Some(below) if plan.named_segments == named_segments => *below,
            _ => plan.sample_below,
        };
        if lot < below {
            by_segment.push(Draw {
                group: segment,
                is_indexed,
            });
        }
    }
    let keys = site.keys();
    context
        .store
        .modify(&keys.draws(), |draws| {
            for draw in &by_folder {
                draws.add(day, draw.group, draw.is_indexed);
            }
        })
        .await?;
    context
        .store
        .modify(&keys.segment_draws(), |stored| {
            let mut draws = std::mem::take(stored).under(&named_segments);
            for draw in &by_segment {
                draws.add(day, draw.group, draw.is_indexed);
            }
            *stored = SegmentDraws {
                named_segments: named_segments.clone(),
                draws,
            };
        })
        .await?;
    Ok(())
}
