//! The calls on one site's settings, and the list of sites.

use indexwatch_api::paging::{Page, PageRequest};
use indexwatch_api::settings::{NamedSegment, Settings};
use indexwatch_api::sites::{SiteName, SiteView};
use indexwatch_core::people::{Role, Subject};
use indexwatch_jobs::schedule;
use indexwatch_store::items::Site;
use indexwatch_store::keys;
use serde_json::Value;

use super::difference;
use super::settings::{apply, check_credentials, patched, warnings};
use super::stored::{bury, check_readable, insert, new_site};
use crate::actor::{Scoped, no_such_site};
use crate::{Actor, Error, Result, SiteAccess};

/// A reply has these beside the settings. They are passed over, so that a site which was read can be sent back.
const READ_ONLY_FIELDS: [&str; 3] = ["created_at", "warnings", "restoring"];

/// Any other setting could reach another client's data, a secret or a shared quota.
const EDITORS_FIELDS: [&str; 2] = ["paused", "segments"];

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

/// Those that the actor may see, by name.
pub async fn names(actor: &Actor) -> Result<Vec<SiteName>> {
    let name_of = |site: &SiteAccess| SiteName {
        id: site.id().to_owned(),
        name: site.name(),
    };
    let mut names: Vec<SiteName> = actor
        .portfolio()
        .await?
        .visible
        .iter()
        .map(name_of)
        .collect();
    names.sort_by_cached_key(|site| site.name.to_lowercase());
    Ok(names)
}

pub fn get(access: &SiteAccess) -> SiteView {
    view(access.actor(), access.as_reader().site.clone())
}

/// Only an admin sees the settings.
fn view(actor: &Actor, site: Site) -> SiteView {
    if actor.is_admin() {
        return whole_view(site);
    }
    let Settings {
        id,
        url,
        name,
        paused,
        segments,
        ..
    } = site.settings.into();
    if actor.role() == Role::Editor {
        return SiteView::Editable {
            id,
            url,
            name,
            paused,
            segments,
        };
    }
    SiteView::Named { id, url, name }
}

pub fn named_segments(access: &SiteAccess) -> Result<Vec<NamedSegment>> {
    let segments = &access.as_editor()?.site.settings.segments;
    Ok(segments.iter().cloned().map(Into::into).collect())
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
    let settings = indexwatch_api::settings::read(without_read_only(body))?;
    check_credentials(context, &settings, None).await?;
    let site = new_site(context, settings);
    insert(context, &site).await?;
    actor
        .site(site.id())
        .await?
        .record(Subject::Settings, "Added the site")
        .await?;
    Ok(whole_view(site))
}

/// `patch` is a JSON merge patch of [`Settings`].
pub async fn patch(access: &SiteAccess, patch: Value) -> Result<SiteView> {
    let patch = without_read_only(patch);
    let is_for_editors = patch.as_object().is_some_and(|fields| {
        fields
            .keys()
            .all(|name| EDITORS_FIELDS.contains(&name.as_str()))
    });
    let Scoped { context, site } = if is_for_editors {
        access.as_editor()?
    } else {
        access.as_admin()?
    };
    check_readable(site)?;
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
        Ok::<_, Error>(stored.clone())
    });
    let after = update.await??;
    let changed = difference::paths(&as_json(site)?, &as_json(&after)?);
    let detail = match &changed[..] {
        [] => None,
        [only] if only == "paused" && after.settings.paused => Some("Paused the site".to_owned()),
        [only] if only == "paused" => Some("Resumed the site".to_owned()),
        _ => Some(format!("Changed the settings: {}", changed.join(", "))),
    };
    if let Some(detail) = detail {
        access.record(Subject::Settings, detail).await?;
    }
    Ok(view(access.actor(), after))
}

fn as_json(site: &Site) -> Result<Value> {
    Ok(serde_json::to_value(Settings::from(site.settings.clone()))?)
}

/// For a form that was filled with `shown`, perhaps long ago, and now says `wanted`. Only what differs between the
/// two is changed. Without `shown`, the form is taken to be fresh.
pub async fn patch_as_shown(
    access: &SiteAccess,
    shown: Option<Value>,
    wanted: Value,
) -> Result<SiteView> {
    let current = as_json(access.as_admin()?.site)?;
    let shown = shown.unwrap_or(current.clone());
    if let Some(field) = difference::clash(&shown, &wanted, &current) {
        return Err(Error::at(
            field.as_str(),
            "someone has changed this since the page was opened; reload the page to see their change",
        ));
    }
    match difference::changes(&shown, &wanted) {
        Some(changes) => patch(access, changes).await,
        None => Ok(get(access)),
    }
}

/// Looks at the site's problems now, instead of at their next turn. False if none is of a kind that a look can end.
pub async fn check_again(access: &SiteAccess) -> Result<bool> {
    let access = access.reloaded().await?;
    let Scoped { context, site } = access.as_admin()?;
    Ok(schedule::recheck(context, site).await?)
}

pub async fn delete(access: &SiteAccess) -> Result<()> {
    let Scoped { context, site } = access.as_admin()?;
    bury(context, site).await
}
