//! Keys, new sites and clients' tokens.

use askama::Template;
use axum::http::HeaderMap;
use axum::response::Response;
use indexwatch_clients::credential::Credential;
use indexwatch_core::property::Property;
use indexwatch_jobs::manage::{credentials, sites, tokens};
use indexwatch_store::items::{CredentialInfo, Site, Token};
use indexwatch_store::{Range, keys};

use super::form::{Form, go_to, unknown_action};
use super::frame::{Frame, Shown, When, html};
use crate::caller::{Admin, Name};
use crate::error::{ApiError, Result};

#[derive(Template)]
#[template(path = "setup.html")]
struct Setup {
    frame: Frame,
    credentials: Vec<CredentialInfo>,
    sites: Vec<Site>,
    tokens: Vec<Token>,
}

pub async fn show(Admin(context): Admin, frame: Frame) -> Result<Response> {
    let (credentials, tokens) = (
        context
            .store
            .values(&keys::credentials(), Range::all())
            .await?,
        context.store.values(&keys::tokens(), Range::all()).await?,
    );
    Ok(html(&Setup {
        frame: Frame {
            tab: "setup",
            ..frame
        },
        credentials,
        sites: context.sites().await?,
        tokens,
    }))
}

pub async fn add_credential(Admin(context): Admin, form: Form) -> Result<Response> {
    let body = Credential::from_file(form.get("secret").unwrap_or_default().as_bytes())
        .map_err(ApiError::invalid)?;
    credentials::put(&context, form.get("name").unwrap_or_default(), &body).await?;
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
    Admin(context): Admin,
    frame: Frame,
    Name(credential): Name,
    headers: HeaderMap,
) -> Result<Response> {
    let page = Properties {
        frame,
        properties: credentials::properties(&context, &credential).await?,
        credential,
    };
    Ok(if headers.contains_key("hx-request") {
        html(&page.as_choices())
    } else {
        html(&page)
    })
}

/// Ticked properties and typed addresses are both read as a list of sites.
pub async fn add_sites(Admin(context): Admin, form: Form) -> Result<Response> {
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
        &context,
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

pub async fn change_tokens(Admin(context): Admin, form: Form) -> Result<Response> {
    let name = form.get("name").unwrap_or_default();
    match form.action() {
        "revoke" => Ok(tokens::revoke(&context, name)
            .await
            .map(|()| form.reload())?),
        "create" => {
            let (_, secret) = tokens::create(
                &context,
                name,
                &form
                    .all("site")
                    .into_iter()
                    .map(str::to_owned)
                    .collect::<Vec<_>>(),
            )
            .await?;
            Ok(form.say(
                vec!["Copy the token now. It is not shown again.".into(), secret],
                true,
            ))
        }
        _ => Err(unknown_action()),
    }
}
