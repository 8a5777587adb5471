//! What a site's settings must agree with, and how a patch changes them.

use indexwatch_core::settings::{CredentialPurpose, CredentialUse, Inspection, Settings};
use indexwatch_core::time::{Time, quota_day};
use indexwatch_jobs::tasks::notify::Destination;
use indexwatch_jobs::{Context, problem_events};
use indexwatch_store::items::{Site, Topic};
use indexwatch_store::keys;
use serde_json::Value;

use crate::{Error, Result};

pub async fn check_credentials(
    context: &Context,
    settings: &Settings,
    before: Option<&Settings>,
) -> Result<()> {
    for used in settings.credentials() {
        let CredentialUse { purpose, name } = used;
        let field = purpose.field();
        let kinds = purpose.kinds();
        let Some(stored) = context.store.get(&keys::credentials().key(name)).await? else {
            // A restored site names credentials that may not be stored yet, and must still be editable.
            if before.is_some_and(|before| before.credentials().contains(&used)) {
                continue;
            }
            return Err(Error::at(
                field,
                format!(
                    "`{field}`: no credential is named \"{name}\"; add it first under Set-up, or with `indexwatch credential add`"
                ),
            ));
        };
        let kind = stored.kind.as_str();
        if !kinds.contains(&kind) {
            return Err(Error::at(
                field,
                format!(
                    "`{field}` needs a {} credential, and \"{name}\" is for {kind}",
                    kinds[0]
                ),
            ));
        }
        let has_no_channel = settings
            .alerts
            .slack
            .as_ref()
            .is_some_and(|slack| slack.channel.is_none());
        if kind == "slack" && purpose == CredentialPurpose::SlackAlerts && has_no_channel {
            return Err(Error::at(
                "alerts.slack.channel",
                "`alerts.slack.channel` is needed with a bot token",
            ));
        }
    }
    Ok(())
}

pub fn warnings(settings: &Settings) -> Vec<String> {
    let limits = [
        (
            "inspection.daily_limit",
            settings.inspection.daily_limit,
            2000,
        ),
        ("inspection.per_minute", settings.inspection.per_minute, 600),
        (
            "indexing_api.daily_limit",
            settings.indexing_api.daily_limit,
            200,
        ),
    ];
    let mut warnings = Vec::new();
    for (field, value, default) in limits {
        if value > default {
            warnings.push(format!(
                "`{field}` is above Google's default of {default}; expect refusals unless Google has raised it"
            ));
        }
    }
    let Inspection {
        daily_limit,
        manual_reserve,
        ..
    } = settings.inspection;
    if manual_reserve > daily_limit / 2 {
        warnings.push(format!(
            "`inspection.manual_reserve` keeps {manual_reserve} of the day's {daily_limit} inspections from automatic work"
        ));
    }
    warnings.extend(settings.publish.warnings());
    warnings
}

/// Gives the site new settings, and has it forget what it had found out under the old ones.
pub fn apply(site: &mut Site, after: Settings, now: Time) {
    let destinations_before = Destination::of(site);
    let addresses_before: Vec<_> = destinations_before
        .iter()
        .filter_map(|it| it.address(site))
        .collect();
    let before = &site.settings;
    let state = &mut site.state;
    let has_moved = after.url != before.url;
    if has_moved
        || after.hosts != before.hosts
        || after.credential != before.credential
        || after.properties != before.properties
    {
        state.properties.clear();
        state.lost.clear();
        state.refusing.clear();
        state.problems.remove(&Topic::Google);
        state.refresh_wanted = true;
    }
    if has_moved || after.sitemaps != before.sitemaps {
        state.sources.clear();
        state.refresh_wanted = true;
    }
    state.refresh_wanted |= after.max_urls != before.max_urls;
    if after.publish.indexnow_key_file().is_none() {
        state.repository_key = None;
    }
    let every = |settings: &Settings| settings.reports.as_ref().map(|reports| reports.every);
    if every(&after) != every(before) {
        // Nobody expects a report on a period that was over before they asked.
        state.unreported_from = Some(quota_day(now));
    }
    if after.reports != before.reports {
        state.set_problem(Topic::ClientReports, None);
    }
    site.settings = after;
    site.clear_problems_of_unused_channels();
    let missed = problem_events::told_already(&site.state, now);
    for destination in Destination::of(site) {
        if destination
            .address(site)
            .is_some_and(|address| !addresses_before.contains(&address))
        {
            site.state.tried_destinations.remove(&destination.topic());
            site.state.set_problem(destination.topic(), None);
        }
        if !missed.is_empty() && !destinations_before.contains(&destination) {
            site.state
                .missed_alerts
                .insert(destination.topic(), missed.clone());
        }
    }
}

pub fn patched(before: &Settings, patch: &Value) -> Result<Settings> {
    let mut merged =
        serde_json::to_value(indexwatch_api::settings::Settings::from(before.clone()))?;
    if let Some(field) = unknown_null(&merged, patch) {
        return Err(Error::Invalid(format!("unknown field `{field}`")));
    }
    // A low limit has a reserve derived from it, which follows the limit down and up again unless it is given too.
    let limit = before.inspection.daily_limit;
    let reserve = before.inspection.manual_reserve;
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
    let after = indexwatch_api::settings::read(merged)?;
    if after.id != before.id {
        return Err(Error::Invalid("a site's `id` never changes".into()));
    }
    Ok(after)
}

/// A merge patch deletes by `null`, so a misspelt field would otherwise pass in silence.
fn unknown_null(document: &Value, patch: &Value) -> Option<String> {
    patch
        .as_object()?
        .iter()
        .find_map(|(name, value)| match document.as_object()?.get(name) {
            None if value.is_null() => Some(name.clone()),
            None => None,
            Some(inner) => unknown_null(inner, value).map(|field| format!("{name}.{field}")),
        })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_derived_reserve_follows_the_limit_and_a_chosen_one_stays() {
        let mut settings = indexwatch_api::settings::read(json!({"url": "a.example"})).unwrap();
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
