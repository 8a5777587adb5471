//! Google users: OAuth clients, the consent page, and the tokens of those who have signed in.

use std::collections::HashMap;

use aws_lc_rs::digest;
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use chrono::TimeDelta;
use serde_json::{Value, json};
use url::Url;

use crate::http::Incoming;
use crate::records::{Code, Grant, OAuthClient, SignIn};
use crate::{Reply, World};

const SCOPES: &str = "https://www.googleapis.com/auth/";
const GCLOUD: &str = "764086051850-gcloud.apps.googleusercontent.com";

type Form = HashMap<String, String>;

fn value<'a>(form: &'a Form, name: &str) -> &'a str {
    form.get(name).map_or("", String::as_str)
}

fn refusal(error: &str, description: &str) -> Reply {
    let status = if error == "invalid_client" { 401 } else { 400 };
    Reply::json(
        status,
        json!({"error": error, "error_description": description}),
    )
}

fn page(status: u16, body: &str) -> Reply {
    Reply::new(
        status,
        "text/html",
        format!("<!DOCTYPE html><title>Sign in</title><main>{body}</main>"),
    )
}

fn random(prefix: &str) -> String {
    format!("{prefix}{:032x}", fastrand::u128(..))
}

impl World {
    /// Returns what [`World::grant`] takes in a key's place.
    pub fn add_user(&mut self, email: &str) -> Value {
        self.oauth.users.push(email.to_owned());
        json!({"client_email": email})
    }

    /// Creates a web client with these redirect URIs or, without any, a desktop client. Returns its file.
    pub fn add_oauth_client(&mut self, project: &str, redirect_uris: Option<Vec<String>>) -> Value {
        let id = format!("{}.apps.googleusercontent.com", random("111-"));
        let secret = random("GOCSPX-");
        let kind = if redirect_uris.is_some() {
            "web"
        } else {
            "installed"
        };
        let file = json!({kind: {
            "client_id": id, "client_secret": secret, "project_id": project,
            "auth_uri": "http://127.0.0.1:9/never-trusted", "token_uri": "http://127.0.0.1:9/never-trusted",
            "redirect_uris": redirect_uris.clone().unwrap_or(vec!["http://localhost".into()]),
        }});
        let project = Some(project.to_owned());
        self.oauth.clients.insert(
            id,
            OAuthClient {
                secret,
                project,
                redirect_uris,
            },
        );
        file
    }

    pub fn delete_oauth_clients(&mut self) {
        self.oauth.clients.clear();
        self.grants.retain(|_, grant| grant.client.is_none());
    }

    /// The file that `gcloud auth application-default login` saves.
    pub fn gcloud_file(&mut self, email: &str, scopes: &[&str]) -> Value {
        let client = OAuthClient {
            secret: "gcloud".into(),
            project: None,
            redirect_uris: None,
        };
        self.oauth.clients.insert(GCLOUD.into(), client);
        let token = random("1//");
        let sign_in = SignIn {
            user: email.to_owned(),
            client: GCLOUD.into(),
            scopes: scopes
                .iter()
                .map(|scope| format!("{SCOPES}{scope}"))
                .collect(),
            at: self.now(),
        };
        self.oauth.sign_ins.insert(token.clone(), sign_in);
        json!({"type": "authorized_user", "client_id": GCLOUD, "client_secret": "gcloud", "refresh_token": token})
    }

    pub fn revoke_sign_ins(&mut self) {
        self.oauth.sign_ins.clear();
        self.grants.retain(|_, grant| grant.client.is_none());
    }

    /// A request that Google refuses ends at Google, with no way back.
    fn checked_request(&self, request: &Incoming) -> Result<Form, Reply> {
        let query: Form = serde_urlencoded::from_str(request.head.uri.query().unwrap_or_default())
            .unwrap_or_default();
        let Some(client) = self.oauth.clients.get(value(&query, "client_id")) else {
            return Err(page(401, "Error 401: invalid_client"));
        };
        let redirect_uri = value(&query, "redirect_uri");
        let is_allowed = match &client.redirect_uris {
            Some(registered) => registered.iter().any(|uri| uri == redirect_uri),
            None => ["http://127.0.0.1", "http://localhost"]
                .iter()
                .any(|own| redirect_uri.starts_with(own)),
        };
        if !is_allowed {
            return Err(page(400, "Error 400: redirect_uri_mismatch"));
        }
        let known = ["webmasters", "webmasters.readonly", "indexing"];
        let is_known = |scope: &str| {
            matches!(scope, "openid" | "email")
                || scope
                    .strip_prefix(SCOPES)
                    .is_some_and(|name| known.contains(&name))
        };
        if !value(&query, "scope").split(' ').all(is_known) {
            return Err(page(400, "Error 400: invalid_scope"));
        }
        if value(&query, "response_type") != "code"
            || value(&query, "code_challenge_method") != "S256"
        {
            return Err(page(400, "Error 400: invalid_request"));
        }
        Ok(query)
    }

    pub(crate) fn consent_page(&self, request: &Incoming) -> Result<Reply, Reply> {
        let query = self.checked_request(request)?;
        let mut form =
            String::from("<h1>Choose an account</h1><form method=post><select name=user>");
        for user in self.oauth.users.iter().rev() {
            form += &format!("<option>{user}</option>");
        }
        form += "</select>";
        for scope in value(&query, "scope")
            .split(' ')
            .filter_map(|scope| scope.strip_prefix(SCOPES))
        {
            form += &format!("<label><input type=checkbox name={scope} checked>{scope}</label>");
        }
        form += "<button name=answer value=allow>Allow</button><button name=answer value=deny>Cancel</button></form>";
        Ok(page(200, &form))
    }

    pub(crate) fn answer_consent(&mut self, request: &Incoming) -> Result<Reply, Reply> {
        let query = self.checked_request(request)?;
        let form: Form = serde_urlencoded::from_bytes(&request.body).unwrap_or_default();
        let redirect_uri = value(&query, "redirect_uri");
        let mut back =
            Url::parse(redirect_uri).map_err(|_| page(400, "Error 400: invalid_request"))?;
        back.query_pairs_mut()
            .append_pair("state", value(&query, "state"));
        if value(&form, "answer") != "allow" {
            back.query_pairs_mut().append_pair("error", "access_denied");
            return Ok(Reply::html(302).with("location", back));
        }
        let is_ticked = |scope: &&str| {
            scope
                .strip_prefix(SCOPES)
                .is_none_or(|name| form.contains_key(name))
        };
        let sign_in = SignIn {
            user: value(&form, "user").to_owned(),
            client: value(&query, "client_id").to_owned(),
            scopes: value(&query, "scope")
                .split(' ')
                .filter(is_ticked)
                .map(str::to_owned)
                .collect(),
            at: self.now(),
        };
        let is_desktop = self.oauth.clients[&sign_in.client].redirect_uris.is_none();
        let is_first = self
            .oauth
            .sign_ins
            .values()
            .all(|it| it.client != sign_in.client || it.user != sign_in.user);
        let is_offline = value(&query, "access_type") == "offline"
            && (is_first || value(&query, "prompt") == "consent");
        let code = random("4/");
        back.query_pairs_mut()
            .append_pair("code", &code)
            .append_pair("scope", &sign_in.scopes.join(" "));
        let waiting = Code {
            sign_in,
            redirect_uri: redirect_uri.to_owned(),
            challenge: value(&query, "code_challenge").to_owned(),
            gives_refresh_token: is_desktop || is_offline,
        };
        self.oauth.codes.insert(code, waiting);
        Ok(Reply::html(302).with("location", back))
    }

    /// The user submits the consent page at `address` with this form. Returns the query with which Google sends them back.
    pub fn submit_consent(&mut self, address: &str, form: &str) -> Option<HashMap<String, String>> {
        let (head, ()) = axum::http::Request::post(address)
            .body(())
            .ok()?
            .into_parts();
        let request = Incoming {
            head,
            body: form.to_owned().into(),
        };
        let reply = self.answer_consent(&request).ok()?;
        let (_, back) = reply.headers.iter().find(|(name, _)| name == "location")?;
        Some(Url::parse(back).ok()?.query_pairs().into_owned().collect())
    }

    /// PKCE does not replace the secret.
    fn check_client(&self, form: &Form) -> Result<(), Reply> {
        match self.oauth.clients.get(value(form, "client_id")) {
            Some(client) if client.secret == value(form, "client_secret") => Ok(()),
            _ => Err(refusal("invalid_client", "Unauthorized")),
        }
    }

    pub(crate) fn redeem_code(&mut self, form: &Form) -> Result<Reply, Reply> {
        self.check_client(form)?;
        let Some(code) = self.oauth.codes.remove(value(form, "code")) else {
            return Err(refusal("invalid_grant", "Bad Request"));
        };
        let verifier = value(form, "code_verifier");
        let challenge =
            BASE64_URL_SAFE_NO_PAD.encode(digest::digest(&digest::SHA256, verifier.as_bytes()));
        if challenge != code.challenge || !(43..=128).contains(&verifier.len()) {
            return Err(refusal("invalid_grant", "Invalid code verifier."));
        }
        if code.redirect_uri != value(form, "redirect_uri")
            || code.sign_in.client != value(form, "client_id")
        {
            return Err(refusal("redirect_uri_mismatch", "Bad Request"));
        }
        let mut reply = self.user_token(&code.sign_in);
        if code.gives_refresh_token {
            let token = random("1//");
            reply["refresh_token"] = token.clone().into();
            self.oauth.sign_ins.insert(token, code.sign_in);
        }
        Ok(Reply::json(200, reply))
    }

    pub(crate) fn refresh_sign_in(&mut self, form: &Form) -> Result<Reply, Reply> {
        self.check_client(form)?;
        let ended = || refusal("invalid_grant", "Token has been expired or revoked.");
        let sign_in = self
            .oauth
            .sign_ins
            .get(value(form, "refresh_token"))
            .cloned()
            .ok_or_else(ended)?;
        if self.oauth.is_testing && self.now() - sign_in.at >= TimeDelta::days(7) {
            return Err(ended());
        }
        if self.oauth.asks_for_reauthentication {
            let body = json!({"error": "invalid_grant", "error_description": "reauth related error (invalid_rapt)", "error_subtype": "invalid_rapt"});
            return Err(Reply::json(400, body));
        }
        Ok(Reply::json(200, self.user_token(&sign_in)))
    }

    fn user_token(&mut self, sign_in: &SignIn) -> Value {
        let token = random("ya29.");
        let short_scopes = sign_in
            .scopes
            .iter()
            .filter_map(|scope| scope.strip_prefix(SCOPES));
        let grant = Grant {
            email: sign_in.user.clone(),
            scopes: short_scopes.map(str::to_owned).collect(),
            expires: self.now().timestamp() + 3599,
            client: Some(sign_in.client.clone()),
        };
        self.grants.insert(token.clone(), grant);
        let mut reply = json!({"access_token": token, "expires_in": 3599, "token_type": "Bearer", "scope": sign_in.scopes.join(" ")});
        if sign_in.scopes.iter().any(|scope| scope == "email") {
            let claims = BASE64_URL_SAFE_NO_PAD.encode(json!({"email": sign_in.user}).to_string());
            reply["id_token"] = format!("e30.{claims}.c2lnbmF0dXJl").into();
        }
        reply
    }

    pub(crate) fn project_to_charge(
        &self,
        request: &Incoming,
        client: &str,
    ) -> Result<String, Reply> {
        let named = request.header("x-goog-user-project");
        if !named.is_empty() {
            return Ok(named.to_owned());
        }
        let own = self
            .oauth
            .clients
            .get(client)
            .and_then(|client| client.project.clone());
        own.ok_or_else(|| {
            let message = "Your application is authenticating by using local Application Default Credentials. \
                The searchconsole.googleapis.com API requires a quota project, which is not set by default.";
            let error = json!({"code": 403, "status": "PERMISSION_DENIED", "message": message, "details": [{"reason": "SERVICE_DISABLED"}]});
            Reply::json(403, json!({"error": error}))
        })
    }
}
