//! Resubmits a sitemap to Search Console when it or a file under it has changed, at most once a day.

use anyhow::Result;
use indexwatch_clients::credential::ServiceAccount;
use indexwatch_clients::google::GoogleError;
use indexwatch_core::problem::{Problem, ProblemCode};
use indexwatch_core::property::{Permission, covers};
use indexwatch_core::sitemap::file::{File, Source, Standing, file_id};
use indexwatch_core::time::quota_day;
use indexwatch_core::url::submission::{Channel, Submission, SubmissionOutcome};
use indexwatch_store::items::{Site, Topic};

use super::REST_AFTER_FAILURE;
use crate::refresh::lists::Files;
use crate::schedule::Ending;
use crate::{Context, access};

pub async fn work(context: &Context, site: &Site) -> Result<Ending> {
    let files = Files::load(context, site).await?;
    let mut problem = None;
    for source in site
        .state
        .sources
        .iter()
        .filter(|_| site.settings.resubmit_sitemaps)
        .collect::<Vec<_>>()
    {
        let tree = files.walk(std::slice::from_ref(source));
        let changed: Vec<&File> = files.reached(&tree).filter(|file| file.resubmit).collect();
        if changed.is_empty() {
            continue;
        }
        match resubmit(context, site, source, "the sitemap changed").await? {
            Ok(true) => {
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
            Ok(false) => {}
            Err(failure) => problem = Some(failure),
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

/// False if the sitemap has been sent today already, or is not fit to send.
pub async fn resubmit(
    context: &Context,
    site: &Site,
    source: &Source,
    reason: &str,
) -> Result<Result<bool, Problem>> {
    let (keys, at) = (site.keys(), context.now());
    let key = keys.files().key(file_id(&source.url));
    let due = |file: &File| {
        file.standing() == Standing::Ok
            && file
                .resubmitted_at
                .is_none_or(|last| quota_day(last) < quota_day(at))
    };
    let (Some(_), Ok(account)) = (
        context.store.get(&key).await?.filter(due),
        context.account(site).await?,
    ) else {
        return Ok(Ok(false));
    };
    let covering = site
        .state
        .properties
        .iter()
        .filter(|property| covers(&property.name, &source.url));
    let Some(property) = covering.max_by_key(|property| property.permission >= Permission::Full)
    else {
        return Ok(Ok(false));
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
        file.iter_mut()
            .filter(|_| answer.is_ok())
            .for_each(|file| file.resubmitted_at = Some(at));
    });
    note.await?;
    Ok(answer
        .map(|_| true)
        .map_err(|error| problem(&account, &source.url, &error)))
}

fn problem(account: &ServiceAccount, sitemap: &str, error: &GoogleError) -> Problem {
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
