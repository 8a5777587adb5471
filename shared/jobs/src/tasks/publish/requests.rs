//! A day's "Request indexing" list, as a person reads it, marks it done, and takes that back.

use anyhow::Result;
use indexwatch_core::publish::followed::{Requested, Standing};
use indexwatch_core::publish::requests::RequestItem;
use indexwatch_core::record::history::{HistoryEntry, HistoryKind};
use indexwatch_core::text::clip;
use indexwatch_core::time::{Day, Time};
use indexwatch_core::url::UrlId;
use indexwatch_store::Range;
use indexwatch_store::items::{PublishReport, Site};

use super::followed::{self, Followed};
use super::log;
use crate::Context;

#[derive(Default)]
pub struct RequestList {
    /// The day on which it was drawn up.
    pub day: Option<Day>,
    pub items: Vec<RequestItem>,
    pub carried_over: usize,
}

/// The latest list, less the pages that have since been indexed, got stuck or been dismissed.
pub async fn current(context: &Context, site: &Site, followed: &Followed) -> Result<RequestList> {
    let reports = site.keys().publish_reports();
    let Some(report) = context.store.values(&reports, Range::last(1)).await?.pop() else {
        return Ok(RequestList::default());
    };
    let mut items = Vec::new();
    for item in report.queue {
        if let Some(page) = followed.find(&item.url)
            && page.standing() == Standing::OnItsWay
        {
            items.push(RequestItem {
                requested: page.requested.clone(),
                ..item
            });
        }
    }
    Ok(RequestList {
        day: Some(report.day),
        items,
        carried_over: report.carried_over,
    })
}

/// The reports of one day, oldest first. A later run of the same day may have drawn the list up again.
pub async fn reports_of(context: &Context, site: &Site, day: Day) -> Result<Vec<PublishReport>> {
    let reports = site.keys().publish_reports();
    let of_day = Range::all().under(day.to_string());
    Ok(context.store.values(&reports, of_day).await?)
}

/// Who works the list.
pub(super) fn owner(site: &Site) -> &str {
    let slack = site.settings.publish.slack.as_ref();
    slack
        .and_then(|slack| slack.owner_name.as_deref())
        .unwrap_or("the owner")
}

/// Who has requested pages, when, and from which day's list.
pub fn request(site: &Site, by: Option<&str>, at: Time, list: Day) -> Requested {
    Requested {
        by: clip(by.unwrap_or(owner(site)), 60),
        at,
        list: Some(list),
    }
}

/// A request from before the page's latest change does not count for that change.
pub async fn mark(context: &Context, site: &Site, url: &str, request: &Requested) -> Result<()> {
    let id = UrlId::of(url);
    let marked = followed::edit(context, site, id, |page| {
        if page.requested.is_none() && page.changed_at <= Some(request.at) {
            page.requested = Some(request.clone());
        }
    });
    let Some(page) = marked.await? else {
        return Ok(());
    };
    if page.requested.as_ref() != Some(request) {
        return Ok(());
    }
    let Requested { by, at, .. } = request;
    let note = format!(
        "requested by {by} {}",
        site.settings.publish.schedule.day_of(*at)
    );
    log::edit(context, site, page.entry.as_slice(), |line| {
        line.request = Some(note.clone())
    })
    .await?;
    let keys = site.keys();
    let edit = context
        .store
        .edit_url(&keys, id, context.now(), |record, effects| {
            record.iter_mut().for_each(|record| record.submitted(*at));
            let detail = format!("Indexing requested by {by}");
            effects
                .history
                .push(HistoryEntry::new(*at, HistoryKind::Requested, detail));
        });
    Ok(edit.await?)
}

/// The page waits for its request again, and its list has room for it.
pub async fn undo(context: &Context, site: &Site, id: UrlId, by: &str) -> Result<()> {
    let mut was_requested = false;
    let undone = followed::edit(context, site, id, |page| {
        was_requested = page.requested.take().is_some();
    });
    let Some(page) = undone.await? else {
        return Ok(());
    };
    if !was_requested {
        return Ok(());
    }
    log::edit(context, site, page.entry.as_slice(), |line| {
        line.request = Some("SC request queued".to_owned())
    })
    .await?;
    let keys = site.keys();
    let now = context.now();
    let edit = context.store.edit_url(&keys, id, now, |_, effects| {
        let detail = "The mark \"requested\" was taken back";
        effects.history.push(HistoryEntry {
            by: Some(by.to_owned()),
            ..HistoryEntry::new(now, HistoryKind::Requested, detail)
        });
    });
    Ok(edit.await?)
}
