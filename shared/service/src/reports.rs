//! Reports to clients. Whoever can see a site can read its reports or have one drawn up; an admin stores and deletes them.

use indexwatch_api::paging::{Page, PageRequest};
use indexwatch_api::reports::{ClientReport, ReportFile, ReportPeriod};
use indexwatch_core::client_report::Period;
use indexwatch_core::people::Subject;
use indexwatch_jobs::client_report::{self, Draft};
use indexwatch_store::Range;
use indexwatch_store::items::{self, Shared};

use crate::actor::Scoped;
use crate::ids::MAX_ID_BYTES;
use crate::paging::{newest_first, page_of};
use crate::{Error, Result, SiteAccess};

const MAX_REPORTS: usize = 1000;

fn view(report: items::ClientReport) -> ClientReport {
    let figures = report.figures;
    ClientReport {
        id: report.id,
        from: report.period.from,
        to: report.period.to,
        created_at: report.created_at,
        by: report.by,
        mailed_at: report.mailed_at,
        summary: figures.summary,
        total: figures.total,
        unchecked: figures.unchecked,
        indexed_share: figures.indexed_share,
        estimate: figures.estimate.map(Into::into),
        earlier_share: figures.earlier_share,
        dropped: figures.dropped,
        recovered: figures.recovered,
        clicks_regained: figures.clicks_regained,
    }
}

fn no_such_report() -> Error {
    Error::NotFound("the site has no report with that id".into())
}

fn period_of(access: &SiteAccess, asked: &ReportPeriod) -> Result<Period> {
    let from = asked
        .first_day()
        .map_err(|error| Error::at("from", error))?;
    let to = asked.last_day().map_err(|error| Error::at("to", error))?;
    let today = access.as_reader().context.today();
    Period::asked(from, to, today).map_err(|error| Error::at("from", error))
}

async fn draft(access: &SiteAccess, period: Period) -> Result<Draft> {
    let Scoped { context, site } = access.as_reader();
    let draft = client_report::draft(context, site, period).await?;
    draft.ok_or(Error::Busy(
        "the site's pages and events could not be read within one request; try a shorter period, or have the report mailed, which may take longer",
    ))
}

/// It is not stored.
pub async fn preview(access: &SiteAccess, asked: &ReportPeriod) -> Result<ReportFile> {
    let period = period_of(access, asked)?;
    Ok(ReportFile {
        name: period.file_name(access.id()),
        html: draft(access, period).await?.page.html,
    })
}

pub async fn create(access: &SiteAccess, asked: &ReportPeriod) -> Result<ClientReport> {
    let Scoped { context, site } = access.as_admin()?;
    let period = period_of(access, asked)?;
    let keys = site.keys();
    let stored = context
        .store
        .values(&keys.client_reports(), Range::all())
        .await?;
    if stored.len() >= MAX_REPORTS {
        return Err(Error::conflict(
            "the site has 1,000 reports; delete an old one",
        ));
    }
    let Draft { figures, page } = draft(access, period).await?;
    let report = items::ClientReport {
        id: format!("{}-{:08x}", period.to, fastrand::u32(..)),
        period,
        created_at: context.now(),
        by: Some(access.actor().name().to_owned()),
        mailed_at: None,
        figures,
    };
    let writes = [
        keys.client_reports().key(&report.id).put(&report),
        keys.report_pages().key(&report.id).put(&page),
    ];
    context.store.commit(&writes).await?;
    access
        .record(Subject::Reports, format!("Stored a report for {period}"))
        .await?;
    Ok(view(report))
}

/// The latest period first.
pub async fn list(access: &SiteAccess, request: &PageRequest) -> Result<Page<ClientReport>> {
    let Scoped { context, site } = access.as_reader();
    let stored = context
        .store
        .list(&site.keys().client_reports(), newest_first(request))
        .await?;
    Ok(page_of(stored, view))
}

async fn stored(access: &SiteAccess, id: &str) -> Result<items::ClientReport> {
    let Scoped { context, site } = access.as_reader();
    if !(1..MAX_ID_BYTES).contains(&id.len()) {
        return Err(no_such_report());
    }
    let report = context
        .store
        .get(&site.keys().client_reports().key(id))
        .await?;
    report.ok_or_else(no_such_report)
}

pub async fn get(access: &SiteAccess, id: &str) -> Result<ClientReport> {
    Ok(view(stored(access, id).await?))
}

pub async fn file(access: &SiteAccess, id: &str) -> Result<ReportFile> {
    let Scoped { context, site } = access.as_reader();
    let report = stored(access, id).await?;
    let page = context
        .store
        .get(&site.keys().report_pages().key(id))
        .await?;
    Ok(ReportFile {
        name: report.period.file_name(site.id()),
        html: page.ok_or_else(no_such_report)?.html,
    })
}

/// Its links go with it.
pub async fn delete(access: &SiteAccess, id: &str) -> Result<()> {
    let Scoped { context, site } = access.as_admin()?;
    let report = stored(access, id).await?;
    let keys = site.keys();
    let mut links = context.store.values(&keys.shares(), Range::all()).await?;
    links.retain(|link| link.subject == Shared::Report(report.id.clone()));
    let revocations = links
        .iter()
        .map(|link| keys.shares().key(&link.name).delete());
    context.store.write_all(revocations.collect()).await?;
    let writes = [
        keys.client_reports().key(id).delete(),
        keys.report_pages().key(id).delete(),
    ];
    context.store.commit(&writes).await?;
    access
        .record(
            Subject::Reports,
            format!("Deleted a report for {}", report.period),
        )
        .await
}
