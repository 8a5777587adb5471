//! Stores each finding as it now is, together with what its destinations must hear of it.

use std::collections::BTreeSet;

use anyhow::Result;
use chrono::TimeDelta;
use indexwatch_core::finding::{Finding, FindingKind, Measure, News, Report, Standing, Trouble};
use indexwatch_core::publish::Pull;
use indexwatch_core::time::Time;
use indexwatch_core::url::UrlId;
use indexwatch_core::watchlist::LEAVERS_FOLLOWED_FOR;
use indexwatch_store::Range;
use indexwatch_store::items::Site;

use crate::tasks::notify::Destination;
use crate::{Context, watchlists};

/// How long after a merge a change may still be put down to it. Google takes longer to act than we do to look.
const SEEN_WITHIN: TimeDelta = TimeDelta::days(1);
const DROPPED_WITHIN: TimeDelta = TimeDelta::days(7);
/// The pipeline may not run until some days after a merge.
const SOUGHT_FOR: TimeDelta = TimeDelta::days(4);
/// Without live checks, a page that has left the sitemaps shows its 404 once Google has been back.
const FOUND_WITHIN: TimeDelta = TimeDelta::days(10);
const LOG_ENTRIES_READ: usize = 50;

/// `has_new_segments` is true if pages may have moved from one segment's finding to another's.
pub async fn tell(
    context: &Context,
    site: &Site,
    standings: &mut [Standing],
    has_new_segments: bool,
) -> Result<()> {
    let keys = site.keys();
    let now = context.now();
    let destinations: BTreeSet<String> = Destination::of(site)
        .iter()
        .map(ToString::to_string)
        .collect();
    let troubles: BTreeSet<Trouble> = standings
        .iter()
        .flat_map(|it| &it.measure)
        .map(|it| it.subject.trouble)
        .collect();
    let lists = watchlists::all(context, site).await?;
    let others: Vec<Option<Report>> = standings
        .iter()
        .map(|standing| {
            standing
                .finding
                .told
                .as_ref()
                .and_then(|_| standing.gravest_beside(standings))
        })
        .collect();
    for (standing, other) in standings.iter_mut().zip(others) {
        let Standing {
            stored,
            finding,
            measure,
        } = standing;
        let measure = measure.as_ref();
        // A drop that may be a blip leaves no trace.
        let is_fresh = stored
            .as_ref()
            .is_none_or(|stored| stored.resolved_at.is_some());
        if is_fresh && measure.is_none_or(|measure| measure.credible.is_none()) {
            continue;
        }
        if let Some(measure) = measure {
            seek_pull(context, site, finding, measure).await?;
        }
        let trouble = finding.subject.trouble;
        let has_moved = has_new_segments && troubles.contains(&trouble);
        let is_out_of_sight =
            trouble.kind() == FindingKind::LiveChange && !site.settings.live_checks.enabled;
        let has_lost_its_list = finding
            .subject
            .watchlist
            .as_ref()
            .is_some_and(|name| lists.iter().all(|list| list.name != *name));
        let may_have_lapsed = matches!(trouble, Trouble::Left(_))
            && now - finding.since >= LEAVERS_FOLLOWED_FOR - FOUND_WITHIN;
        if measure.is_none()
            && (has_moved || is_out_of_sight || has_lost_its_list || may_have_lapsed)
        {
            // It has not been mended, so nobody is told that it is over.
            finding.told = None;
        }
        let notice = finding.take_notice(measure, &destinations, now);
        if stored.as_ref() == Some(finding) {
            continue;
        }
        let news = notice.map(|notice| News::new(notice, finding, measure, other.as_ref(), now));
        let key = keys.findings().key(finding.subject.id());
        let save = context.store.update_with(&key, |current, writes| {
            // Otherwise someone has just accepted it, and asked for another review.
            if current == stored {
                *current = Some(finding.clone());
                writes.extend(news.clone().map(|news| keys.announce(news)));
            }
        });
        save.await?;
    }
    Ok(())
}

async fn seek_pull(
    context: &Context,
    site: &Site,
    finding: &mut Finding,
    measure: &Measure,
) -> Result<()> {
    let window = match finding.subject.trouble {
        Trouble::LiveChange(_) => SEEN_WITHIN,
        // A pull request cannot be blamed for what Google thinks of a page.
        Trouble::Dropped(cause) if !indexwatch_core::fetching::is_worth_fetching(cause) => {
            DROPPED_WITHIN
        }
        _ => return Ok(()),
    };
    let is_sought =
        site.settings.publish.github.is_some() && context.now() - finding.since < SOUGHT_FOR;
    if finding.pull.is_none() && is_sought {
        finding.pull = last_pull(
            context,
            site,
            measure,
            finding.since - window,
            finding.since,
        )
        .await?;
    }
    Ok(())
}

/// The latest in that time that touched one of its costliest pages, or a template.
async fn last_pull(
    context: &Context,
    site: &Site,
    measure: &Measure,
    from: Time,
    to: Time,
) -> Result<Option<Pull>> {
    let store = &context.store;
    let keys = site.keys();
    let mut pulls = Vec::new();
    for page in &measure.costliest {
        pulls.extend(
            store
                .get_or_default(&keys.last_published().key(UrlId::of(&page.url)))
                .await?
                .pull,
        );
    }
    let mut logged = store
        .values(&keys.published(), Range::last(LOG_ENTRIES_READ))
        .await?;
    logged.extend(
        store
            .values(&keys.pending(), Range::first(LOG_ENTRIES_READ))
            .await?,
    );
    // The pipeline looks at the home page when a template has changed.
    logged.retain(|page| page.change.is_none() && page.url == site.settings.url);
    pulls.extend(logged.into_iter().filter_map(|page| page.pull));
    pulls.retain(|pull| (from..=to).contains(&pull.merged_at));
    Ok(pulls.into_iter().max_by_key(|pull| pull.merged_at))
}
