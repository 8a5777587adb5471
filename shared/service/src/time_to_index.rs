//! How long a site's new pages take to be indexed, and what its holdout says.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use chrono::Weekday;
use indexwatch_api::paging::{Page, PageRequest};
use indexwatch_api::time_to_index::{Holdout, TimeToIndex, TimingKey, to_tenths};
use indexwatch_core::catalogue::Catalogue;
use indexwatch_core::holdout::{Conclusion, MIN_PAGES, Saving, Trial};
use indexwatch_core::segment::SegmentIndex;
use indexwatch_core::text::thousands;
use indexwatch_core::time_to_index::{NewPage, Timing};

use crate::actor::Scoped;
use crate::paging::page_by_number;
use crate::{Result, SiteAccess, catalogue};

/// Weeks come oldest first, segments largest first, and submitted pages before the others.
pub async fn list(
    access: &SiteAccess,
    by: TimingKey,
    request: &PageRequest,
) -> Result<Page<TimeToIndex>> {
    let Scoped { context, site } = access.as_reader();
    let items = catalogue::ask(context, site, |loaded| timings(&loaded.catalogue, by)).await?;
    Ok(page_by_number(items, request))
}

fn new_pages(catalogue: &Catalogue) -> impl Iterator<Item = (SegmentIndex, NewPage)> {
    let entries = catalogue.entries().iter();
    entries.filter_map(|entry| Some((entry.segment, NewPage::of(&entry.facts)?)))
}

fn timings(catalogue: &Catalogue, by: TimingKey) -> Vec<TimeToIndex> {
    let mut groups = BTreeMap::<_, Vec<NewPage>>::new();
    for (segment, page) in new_pages(catalogue) {
        let monday = page.seen_at.date_naive().week(Weekday::Mon).first_day();
        let key = match by {
            TimingKey::Week => (Some(monday), None, None),
            TimingKey::Segment => (None, Some(segment), None),
            TimingKey::Submitted => (None, None, Some(page.arrival.was_submitted)),
        };
        groups.entry(key).or_default().push(page);
    }
    let mut items = Vec::new();
    for ((week, segment, submitted), pages) in groups {
        let timing = Timing::of(&pages);
        items.push(TimeToIndex {
            week,
            segment: segment.map(|segment| catalogue.segments().name(segment).to_owned()),
            submitted,
            urls: timing.urls,
            indexed: timing.indexed,
            median_hours: timing.median_hours.map(to_tenths),
            p90_hours: timing.p90_hours.map(to_tenths),
        });
    }
    match by {
        TimingKey::Week => {}
        TimingKey::Segment => items.sort_by_key(|item| Reverse(item.urls)),
        TimingKey::Submitted => items.reverse(),
    }
    items
}

/// `None` for a site that has never had one.
pub async fn holdout(access: &SiteAccess) -> Result<Option<Holdout>> {
    let Scoped { context, site } = access.as_reader();
    let pages: Vec<NewPage> = catalogue::ask(context, site, |loaded| {
        let pages = new_pages(&loaded.catalogue).map(|(_, page)| page);
        pages.filter(|page| page.arrival.group.is_some()).collect()
    })
    .await?;
    if pages.is_empty() && site.settings.indexing_api.trial_holdout() <= 0.0 {
        return Ok(None);
    }
    let trial = Trial::of(&pages, context.now());
    let saving = trial.saving();
    Ok(Some(Holdout {
        conclusion: trial.conclusion(),
        summary: summary(&trial),
        offered: trial.offered.into(),
        held_out: trial.held_out.into(),
        hours_saved: saving.map(|saving| to_tenths(saving.hours)),
        low: saving.map(|saving| to_tenths(saving.low)),
        high: saving.map(|saving| to_tenths(saving.high)),
    }))
}

fn summary(trial: &Trial) -> String {
    let Some(Saving { hours, low, high }) = trial.saving() else {
        return format!(
            "There are too few pages to tell. Each group needs {MIN_PAGES} that are a week old; so far {} were offered and {} held out.",
            thousands(trial.offered.urls),
            thousands(trial.held_out.urls)
        );
    };
    match trial.conclusion() {
        Conclusion::Faster => format!(
            "Submitting helps: a page waits {hours:.1} hours less in its first week (95% interval: {low:.1} to {high:.1})."
        ),
        Conclusion::Slower => format!(
            "Submitted pages wait {:.1} hours more in their first week (95% interval: {:.1} to {:.1}).",
            -hours, -high, -low
        ),
        Conclusion::NoClearDifference | Conclusion::TooFewPages => format!(
            "There is no clear difference: submitting may save up to {high:.1} hours in a page's first week, or cost up to {:.1}.",
            low.abs()
        ),
    }
}
