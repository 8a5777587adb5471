//! A site's own item: making it, and deleting it. A restore does both too.

use indexwatch_core::settings::Settings;
use indexwatch_jobs::Context;
use indexwatch_store::items::{CatalogueHeader, Site, SiteState, Topic};
use indexwatch_store::{FORMAT, keys};

use crate::{Error, Result};

pub(crate) fn new_site(context: &Context, settings: Settings) -> Site {
    Site {
        uid: format!("{:012x}", fastrand::u64(..1 << 48)),
        created_at: context.now(),
        settings,
        state: SiteState {
            format: FORMAT,
            ..SiteState::default()
        },
    }
}

/// Stores the site unless its id is taken.
pub(crate) async fn insert(context: &Context, site: &Site) -> Result<()> {
    let key = keys::sites().key(site.id());
    let is_stored = context
        .store
        .update_with(&key, |stored, writes| {
            if stored.is_none() {
                *stored = Some(site.clone());
                writes.push(site.keys().catalogue().put(&CatalogueHeader::empty()));
            }
            stored.as_ref().is_some_and(|stored| stored.uid == site.uid)
        })
        .await?;
    if !is_stored {
        return Err(Error::Conflict(format!(
            "a site with the id {} exists; change it with `site set`, or choose another `id`",
            site.id()
        )));
    }
    Ok(())
}

/// The site is gone at once; its data goes over the next ticks.
pub async fn bury(context: &Context, site: &Site) -> Result<()> {
    let key = keys::sites().key(site.id());
    if site.state.unreadable.is_some() {
        context
            .store
            .commit(&[
                key.delete(),
                keys::tombstones().key(&site.uid).put(&context.now()),
            ])
            .await?;
        return Ok(());
    }
    let bury = context.store.update_with(&key, |stored, writes| {
        writes.extend(
            stored
                .take_if(|stored| stored.uid == site.uid)
                .map(|_| keys::tombstones().key(&site.uid).put(&context.now())),
        );
    });
    Ok(bury.await?)
}

pub fn check_readable(site: &Site) -> Result<()> {
    match site.state.problems.get(&Topic::Storage) {
        Some(problem) => Err(Error::Conflict(format!(
            "{}: {}",
            site.id(),
            problem.message
        ))),
        None => Ok(()),
    }
}

pub fn check_restored(site: &Site) -> Result<()> {
    if site.state.restoring {
        return Err(Error::Conflict(format!(
            "{} is being restored; finish the restore first",
            site.id()
        )));
    }
    Ok(())
}
