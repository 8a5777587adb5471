//! Resubmits a sitemap to Search Console when it or a file under it has changed, at most once a day.

use anyhow::Result;
use async_trait::async_trait;
use indexwatch_clients::google::GoogleError;
use indexwatch_clients::google::{Account, KeyFault};
use indexwatch_core::problem::{Problem, ProblemCode};
use indexwatch_core::property::{Permission, covers};
use indexwatch_core::record::submission::{Channel, Submission, SubmissionOutcome};
use indexwatch_core::sitemap::file::{File, FileState, Source, file_id};
use indexwatch_core::time::quota_day;
use indexwatch_core::work::TaskKind;
use indexwatch_store::items::{Site, Topic};

use crate::lease::Ending;
use crate::sitemap_lists::Files;
use crate::submissions::REST_AFTER_FAILURE;
use crate::task::{Task, Tick, Turn};
use crate::{Context, Lane, access};

pub struct Resubmit;

#[async_trait]
impl Task for Resubmit {
    fn kind(&self) -> TaskKind {
        TaskKind::Resubmit
    }

    fn lane(&self) -> Lane {
        Lane::Submit
    }

    fn applies(&self, site: &Site) -> bool {
        let has_failed = site.state.problems.contains_key(&Topic::Resubmit);
        site.settings.resubmit_sitemaps && (site.state.resubmit_wanted || has_failed)
    }

    fn topic(&self) -> Option<Topic> {
        Some(Topic::Resubmit)
    }

    async fn has_work(&self, tick: &Tick<'_>) -> Result<bool> {
        Ok(tick.site.state.resubmit_wanted)
    }

    async fn can_start(&self, tick: &Tick<'_>) -> Result<bool> {
        Ok(tick.site.state.had_first_pass)
    }

    async fn work(&self, turn: Turn<'_>) -> Result<Ending> {
        resubmit_changed(turn.context, turn.site).await
    }
}

async fn resubmit_changed(context: &Context, site: &Site) -> Result<Ending> {
    let files = Files::load(context, site).await?;
    let mut problem = None;
    for source in &site.state.sources {
        let tree = files.walk(std::slice::from_ref(source));
        let changed: Vec<&File> = files.reached(&tree).filter(|file| file.resubmit).collect();
        if changed.is_empty() || !site.settings.resubmit_sitemaps {
            continue;
        }
        match resubmit(context, site, source, "the sitemap changed").await? {
            Resubmission::Sent => {
                for file in changed {
                    let clear = |stored: &mut Option<File>| {
                        stored
                            .iter_mut()
                            .for_each(|it| it.resubmit &= it.changed_at > file.changed_at)
                    };
                    context
                        .store
                        .update(&site.keys().files().key(file_id(&file.url)), clear)
                        .await?;
                }
            }
            // Its files keep their marks, so each refresh asks again. Resting for it would hold up the other sources.
            Resubmission::NotDue => {}
            Resubmission::Failed(failure) => problem = Some(failure),
        }
    }
    let failed = problem.is_some();
    let update = context.update_state(site, |state| {
        state.resubmit_wanted = failed;
        state.set_problem(Topic::Resubmit, problem.clone());
    });
    update.await?;
    Ok(if failed {
        Ending::Rest(context.now() + REST_AFTER_FAILURE)
    } else {
        Ending::Done
    })
}

pub enum Resubmission {
    Sent,
    /// The sitemap has been sent today already, or is not fit to send.
    NotDue,
    Failed(Problem),
}

pub async fn resubmit(
    context: &Context,
    site: &Site,
    source: &Source,
    reason: &str,
) -> Result<Resubmission> {
    let keys = site.keys();
    let at = context.now();
    let key = keys.files().key(file_id(&source.url));
    let due = |file: &File| {
        file.state() == FileState::Ok
            && file
                .resubmitted_at
                .is_none_or(|last| quota_day(last) < quota_day(at))
    };
    let (Some(_), Ok(account)) = (
        context.store.get(&key).await?.filter(due),
        context.account(site).await?,
    ) else {
        return Ok(Resubmission::NotDue);
    };
    let covering = site
        .state
        .properties
        .iter()
        .filter(|property| covers(&property.name, &source.url));
    let Some(property) = covering.max_by_key(|property| property.permission >= Permission::Full)
    else {
        return Ok(Resubmission::NotDue);
    };
    let answer = context
        .clients
        .google
        .submit_sitemap(&account, &property.name, &source.url, at)
        .await;
    let (outcome, status, reply) = match &answer {
        Ok(status) => (
            SubmissionOutcome::Notified,
            Some(*status),
            "queued by Search Console".to_owned(),
        ),
        Err(error) => (
            error
                .status()
                .map_or(SubmissionOutcome::Unknown, |_| SubmissionOutcome::Refused),
            error.status(),
            error.to_string(),
        ),
    };
    let submission = Submission {
        at,
        channel: Channel::Sitemap,
        url: source.url.clone(),
        reason: reason.to_owned(),
        outcome,
        status,
        reply,
    };
    let note = context.store.update_with(&key, |file, writes| {
        writes.push(keys.submission(&submission).put(&submission));
        if answer.is_ok()
            && let Some(file) = file
        {
            file.resubmitted_at = Some(at);
        }
    });
    note.await?;
    Ok(match answer {
        Ok(_) => Resubmission::Sent,
        Err(error) => Resubmission::Failed(problem(&account, &source.url, &error)),
    })
}

fn problem(account: &Account, sitemap: &str, error: &GoogleError) -> Problem {
    if let GoogleError::Key(fault @ KeyFault::NotAllowed(_)) = error {
        return Problem::new(ProblemCode::ResubmitFailed, fault.explain(account));
    }
    let forbidden = matches!(error, GoogleError::Forbidden(_));
    let next = if forbidden {
        access::how_to_grant(account, "Full")
    } else {
        "It is tried again later.".into()
    };
    Problem {
        needs_person: forbidden,
        ..Problem::new(
            ProblemCode::ResubmitFailed,
            format!("Search Console did not take {sitemap} ({error}). {next}"),
        )
    }
}
