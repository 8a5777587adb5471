//! GitHub's REST API: closed pull requests by time of update, their files, and contents.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use crate::http::Incoming;
use crate::{PullRequest, Reply, World};

/// Far fewer than asked for, so that a client which does not follow `Link` misses some.
const PAGE: usize = 5;
const MAX_FILES: usize = 3000;
const ANONYMOUS_CALLS_AN_HOUR: u32 = 60;

fn paged(request: &Incoming, items: Vec<Value>) -> Reply {
    let page: usize = request
        .query("page")
        .and_then(|page| page.parse().ok())
        .unwrap_or(1);
    let reply = Reply::json(
        200,
        items
            .iter()
            .skip((page - 1) * PAGE)
            .take(PAGE)
            .cloned()
            .collect(),
    );
    let query = request
        .head
        .uri
        .query()
        .unwrap_or_default()
        .split('&')
        .filter(|pair| !pair.starts_with("page="))
        .collect::<Vec<_>>()
        .join("&");
    let next = format!(
        "<http://{}{}?{query}&page={}>; rel=\"next\"",
        request.header("host"),
        request.head.uri.path(),
        page + 1
    );
    if page * PAGE < items.len() {
        reply.with("link", next)
    } else {
        reply
    }
}

impl World {
    pub const GITHUB_TOKEN: &str = "github_pat_sandbox";

    /// Merges a pull request now, and returns its number.
    pub fn merge(&mut self, title: &str, files: &[(&str, &str)]) -> usize {
        let files = files
            .iter()
            .map(|(status, name)| (status.to_string(), name.to_string()))
            .collect();
        self.pull_requests.push(PullRequest {
            title: title.to_owned(),
            merged_at: Some(self.now()),
            updated_at: self.now(),
            files,
        });
        self.pull_requests.len()
    }

    pub(crate) fn github(&mut self, request: &Incoming, path: &[&str]) -> Result<Reply, Reply> {
        let refuse = |status, message: &str| Reply::json(status, json!({"message": message}));
        if request.header("user-agent").is_empty() {
            return Err(refuse(403, "Request forbidden by administrative rules."));
        }
        if request.bearer().is_empty() {
            let hour = self.now().timestamp() / 3600;
            let calls = self.anonymous_github_calls.entry(hour).or_default();
            *calls += 1;
            if *calls > ANONYMOUS_CALLS_AN_HOUR {
                return Err(
                    refuse(403, "API rate limit exceeded").with("x-ratelimit-remaining", "0")
                );
            }
            if !self.is_repository_public {
                return Err(refuse(404, "Not Found"));
            }
        } else if request.bearer() != Self::GITHUB_TOKEN {
            return Err(refuse(401, "Bad credentials"));
        }
        match path {
            // A branch that does not exist is no error.
            ["pulls"] if request.query("base").is_some_and(|base| base != "main") => {
                Ok(paged(request, Vec::new()))
            }
            ["pulls"] => {
                let mut pulls: Vec<_> = (1..).zip(&self.pull_requests).collect();
                pulls.sort_by_key(|(number, pull)| std::cmp::Reverse((pull.updated_at, *number)));
                let shown = |(number, pull): (usize, &PullRequest)| {
                    json!({
                        "number": number, "title": pull.title, "html_url": format!("https://github.example/pull/{number}"), "base": {"ref": "main", "sha": format!("base{number}")},
                        "merged_at": pull.merged_at, "updated_at": pull.updated_at, "user": {"login": "writer"},
                    })
                };
                Ok(paged(request, pulls.into_iter().map(shown).collect()))
            }
            ["pulls", number, "files"] => {
                let pull = number
                    .parse::<usize>()
                    .ok()
                    .and_then(|number| self.pull_requests.get(number.checked_sub(1)?));
                let shown = |(status, name): &(String, String)| match name.split_once(" -> ") {
                    Some((old, new)) => {
                        json!({"status": status, "filename": new, "previous_filename": old})
                    }
                    None => json!({"status": status, "filename": name}),
                };
                Ok(paged(
                    request,
                    pull.ok_or(refuse(404, "Not Found"))?
                        .files
                        .iter()
                        .take(MAX_FILES)
                        .map(shown)
                        .collect(),
                ))
            }
            ["contents", file @ ..] => {
                let commit = request
                    .query("ref")
                    .filter(|name| name != "main")
                    .map_or(String::new(), |commit| commit + ":");
                let encoded = BASE64_STANDARD.encode(
                    self.repository
                        .get(&(commit + &file.join("/")))
                        .ok_or(refuse(404, "Not Found"))?,
                );
                let lines: Vec<_> = encoded
                    .as_bytes()
                    .chunks(60)
                    .map(String::from_utf8_lossy)
                    .collect();
                Ok(Reply::json(
                    200,
                    json!({"type": "file", "encoding": "base64", "content": lines.join("\n") + "\n"}),
                ))
            }
            _ => Err(refuse(404, "Not Found")),
        }
    }
}
