//! The Request-indexing list, as people read and mark it.

use indexwatch_api::publish::{Done, RequestQueue, Undo};
use indexwatch_core::people::Subject;
use indexwatch_core::publish::followed::FollowedPage;
use indexwatch_core::text::{clip, count};
use indexwatch_core::url::same_page;
use indexwatch_jobs::Context;
use indexwatch_jobs::tasks::publish::followed::Followed;
use indexwatch_jobs::tasks::publish::requests;
use indexwatch_store::items::{PublishReport, Site};

use crate::actor::Scoped;
use crate::{Error, Result, SiteAccess};

fn is_among(urls: &[String], url: &str) -> bool {
    urls.iter().any(|other| same_page(other, url))
}

fn urls_of(report: &PublishReport) -> Vec<String> {
    report.queue.iter().map(|item| item.url.clone()).collect()
}

pub(super) async fn latest(
    context: &Context,
    site: &Site,
    followed: &Followed,
) -> Result<RequestQueue> {
    let list = requests::current(context, site, followed).await?;
    Ok(RequestQueue {
        day: list.day,
        items: list.items.into_iter().map(Into::into).collect(),
        carried_over: list.carried_over,
        next_cursor: None,
    })
}

/// The latest "Request indexing" list.
pub async fn request_queue(access: &SiteAccess) -> Result<RequestQueue> {
    let Scoped { context, site } = access.as_reader();
    latest(context, site, &Followed::load(context, site).await?).await
}

pub async fn mark_requested(access: &SiteAccess, done: Done) -> Result<RequestQueue> {
    let Scoped { context, site } = access.as_editor()?;
    let latest = request_queue(access).await?;
    let day = done.day.or(latest.day);
    let mut reports = Vec::new();
    if let Some(day) = day {
        reports = requests::reports_of(context, site, day).await?;
        if reports.is_empty() {
            return Err(Error::Invalid(format!(
                "no list was drawn up on {day}; leave `day` out for the latest"
            )));
        }
    }
    let listed: Vec<String> = reports.iter().flat_map(urls_of).collect();
    let mut named = done.urls.iter().chain(&done.failed);
    if let Some(stray) = named.find(|url| !is_among(&listed, url)) {
        return Err(Error::Invalid(format!(
            "{} is not on the Request-indexing list",
            clip(stray, 120)
        )));
    }
    let Some(day) = day else {
        return Ok(latest);
    };
    let wanted = if !done.urls.is_empty() {
        done.urls
    } else if Some(day) == latest.day {
        latest.items.into_iter().map(|item| item.url).collect()
    } else {
        reports.last().map(urls_of).unwrap_or_default()
    };
    // The installation's own token is no one in particular, so the list's owner is named.
    let holder = access.actor().token().map(|token| token.name.as_str());
    let request = requests::request(site, done.by.as_deref().or(holder), context.now(), day);
    for url in &listed {
        if is_among(&wanted, url) && !is_among(&done.failed, url) {
            requests::mark(context, site, url, &request).await?;
        }
    }
    let detail = format!("Marked pages on the list of {day} as requested");
    access.record(Subject::Publishing, detail).await?;
    request_queue(access).await
}

/// The pages wait for their request again.
pub async fn undo_requested(access: &SiteAccess, undo: Undo) -> Result<RequestQueue> {
    let Scoped { context, site } = access.as_editor()?;
    let followed = Followed::load(context, site).await?;
    let is_followed = |url: &&String| followed.pages().any(|page| same_page(&page.url, url));
    if let Some(stray) = undo.urls.iter().find(|url| !is_followed(url)) {
        return Err(Error::Invalid(format!(
            "{} has not been on a Request-indexing list",
            clip(stray, 120)
        )));
    }
    let day = undo.day.or(latest(context, site, &followed).await?.day);
    let schedule = &site.settings.publish.schedule;
    let is_meant = |page: &&FollowedPage| {
        if undo.urls.is_empty() {
            page.list_day(schedule) == day
        } else {
            is_among(&undo.urls, &page.url)
        }
    };
    let meant: Vec<_> = followed
        .pages()
        .filter(|page| page.requested.is_some())
        .filter(is_meant)
        .map(FollowedPage::id)
        .collect();
    for id in &meant {
        requests::undo(context, site, *id, access.actor().name()).await?;
    }
    let detail = format!(
        "Took back the mark \"requested\" from {}",
        count(meant.len() as u64, "page")
    );
    access.record(Subject::Publishing, detail).await?;
    request_queue(access).await
}
