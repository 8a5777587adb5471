//! The state of everything simulated, the log of calls, and the faults that tests inject.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::Duration;

use chrono::{DateTime, NaiveDate, Utc};
use serde::{Deserialize, Serialize};

use crate::http::{Incoming, Reply};
use crate::records::{Account, Grant, Known, OAuth, PullRequest, Resource, SlackMessage};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Service {
    Token,
    Sites,
    Inspect,
    Sitemaps,
    SubmitSitemap,
    Analytics,
    Batch,
    /// One notice to the Indexing API, in a batch.
    Publish,
    Metadata,
    Indexnow,
    Slack,
    Github,
    Webhook,
    Site,
}

#[derive(Clone, Debug, Serialize)]
pub struct Call {
    pub at: DateTime<Utc>,
    pub service: Service,
    /// The property, project, host or method that it was for.
    pub scope: String,
    pub url: String,
    pub status: u16,
    /// An injected fault answered it.
    pub faulted: bool,
    pub headers: BTreeMap<String, String>,
    pub body: String,
}

/// Answers `times` calls of a service, whose URL or scope contains `matching`, with `reply`.
#[derive(Clone, Debug)]
pub struct Fault {
    pub service: Service,
    pub matching: String,
    pub times: usize,
    pub reply: Reply,
}

pub struct World {
    pub clock: Box<dyn Fn() -> DateTime<Utc> + Send>,
    /// Whether a token is refused to a client whose clock is wrong, as Google's is.
    pub checks_clocks: bool,
    pub calls: Vec<Call>,
    pub faults: Vec<Fault>,
    /// Told of each call as it arrives.
    pub on_call: Box<dyn Fn() + Send>,
    /// What web servers serve, by whole URL.
    pub resources: HashMap<String, Resource>,
    /// The chance that a fetch from a site meets a 500 or a 503, whatever is served there.
    pub site_failure_rate: f64,
    /// By address.
    pub accounts: HashMap<String, Account>,
    pub(crate) grants: HashMap<String, Grant>,
    pub oauth: OAuth,
    /// Each property's users, with their `permissionLevel`.
    pub properties: BTreeMap<String, HashMap<String, String>>,
    /// What Google has stored. Any other URL is unknown to it.
    pub index: BTreeMap<String, Known>,
    pub known_sitemaps: Vec<String>,
    /// Inspections by property and Pacific day, by every tool.
    pub inspections: HashMap<(String, NaiveDate), u32>,
    pub inspections_a_day: u32,
    pub inspections_a_minute: usize,
    pub notices: HashMap<(String, NaiveDate), u32>,
    /// How long the nth inspection takes.
    pub latency: Box<dyn Fn(usize) -> Duration + Send>,
    pub most_at_once: usize,
    at_once: usize,
    /// By the hour.
    pub(crate) anonymous_github_calls: HashMap<i64, u32>,
    /// Channels that the Slack bot is a member of.
    pub channels: HashSet<String>,
    /// A scope that the bot would need for reading threads, and lacks.
    pub missing_slack_scope: Option<String>,
    pub messages: Vec<SlackMessage>,
    pub pull_requests: Vec<PullRequest>,
    /// The repository's files on its main branch, and as `base7:NAME` before pull request 7.
    pub repository: HashMap<String, String>,
    /// The repository can be read without a token, 60 times an hour.
    pub is_repository_public: bool,
    /// So many of the next Slack posts arrive, but their replies do not.
    pub slack_replies_to_lose: usize,
    /// By origin: the page that a host serves with 200 for any address that it does not have.
    pub stand_ins: HashMap<String, String>,
}

impl World {
    pub(crate) fn new(clock: Box<dyn Fn() -> DateTime<Utc> + Send>) -> World {
        World {
            clock,
            checks_clocks: true,
            calls: Vec::new(),
            faults: Vec::new(),
            on_call: Box::new(|| ()),
            resources: HashMap::new(),
            site_failure_rate: 0.0,
            accounts: HashMap::new(),
            grants: HashMap::new(),
            oauth: OAuth::default(),
            properties: BTreeMap::new(),
            index: BTreeMap::new(),
            known_sitemaps: Vec::new(),
            inspections: HashMap::new(),
            inspections_a_day: 2000,
            inspections_a_minute: 600,
            notices: HashMap::new(),
            latency: Box::new(|_| Duration::ZERO),
            most_at_once: 0,
            at_once: 0,
            channels: HashSet::new(),
            missing_slack_scope: None,
            messages: Vec::new(),
            pull_requests: Vec::new(),
            repository: HashMap::new(),
            is_repository_public: false,
            slack_replies_to_lose: 0,
            stand_ins: HashMap::new(),
            anonymous_github_calls: HashMap::new(),
        }
    }

    pub fn now(&self) -> DateTime<Utc> {
        (self.clock)()
    }

    pub fn pacific_day(&self) -> NaiveDate {
        self.now()
            .with_timezone(&chrono_tz::America::Los_Angeles)
            .date_naive()
    }

    pub fn calls_to(&self, service: Service) -> Vec<Call> {
        self.calls
            .iter()
            .filter(|call| call.service == service)
            .cloned()
            .collect()
    }

    pub fn fail(&mut self, service: Service, matching: &str, times: usize, reply: Reply) {
        self.faults.push(Fault {
            service,
            matching: matching.to_owned(),
            times,
            reply,
        });
    }

    pub(crate) fn enter(&mut self) {
        self.at_once += 1;
        self.most_at_once = self.most_at_once.max(self.at_once);
    }

    pub(crate) fn leave(&mut self) {
        self.at_once -= 1;
    }

    /// Logs a call, and answers it with an injected fault or else with `answer`.
    pub(crate) fn logged(
        &mut self,
        request: &Incoming,
        service: Service,
        (scope, url): (&str, &str),
        answer: impl FnOnce(&mut World) -> Result<Reply, Reply>,
    ) -> Reply {
        let applies = |fault: &&mut Fault| {
            fault.service == service
                && fault.times > 0
                && (url.contains(&fault.matching) || scope.contains(&fault.matching))
        };
        let injected = self.faults.iter_mut().find(applies).map(|fault| {
            fault.times -= 1;
            fault.reply.clone()
        });
        let faulted = injected.is_some();
        (self.on_call)();
        let reply = injected.unwrap_or_else(|| answer(self).unwrap_or_else(|refusal| refusal));
        let headers = request
            .head
            .headers
            .keys()
            .map(|name| (name.to_string(), request.header(name.as_str()).to_owned()))
            .collect();
        let body = String::from_utf8_lossy(&request.body).into_owned();
        self.calls.push(Call {
            at: self.now(),
            service,
            scope: scope.to_owned(),
            url: url.to_owned(),
            status: reply.status,
            faulted,
            headers,
            body,
        });
        reply
    }

    pub(crate) fn serve_service(&mut self, request: &Incoming) -> Reply {
        let decode = |segment| {
            percent_encoding::percent_decode_str(segment)
                .decode_utf8_lossy()
                .into_owned()
        };
        let segments: Vec<String> = request
            .head
            .uri
            .path()
            .split('/')
            .skip(1)
            .map(decode)
            .collect();
        match (
            request.head.method.as_str(),
            segments
                .iter()
                .map(String::as_str)
                .collect::<Vec<_>>()
                .as_slice(),
        ) {
            ("POST", ["token"]) => self.logged(request, Service::Token, ("", ""), |world| {
                world.issue_token(request)
            }),
            ("GET", ["consent"]) => self.consent_page(request).unwrap_or_else(|refusal| refusal),
            ("POST", ["consent"]) => self
                .answer_consent(request)
                .unwrap_or_else(|refusal| refusal),
            ("GET", ["rate_limit"]) if request.bearer() == Self::GITHUB_TOKEN => {
                Reply::json(200, serde_json::json!({"rate": {"limit": 5000}}))
            }
            ("GET", ["rate_limit"]) => {
                Reply::json(401, serde_json::json!({"message": "Bad credentials"}))
            }
            ("POST", ["v1", "urlInspection", "index:inspect"]) => {
                let delay = (self.latency)(self.inspections.values().sum::<u32>() as usize);
                let reply = self.inspect(request);
                Reply {
                    delay: reply.delay + delay,
                    ..reply
                }
            }
            (method, ["webmasters", "v3", "sites", rest @ ..]) => {
                self.webmasters(request, method, rest)
            }
            ("POST", ["batch"]) => self.logged(request, Service::Batch, ("", ""), |world| {
                world.batch(request)
            }),
            ("GET", ["v3", "urlNotifications", "metadata"]) => self.metadata(request),
            ("POST", ["indexnow"]) => self.indexnow(request),
            (_, ["api", method]) => self.logged(request, Service::Slack, (method, ""), |world| {
                Ok(world.slack(request, method))
            }),
            ("POST", ["hooks", name]) => self.logged(request, Service::Webhook, (name, ""), |_| {
                Ok(Reply::new(200, "text/plain", "ok"))
            }),
            ("GET", ["repos", _, _, rest @ ..]) => {
                self.logged(request, Service::Github, ("", &rest.join("/")), |world| {
                    world.github(request, rest)
                })
            }
            _ => Reply::html(404),
        }
    }
}
