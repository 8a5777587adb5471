//! Moves unreadable items out of the way, and has their site say so and make up for them.

use anyhow::Result;
use indexwatch_store::Range;
use indexwatch_store::items::{SetAside, Site};

use crate::sitemap_lists::Lists;
use crate::{Context, catalogue};

pub async fn set_aside_unreadable(context: &Context) -> Result<()> {
    let unreadable = context.store.unreadable();
    if unreadable.is_empty() {
        return Ok(());
    }
    let sites = context.sites().await?;
    for found in unreadable {
        let owner = sites.iter().find(|site| {
            Some(site.uid.as_str()) == found.owner() && site.state.unreadable.is_none()
        });
        if let Some(site) = owner {
            let note = context.update_state(site, |state| {
                state.last_set_aside = Some(SetAside {
                    at: context.now(),
                    cause: found.cause.clone(),
                });
                if found.is_url() {
                    let repair = state.want_repair();
                    repair.reimport = true;
                    repair.recount = true;
                }
            });
            note.await?;
        }
        context.store.set_aside(&found, context.today()).await?;
        if let Some(site) = owner
            && found.is_url()
        {
            catalogue::note_lost_record(context, site).await?;
        }
    }
    Ok(())
}

/// Has every file taken for unread, as after a restore. URLs that have a record are no news, and a lost one returns.
pub(super) async fn import_again(context: &Context, site: &Site) -> Result<()> {
    for file in context
        .store
        .values(&site.keys().files(), Range::all())
        .await?
    {
        if file.lists.ids.is_some() && !file.rolling {
            let lists = Lists::of(context, site, &file);
            let mut unread = file.clone();
            lists.mark_all_for_removal(&mut unread).await?;
            unread.forget_validators();
            lists.replace(Some(&file), Some(&unread)).await?;
        }
    }
    Ok(())
}
