//! A site's settings, its doctor and its test message.

use askama::Template;
use axum::response::Response;
use indexwatch_api::access::CredentialInfo;
use indexwatch_api::doctor::Diagnosis;
use indexwatch_api::paging::PageRequest;
use indexwatch_api::settings::Settings;
use indexwatch_core::settings::{IndexingMode, InvalidSettings};
use indexwatch_service::{SiteAccess, alerts, credentials, doctor, sites};
use serde_json::{Value, json};
use strum::VariantArray;

use super::destinations::{self, credential_choices};
use super::form::Form;
use super::frame::{self, Frame, html};
use super::message::Message;
use super::words::Prose;
use crate::auth::OnSite;
use crate::error::{ApiError, Result};

#[derive(Template)]
#[template(path = "settings.html", blocks = ["fields"])]
struct SettingsPage {
    frame: Frame,
    settings: Settings,
    credentials: Vec<CredentialInfo>,
    /// The form takes the place of one that has just been saved.
    swap: bool,
}

impl SettingsPage {
    async fn of(site: &SiteAccess, frame: Frame) -> Result<SettingsPage> {
        Ok(SettingsPage {
            settings: sites::settings(site)?,
            credentials: credentials::list(site.actor(), &PageRequest::first(usize::MAX))
                .await?
                .items,
            frame: frame.on(site, "/settings"),
            swap: false,
        })
    }

    fn shown(&self) -> String {
        json!(self.settings).to_string()
    }

    fn choices(&self, kinds: &[&str], chosen: Option<&String>) -> Vec<(String, bool)> {
        credential_choices(&self.credentials, kinds, chosen)
    }

    fn slack_choices(&self) -> Vec<(String, bool)> {
        let slack = self.settings.alerts.slack.as_ref();
        self.choices(&["slack", "webhook"], slack.map(|slack| &slack.credential))
    }

    fn channel(&self) -> &str {
        let slack = self.settings.alerts.slack.as_ref();
        slack
            .and_then(|slack| slack.channel.as_deref())
            .unwrap_or_default()
    }

    fn mail_choices(&self) -> Vec<(String, bool)> {
        let email = self.settings.alerts.email.as_ref();
        self.choices(&["smtp"], email.map(|email| &email.credential))
    }

    fn recipients(&self) -> String {
        let email = self.settings.alerts.email.as_ref();
        email.map(|email| email.to.join(", ")).unwrap_or_default()
    }
}

pub async fn show(OnSite(site): OnSite, frame: Frame) -> Result<Response> {
    Ok(html(&SettingsPage::of(&site, frame).await?))
}

fn words<'a>(form: &'a Form, name: &str) -> Vec<&'a str> {
    form.get(name)
        .unwrap_or_default()
        .split_whitespace()
        .collect()
}

/// Any word would pass for a path on the site, so one that does not look like an address is refused here.
fn addresses<'a>(form: &'a Form, name: &str) -> Result<Vec<&'a str>> {
    let is_address = |word: &str| word.contains(['/', '.']);
    for line in form.lines(name) {
        if !line.split_whitespace().all(is_address) {
            let advice = format!(
                "\"{line}\" is not an address; write it like https://example.com/file.xml or /file.xml"
            );
            return Err(ApiError::at(name, advice));
        }
    }
    Ok(words(form, name))
}

fn wanted(form: &Form) -> Result<Value> {
    let number = |name| form.number::<u32>(name);
    let holdout = form.get("holdout").map(str::parse::<f64>).transpose();
    let holdout =
        holdout.map_err(|_| ApiError::at("indexing_api.holdout", InvalidSettings::Holdout))?;
    let mut wanted = json!({
        "name": form.get("name"), "credential": form.get("credential"), "max_urls": number("max_urls")?,
        "sitemaps": addresses(form, "sitemaps")?, "hosts": words(form, "hosts"), "properties": words(form, "properties"),
        "inspection": {
            "daily_limit": number("daily_limit")?, "manual_reserve": number("manual_reserve")?,
            "per_minute": number("per_minute")?, "concurrency": number("concurrency")?,
        },
        "indexing_api": {
            "mode": form.get("mode"), "acknowledge_risk": form.get("acknowledge_risk").is_some(),
            "holdout": holdout, "daily_limit": number("notices_a_day")?,
        },
        "indexnow": {"key": form.get("indexnow_key"), "key_locations": addresses(form, "key_locations")?},
        "resubmit_sitemaps": form.get("resubmit_sitemaps").is_some(),
        "live_checks": {
            "enabled": form.get("live_checks").is_some(), "pages_per_hour": number("pages_per_hour")?,
            "list_pages_per_hour": number("list_pages_per_hour")?,
        },
        "alerts": {"webhook": form.get("webhook"), "slack": destinations::slack(form)?, "email": destinations::email(form)?},
    });
    if let Some(url) = form.get("url") {
        wanted["url"] = url.into();
    }
    Ok(wanted)
}

pub async fn save(OnSite(site): OnSite, frame: Frame, form: Form) -> Result<Response> {
    let saved = sites::patch_as_shown(&site, form.shown(), wanted(&form)?).await?;
    let mut lines = vec!["Saved.".to_owned()];
    lines.extend_from_slice(saved.warnings());
    if sites::check_again(&site).await? {
        lines.push("The site's problems are being checked again.".to_owned());
    }
    if !form.htmx {
        return Ok(form.say(lines, true));
    }
    let site = site.actor().site(site.id()).await?;
    let page = SettingsPage {
        swap: true,
        ..SettingsPage::of(&site, frame).await?
    };
    Ok(frame::parts([
        Message::new(lines, true).in_place(),
        page.as_fields().render(),
    ]))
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

pub async fn test_alerts(OnSite(site): OnSite, form: Form) -> Result<Response> {
    let (lines, is_sound) = destinations::outcome(alerts::test(&site).await?);
    if lines.is_empty() {
        return Err(ApiError::invalid(
            "The site has no destination. Choose one under Alerts, and save first.",
        ));
    }
    Ok(form.say(lines, is_sound))
}
