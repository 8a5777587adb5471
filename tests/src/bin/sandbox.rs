//! The sandbox as a program, for tests that are not written in Rust.
//!
//! It prints one JSON line with the environment that points indexwatch at it. Then it reads one JSON command a
//! line from standard input, answers each with one JSON line, and ends with its input.

#![expect(
    clippy::disallowed_methods,
    reason = "it serves binaries that run on the real clock"
)]

use std::error::Error;

use chrono::{TimeDelta, Utc};
use indexwatch_sandbox::{Coverage, Reply, Sandbox, Service, World, site};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};

#[derive(Deserialize)]
#[serde(tag = "do", rename_all = "snake_case", deny_unknown_fields)]
enum Command {
    /// Answers with the origin of a new web server.
    Site,
    /// Answers with a key file.
    Account {
        name: String,
        project: String,
    },
    /// Answers with what `grant` takes as a key.
    User {
        email: String,
    },
    /// Answers with a client's file: a web client's, or without `redirect_uris` a desktop client's.
    OauthClient {
        project: String,
        redirect_uris: Option<Vec<String>>,
    },
    /// Answers with the file that gcloud would save. A scope is given by its last part.
    GcloudFile {
        email: String,
        scopes: Vec<String>,
    },
    /// Whether sign-ins last only seven days.
    Testing {
        on: bool,
    },
    RevokeSignIns,
    Grant {
        key: Value,
        property: String,
        level: String,
    },
    Serve {
        url: String,
        body: String,
        /// `{fetch}` in the body becomes a number that differs on every fetch, and `{now}` the time.
        #[serde(default)]
        dynamic: bool,
        /// Larger requests get a 413.
        max_request_bytes: Option<usize>,
    },
    /// Serves a bare status, with headers.
    Answer {
        url: String,
        status: u16,
        #[serde(default)]
        headers: Vec<(String, String)>,
    },
    /// Answers every call of a service whose URL or scope contains `matching` with this status, or with 0 never.
    Fail {
        service: Service,
        matching: String,
        status: u16,
    },
    /// Ends all such faults.
    Mend,
    /// Puts the world's clock so many seconds ahead of the real one.
    Clock {
        ahead: i64,
    },
    /// Gives pages that Google has crawled so many clicks a day.
    Clicks {
        urls: Vec<String>,
        daily: u32,
    },
    /// Serves a page that passes every check.
    Page {
        url: String,
        title: String,
        json_ld_type: String,
    },
    Crawl {
        urls: Vec<String>,
        coverage: Coverage,
        /// The page that Google takes to stand for them, such as a redirect's target.
        canonical: Option<String>,
    },
    /// Lets the Slack bot into a channel.
    Invite {
        channel: String,
    },
    /// Merges a pull request; each file is a status and a name.
    Merge {
        title: String,
        files: Vec<(String, String)>,
    },
    /// Forgets every pull request.
    NewRepository,
    /// Someone replies in a Slack thread.
    Say {
        channel: String,
        thread: String,
        user: String,
        text: String,
    },
    Calls {
        service: Service,
    },
    SlackMessages,
    /// Answers with the embedded table's definition.
    Table,
}

async fn obey(sandbox: &Sandbox, command: Command) -> Result<Value, Box<dyn Error>> {
    match command {
        Command::Site => return Ok(format!("http://{}", sandbox.web_server().await?).into()),
        Command::Account { name, project } => {
            return Ok(sandbox.world().add_account(&name, &project));
        }
        Command::User { email } => return Ok(sandbox.world().add_user(&email)),
        Command::OauthClient {
            project,
            redirect_uris,
        } => {
            return Ok(sandbox.world().add_oauth_client(&project, redirect_uris));
        }
        Command::GcloudFile { email, scopes } => {
            let scopes: Vec<&str> = scopes.iter().map(String::as_str).collect();
            return Ok(sandbox.world().gcloud_file(&email, &scopes));
        }
        Command::Testing { on } => sandbox.world().oauth.is_testing = on,
        Command::RevokeSignIns => sandbox.world().revoke_sign_ins(),
        Command::Calls { service } => return Ok(json!(sandbox.world().calls_to(service))),
        Command::Table => return Ok(indexwatch_store::schema::definition()),
        Command::SlackMessages => return Ok(json!(sandbox.world().messages)),
        Command::Grant {
            key,
            property,
            level,
        } => sandbox.world().grant(&key, &property, &level),
        Command::Serve {
            url,
            body,
            dynamic,
            max_request_bytes,
        } => {
            let mut world = sandbox.world();
            let resource = world.serve(&url, body);
            resource.etag = true;
            resource.dynamic = dynamic;
            resource.max_request_bytes = max_request_bytes;
        }
        Command::Fail {
            service,
            matching,
            status,
        } => {
            let reply = if status == 0 {
                Reply::too_late()
            } else {
                Reply::google(status, "INTERNAL", "It failed.")
            };
            sandbox.world().fail(service, &matching, usize::MAX, reply);
        }
        Command::Answer {
            url,
            status,
            headers,
        } => {
            sandbox.world().answer(
                &url,
                Reply {
                    headers,
                    ..Reply::html(status)
                },
            );
        }
        Command::NewRepository => sandbox.world().pull_requests.clear(),
        Command::Mend => sandbox.world().faults.clear(),
        Command::Clock { ahead } => {
            sandbox.world().clock = Box::new(move || Utc::now() + TimeDelta::seconds(ahead))
        }
        Command::Clicks { urls, daily } => {
            urls.into_iter()
                .for_each(|url| sandbox.world().index.entry(url).or_default().daily_clicks = daily);
        }
        Command::Page {
            url,
            title,
            json_ld_type,
        } => {
            sandbox
                .world()
                .serve(&url, site::page(&url, &title, &json_ld_type))
                .etag = true
        }
        Command::Crawl {
            urls,
            coverage,
            canonical,
        } => {
            let mut world = sandbox.world();
            for url in urls {
                world.crawl(&url, coverage);
                world
                    .index
                    .entry(url)
                    .or_default()
                    .canonical
                    .clone_from(&canonical);
            }
        }
        Command::Say {
            channel,
            thread,
            user,
            text,
        } => {
            sandbox
                .world()
                .say(&channel, Some(&thread), Some(&user), &text);
        }
        Command::Invite { channel } => sandbox.world().channels.extend([channel]),
        Command::Merge { title, files } => {
            let files: Vec<_> = files
                .iter()
                .map(|(status, name)| (status.as_str(), name.as_str()))
                .collect();
            return Ok(sandbox.world().merge(&title, &files).into());
        }
    }
    Ok(Value::Null)
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let sandbox = Sandbox::start(Utc::now).await?;
    let variables: serde_json::Map<_, _> = sandbox
        .variables()
        .into_iter()
        .map(|(name, value)| (name.to_owned(), value.into()))
        .collect();
    let hooks = format!("http://{}/hooks/", sandbox.services);
    println!(
        "{}",
        json!({"variables": variables, "hooks": hooks, "slack_token": World::SLACK_TOKEN, "github_token": World::GITHUB_TOKEN})
    );
    let mut lines = BufReader::new(tokio::io::stdin()).lines();
    while let Some(line) = lines.next_line().await? {
        println!("{}", obey(&sandbox, serde_json::from_str(&line)?).await?);
    }
    Ok(())
}
