//! A site's settings, and its doctor.

use askama::Template;
use axum::response::Response;
use indexwatch_api::access::CredentialInfo;
use indexwatch_api::doctor::Diagnosis;
use indexwatch_api::paging::PageRequest;
use indexwatch_api::settings::Settings;
use indexwatch_core::settings::{IndexingMode, InvalidSettings};
use indexwatch_service::{credentials, doctor, sites};
use serde_json::json;
use strum::VariantArray;

use super::form::Form;
use super::frame::{Frame, html};
use crate::auth::OnSite;
use crate::error::{ApiError, Result};

#[derive(Template)]
#[template(path = "settings.html")]
struct SettingsPage {
    frame: Frame,
    settings: Settings,
    credentials: Vec<CredentialInfo>,
}

/// The stored credentials of those kinds, each with whether it is the chosen one.
pub fn credential_choices(
    credentials: &[CredentialInfo],
    kinds: &[&str],
    chosen: Option<&String>,
) -> Vec<(String, bool)> {
    let stored = credentials
        .iter()
        .filter(|it| kinds.contains(&it.kind.as_str()) && Some(&it.name) != chosen);
    chosen
        .map(|name| (name.clone(), true))
        .into_iter()
        .chain(stored.map(|it| (it.name.clone(), false)))
        .collect()
}

impl SettingsPage {
    fn choices(&self, kinds: &[&str], chosen: Option<&String>) -> Vec<(String, bool)> {
        credential_choices(&self.credentials, kinds, chosen)
    }

    fn slack_choices(&self) -> Vec<(String, bool)> {
        self.choices(
            &["slack", "webhook"],
            self.settings
                .alerts
                .slack
                .as_ref()
                .map(|slack| &slack.credential),
        )
    }

    fn channel(&self) -> &str {
        self.settings
            .alerts
            .slack
            .as_ref()
            .and_then(|slack| slack.channel.as_deref())
            .unwrap_or_default()
    }
}

pub async fn show(OnSite(site): OnSite, frame: Frame) -> Result<Response> {
    let settings = sites::settings(&site)?;
    let credentials = credentials::list(site.actor(), &PageRequest::first(usize::MAX))
        .await?
        .items;
    Ok(html(&SettingsPage {
        frame: frame.on(&site, "/settings"),
        settings,
        credentials,
    }))
}

pub async fn save(OnSite(site): OnSite, form: Form) -> Result<Response> {
    let lines = |name| {
        form.get(name)
            .unwrap_or_default()
            .split_whitespace()
            .collect::<Vec<_>>()
    };
    let number = |name| form.number::<u32>(name);
    let holdout = form.get("holdout").map(str::parse::<f64>).transpose();
    let holdout = holdout.map_err(|_| ApiError::invalid(InvalidSettings::Holdout))?;
    let patch = json!({
        "credential": form.get("credential"), "sitemaps": lines("sitemaps"), "hosts": lines("hosts"), "properties": lines("properties"),
        "inspection": {
            "daily_limit": number("daily_limit")?, "manual_reserve": number("manual_reserve")?,
            "per_minute": number("per_minute")?, "concurrency": number("concurrency")?,
        },
        "indexing_api": {"mode": form.get("mode"), "acknowledge_risk": form.get("acknowledge_risk").is_some(), "holdout": holdout},
        "indexnow": {"key": form.get("indexnow_key")},
        "resubmit_sitemaps": form.get("resubmit_sitemaps").is_some(),
        "live_checks": {
            "enabled": form.get("live_checks").is_some(), "pages_per_hour": number("pages_per_hour")?,
            "list_pages_per_hour": number("list_pages_per_hour")?,
        },
        "alerts": {"webhook": form.get("webhook"), "slack": form.get("slack").map(|name| json!({"credential": name, "channel": form.get("channel")}))},
    });
    let warnings = sites::patch(&site, patch).await?.warnings().to_vec();
    Ok(form.say(
        ["Saved.".to_owned()].into_iter().chain(warnings).collect(),
        true,
    ))
}

#[derive(Template)]
#[template(path = "doctor.html", blocks = ["findings"])]
struct DoctorPage {
    frame: Frame,
    diagnosis: Diagnosis,
}

pub async fn doctor(OnSite(site): OnSite, frame: Frame, form: Form) -> Result<Response> {
    let page = DoctorPage {
        frame: frame.on(&site, "/settings"),
        diagnosis: doctor::examine(&site).await?,
    };
    Ok(if form.htmx {
        html(&page.as_findings())
    } else {
        html(&page)
    })
}
