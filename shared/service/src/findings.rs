//! What is wrong with a site's pages. Findings are counted from the catalogue as it is now, so each agrees with its list.

use chrono::{DurationRound, TimeDelta};
use indexwatch_api::findings::{Finding, FindingFilter, FindingPatch, MAX_NOTE_CHARACTERS};
use indexwatch_api::paging::{Page, PageRequest};
use indexwatch_core::finding::{self, FindingState, Report, Standing};
use indexwatch_core::people::Subject;
use indexwatch_jobs::Context;
use indexwatch_jobs::findings;
use indexwatch_store::items::Site;

use crate::actor::Scoped;
use crate::paging::page_by_number;
use crate::{Error, Result, SiteAccess, catalogue};

/// In any state, costliest first.
pub async fn all(access: &SiteAccess) -> Result<Vec<Finding>> {
    let Scoped { context, site } = access.as_reader();
    let standings = standings(context, site).await?;
    let mut reports: Vec<Report> = standings.iter().map(Standing::report).collect();
    reports.sort_by_key(Report::order);
    Ok(reports.into_iter().map(Into::into).collect())
}

pub async fn list(
    access: &SiteAccess,
    filter: FindingFilter,
    request: &PageRequest,
) -> Result<Page<Finding>> {
    let mut findings = all(access).await?;
    findings.retain(|finding| finding.state == filter.state);
    Ok(page_by_number(findings, request))
}

pub async fn get(access: &SiteAccess, id: &str) -> Result<Finding> {
    let Scoped { context, site } = access.as_reader();
    let mut standings = standings(context, site).await?;
    Ok(find(&mut standings, id)?.report().into())
}

pub async fn change(access: &SiteAccess, id: &str, patch: FindingPatch) -> Result<Finding> {
    let Scoped { context, site } = access.as_editor()?;
    check(&patch)?;
    let keys = site.keys();
    let tally = context.store.tally(&keys).await?;
    let mut standings = standings(context, site).await?;
    let standing = find(&mut standings, id)?;
    let Some(measure) = &standing.measure else {
        return Err(Error::Conflict(
            "that finding has resolved, so there is nothing to accept or reopen".into(),
        ));
    };
    let key = keys.findings().key(id);
    let save = context.store.update(&key, |stored| {
        *stored = finding::Finding::follow(stored.take(), Some(measure), context.now());
        let finding = stored.as_mut()?;
        match patch.state {
            Some(FindingState::Accepted) => finding.accepted = Some(measure.likely()),
            Some(_) => finding.accepted = None,
            None => {}
        }
        if let Some(note) = &patch.note {
            finding.note = Some(note.trim().to_owned()).filter(|note| !note.is_empty());
        }
        Some(finding.clone())
    });
    if let Some(saved) = save.await? {
        standing.finding = saved;
    }
    let report = standing.report();
    let verb = match patch.state {
        Some(FindingState::Accepted) => "Accepted",
        Some(_) => "Reopened",
        None => "Changed the note on",
    };
    access
        .record(
            Subject::Findings,
            format!("{verb} the finding: {}", report.headline),
        )
        .await?;
    let are_busiest_failing = site
        .state
        .findings
        .as_ref()
        .is_some_and(|it| it.are_busiest_failing);
    findings::note_summary(context, site, &standings, &tally, are_busiest_failing).await?;
    findings::ask_for_review(context, site).await?;
    Ok(report.into())
}

fn check(patch: &FindingPatch) -> Result<()> {
    if patch.state == Some(FindingState::Resolved) {
        return Err(Error::invalid(
            "`state` is `accepted` or `open`; a finding resolves by itself",
        ));
    }
    if patch.state.is_none() && patch.note.is_none() {
        return Err(Error::invalid("give `state`, `note` or both"));
    }
    if patch
        .note
        .as_ref()
        .is_some_and(|note| note.chars().count() > MAX_NOTE_CHARACTERS)
    {
        return Err(Error::invalid(
            "`note` has over 2,000 characters; shorten it",
        ));
    }
    Ok(())
}

fn find<'a>(standings: &'a mut [Standing], id: &str) -> Result<&'a mut Standing> {
    let found = standings
        .iter_mut()
        .find(|standing| standing.finding.subject.id().to_string() == id);
    found.ok_or_else(|| {
        Error::NotFound(
            "the site has no finding with that id; `indexwatch findings` lists them".into(),
        )
    })
}

async fn standings(context: &Context, site: &Site) -> Result<Vec<Standing>> {
    let mut evidence = findings::evidence(context, site).await?;
    // What a reader sees does not turn on the minute, so the last count can serve again.
    evidence.now = evidence
        .now
        .duration_trunc(TimeDelta::hours(1))
        .unwrap_or(evidence.now);
    let measures = catalogue::ask(context, site, |loaded| loaded.findings(evidence)).await?;
    Ok(findings::standings(context, site, measures).await?)
}
