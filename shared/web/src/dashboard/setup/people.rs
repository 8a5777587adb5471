//! Makes, changes and revokes people's tokens.

use askama::Template;
use axum::response::{IntoResponse, Response};
use indexwatch_api::access::{NewToken, TokenPatch, TokenView};
use indexwatch_api::paging::PageRequest;
use indexwatch_api::sites::SiteName;
use indexwatch_core::people::Role;
use indexwatch_service::{Actor, sites, tokens};
use strum::VariantArray;

use crate::auth::Caller;
use crate::dashboard::form::{Form, unknown_action};
use crate::dashboard::frame::{Frame, html};
use crate::dashboard::words::{When, some_of};
use crate::error::{ApiError, Result};

#[derive(Template)]
#[template(path = "people.html", blocks = ["people"])]
struct People {
    frame: Frame,
    tokens: Vec<TokenView>,
    sites: Vec<SiteName>,
    /// The token that has just been made, with its secret.
    made: Option<TokenView>,
}

impl People {
    async fn of(actor: &Actor, frame: Frame) -> Result<People> {
        Ok(People {
            frame,
            tokens: tokens::list(actor, &PageRequest::first(usize::MAX))
                .await?
                .items,
            sites: sites::names(actor).await?,
            made: None,
        })
    }

    fn reach(&self, token: &TokenView) -> String {
        if token.role == Role::Admin {
            return "every site".to_owned();
        }
        let own = self
            .sites
            .iter()
            .filter(|site| token.sites.contains(&site.id));
        let names: Vec<String> = own.map(|site| site.name.clone()).collect();
        if names.is_empty() {
            return "no site".to_owned();
        }
        some_of(&names)
    }
}

pub async fn show(Caller(actor): Caller, frame: Frame) -> Result<Response> {
    Ok(html(&People::of(&actor, frame).await?))
}

fn role(form: &Form, field: &str) -> Role {
    let named = Role::VARIANTS
        .iter()
        .find(|role| form.get(field) == Some(role.into_str()));
    named.copied().unwrap_or_default()
}

fn check_ticked(role: Role, sites: &[String]) -> Result<()> {
    if role != Role::Admin && sites.is_empty() {
        return Err(ApiError::at("site", "tick at least one site"));
    }
    Ok(())
}

pub async fn act(Caller(actor): Caller, frame: Frame, form: Form) -> Result<Response> {
    let name = form.get("name").unwrap_or_default();
    match form.action() {
        "create" => return create(&actor, frame, &form, form.name()).await,
        "change" => change(&actor, &form, name).await?,
        "revoke" => tokens::revoke(&actor, name).await?,
        _ => return Err(unknown_action()),
    }
    Ok(form.reload())
}

/// The answer replaces the whole form, so that no tick is left over for the next person.
async fn create(actor: &Actor, frame: Frame, form: &Form, name: String) -> Result<Response> {
    let new = NewToken {
        name,
        sites: form.owned("site"),
        role: role(form, "role"),
    };
    check_ticked(new.role, &new.sites)?;
    // Whatever could fail comes first, so that the secret is not lost.
    let mut page = People::of(actor, frame).await?;
    let made = tokens::create(actor, new).await?;
    page.tokens.push(TokenView {
        token: None,
        ..made.clone()
    });
    page.made = Some(made);
    if !form.htmx {
        return Ok(html(&page));
    }
    let place = [
        ("hx-retarget", "#people"),
        ("hx-reswap", "outerHTML show:#people:top"),
    ];
    Ok((place, html(&page.as_people())).into_response())
}

/// Only what this form has changed, so that an older tab gives back no site that has since been taken away.
async fn change(actor: &Actor, form: &Form, name: &str) -> Result<()> {
    let current = tokens::get(actor, name).await?;
    let shown = form.owned("shown_site");
    let ticked = form.owned("site");
    let mut sites = current.sites;
    sites.retain(|site| ticked.contains(site) || !shown.contains(site));
    for site in ticked {
        if !shown.contains(&site) && !sites.contains(&site) {
            sites.push(site);
        }
    }
    let mut wanted_role = role(form, "role");
    if wanted_role == role(form, "shown_role") {
        wanted_role = current.role;
    }
    check_ticked(wanted_role, &sites)?;
    let patch = TokenPatch {
        sites: Some(sites),
        role: Some(wanted_role),
    };
    tokens::change(actor, name, patch).await?;
    Ok(())
}
