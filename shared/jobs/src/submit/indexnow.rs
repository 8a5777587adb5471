//! Sends new, changed and removed URLs to IndexNow: one request for each host and key file.

use std::collections::BTreeMap;

use anyhow::Result;
use indexwatch_clients::indexnow::{Answer, Fate, MAX_URLS};
use indexwatch_core::problem::{Problem, ProblemCode};
use indexwatch_core::text::decode;
use indexwatch_core::url::submission::{Channel, Submission, SubmissionOutcome};
use indexwatch_core::url::{UrlId, UrlRecord, normalise};
use indexwatch_store::items::{Site, Task, Topic, Unsent};
use indexwatch_store::{Effects, Range};

use super::{REST_AFTER_FAILURE, log};
use crate::Context;
use crate::schedule::{Ending, pass};

/// What people report as the causes when a correct key file is refused.
const BEYOND_THE_KEY_FILE: &str = "The key file is right, so the refusal is the search engine's own. Verify the site in \
    Bing Webmaster Tools, and try a new key that is not Bing's verification code. A shared host, such as github.io, may \
    always be refused.";

/// What is wrong with a key file, and how to mend it.
pub async fn key_file_fault(context: &Context, file: &str, key: &str) -> Option<String> {
    let fetched = match normalise(file) {
        Some(url) => context.clients.fetcher.get(&url, &[], 1024).await,
        None => Err("it is no web address".into()),
    };
    let cause = match fetched {
        Ok(page) if page.status != 200 => format!("HTTP {}", page.status),
        Ok(page) => match page.body {
            Ok(body) if decode(&body).trim() == key => return None,
            Ok(_) => "it holds other text".into(),
            Err(cause) => cause,
        },
        Err(cause) => cause,
    };
    Some(format!(
        "The IndexNow key file {file} is missing or wrong ({cause}). Serve a text file there that holds only the key."
    ))
}

/// Queues the record's latest change. A site without a key queues nothing.
pub fn enqueue(site: &Site, record: &UrlRecord, effects: &mut Effects) {
    if let Some(change) = record.change.filter(|_| site.indexnow_key().is_some()) {
        let unsent = Unsent {
            url: record.address().to_owned(),
            kind: change.kind,
            at: change.at,
        };
        effects.writes.push(
            site.keys()
                .unsent_change(record.id(), change.at)
                .put(&unsent),
        );
    }
}

pub async fn work(context: &Context, site: &Site, task: &Task) -> Result<Ending> {
    let (mut after, mut sent, mut trouble) = (None, 0, None::<Answer>);
    while let Some(key) = site.indexnow_key() {
        if context.out_of_time() {
            return Ok(Ending::More);
        }
        let page = context
            .store
            .list(&site.keys().unsent(), Range::first(MAX_URLS).after(after))
            .await?;
        let (scope, mut requests, mut foreign) = (
            site.settings.scope(),
            BTreeMap::<_, BTreeMap<_, _>>::new(),
            Vec::new(),
        );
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
    if task.step.is_some() && sent > 0 {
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
    let (keys, at) = (site.keys(), context.now());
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
        .edit_urls(&keys, &ids, context.today(), |id, record, effects| {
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
