//! Dated notes, such as "relaunch", which a site's charts show.

use chrono::Datelike;
use indexwatch_api::notes::{NewNote, Note};
use indexwatch_api::paging::{Page, PageRequest};
use indexwatch_core::people::{self, Subject};
use indexwatch_core::text::plain;
use indexwatch_store::Range;

use crate::actor::Scoped;
use crate::ids::MAX_ID_BYTES;
use crate::paging::{newest_first, page_of};
use crate::{Error, Result, SiteAccess};

const MAX_NOTES: usize = 1000;
const MAX_CHARACTERS: usize = 500;

/// The latest day first.
pub async fn list(access: &SiteAccess, request: &PageRequest) -> Result<Page<Note>> {
    let Scoped { context, site } = access.as_reader();
    let stored = context
        .store
        .list(&site.keys().notes(), newest_first(request))
        .await?;
    Ok(page_of(stored, Into::into))
}

pub async fn all(access: &SiteAccess) -> Result<Vec<Note>> {
    Ok(list(access, &PageRequest::first(MAX_NOTES)).await?.items)
}

pub async fn add(access: &SiteAccess, new: NewNote) -> Result<Note> {
    let Scoped { context, site } = access.as_editor()?;
    let text = plain(&new.text).trim().to_owned();
    if !(1..=MAX_CHARACTERS).contains(&text.chars().count()) {
        return Err(Error::at(
            "text",
            "`text` must have from 1 to 500 characters",
        ));
    }
    if !(2000..=2100).contains(&new.day.year()) {
        return Err(Error::at(
            "day",
            "`day` must be a date from 2000 to 2100, such as 2026-03-02",
        ));
    }
    let notes = site.keys().notes();
    if context.store.values(&notes, Range::all()).await?.len() >= MAX_NOTES {
        return Err(Error::conflict(
            "the site has 1,000 notes; delete an old one",
        ));
    }
    let note = people::Note {
        id: format!("{}-{:08x}", new.day, fastrand::u32(..)),
        day: new.day,
        text,
        by: access.actor().name().to_owned(),
    };
    context.store.put(&notes.key(&note.id), &note).await?;
    let detail = format!("Added a note for {}", note.day);
    access.record(Subject::Notes, detail).await?;
    Ok(note.into())
}

pub async fn delete(access: &SiteAccess, id: &str) -> Result<()> {
    let Scoped { context, site } = access.as_editor()?;
    let mut deleted = None;
    if id.len() < MAX_ID_BYTES {
        deleted = context
            .store
            .update(&site.keys().notes().key(id), Option::take)
            .await?;
    }
    let note = deleted.ok_or(Error::NotFound("the site has no note with that id".into()))?;
    access
        .record(Subject::Notes, format!("Deleted a note for {}", note.day))
        .await
}
