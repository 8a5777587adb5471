//! The calls on one site's settings, and the list of sites.

use indexwatch_api::paging::{Page, PageRequest};
use indexwatch_api::settings::Settings;
use indexwatch_api::sites::SiteView;
use indexwatch_store::items::Site;
use indexwatch_store::keys;
use serde_json::Value;

use super::settings::{apply, check_credentials, patched, warnings};
use super::stored::{bury, check_readable, insert, new_site};
use crate::actor::{Scoped, no_such_site};
use crate::{Actor, Error, Result, SiteAccess};

/// A reply has these beside the settings. They are passed over, so that a site which was read can be sent back.
const READ_ONLY_FIELDS: [&str; 3] = ["created_at", "warnings", "restoring"];

pub async fn list(actor: &Actor, request: &PageRequest) -> Result<Page<SiteView>> {
    // Only visible sites are paged, since a cursor holds a site's id.
    let mut sites = actor.portfolio().await?.visible;
    sites.retain(|site| {
        request
            .after
            .as_deref()
            .is_none_or(|after| site.id() > after)
    });
    let mut next = None;
    if sites.len() > request.limit {
        sites.truncate(request.limit);
        next = sites.last().map(|last| last.id().to_owned());
    }
    Ok(Page {
        items: sites.iter().map(get).collect(),
        next,
    })
}

/// A read-only token sees only the site's id and address.
pub fn get(access: &SiteAccess) -> SiteView {
    match access.as_admin() {
        Ok(Scoped { site, .. }) => whole_view(site.clone()),
        Err(_) => SiteView::Named {
            id: access.id().to_owned(),
            url: access.url().to_owned(),
        },
    }
}

pub fn settings(access: &SiteAccess) -> Result<Settings> {
    Ok(access.as_admin()?.site.settings.clone().into())
}

fn whole_view(site: Site) -> SiteView {
    SiteView::Whole {
        warnings: warnings(&site.settings),
        settings: Box::new(site.settings.into()),
        created_at: site.created_at,
        restoring: site.state.restoring,
        unreadable: site.state.unreadable.is_some(),
    }
}

fn without_read_only(mut body: Value) -> Value {
    if let Some(fields) = body.as_object_mut() {
        fields.retain(|name, _| !READ_ONLY_FIELDS.contains(&name.as_str()));
    }
    body
}

/// `body` is the JSON of [`Settings`]. Nothing is fetched until the next tick or run.
pub async fn create(actor: &Actor, body: Value) -> Result<SiteView> {
    let context = actor.as_admin()?;
    let settings =
        indexwatch_api::settings::read(without_read_only(body)).map_err(Error::invalid)?;
    check_credentials(context, &settings, None).await?;
    let site = new_site(context, settings);
    insert(context, &site).await?;
    Ok(whole_view(site))
}

/// `patch` is a JSON merge patch of [`Settings`].
pub async fn patch(access: &SiteAccess, patch: Value) -> Result<SiteView> {
    let Scoped { context, site } = access.as_admin()?;
    check_readable(site)?;
    let patch = without_read_only(patch);
    check_credentials(
        context,
        &patched(&site.settings, &patch)?,
        Some(&site.settings),
    )
    .await?;
    let key = keys::sites().key(site.id());
    let update = context.store.update(&key, |stored| {
        let stored = stored
            .as_mut()
            .filter(|stored| stored.uid == site.uid)
            .ok_or_else(no_such_site)?;
        // Patched again, since someone else may have changed other settings meanwhile.
        let after = patched(&stored.settings, &patch)?;
        apply(stored, after, context.now());
        Ok(whole_view(stored.clone()))
    });
    update.await?
}

pub async fn delete(access: &SiteAccess) -> Result<()> {
    let Scoped { context, site } = access.as_admin()?;
    bury(context, site).await
}
