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

use crate::http::{Http, HttpError, Reply};

const MAX_PAGES: usize = 1000;
/// A longer list of changed files is cut off here, with no sign of it.
pub const MAX_FILES: usize = 3000;

#[derive(Debug, thiserror::Error)]
pub enum GitHubError {
    #[error("GitHub's address is malformed; check INDEXWATCH_GITHUB_URL")]
    Endpoint,
    #[error("GitHub did not answer ({0})")]
    Unreachable(HttpError),
    #[error(
        "GitHub refused the token; store a new one under Set-up, or with `indexwatch credential add`"
    )]
    TokenRefused,
    #[error(
        "GitHub's rate limit is spent (60 calls an hour without a token); the next run goes on from here"
    )]
    RateLimited,
    #[error("GitHub answered 403; give the token read access to pull requests and contents")]
    Forbidden,
    #[error("GitHub answered HTTP {0}; the next run reads what this one missed")]
    Status(u16),
    #[error("GitHub cannot find {0}; check its name, and that the token may read it")]
    NoRepository(String),
    #[error("GitHub's reply was malformed")]
    Malformed,
    #[error("GitHub's next page is on another host")]
    ForeignPage,
    #[error("GitHub's list does not end")]
    EndlessList,
}

#[derive(Debug)]
pub struct MergedPull {
    pub pull: Pull,
    /// The commit that it was based on.
    pub base: Option<String>,
}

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

fn merged_in_order(listed: Vec<Listed>) -> Vec<MergedPull> {
    let merged = |it: Listed| {
        let pull = Pull {
            merged_at: it.merged_at?,
            number: it.number,
            title: clip(&it.title, 100),
            link: clip(&it.html_url, 200),
        };
        Some(MergedPull {
            pull,
            base: it.base["sha"].as_str().map(str::to_owned),
        })
    };
    let mut pulls: Vec<_> = listed.into_iter().filter_map(merged).collect();
    pulls.sort_by_key(|MergedPull { pull, .. }| (pull.merged_at, pull.number));
    pulls.dedup_by_key(|MergedPull { pull, .. }| pull.number);
    pulls
}

impl GitHub {
    /// Finds out whether GitHub knows the token. Asking for the rate limit needs no permission, and spends nothing.
    pub async fn probe_token(&self, token: SecretString) -> Result<(), GitHubError> {
        let url =
            Url::parse(&format!("{}/rate_limit", self.root)).map_err(|_| GitHubError::Endpoint)?;
        self.repository("", "", Some(token))
            .get(url)
            .await
            .map(drop)
    }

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
    ) -> Result<Url, GitHubError> {
        let mut url =
            Url::parse_with_params(&format!("{}/repos/{}", self.github.root, self.name), query)
                .map_err(|_| GitHubError::Endpoint)?;
        url.path_segments_mut()
            .map_err(|()| GitHubError::Endpoint)?
            .extend(segments);
        Ok(url)
    }

    async fn get(&self, url: Url) -> Result<Reply, GitHubError> {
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
            .map_err(GitHubError::Unreachable)?;
        let limited = reply.header("retry-after").is_some()
            || reply.header("x-ratelimit-remaining") == Some("0");
        match reply.status {
            200 | 404 => Ok(reply),
            401 => Err(GitHubError::TokenRefused),
            403 | 429 if limited => Err(GitHubError::RateLimited),
            403 => Err(GitHubError::Forbidden),
            status => Err(GitHubError::Status(status)),
        }
    }

    /// Follows `Link` until the list ends or `enough` says so.
    async fn list<T: DeserializeOwned>(
        &self,
        first: Url,
        enough: impl Fn(&T) -> bool,
    ) -> Result<Vec<T>, GitHubError> {
        let mut all = Vec::new();
        let mut url = first.clone();
        for _ in 0..MAX_PAGES {
            let reply = self.get(url).await?;
            if reply.status == 404 {
                return Err(GitHubError::NoRepository(self.name.to_owned()));
            }
            all.extend(
                serde_json::from_slice::<Vec<T>>(&reply.body)
                    .map_err(|_| GitHubError::Malformed)?,
            );
            if all.last().is_some_and(&enough) {
                return Ok(all);
            }
            let next = reply
                .header("link")
                .and_then(|header| first.join(link_targets(header, "next").first()?).ok());
            match next {
                // The token must not follow a link to another host.
                Some(next) if next.origin() == first.origin() => url = next,
                Some(_) => return Err(GitHubError::ForeignPage),
                None => return Ok(all),
            }
        }
        Err(GitHubError::EndlessList)
    }

    /// Closed pull requests, the latest update first, into `branch` or else into any.
    async fn closed(
        &self,
        branch: Option<&str>,
        enough: impl Fn(&Listed) -> bool,
    ) -> Result<Vec<Listed>, GitHubError> {
        let mut query = vec![
            ("state", "closed"),
            ("sort", "updated"),
            ("direction", "desc"),
            ("per_page", "100"),
        ];
        query.extend(branch.map(|branch| ("base", branch)));
        self.list(self.address(["pulls"], &query)?, enough).await
    }

    /// Oldest first. `None` if the branch has never had a pull request, which is all that a wrong name shows.
    /// The list is sorted by update, so old pull requests that were commented on turn up in it too.
    pub async fn merged_since(&self, since: Time) -> Result<Option<Vec<MergedPull>>, GitHubError> {
        let listed = self
            .closed(Some(self.branch), |pull| pull.updated_at < since)
            .await?;
        if listed.is_empty() {
            return Ok(None);
        }
        let mut pulls = merged_in_order(listed);
        pulls.retain(|merged| merged.pull.merged_at >= since);
        Ok(Some(pulls))
    }

    /// Those on the list's first page, oldest first.
    pub async fn lately_merged(&self) -> Result<Vec<MergedPull>, GitHubError> {
        Ok(merged_in_order(
            self.closed(Some(self.branch), |_| true).await?,
        ))
    }

    /// For a branch that has had no pull request: a warning, if they go to another.
    pub async fn wrong_branch(&self) -> Result<Option<String>, GitHubError> {
        let listed = self.closed(None, |_| true).await?;
        let Some(other) = listed.iter().find_map(|pull| pull.base["ref"].as_str()) else {
            return Ok(None);
        };
        Ok(Some(format!(
            "The branch \"{}\" of {} has never had a pull request, and the latest went to \"{}\". Check `publish.github.branch`; until then pull requests wait unread",
            self.branch,
            self.name,
            clip(other, 100)
        )))
    }

    /// GitHub gives at most [`MAX_FILES`].
    pub async fn files(&self, number: u64) -> Result<Vec<ChangedFile>, GitHubError> {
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
    pub async fn text(
        &self,
        path: &str,
        commit: Option<&str>,
    ) -> Result<Option<String>, GitHubError> {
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
