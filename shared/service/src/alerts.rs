//! The destinations of many sites at once, and test messages.

use futures::future::try_join_all;
use indexwatch_api::alerts::{AlertTest, DestinationState, SiteDestinations};
use indexwatch_core::people::Subject;
use indexwatch_core::url::digest;
use indexwatch_jobs::tasks::notify::{Destination, trial};
use indexwatch_store::items::Site;
use serde_json::{Value, json};

use crate::{Actor, Result, SiteAccess, sites};

/// Sends a marked message to each of the site's destinations.
pub async fn test(access: &SiteAccess) -> Result<Vec<AlertTest>> {
    let site = access.as_admin()?.site;
    test_some(access, site, Destination::of(site), 0).await
}

/// Only the destinations and recipients that a patch of `alerts` names, which so many other sites have been given too.
pub async fn test_those_in(
    access: &SiteAccess,
    alerts: &Value,
    other_sites: u64,
) -> Result<Vec<AlertTest>> {
    let mut site = access.as_admin()?.site.clone();
    let mut destinations = Destination::of(&site);
    destinations.retain(|destination| !alerts[destination.into_str()].is_null());
    if let Some(email) = &mut site.settings.alerts.email
        && let Some(typed) = alerts["email"]["to"].as_array()
    {
        let typed: Vec<&str> = typed.iter().filter_map(Value::as_str).collect();
        email
            .to
            .retain(|address| typed.iter().any(|it| it.eq_ignore_ascii_case(address)));
    }
    test_some(access, &site, destinations, other_sites).await
}

/// Whether messages can link to the dashboard.
pub fn have_links(actor: &Actor) -> Result<bool> {
    Ok(actor.as_admin()?.clients.public_url.is_some())
}

async fn test_some(
    access: &SiteAccess,
    site: &Site,
    destinations: Vec<Destination>,
    other_sites: u64,
) -> Result<Vec<AlertTest>> {
    let context = access.as_admin()?.context;
    let sent = destinations
        .iter()
        .map(|destination| trial::send(context, site, *destination, other_sites));
    let failures = try_join_all(sent).await?;
    let mut tests = Vec::new();
    for (destination, failure) in destinations.into_iter().zip(failures) {
        let place = place(site, destination);
        tests.push(AlertTest {
            destination: destination.into_str(),
            ok: failure.is_none(),
            detail: match failure {
                None => format!("{place}: the test message was taken."),
                Some(cause) => format!("{place}: the test message failed ({cause})."),
            },
        });
    }
    if !tests.is_empty() {
        access
            .record(Subject::Alerts, "Sent a test message")
            .await?;
    }
    Ok(tests)
}

fn place(site: &Site, destination: Destination) -> String {
    let alerts = &site.settings.alerts;
    let credential = destination.credential(site).unwrap_or_default();
    match destination {
        Destination::Webhook => format!("Webhook {credential}"),
        Destination::Slack | Destination::Reports => {
            let channel = alerts
                .slack
                .as_ref()
                .and_then(|slack| slack.channel.as_deref());
            format!("Slack {}", channel.unwrap_or(credential))
        }
        Destination::Email | Destination::ClientReports => {
            let recipients = alerts.email.as_ref().map(|email| email.to.join(", "));
            format!("E-mail to {}", recipients.unwrap_or_default())
        }
    }
}

/// Every site's, by the site's name.
pub async fn destinations(actor: &Actor) -> Result<Vec<SiteDestinations>> {
    let mut all = Vec::new();
    for site in actor.as_admin()?.sites().await? {
        let state_of = |destination: Destination| DestinationState {
            place: place(&site, destination),
            is_tried: site.state.tried_destinations.contains(&destination.topic()),
            is_failing: site.state.problems.contains_key(&destination.topic()),
        };
        all.push(SiteDestinations {
            id: site.id().to_owned(),
            name: site.settings.display_name(),
            destinations: Destination::of(&site).into_iter().map(state_of).collect(),
            version: digest(&serde_json::to_vec(&(site.id(), &site.settings.alerts))?),
        });
    }
    all.sort_by_cached_key(|site| site.name.to_lowercase());
    Ok(all)
}

/// What becomes of the e-mail recipients that a site has already, who may be its client's.
#[derive(Clone, Copy, PartialEq)]
pub enum PresentRecipients {
    Kept,
    Replaced,
}

/// Gives sites one patch of `alerts`, in order. Returns how many there was time for.
pub async fn set(
    actor: &Actor,
    ids: &[String],
    alerts: &Value,
    present: PresentRecipients,
) -> Result<usize> {
    let context = actor.as_admin()?;
    for (done, id) in ids.iter().enumerate() {
        if done > 0 && context.out_of_time() {
            return Ok(done);
        }
        let access = actor.site(id).await?;
        let mut alerts = alerts.clone();
        if present == PresentRecipients::Kept {
            keep_recipients(access.as_admin()?.site, &mut alerts);
        }
        sites::patch(&access, json!({"alerts": alerts})).await?;
    }
    Ok(ids.len())
}

fn keep_recipients(site: &Site, alerts: &mut Value) {
    let Some(present) = &site.settings.alerts.email else {
        return;
    };
    let Some(Value::Array(to)) = alerts.pointer_mut("/email/to") else {
        return;
    };
    let added = std::mem::replace(to, present.to.iter().map(|it| json!(it)).collect());
    for address in added {
        if !to.contains(&address) {
            to.push(address);
        }
    }
}
