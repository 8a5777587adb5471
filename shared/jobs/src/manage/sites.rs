//! Adds, changes and deletes sites, and starts their passes.

use indexwatch_core::settings::{Inspection, Settings, check_name};
use indexwatch_store::items::{Run, Site, SiteState, Topic, Trigger};
use indexwatch_store::{FORMAT, keys};
use serde_json::Value;

pub use super::import::{ImportReport, RowError, import};
pub use super::purge::purge;
use super::{Outcome, Refusal};
use crate::Context;
use crate::schedule::pass;

pub fn not_found() -> Refusal {
    Refusal::NotFound("no site has that id; `indexwatch site list` shows them".into())
}

pub async fn get(context: &Context, id: &str) -> Outcome<Site> {
    check_name("", id).map_err(|_| not_found())?;
    context.site(id).await?.ok_or_else(not_found)
}

async fn check_credentials(
    context: &Context,
    settings: &Settings,
    before: Option<&Settings>,
) -> Outcome<()> {
    for named @ (field, name, kinds) in settings.credentials() {
        // A restored site names credentials that may not be stored yet, and must still be editable.
        let kept = before.is_some_and(|before| before.credentials().contains(&named));
        let kind = context
            .store
            .get(&keys::credentials().key(name))
            .await?
            .map(|info| info.kind);
        let no_channel = settings
            .alerts
            .slack
            .as_ref()
            .is_some_and(|slack| slack.channel.is_none());
        return Err(Refusal::Invalid(match kind.as_deref() {
            None if !kept => {
                format!(
                    "`{field}`: no credential is named \"{name}\"; add it first with `indexwatch credential add`"
                )
            }
            Some(kind) if !kinds.contains(&kind) => {
                format!(
                    "`{field}` needs a {} credential, and \"{name}\" is for {kind}",
                    kinds[0]
                )
            }
            Some("slack") if field == "alerts.slack.credential" && no_channel => {
                "`alerts.slack.channel` is needed with a bot token".into()
            }
            _ => continue,
        }));
    }
    Ok(())
}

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
pub(crate) async fn insert(context: &Context, site: &Site) -> Outcome<()> {
    let key = keys::sites().key(site.id());
    match context
        .store
        .update(&key, |stored| {
            stored.get_or_insert_with(|| site.clone()).uid == site.uid
        })
        .await?
    {
        true => Ok(()),
        false => Err(Refusal::Conflict(format!(
            "a site with the id {} exists; change it with `site set`, or choose another `id`",
            site.id()
        ))),
    }
}

pub async fn create(context: &Context, body: Value) -> Outcome<Site> {
    let settings = Settings::read(body).map_err(Refusal::Invalid)?;
    check_credentials(context, &settings, None).await?;
    let site = new_site(context, settings);
    insert(context, &site).await.map(|()| site)
}

pub async fn patch(context: &Context, site: &Site, patch: &Value) -> Outcome<Site> {
    check_readable(site)?;
    let settings = patched(&site.settings, patch)?;
    check_credentials(context, &settings, Some(&site.settings)).await?;
    let key = keys::sites().key(site.id());
    let update = context.store.update(&key, |stored| {
        let stored = stored
            .as_mut()
            .filter(|stored| stored.uid == site.uid)
            .ok_or_else(not_found)?;
        let (after, state) = (patched(&stored.settings, patch)?, &mut stored.state);
        let access = |it: &Settings| {
            (
                it.url.clone(),
                it.hosts.clone(),
                it.credential.clone(),
                it.properties.clone(),
            )
        };
        if access(&after) != access(&stored.settings) {
            (
                state.properties,
                state.lost,
                state.refusing,
                state.refresh_wanted,
            ) = (Vec::new(), Vec::new(), Vec::new(), true);
            state.problems.remove(&Topic::Google);
        }
        if (&after.url, &after.sitemaps) != (&stored.settings.url, &stored.settings.sitemaps) {
            (state.sources, state.refresh_wanted) = (Vec::new(), true);
        }
        state.refresh_wanted |= after.max_urls != stored.settings.max_urls;
        if after.publish.indexnow_key_file().is_none() {
            state.repository_key = None;
        }
        stored.settings = after;
        stored.clear_problems_of_unused_channels();
        Ok(stored.clone())
    });
    update.await?
}

fn patched(before: &Settings, patch: &Value) -> Outcome<Settings> {
    let mut merged = serde_json::to_value(before).map_err(anyhow::Error::from)?;
    if let Some(field) = unknown_null(&merged, patch) {
        return Err(Refusal::Invalid(format!("unknown field `{field}`")));
    }
    // A low limit has a reserve derived from it, which follows the limit down and up again unless it is given too.
    let (limit, reserve) = (
        before.inspection.daily_limit,
        before.inspection.manual_reserve,
    );
    let was_derived = limit <= Inspection::default().manual_reserve && reserve == limit / 20;
    if let Some(new_limit) = patch["inspection"].get("daily_limit")
        && (was_derived
            || new_limit
                .as_u64()
                .is_some_and(|new_limit| new_limit <= reserve.into()))
        && let Some(inspection) = merged["inspection"].as_object_mut()
    {
        inspection.remove("manual_reserve");
    }
    json_patch::merge(&mut merged, patch);
    let after = Settings::read(merged).map_err(Refusal::Invalid)?;
    if after.id != before.id {
        return Err(Refusal::Invalid("a site's `id` never changes".into()));
    }
    Ok(after)
}

/// A merge patch deletes by `null`, so a misspelt field would otherwise pass in silence.
fn unknown_null(document: &Value, patch: &Value) -> Option<String> {
    patch
        .as_object()?
        .iter()
        .find_map(|(name, value)| match document.as_object()?.get(name) {
            None => value.is_null().then(|| name.clone()),
            Some(inner) => unknown_null(inner, value).map(|field| format!("{name}.{field}")),
        })
}

/// The site is gone at once; its data goes over the next ticks.
pub async fn delete(context: &Context, site: &Site) -> Outcome<()> {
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

fn check_readable(site: &Site) -> Outcome<()> {
    match site.state.problems.get(&Topic::Storage) {
        Some(problem) => Err(Refusal::Conflict(format!(
            "{}: {}",
            site.id(),
            problem.message
        ))),
        None => Ok(()),
    }
}

pub async fn start_run(context: &Context, site: &Site) -> Outcome<Run> {
    check_readable(site)?;
    if site.settings.paused || site.state.restoring {
        let id = site.id();
        return Err(Refusal::Conflict(match site.state.restoring {
            true => format!("{id} is being restored; finish the restore first"),
            false => {
                format!("{id} is paused; resume it with `indexwatch site set {id} paused=false`")
            }
        }));
    }
    Ok(pass::start(context, site, Trigger::Request).await?)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_derived_reserve_follows_the_limit_and_a_chosen_one_stays() {
        let mut settings = Settings::read(json!({"url": "a.example"})).unwrap();
        for (inspection, reserve) in [
            (json!({"daily_limit": 50}), 2),
            (json!({"daily_limit": null}), 100),
            (json!({"daily_limit": 50, "manual_reserve": 10}), 10),
            (json!({"daily_limit": 500}), 10),
        ] {
            settings = patched(&settings, &json!({"inspection": inspection})).unwrap();
            assert_eq!(settings.inspection.manual_reserve, reserve, "{inspection}");
        }
    }
}
