//! Adds sites: from a credential's properties, or from a list that is pasted or uploaded.

use askama::Template;
use axum::extract::State;
use axum::http::HeaderMap;
use axum::response::Response;
use indexwatch_api::access::{CredentialInUse, Offer};
use indexwatch_api::settings::Settings;
use indexwatch_api::sites::{PlannedOutcome, PlannedSite};
use indexwatch_service::credentials::sign_in::TESTING_WARNING;
use indexwatch_service::{Service, credentials, sites};
use serde::Deserialize;
use serde_json::{Value, json};

use super::google;
use crate::auth::{Caller, Name};
use crate::dashboard::form::{Form, Upload, go_to};
use crate::dashboard::frame::{Frame, html};
use crate::dashboard::words::{Counted, Prose, sentence};
use crate::error::{ApiError, Result};
use crate::extract::Query;

const MAX_LIST_BYTES: usize = 1024 * 1024;

#[derive(Template)]
#[template(path = "setup.html")]
struct Start {
    frame: Frame,
    /// Google's only.
    credentials: Vec<CredentialInUse>,
    redirect_uri: String,
}

pub async fn show(Caller(actor): Caller, frame: Frame, headers: HeaderMap) -> Result<Response> {
    let mut credentials = credentials::in_use(&actor).await?;
    credentials.retain(|credential| credential.info.kind == "google");
    Ok(html(&Start {
        frame,
        credentials,
        redirect_uri: google::redirect_uri(&headers),
    }))
}

#[derive(Template)]
#[template(path = "properties.html")]
struct Properties {
    frame: Frame,
    credential: String,
    /// What a sign-in that has just ended has to say.
    warnings: Option<Vec<String>>,
    offers: Vec<Offer>,
    /// Why there are none.
    failure: Option<String>,
}

impl Properties {
    fn site_of(&self, offer: &Offer) -> String {
        json!({"url": offer.property.name, "credential": self.credential}).to_string()
    }

    fn has_any_to_add(&self) -> bool {
        self.offers.iter().any(|offer| !offer.is_added)
    }
}

#[derive(Deserialize)]
pub struct Said {
    said: Option<String>,
}

pub async fn properties(
    State(service): State<Service>,
    Caller(actor): Caller,
    frame: Frame,
    Name(credential): Name,
    Query(query): Query<Said>,
) -> Result<Response> {
    let signer = service.signer().await?;
    let said = query
        .said
        .and_then(|said| signer.open(google::WARNINGS, &said));
    let (offers, failure) = match credentials::offers(&actor, &credential).await {
        Ok(offers) => (offers, None),
        Err(indexwatch_service::Error::Upstream(cause)) => (Vec::new(), Some(cause)),
        Err(error) => return Err(error.into()),
    };
    Ok(html(&Properties {
        frame,
        credential,
        warnings: said.map(|said| said.lines().map(str::to_owned).collect()),
        offers,
        failure,
    }))
}

#[derive(Template)]
#[template(path = "site_preview.html", blocks = ["rows"])]
struct Preview {
    frame: Frame,
    rows: Vec<PlannedSite>,
    is_garbled: bool,
}

impl Preview {
    fn site_of(&self, settings: &Settings) -> String {
        let Settings {
            id,
            url,
            name,
            credential,
            sitemaps,
            ..
        } = settings;
        json!({"id": id, "url": url, "name": name, "credential": credential, "sitemaps": sitemaps})
            .to_string()
    }

    fn new_sites(&self) -> u64 {
        self.rows
            .iter()
            .filter(|row| matches!(row.outcome, PlannedOutcome::New(_)))
            .count() as u64
    }
}

pub async fn preview(Caller(actor): Caller, frame: Frame, upload: Upload) -> Result<Response> {
    let list = upload.file_or_text("list")?;
    if list.len() > MAX_LIST_BYTES {
        return Err(ApiError::invalid("The list is over 1 MB. Split it."));
    }
    let rows = sites::preview(&actor, list, upload.form.get("credential")).await?;
    let page = Preview {
        frame,
        rows,
        is_garbled: sites::pasted_list::is_garbled(list),
    };
    Ok(if upload.form.htmx {
        html(&page.as_rows())
    } else {
        html(&page)
    })
}

/// Each ticked box holds a site's settings.
pub async fn add(Caller(actor): Caller, form: Form) -> Result<Response> {
    let ticked: serde_json::Result<Vec<Value>> = form
        .all("site")
        .into_iter()
        .map(serde_json::from_str)
        .collect();
    let ticked = ticked.map_err(|_| ApiError::invalid("The form is damaged. Reload the page."))?;
    let report = sites::add_all(&actor, ticked.clone()).await?;
    if ticked.is_empty() {
        return Err(ApiError::invalid("Tick at least one site."));
    }
    if report.errors.is_empty() {
        return Ok(go_to(
            form.htmx,
            &format!("/setup/alerts?added={}", report.added.len()),
        ));
    }
    let mut lines = vec![format!(
        "{} added and {} there already. Not added:",
        report.added.len(),
        report.existing.len()
    )];
    for row in report.errors {
        let url = ticked[row.line as usize - 1]["url"]
            .as_str()
            .unwrap_or_default();
        lines.push(format!("{url}: {}", row.error));
    }
    Ok(form.say(lines, false))
}
