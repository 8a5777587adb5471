//! GitHub's REST API. It is only ever read.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use indexwatch_core::audit::directives::link_targets;
use indexwatch_core::publish::Pull;
use indexwatch_core::text::clip;
use indexwatch_core::time::Time;
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use url::Url;

use crate::http::{Http, Reply};

const MAX_PAGES: usize = 1000;

pub struct GitHub {
    pub(crate) http: Http,
    pub(crate) root: String,
}

pub struct Repository<'a> {
    github: &'a GitHub,
    name: &'a str,
    branch: &'a str,
    token: Option<SecretString>,
}

#[derive(Debug, Deserialize)]
pub struct ChangedFile {
    pub filename: String,
    pub status: String,
    pub previous_filename: Option<String>,
}

#[derive(Deserialize)]
struct Listed {
    number: u64,
    #[serde(default)]
    title: String,
    #[serde(default)]
    html_url: String,
    updated_at: Time,
    merged_at: Option<Time>,
    #[serde(default)]
    base: serde_json::Value,
}

impl GitHub {
    pub fn repository<'a>(
        &'a self,
        name: &'a str,
        branch: &'a str,
        token: Option<SecretString>,
    ) -> Repository<'a> {
        Repository {
            github: self,
            name,
            branch,
            token,
        }
    }
}

impl Repository<'_> {
    fn address<'s>(
        &self,
        segments: impl IntoIterator<Item = &'s str>,
        query: &[(&str, &str)],
    ) -> Result<Url, String> {
        let mut url =
            Url::parse_with_params(&format!("{}/repos/{}", self.github.root, self.name), query)
                .map_err(|error| error.to_string())?;
        url.path_segments_mut()
            .map_err(|()| "GitHub's address has no path")?
            .extend(segments);
        Ok(url)
    }

    async fn get(&self, url: Url) -> Result<Reply, String> {
        let request = |client: &reqwest::Client| {
            let request = client
                .get(url)
                .header("accept", "application/vnd.github+json")
                .header("x-github-api-version", "2022-11-28");
            self.token.iter().fold(request, |request, token| {
                request.bearer_auth(token.expose_secret())
            })
        };
        let reply = self
            .github
            .http
            .send(request)
            .await
            .map_err(|cause| format!("GitHub did not answer ({cause})"))?;
        let limited = reply.header("retry-after").is_some()
            || reply.header("x-ratelimit-remaining") == Some("0");
        match reply.status {
            200 | 404 => Ok(reply),
            401 => Err(
                "GitHub refused the token; store a new one with `indexwatch credential add`".into(),
            ),
            403 | 429 if limited => {
                Err("GitHub's rate limit is spent; the next run reads what this one missed".into())
            }
            403 => Err(
                "GitHub answered 403; give the token read access to pull requests and contents"
                    .into(),
            ),
            status => Err(format!(
                "GitHub answered HTTP {status}; the next run reads what this one missed"
            )),
        }
    }

    /// Follows `Link` until the list ends or `enough` says so.
    async fn list<T: DeserializeOwned>(
        &self,
        first: Url,
        enough: impl Fn(&T) -> bool,
    ) -> Result<Vec<T>, String> {
        let (mut all, mut url) = (Vec::new(), first.clone());
        for _ in 0..MAX_PAGES {
            let reply = self.get(url).await?;
            if reply.status == 404 {
                return Err(format!(
                    "GitHub cannot find {}; check its name, and that the token may read it",
                    self.name
                ));
            }
            all.extend(
                serde_json::from_slice::<Vec<T>>(&reply.body)
                    .map_err(|_| "GitHub's reply was malformed")?,
            );
            let next = reply
                .header("link")
                .and_then(|header| first.join(link_targets(header, "next").first()?).ok());
            match next.filter(|_| !all.last().is_some_and(&enough)) {
                // The token must not follow a link to another host.
                Some(next) if next.origin() == first.origin() => url = next,
                Some(_) => return Err("GitHub's next page is on another host".into()),
                None => return Ok(all),
            }
        }
        Err("GitHub's list does not end".into())
    }

    /// Oldest first, each with the commit that it was based on.
    /// The list is sorted by update, so old pull requests that were commented on turn up in it too.
    pub async fn merged_since(&self, since: Time) -> Result<Vec<(Pull, Option<String>)>, String> {
        let query = [
            ("state", "closed"),
            ("base", self.branch),
            ("sort", "updated"),
            ("direction", "desc"),
            ("per_page", "100"),
        ];
        let listed = self
            .list(self.address(["pulls"], &query)?, |pull: &Listed| {
                pull.updated_at < since
            })
            .await?;
        let merged = |it: Listed| {
            let merged_at = it.merged_at.filter(|at| *at >= since)?;
            let pull = Pull {
                merged_at,
                number: it.number,
                title: clip(&it.title, 100),
                link: clip(&it.html_url, 200),
            };
            Some((pull, it.base["sha"].as_str().map(str::to_owned)))
        };
        let mut pulls: Vec<_> = listed.into_iter().filter_map(merged).collect();
        pulls.sort_by_key(|(pull, _)| (pull.merged_at, pull.number));
        pulls.dedup_by_key(|(pull, _)| pull.number);
        Ok(pulls)
    }

    pub async fn files(&self, number: u64) -> Result<Vec<ChangedFile>, String> {
        self.list(
            self.address(
                ["pulls", &number.to_string(), "files"],
                &[("per_page", "100")],
            )?,
            |_| false,
        )
        .await
    }

    /// A file's text at a commit, or else on the branch; `None` if it is not there.
    pub async fn text(&self, path: &str, commit: Option<&str>) -> Result<Option<String>, String> {
        let reply = self
            .get(self.address(
                ["contents"].into_iter().chain(path.split('/')),
                &[("ref", commit.unwrap_or(self.branch))],
            )?)
            .await?;
        let encoded = reply.json()["content"]
            .as_str()
            .map(|content| content.replace(['\n', '\r'], ""));
        Ok(encoded
            .and_then(|text| BASE64_STANDARD.decode(text).ok())
            .map(|bytes| indexwatch_core::text::decode(&bytes)))
    }
}
