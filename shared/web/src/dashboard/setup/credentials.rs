//! Lists and deletes credentials, and stores one after a trial and, if it replaces another, a question.

use askama::Template;
use axum::response::Response;
use indexwatch_api::access::CredentialInUse;
use indexwatch_service::credentials;
use serde_json::{Value, json};

use crate::auth::{Caller, Name};
use crate::dashboard::form::{Form, go_to, unknown_action};
use crate::dashboard::frame::{Frame, html};
use crate::dashboard::words::{Counted, Prose, When, sentence, some_of};
use crate::error::{ApiError, Result};

#[derive(Template)]
#[template(path = "credentials.html")]
struct Credentials {
    frame: Frame,
    credentials: Vec<CredentialInUse>,
}

fn kind_label(credential: &CredentialInUse) -> &'static str {
    match credential.info.kind.as_str() {
        "google" if credential.info.sign_in => "Google sign-in",
        "google" => "Service account",
        "slack" => "Slack bot",
        "github" => "GitHub token",
        "smtp" => "Mail server",
        _ => "Webhook",
    }
}

impl Credentials {
    /// The other Google credentials, if this is one that sites use.
    fn successors(&self, credential: &CredentialInUse) -> Vec<&str> {
        if credential.info.kind != "google" || credential.sites.is_empty() {
            return Vec::new();
        }
        let others = self.credentials.iter().map(|other| &other.info);
        others
            .filter(|other| other.kind == "google" && other.name != credential.info.name)
            .map(|other| other.name.as_str())
            .collect()
    }
}

pub async fn move_sites(Caller(actor): Caller, Name(name): Name, form: Form) -> Result<Response> {
    let to = form
        .get("to")
        .ok_or(ApiError::at("to", "choose a credential"))?;
    let left = credentials::move_sites(&actor, &name, to).await? as u64;
    if left > 0 {
        let line = format!(
            "Time ran out with {} to go. Press the button again.",
            left.of("site")
        );
        return Ok(form.say(vec![line], false));
    }
    Ok(form.reload())
}

pub async fn show(Caller(actor): Caller, frame: Frame) -> Result<Response> {
    let credentials = credentials::in_use(&actor).await?;
    Ok(html(&Credentials { frame, credentials }))
}

fn mail_server(form: &Form) -> Result<Value> {
    let encoded = |name| {
        let text = form.get(name).unwrap_or_default();
        url::form_urlencoded::byte_serialize(text.as_bytes())
            .collect::<String>()
            .replace('+', "%20")
    };
    let host = form.get("host").unwrap_or_default();
    if url::Host::parse(host).is_err() {
        return Err(ApiError::at(
            "host",
            "give only the server's name, such as smtp.example.com",
        ));
    }
    let scheme = form.get("scheme").unwrap_or("smtp");
    let port = form
        .number::<u16>("port")?
        .map(|port| format!(":{port}"))
        .unwrap_or_default();
    let url = format!(
        "{scheme}://{}:{}@{host}{port}",
        encoded("user"),
        encoded("password")
    );
    Ok(json!({"kind": "smtp", "url": url, "from": form.get("from")}))
}

/// The credential in the API's form.
fn body(form: &Form) -> Result<Value> {
    let token = form.get("token").unwrap_or_default();
    Ok(match form.get("kind").unwrap_or_default() {
        "google" => credentials::read_file(form.get("key").unwrap_or_default().as_bytes())?,
        "slack" if token.starts_with("http") => json!({"kind": "webhook", "url": token}),
        kind @ ("slack" | "github") => json!({"kind": kind, "token": token}),
        "webhook" => {
            json!({"kind": "webhook", "url": form.get("url"), "secret": form.get("secret")})
        }
        "mail" => mail_server(form)?,
        _ => return Err(unknown_action()),
    })
}

/// It stands inside the form, and its button sends that again with the answer.
#[derive(Template)]
#[template(path = "question.html", blocks = ["question"])]
struct Question {
    frame: Frame,
    statement: String,
    button: &'static str,
    /// The field that answers it. Its value is the credential's name, so that the answer holds for no other.
    answer: &'static str,
    name: String,
    is_untried: bool,
}

pub async fn store(Caller(actor): Caller, frame: Frame, form: Form) -> Result<Response> {
    let name = form.name();
    let body = body(&form)?;
    let has_answered = |answer| form.get(answer) == Some(name.as_str());
    let ask = |statement, button, answer| {
        let question = Question {
            frame: frame.clone(),
            statement,
            button,
            answer,
            name: name.clone(),
            is_untried: has_answered("anyway"),
        };
        Ok(if form.htmx {
            html(&question.as_question())
        } else {
            html(&question)
        })
    };
    // An earlier "anyway" counts only for the press that answers the next question.
    let skips_trial =
        has_answered("anyway") || (has_answered("untried") && has_answered("replace"));
    if !skips_trial && let Some(cause) = credentials::try_out(&actor, &name, &body).await? {
        return ask(
            format!("{} Nothing was stored.", sentence(&cause)),
            "Store it anyway",
            "anyway",
        );
    }
    let stored = credentials::in_use(&actor).await?;
    if let Some(earlier) = stored.iter().find(|earlier| earlier.info.name == name)
        && !has_answered("replace")
    {
        let users = match earlier.sites.len() {
            0 => "No site uses it.".to_owned(),
            sites => format!(
                "Replacing it affects {}: {}.",
                (sites as u64).of("site"),
                some_of(&earlier.sites)
            ),
        };
        let statement = format!(
            "There is a credential called {name} already. {users} To keep it, give this one another name."
        );
        return ask(statement, "Replace it", "replace");
    }
    let stored = credentials::put(&actor, &name, &body).await?;
    credentials::check_sites_again(&actor, &name).await?;
    if stored.kind == "google" {
        return Ok(go_to(
            form.htmx,
            &format!("/setup/credentials/{name}/properties"),
        ));
    }
    Ok(form.reload())
}

pub async fn delete(Caller(actor): Caller, Name(name): Name, form: Form) -> Result<Response> {
    credentials::delete(&actor, &name).await?;
    Ok(form.reload())
}
