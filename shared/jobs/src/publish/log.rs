//! What has been published: the week's cadence and the changelog.

use anyhow::Result;
use indexwatch_core::publish::cadence::{Lowered, Week};
use indexwatch_core::publish::{Published, changelog};
use indexwatch_core::time::Day;
use indexwatch_core::url::UrlId;
use indexwatch_store::Range;
use indexwatch_store::items::Site;

use crate::Context;
use crate::manage::{Outcome, Refusal};

const LINES_A_PAGE: usize = 1000;

pub(super) fn entry_key(day: Day, page: &Published) -> String {
    format!("{day}#{}#{}", page.at.timestamp(), UrlId::of(&page.url))
}

/// `unlogged` are pages to count as well, for a dry run.
pub async fn week(context: &Context, site: &Site, unlogged: &[Published]) -> Result<Week> {
    let (publish, keys, now) = (&site.settings.publish, site.keys(), context.now());
    let monday = publish.schedule.monday_of(now);
    let mut pages = context
        .store
        .values(
            &keys.published(),
            Range::all().after(Some(monday.to_string())),
        )
        .await?;
    pages.extend_from_slice(unlogged);
    let lowered = context
        .store
        .get_or_default(&keys.pipeline())
        .await?
        .lowered
        .filter(|(week, _)| *week == monday)
        .unwrap_or_default()
        .1;
    Ok(Week::count(
        &pages,
        &publish.schedule,
        publish.limits,
        lowered,
        now,
    ))
}

/// Lowers limits until Sunday ends. One that is left out goes back to the site's own.
pub async fn lower_limits(context: &Context, site: &Site, lowered: Lowered) -> Outcome<Week> {
    let (publish, limits) = (&site.settings.publish, site.settings.publish.limits);
    let pairs = [
        (lowered.new_per_week, limits.new_per_week),
        (lowered.refresh_per_week, limits.refresh_per_week),
        (
            lowered.long_tail_batches_per_week,
            limits.long_tail_batches_per_week,
        ),
    ];
    if pairs.iter().any(|(lower, limit)| *lower > Some(*limit)) {
        return Err(Refusal::Invalid(
            "a week's limit can only be lowered; raise it in `publish.limits`".into(),
        ));
    }
    let monday = publish.schedule.monday_of(context.now());
    context
        .store
        .modify(&site.keys().pipeline(), |pipeline| {
            pipeline.lowered = Some((monday, lowered))
        })
        .await?;
    Ok(week(context, site, &[]).await?)
}

/// Newest day first, a page at a time. Returns the text and where the next page starts.
pub async fn changelog(
    context: &Context,
    site: &Site,
    after: Option<String>,
) -> Result<(String, Option<String>)> {
    let (store, keys) = (&context.store, site.keys());
    let page = store
        .list(
            &keys.published(),
            Range::last(LINES_A_PAGE).after(after.clone()),
        )
        .await?;
    let day_of = |key: &str| key.get(..10)?.parse::<Day>().ok();
    let mut lines: Vec<(Day, String)> = page
        .items
        .iter()
        .rev()
        .filter_map(|(key, page)| Some((day_of(key)?, changelog::page_line(day_of(key)?, page)?)))
        .collect();
    let (newest, oldest) = (
        after.as_deref().and_then(day_of),
        page.next.as_deref().and_then(day_of),
    );
    let evenings = store
        .values(
            &keys.evenings(),
            Range::all().after(oldest.map(|day| day.to_string())),
        )
        .await?;
    let on_this_page = evenings
        .iter()
        .filter(|evening| newest.is_none_or(|newest| evening.day < newest));
    lines.extend(on_this_page.filter_map(|it| {
        Some((
            it.day,
            changelog::queue_line(it.day, &it.queue, it.carried_over)?,
        ))
    }));
    lines.sort_by_key(|(day, _)| std::cmp::Reverse(*day));
    let title = if after.is_none() {
        format!("# Changelog of {}\n\n", site.id())
    } else {
        String::new()
    };
    Ok((
        lines
            .into_iter()
            .fold(title, |text, (_, line)| text + &line + "\n"),
        page.next,
    ))
}
