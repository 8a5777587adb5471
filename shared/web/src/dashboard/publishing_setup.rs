//! The pipeline's settings as a form, with a preview on the last merged pull requests.

use askama::Template;
use axum::response::Response;
use indexwatch_api::access::CredentialInfo;
use indexwatch_api::paging::PageRequest;
use indexwatch_api::publish::PublishPreview;
use indexwatch_api::settings::{GitHub, Publish, PublishSlack};
use indexwatch_core::presets::Preset;
use indexwatch_service::{SiteAccess, credentials, publish, sites};
use serde_json::{Value, json};
use strum::VariantArray;

use super::destinations::{channel_id, credential_choices};
use super::form::Form;
use super::frame::{self, Frame, html};
use crate::auth::OnSite;
use crate::error::{ApiError, Result};

const WEEKDAYS: [&str; 7] = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];
const ARROW: &str = "->";

#[derive(Template)]
#[template(path = "publishing_setup.html", blocks = ["fields"])]
struct SetupPage {
    frame: Frame,
    publish: Publish,
    github: GitHub,
    slack: PublishSlack,
    credentials: Vec<CredentialInfo>,
    /// The form takes the place of one that has just been saved.
    swap: bool,
}

fn lines_of<T>(items: &[T], line: impl Fn(&T) -> String) -> String {
    items.iter().map(line).collect::<Vec<_>>().join("\n")
}

impl SetupPage {
    fn shown(&self) -> String {
        json!({"publish": self.publish}).to_string()
    }

    fn github_choices(&self) -> Vec<(String, bool)> {
        credential_choices(
            &self.credentials,
            &["github"],
            self.github.credential.as_ref(),
        )
    }

    fn slack_choices(&self) -> Vec<(String, bool)> {
        let chosen = self.publish.slack.as_ref().map(|slack| &slack.credential);
        credential_choices(&self.credentials, &["slack"], chosen)
    }

    /// A day may be stored as `mon` or as `Monday`.
    fn runs_on(&self, day: &str) -> bool {
        let days = &self.publish.schedule.days;
        days.iter()
            .any(|stored| stored.to_lowercase().starts_with(day))
    }

    fn routes(&self) -> String {
        lines_of(&self.publish.routes, |route| {
            format!("{} {ARROW} {}", route.file, route.url)
        })
    }

    fn json_ld(&self) -> String {
        lines_of(&self.publish.checks.json_ld, |rule| {
            format!("{} {ARROW} {}", rule.pages, rule.kind)
        })
    }

    fn tracked(&self) -> String {
        lines_of(&self.publish.tracked, |tracked| {
            let tier = tracked
                .tier
                .map(|tier| tier.to_string())
                .unwrap_or_default();
            let question = tracked.question.as_deref().unwrap_or_default();
            let line = format!(
                "{} | {tier} | {}",
                tracked.url,
                question.replace(['\r', '\n'], " ")
            );
            line.trim_end_matches([' ', '|']).to_owned()
        })
    }
}

pub async fn show(OnSite(site): OnSite, frame: Frame) -> Result<Response> {
    Ok(html(&setup_page(&site, frame).await?))
}

async fn setup_page(site: &SiteAccess, frame: Frame) -> Result<SetupPage> {
    let publish = sites::settings(site)?.publish;
    let credentials = credentials::list(site.actor(), &PageRequest::first(usize::MAX)).await?;
    let no_github = GitHub {
        credential: None,
        repository: String::new(),
        branch: "main".into(),
        indexnow_key_file: None,
    };
    let no_slack = PublishSlack {
        credential: String::new(),
        channel: String::new(),
        owner_id: None,
        owner_name: None,
        owner_login: None,
    };
    Ok(SetupPage {
        swap: false,
        frame: frame.on(site, "/publishing"),
        github: publish.github.clone().unwrap_or(no_github),
        slack: publish.slack.clone().unwrap_or(no_slack),
        publish,
        credentials: credentials.items,
    })
}

/// Lines such as `left -> right`, as objects with those two fields.
fn pairs(form: &Form, name: &str, fields: [&str; 2], example: &str) -> Result<Vec<Value>> {
    let pair = |line: &str| {
        // Reports give the route to add as JSON.
        if let Ok(object @ Value::Object(_)) = serde_json::from_str(line) {
            return Ok(object);
        }
        let (left, right) = line.split_once(ARROW).ok_or_else(|| {
            ApiError::at(
                name,
                format!("\"{line}\" lacks its arrow; write it as {example}"),
            )
        })?;
        Ok(json!({fields[0]: left.trim(), fields[1]: right.trim()}))
    };
    form.lines(name).into_iter().map(pair).collect()
}

fn tracked(line: &str) -> Result<Value> {
    let mut parts = line.splitn(3, '|').map(str::trim);
    let url = parts.next();
    let tier: Option<u8> = match parts.next() {
        None | Some("") => None,
        Some(tier) => Some(tier.parse().map_err(|_| {
            ApiError::at("tracked", format!(
                "the tier in \"{line}\" is no number; write it as /pricing | 1 | What does it cost?"
            ))
        })?),
    };
    let question = parts.next().filter(|question| !question.is_empty());
    Ok(json!({"url": url, "tier": tier, "question": question}))
}

/// People paste a repository's address as often as its name.
fn repository_name(typed: &str) -> &str {
    let name = typed
        .split_once("github.com/")
        .map_or(typed, |(_, name)| name);
    name.trim_end_matches('/').trim_end_matches(".git")
}

fn slack(form: &Form) -> Result<Value> {
    match (form.get("slack_credential"), form.get("channel")) {
        (None, None) => Ok(Value::Null),
        (None, Some(_)) => Err(ApiError::at(
            "slack_credential",
            "a channel needs a Slack bot; choose one, or clear the channel",
        )),
        (Some(_), None) => Err(ApiError::at(
            "channel",
            "give the Slack channel's id, or choose no bot",
        )),
        (Some(credential), Some(channel)) => Ok(json!({
            "credential": credential, "channel": channel_id(channel), "owner_id": form.get("owner_id"),
            "owner_name": form.get("owner_name"), "owner_login": form.get("owner_login"),
        })),
    }
}

fn patch(form: &Form) -> Result<Value> {
    let number = |name| form.number::<u32>(name);
    let github = form.get("repository").map(|repository| {
        json!({
            "repository": repository_name(repository), "branch": form.get("branch"),
            "credential": form.get("github_credential"), "indexnow_key_file": form.get("indexnow_key_file"),
        })
    });
    let tracked: Vec<Value> = form
        .lines("tracked")
        .into_iter()
        .map(tracked)
        .collect::<Result<_>>()?;
    Ok(json!({"publish": {
        "enabled": form.get("enabled").is_some(), "github": github, "preset": form.get("preset"),
        "routes": pairs(form, "routes", ["file", "url"], "content/blog/{slug}.md -> /blog/{slug}/")?,
        "templates": form.lines("templates"), "buyer_pages": form.lines("buyer_pages"), "tracked": tracked,
        "limits": {
            "new_per_week": number("new_per_week")?, "refresh_per_week": number("refresh_per_week")?,
            "long_tail_batches_per_week": number("long_tail_batches_per_week")?,
            "requests_per_day": number("requests_per_day")?,
        },
        "slack": slack(form)?,
        "schedule": {"timezone": form.get("timezone"), "at": form.get("at"), "days": form.all("days")},
        "deploy_wait_minutes": number("deploy_wait_minutes")?,
        "checks": {
            "brand": form.get("brand"), "brand_misspellings": form.lines("brand_misspellings"),
            "json_ld": pairs(form, "json_ld", ["pages", "type"], "/blog/** -> Article")?,
            "not_in_sitemap": form.lines("not_in_sitemap"), "not_in_llms_txt": form.lines("not_in_llms_txt"),
        },
    }}))
}

#[derive(Template)]
#[template(path = "publishing_preview.html", blocks = ["preview"])]
struct PreviewPage {
    frame: Frame,
    preview: PublishPreview,
}

/// Saves, and shows at once what the settings make of the repository.
pub async fn save(OnSite(site): OnSite, frame: Frame, form: Form) -> Result<Response> {
    sites::patch_as_shown(&site, form.shown(), patch(&form)?).await?;
    let site = site.actor().site(site.id()).await?;
    let preview = publish::preview(&site)
        .await
        .unwrap_or_else(|error| PublishPreview {
            pulls: Vec::new(),
            warnings: Vec::new(),
            errors: vec![ApiError::from(error).detail],
        });
    let page = PreviewPage {
        frame: frame.clone().on(&site, "/publishing"),
        preview,
    };
    if !form.htmx {
        return Ok(html(&page));
    }
    let setup = SetupPage {
        swap: true,
        ..setup_page(&site, frame).await?
    };
    Ok(frame::parts([
        page.as_preview().render(),
        setup.as_fields().render(),
    ]))
}
