//! Gives many sites the same destinations at once.

use askama::Template;
use axum::response::Response;
use indexwatch_api::access::CredentialInfo;
use indexwatch_api::alerts::SiteDestinations;
use indexwatch_api::paging::PageRequest;
use indexwatch_service::alerts::PresentRecipients;
use indexwatch_service::{Actor, alerts, credentials};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::auth::Caller;
use crate::dashboard::destinations;
use crate::dashboard::form::Form;
use crate::dashboard::frame::{self, Frame, html};
use crate::dashboard::message::Message;
use crate::dashboard::words::Counted;
use crate::error::{ApiError, Result};
use crate::extract::Query;

/// The choice that takes a destination away. No credential can have this name.
const NONE: &str = "-";

#[derive(Template)]
#[template(path = "setup_alerts.html", blocks = ["sites"])]
struct AlertsPage {
    frame: Frame,
    credentials: Vec<CredentialInfo>,
    sites: Vec<SiteDestinations>,
    has_links: bool,
    ticked: Vec<String>,
    /// How many sites have just been added.
    added: Option<u64>,
    /// The list takes the place of one that has just been changed.
    swap: bool,
}

impl AlertsPage {
    async fn of(actor: &Actor, frame: Frame) -> Result<AlertsPage> {
        Ok(AlertsPage {
            frame,
            credentials: credentials::list(actor, &PageRequest::first(usize::MAX))
                .await?
                .items,
            sites: alerts::destinations(actor).await?,
            has_links: alerts::have_links(actor)?,
            ticked: Vec::new(),
            added: None,
            swap: false,
        })
    }

    /// Once any site has a destination, which may be a client's own, nothing is chosen in advance.
    fn is_first_time(&self) -> bool {
        self.sites.iter().all(|site| site.destinations.is_empty())
    }

    /// Each with whether it is chosen. A webhook never is, since it may be meant for Slack or for a program.
    fn choices(&self, kinds: &[&str]) -> Vec<(&str, bool)> {
        let stored: Vec<_> = self
            .credentials
            .iter()
            .filter(|it| kinds.contains(&it.kind.as_str()))
            .collect();
        let is_obvious =
            |it: &CredentialInfo| self.is_first_time() && stored.len() == 1 && it.kind != "webhook";
        stored
            .iter()
            .map(|it| (it.name.as_str(), is_obvious(it)))
            .collect()
    }
}

#[derive(Deserialize)]
pub struct Added {
    added: Option<String>,
}

pub async fn show(
    Caller(actor): Caller,
    frame: Frame,
    Query(query): Query<Added>,
) -> Result<Response> {
    let mut page = AlertsPage::of(&actor, frame).await?;
    page.added = query.added.and_then(|added| added.parse().ok());
    if page.is_first_time() || page.added.is_some() {
        let unheard = page
            .sites
            .iter()
            .filter(|site| site.destinations.is_empty());
        page.ticked = unheard.map(|site| site.id.clone()).collect();
    }
    Ok(html(&page))
}

/// It leaves out the destinations that are to stay as they are.
fn patch(form: &Form) -> Result<Value> {
    let mut patch = Map::new();
    let wanted = [
        ("slack", destinations::slack(form)?),
        ("email", destinations::email(form)?),
        ("webhook", form.get("webhook").into()),
    ];
    for (name, destination) in wanted {
        match form.get(name) {
            None => None,
            Some(NONE) => patch.insert(name.to_owned(), Value::Null),
            Some(_) => patch.insert(name.to_owned(), destination),
        };
    }
    if patch.is_empty() {
        return Err(ApiError::invalid("Choose at least one destination to set."));
    }
    Ok(patch.into())
}

/// An older tab must not replace a destination that it has never shown.
async fn check_unchanged(actor: &Actor, form: &Form) -> Result<()> {
    let ticked = form.owned("site");
    let shown = form.owned("shown");
    for site in alerts::destinations(actor).await? {
        if ticked.contains(&site.id) && !shown.contains(&site.version) {
            return Err(ApiError::invalid(format!(
                "Someone has changed the alerts of {} since the page was opened, so nothing was saved. Reload the page to see their change.",
                site.name
            )));
        }
    }
    Ok(())
}

pub async fn set(Caller(actor): Caller, frame: Frame, form: Form) -> Result<Response> {
    let patch = patch(&form)?;
    let ticked = form.owned("site");
    let Some(first) = ticked.first() else {
        return Err(ApiError::at("site", "tick at least one site"));
    };
    check_unchanged(&actor, &form).await?;
    let present = match form.get("replace_recipients") {
        Some(_) => PresentRecipients::Replaced,
        None => PresentRecipients::Kept,
    };
    let done = alerts::set(&actor, &ticked, &patch, present).await?;
    let mut lines = vec![format!("Set for {}.", (done as u64).of("site"))];
    let mut is_sound = done == ticked.len();
    if !is_sound {
        lines.push("That is as many as one request has time for. The rest are still ticked, so press the button again.".into());
    } else if form.action() == "test" {
        let tests =
            alerts::test_those_in(&actor.site(first).await?, &patch, ticked.len() as u64 - 1)
                .await?;
        let (said, have_arrived) = destinations::outcome(tests);
        lines.extend(said);
        is_sound = have_arrived;
    }
    if !form.htmx {
        return Ok(form.say(lines, is_sound));
    }
    let page = AlertsPage {
        ticked: if done < ticked.len() {
            ticked[done..].to_vec()
        } else {
            ticked
        },
        swap: true,
        ..AlertsPage::of(&actor, frame).await?
    };
    Ok(frame::parts([
        Message::new(lines, is_sound).in_place(),
        page.as_sites().render(),
    ]))
}
