//! What a list of named segments would hold, before it is saved.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use indexwatch_api::segments::{ProposedSegments, SegmentPreview};
use indexwatch_core::catalogue::Catalogue;
use indexwatch_core::segment::Patterns;

use crate::actor::Scoped;
use crate::{Error, Result, SiteAccess, catalogue};

const EXAMPLES: usize = 10;

pub async fn preview(
    access: &SiteAccess,
    proposed: ProposedSegments,
) -> Result<Vec<SegmentPreview>> {
    let Scoped { context, site } = access.as_editor()?;
    let mut settings = site.settings.clone();
    settings.segments = proposed.segments.into_iter().map(Into::into).collect();
    let mut trials = Vec::new();
    for segment in settings.validated().map_err(Error::invalid)?.segments {
        let patterns = Patterns::new(&segment.paths).map_err(Error::invalid)?;
        let preview = SegmentPreview {
            name: segment.name,
            total: 0,
            taken_earlier: 0,
            examples: Vec::new(),
        };
        trials.push((patterns, preview));
    }
    catalogue::ask(context, site, |loaded| {
        try_out(&loaded.catalogue, &mut trials)
    })
    .await?;
    Ok(trials.into_iter().map(|(_, preview)| preview).collect())
}

fn try_out(catalogue: &Catalogue, trials: &mut [(Patterns, SegmentPreview)]) {
    let mut busiest = vec![BTreeSet::new(); trials.len()];
    for (url, entry) in catalogue.active().iter() {
        let mut is_taken = false;
        for ((patterns, preview), busiest) in trials.iter_mut().zip(&mut busiest) {
            if !patterns.matches(url) {
                continue;
            }
            if is_taken {
                preview.taken_earlier += 1;
                continue;
            }
            is_taken = true;
            preview.total += 1;
            busiest.insert((Reverse(entry.traffic.clicks), url));
            if busiest.len() > EXAMPLES {
                busiest.pop_last();
            }
        }
    }
    for ((_, preview), busiest) in trials.iter_mut().zip(busiest) {
        preview.examples = busiest.into_iter().map(|(_, url)| url.to_owned()).collect();
    }
}
