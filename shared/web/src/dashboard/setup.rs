//! Keys, new sites and clients' tokens.

use askama::Template;
use axum::http::HeaderMap;
use axum::response::Response;
use indexwatch_api::access::{CredentialInfo, NewToken, Property, TokenView};
use indexwatch_api::paging::PageRequest;
use indexwatch_api::sites::SiteView;
use indexwatch_service::{credentials, sites, tokens};

use super::form::{Form, go_to, unknown_action};
use super::frame::{Frame, html};
use super::words::{Shown, When};
use crate::auth::{Caller, Name};
use crate::error::{ApiError, Result};

#[derive(Template)]
#[template(path = "setup.html")]
struct Setup {
    frame: Frame,
    credentials: Vec<CredentialInfo>,
    sites: Vec<SiteView>,
    tokens: Vec<TokenView>,
}

pub async fn show(Caller(actor): Caller, frame: Frame) -> Result<Response> {
    let all = PageRequest::first(usize::MAX);
    Ok(html(&Setup {
        frame: Frame {
            tab: "setup",
            ..frame
        },
        credentials: credentials::list(&actor, &all).await?.items,
        sites: sites::list(&actor, &all).await?.items,
        tokens: tokens::list(&actor, &all).await?.items,
    }))
}

pub async fn add_credential(Caller(actor): Caller, form: Form) -> Result<Response> {
    let name = form.get("name").unwrap_or_default();
    credentials::put_file(
        &actor,
        name,
        form.get("secret").unwrap_or_default().as_bytes(),
    )
    .await?;
    Ok(form.reload())
}

#[derive(Template)]
#[template(path = "properties.html", blocks = ["choices"])]
struct Properties {
    frame: Frame,
    credential: String,
    properties: Vec<Property>,
}

pub async fn list_properties(
    Caller(actor): Caller,
    frame: Frame,
    Name(credential): Name,
    headers: HeaderMap,
) -> Result<Response> {
    let page = Properties {
        frame,
        properties: credentials::properties(&actor, &credential).await?,
        credential,
    };
    Ok(if headers.contains_key("hx-request") {
        html(&page.as_choices())
    } else {
        html(&page)
    })
}

/// Ticked properties and typed addresses are both read as a list of sites.
pub async fn add_sites(Caller(actor): Caller, form: Form) -> Result<Response> {
    let addresses: Vec<&str> = form
        .all("address")
        .into_iter()
        .flat_map(|text| text.split([' ', ',', '\n', '\r', '\t']))
        .filter(|it| !it.is_empty())
        .collect();
    if addresses.is_empty() {
        return Err(ApiError::invalid("Give at least one address."));
    }
    let report = sites::import(
        &actor,
        format!("url\n{}", addresses.join("\n")).as_bytes(),
        form.get("credential"),
    )
    .await?;
    if report.errors.is_empty() {
        return Ok(go_to(form.htmx, "/"));
    }
    let added = format!(
        "{} added and {} there already. Not added:",
        report.added.len(),
        report.existing.len()
    );
    Ok(form.say(
        [added]
            .into_iter()
            .chain(report.errors.into_iter().map(|row| row.error))
            .collect(),
        false,
    ))
}

pub async fn change_tokens(Caller(actor): Caller, form: Form) -> Result<Response> {
    let name = form.get("name").unwrap_or_default();
    match form.action() {
        "revoke" => {
            tokens::revoke(&actor, name).await?;
            Ok(form.reload())
        }
        "create" => {
            let made = tokens::create(
                &actor,
                NewToken {
                    name: name.to_owned(),
                    sites: form.owned("site"),
                },
            )
            .await?;
            let advice = "Copy the token now. It is not shown again.".to_owned();
            Ok(form.say(vec![advice, made.token.unwrap_or_default()], true))
        }
        _ => Err(unknown_action()),
    }
}
