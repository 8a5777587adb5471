//! The pages that the pipeline follows: where each stands, and taking one out of view.

use std::cmp::Reverse;

use indexwatch_api::paging::{CountedPage, PageRequest};
use indexwatch_api::publish::{Dismissal, FollowedFilter, FollowedPage, PipelineStatus, Pull};
use indexwatch_core::people::Subject;
use indexwatch_core::publish::Published;
use indexwatch_core::publish::followed::{self, Stage, Standing};
use indexwatch_core::publish::matching::UnmatchedFile;
use indexwatch_core::record::ChangeKind;
use indexwatch_core::text::clip;
use indexwatch_core::time::Time;
use indexwatch_core::url::UrlId;
use indexwatch_jobs::tasks::publish as pipeline;
use indexwatch_jobs::tasks::publish::followed::Followed;
use indexwatch_store::Range;
use indexwatch_store::items::{Pipeline, Site, Topic};

use super::lists;
use crate::actor::Scoped;
use crate::paging::{number_in, page_by_number};
use crate::{Error, Result, SiteAccess};

const MAX_DISMISSED_AT_ONCE: usize = 200;

fn page_view(site: &Site, page: &followed::FollowedPage) -> FollowedPage {
    let minor_fault = page.fault.as_ref().map(|fault| fault.detail.as_str());
    let fault = match page.end {
        Some(_) => None,
        None => page
            .stuck_cause()
            .or(page.holdup.as_deref())
            .or(minor_fault),
    };
    FollowedPage {
        id: page.id().to_string(),
        url: Some(page.url.clone()),
        file: None,
        state: page.standing(),
        stage: page.stage(),
        class: Some(page.class),
        pull: page.pull.clone().map(Into::into),
        merged_at: page.merged_at,
        live_at: page.live_at,
        checked_at: page.checked_at,
        announced_at: page.announced_at,
        listed_at: page.listed_at,
        requested: page.requested.clone().map(Into::into),
        indexed_at: page.indexed_at(),
        days_to_index: page.days_to_index(&site.settings.publish.schedule),
        fault: fault.map(str::to_owned),
    }
}

/// One that has got no further than its merge.
fn merged(id: String, at: Time, pull: Option<Pull>) -> FollowedPage {
    FollowedPage {
        id,
        url: None,
        file: None,
        state: Standing::OnItsWay,
        stage: Stage::Merged,
        class: None,
        pull,
        merged_at: Some(at),
        live_at: None,
        checked_at: None,
        announced_at: None,
        listed_at: None,
        requested: None,
        indexed_at: None,
        days_to_index: None,
        fault: None,
    }
}

/// A page whose run has yet to end, since the report waits for a deploy.
fn pending_view(page: Published) -> FollowedPage {
    let id = UrlId::of(&page.url).to_string();
    FollowedPage {
        stage: match page.live {
            Some(true) => Stage::Live,
            _ => Stage::Merged,
        },
        class: Some(page.class),
        url: Some(page.url),
        ..merged(id, page.at, page.pull.map(Into::into))
    }
}

fn file_view(site: &Site, unmatched: UnmatchedFile, now: Time) -> FollowedPage {
    let is_overdue = unmatched.is_overdue(&site.settings, now);
    let file = unmatched.file;
    let view = merged(file.id(), file.pull.merged_at, Some(file.pull.into()));
    FollowedPage {
        file: Some(file.path),
        state: match unmatched.dismissed_at {
            Some(_) => Standing::Dismissed,
            None if is_overdue => Standing::Stuck,
            None => Standing::OnItsWay,
        },
        fault: if is_overdue {
            Some(unmatched.cause)
        } else {
            None
        },
        ..view
    }
}

/// What is stuck first, and then the latest first.
async fn all(access: &SiteAccess, followed: &Followed) -> Result<Vec<FollowedPage>> {
    let Scoped { context, site } = access.as_reader();
    let keys = site.keys();
    let mut pages: Vec<FollowedPage> = followed.pages().map(|page| page_view(site, page)).collect();
    for page in context.store.values(&keys.pending(), Range::all()).await? {
        let is_merged = page.pull.is_some()
            && matches!(page.change, Some(ChangeKind::New | ChangeKind::Changed));
        if is_merged && followed.find(&page.url).is_none() {
            pages.push(pending_view(page));
        }
    }
    if access.is_admin() {
        let files = context
            .store
            .values(&keys.unmatched_files(), Range::all())
            .await?;
        pages.extend(
            files
                .into_iter()
                .map(|file| file_view(site, file, context.now())),
        );
    } else {
        // The repository is the operator's business.
        for pull in pages.iter_mut().filter_map(|page| page.pull.as_mut()) {
            pull.title.clear();
            pull.link.clear();
        }
    }
    pages.sort_by_cached_key(|page| {
        let latest = page.indexed_at.or(page.merged_at);
        (
            page.state,
            Reverse(latest),
            page.url.clone(),
            page.file.clone(),
        )
    });
    Ok(pages)
}

pub async fn pages(
    access: &SiteAccess,
    filter: &FollowedFilter,
    request: &PageRequest,
) -> Result<CountedPage<FollowedPage>> {
    let Scoped { context, site } = access.as_reader();
    let mut pages = all(access, &Followed::load(context, site).await?).await?;
    pages.retain(|page| filter.state.is_none_or(|state| page.state == state));
    let total = pages.len() as u64;
    let skipped = number_in(request);
    let page = page_by_number(pages, request);
    Ok(CountedPage {
        items: page.items,
        total,
        skipped: skipped as u64,
        previous: skipped
            .checked_sub(request.limit)
            .map(|skip| skip.to_string()),
        next: page.next,
    })
}

pub async fn dismiss(access: &SiteAccess, dismissal: Dismissal) -> Result<()> {
    let Scoped { context, site } = access.as_editor()?;
    if !(1..=MAX_DISMISSED_AT_ONCE).contains(&dismissal.ids.len()) {
        return Err(Error::Invalid(format!(
            "choose from 1 to {MAX_DISMISSED_AT_ONCE} pages"
        )));
    }
    let known = all(access, &Followed::load(context, site).await?).await?;
    let is_known = |id: &&String| known.iter().any(|page| page.id == **id);
    if let Some(stray) = dismissal.ids.iter().find(|id| !is_known(id)) {
        return Err(Error::NotFound(format!(
            "the pipeline follows no page with the id {}; read the list again",
            clip(stray, 40)
        )));
    }
    let at = if dismissal.undo {
        None
    } else {
        Some(context.now())
    };
    for id in &dismissal.ids {
        if !pipeline::followed::dismiss(context, site, id, at).await? {
            return Err(Error::Conflict(
                "a page that still waits for its deploy cannot be dismissed; try again after the report".into(),
            ));
        }
    }
    let verb = if dismissal.undo {
        "Brought back"
    } else {
        "Dismissed"
    };
    let pages = indexwatch_core::text::count(dismissal.ids.len() as u64, "published page");
    access
        .record(Subject::Publishing, format!("{verb} {pages}"))
        .await
}

fn troubles(site: &Site, pipeline: Pipeline) -> Vec<String> {
    let state = &site.state;
    let problems = [
        state.problems.get(&Topic::Reports),
        state.problems.get(&Topic::Publish),
    ];
    let mut troubles: Vec<String> = problems
        .into_iter()
        .flatten()
        .map(|it| it.message.clone())
        .collect();
    if let Some(error) = pipeline.reported_error {
        troubles.push(format!("In the run of {}: {}", error.day, error.message));
    }
    troubles.extend(site.settings.publish.warnings());
    if site.settings.publish.github.is_some() {
        troubles.extend(pipeline.branch_warning);
    }
    troubles
}

pub async fn status(access: &SiteAccess) -> Result<PipelineStatus> {
    let Scoped { context, site } = access.as_reader();
    let keys = site.keys();
    let publish = &site.settings.publish;
    let followed = Followed::load(context, site).await?;
    let queue = lists::latest(context, site, &followed).await?;
    let pages = all(access, &followed).await?;
    let week = pipeline::week(context, site, &[]).await?;
    let is_of_this_week = |page: &&FollowedPage| {
        page.indexed_at
            .is_some_and(|at| publish.schedule.day_of(at) >= week.monday)
    };
    let mut status = PipelineStatus {
        running: site.state.publishing.is_some(),
        has_been_set_up: publish.enabled
            || publish.github.is_some()
            || !publish.buyer_pages.is_empty(),
        report: Vec::new(),
        troubles: Vec::new(),
        is_queue_old: queue
            .day
            .is_some_and(|day| day < publish.schedule.day_of(context.now())),
        queue,
        indexed_this_week: pages.iter().filter(is_of_this_week).cloned().collect(),
        pages,
        week: week.into(),
        lowered: pipeline::lowered(context, site).await?.into(),
    };
    if access.is_admin() {
        let mut latest = context
            .store
            .values(&keys.publish_reports(), Range::last(1))
            .await?;
        status.report = latest.pop().map(|report| report.lines).unwrap_or_default();
        status.troubles = troubles(site, context.store.get_or_default(&keys.pipeline()).await?);
    }
    Ok(status)
}
