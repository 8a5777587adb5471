//! Sends new, changed and removed URLs to IndexNow: one request for each host and key file.

use std::collections::BTreeMap;

use anyhow::Result;
use async_trait::async_trait;
use indexwatch_clients::indexnow::{Answer, Fate, MAX_URLS};
use indexwatch_core::problem::{Problem, ProblemCode};
use indexwatch_core::record::submission::{Channel, Submission, SubmissionOutcome};
use indexwatch_core::text::decode;
use indexwatch_core::url::{UrlId, normalise};
use indexwatch_core::work::TaskKind;
use indexwatch_store::Range;
use indexwatch_store::items::{Site, Topic, Unsent};

use crate::lease::Ending;
use crate::runs::pass;
use crate::submissions::{REST_AFTER_FAILURE, log};
use crate::task::{Task, Tick, Turn};
use crate::{Context, Lane};

/// What people report as the causes when a correct key file is refused.
const BEYOND_THE_KEY_FILE: &str = "The key file is right, so the refusal is the search engine's own. Verify the site in \
    Bing Webmaster Tools, and try a new key that is not Bing's verification code. A shared host, such as github.io, may \
    always be refused.";

pub(crate) struct IndexNow;

#[async_trait]
impl Task for IndexNow {
    fn kind(&self) -> TaskKind {
        TaskKind::Indexnow
    }

    fn lane(&self) -> Lane {
        Lane::Submit
    }

    fn applies(&self, site: &Site) -> bool {
        site.indexnow_key().is_some()
    }

    fn topic(&self) -> Option<Topic> {
        Some(Topic::Indexnow)
    }

    async fn can_start(&self, tick: &Tick<'_>) -> Result<bool> {
        Ok(tick.site.state.had_first_pass)
    }

    async fn has_work(&self, tick: &Tick<'_>) -> Result<bool> {
        let unsent = tick
            .context
            .store
            .values(&tick.site.keys().unsent(), Range::first(1))
            .await?;
        Ok(!unsent.is_empty())
    }

    async fn work(&self, turn: Turn<'_>) -> Result<Ending> {
        send_changes(turn).await
    }
}

/// What is wrong with a key file, and how to mend it.
pub async fn key_file_fault(context: &Context, file: &str, key: &str) -> Option<String> {
    let cause = match normalise(file) {
        None => "it is no web address".to_owned(),
        Some(url) => match context.clients.fetcher.get(&url, &[], 1024).await {
            Err(error) => error.to_string(),
            Ok(page) if page.status != 200 => format!("HTTP {}", page.status),
            Ok(page) => match page.body {
                Ok(body) if decode(&body).trim() == key => return None,
                Ok(_) => "it holds other text".to_owned(),
                Err(error) => error.to_string(),
            },
        },
    };
    Some(format!(
        "The IndexNow key file {file} is missing or wrong ({cause}). Serve a text file there that holds only the key."
    ))
}

async fn send_changes(turn: Turn<'_>) -> Result<Ending> {
    let Turn { context, site, .. } = turn;
    let mut after = None;
    let mut sent = 0;
    let mut trouble: Option<Answer> = None;
    while let Some(key) = site.indexnow_key() {
        if context.out_of_time() {
            return Ok(Ending::OutOfTime);
        }
        let page = context
            .store
            .list(&site.keys().unsent(), Range::first(MAX_URLS).after(after))
            .await?;
        let scope = site.settings.scope();
        let mut requests = BTreeMap::<_, BTreeMap<_, _>>::new();
        let mut foreign = Vec::new();
        for (id, unsent) in page.items {
            match normalise(&unsent.url)
                .filter(|url| scope.contains(url))
                .zip(id.parse::<UrlId>().ok())
            {
                Some((url, id)) => {
                    let request = (
                        url.authority().to_owned(),
                        site.settings.indexnow.key_file(key, &unsent.url),
                    );
                    requests.entry(request).or_default().insert(id, unsent);
                }
                None => foreign.push(site.keys().unsent().key(id).delete()),
            }
        }
        context.store.write_all(foreign).await?;
        for ((host, key_file), changes) in requests {
            let urls: Vec<&str> = changes.values().map(|change| change.url.as_str()).collect();
            let mut answer = context
                .clients
                .indexnow
                .submit(&host, key, &key_file, &urls)
                .await;
            record(context, site, &changes, &answer).await?;
            if answer.fate == Fate::KeyRefused {
                let advice = key_file_fault(context, &key_file, key)
                    .await
                    .unwrap_or(BEYOND_THE_KEY_FILE.into());
                answer.meaning = format!("{}. {}", answer.meaning, advice.trim_end_matches('.'));
            }
            match answer.fate {
                Fate::Received => sent += urls.len() as u64,
                _ => {
                    trouble = trouble
                        .filter(|earlier| earlier.fate != Fate::TryLater)
                        .or(Some(answer))
                }
            }
        }
        after = page.next;
        if after.is_none() {
            break;
        }
    }
    if turn.is_requested() && sent > 0 {
        pass::update_runs(context, site, |run| run.submitted += sent).await?;
    }
    let problem = trouble.as_ref().map(|answer| {
        let fate = if answer.fate == Fate::Rejected {
            "Those URLs were not sent again."
        } else {
            "The URLs wait, and are sent again later."
        };
        let problem = Problem::new(
            ProblemCode::IndexnowFailed,
            format!("IndexNow answered {}. {fate}", answer.meaning),
        );
        Problem {
            needs_person: answer.fate != Fate::TryLater,
            ..problem
        }
    });
    context.set_problem(site, Topic::Indexnow, problem).await?;
    Ok(if trouble.is_some() {
        Ending::Rest(context.now() + REST_AFTER_FAILURE)
    } else {
        Ending::Done
    })
}

async fn record(
    context: &Context,
    site: &Site,
    changes: &BTreeMap<UrlId, Unsent>,
    answer: &Answer,
) -> Result<()> {
    let keys = site.keys();
    let at = context.now();
    let outcome = match answer.fate {
        Fate::Received => SubmissionOutcome::Notified,
        _ if answer.status.is_none() => SubmissionOutcome::Unknown,
        _ => SubmissionOutcome::Refused,
    };
    let submission = |url: &str, reason: String| Submission {
        at,
        channel: Channel::Indexnow,
        url: url.to_owned(),
        reason,
        outcome,
        status: answer.status,
        reply: answer.meaning.clone(),
    };
    if matches!(answer.fate, Fate::TryLater | Fate::KeyRefused) {
        // The same request will be made again and again, so it is logged once and not for each URL.
        let Some(first) = changes.values().next() else {
            return Ok(());
        };
        let attempt = submission(
            &first.url,
            format!(
                "{}; one of {} in the request",
                first.kind.reason(),
                changes.len()
            ),
        );
        return Ok(context
            .store
            .put(&keys.submission(&attempt), &attempt)
            .await?);
    }
    let ids: Vec<UrlId> = changes.keys().copied().collect();
    let edit = context
        .store
        .edit_urls(&keys, &ids, context.now(), |id, record, effects| {
            let sent = &changes[&id];
            // A change that came while the request was under way has its own turn.
            if record
                .as_ref()
                .and_then(|record| record.change)
                .is_none_or(|change| change.at <= sent.at)
            {
                effects.writes.push(keys.unsent().key(id).delete());
            }
            if let Some(record) = record {
                record.indexnow_status = answer.status;
                log(
                    site,
                    record,
                    &submission(&sent.url, sent.kind.reason().to_owned()),
                    effects,
                );
            }
        });
    edit.await.map(drop).map_err(Into::into)
}
