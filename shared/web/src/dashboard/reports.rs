//! A site's reports, their mailing, and its share links.

use askama::Template;
use axum::extract::State;
use axum::response::Response;
use indexwatch_api::paging::PageRequest;
use indexwatch_api::reports::{ClientReport, ReportPeriod};
use indexwatch_api::settings::MailedReports;
use indexwatch_api::shares::{NewShare, Share};
use indexwatch_core::client_report::{Every, Period};
use indexwatch_core::time::quota_day;
use indexwatch_service::{Service, SiteAccess, credentials, reports, shares, sites};
use serde::Deserialize;
use serde_json::{Value, json};

use super::destinations::{self, credential_choices};
use super::form::{Form, unknown_action};
use super::frame::{self, Frame, html};
use super::words::When;
use crate::auth::OnSite;
use crate::error::{ApiError, Result};
use crate::extract::Query;

#[derive(Template)]
#[template(path = "reports.html", blocks = ["links"])]
struct ReportsPage {
    frame: Frame,
    last_month: Period,
    reports: Vec<ClientReport>,
    /// This and the next two are an admin's.
    mailing: Option<MailedReports>,
    mail_servers: Vec<(String, bool)>,
    links: Vec<Share>,
    /// The list that someone has come to share.
    filter: Option<String>,
    /// The links take the place of those from before one was made.
    swap: bool,
}

#[derive(Template)]
#[template(path = "share_made.html", blocks = ["made"])]
struct LinkMade {
    frame: Frame,
    link: Share,
    address: String,
}

fn period_of(report: &ClientReport) -> Period {
    Period {
        from: report.from,
        to: report.to,
    }
}

impl ReportsPage {
    async fn of(service: &Service, site: &SiteAccess, frame: Frame) -> Result<ReportsPage> {
        let all = PageRequest::first(usize::MAX);
        let mut page = ReportsPage {
            frame: frame.on(site, "/reports"),
            last_month: Period::last_whole(Every::Month, quota_day(service.now())),
            reports: reports::list(site, &all).await?.items,
            mailing: None,
            mail_servers: Vec::new(),
            links: Vec::new(),
            filter: None,
            swap: false,
        };
        if site.is_admin() {
            page.mailing = sites::settings(site)?.reports;
            let stored = credentials::list(site.actor(), &all).await?.items;
            let chosen = page.mailing.as_ref().map(|it| &it.credential);
            page.mail_servers = credential_choices(&stored, &["smtp"], chosen);
            page.links = shares::list(site, &all).await?.items;
        }
        Ok(page)
    }

    fn shown(&self) -> String {
        json!({"reports": self.mailing}).to_string()
    }

    fn is_mailed(&self, every: Every) -> bool {
        self.mailing.as_ref().is_some_and(|it| it.every == every)
    }

    fn recipients(&self) -> String {
        self.mailing
            .as_ref()
            .map(|it| it.to.join(", "))
            .unwrap_or_default()
    }

    fn subject_of(&self, link: &Share) -> String {
        let report = self
            .reports
            .iter()
            .find(|it| Some(&it.id) == link.report.as_ref());
        match (report, link.filter.as_deref()) {
            (Some(report), _) => format!("The report for {}", period_of(report)),
            (None, Some("")) => "All URLs".into(),
            (None, Some(filter)) => format!("The URLs of {filter}"),
            (None, None) => "A deleted report".into(),
        }
    }
}

#[derive(Deserialize)]
pub struct ListToShare {
    /// The query with its `?`, so that an empty one still arrives.
    filter: Option<String>,
}

pub async fn show(
    State(service): State<Service>,
    OnSite(site): OnSite,
    frame: Frame,
    Query(query): Query<ListToShare>,
) -> Result<Response> {
    Ok(html(&ReportsPage {
        filter: query.filter.map(|it| it.trim_start_matches('?').to_owned()),
        ..ReportsPage::of(&service, &site, frame).await?
    }))
}

pub async fn act(
    State(service): State<Service>,
    OnSite(site): OnSite,
    frame: Frame,
    form: Form,
) -> Result<Response> {
    let text = |name| form.get(name).map(str::to_owned);
    match form.action() {
        "store" => {
            reports::create(
                &site,
                &ReportPeriod {
                    from: text("from"),
                    to: text("to"),
                },
            )
            .await?;
        }
        "delete" => reports::delete(&site, form.get("id").unwrap_or_default()).await?,
        "mail" => {
            sites::patch_as_shown(&site, form.shown(), json!({"reports": mailing(&form)?})).await?;
        }
        "share" => return share(&service, &site, frame, &form).await,
        "revoke" => shares::revoke(&site, form.get("name").unwrap_or_default()).await?,
        _ => return Err(unknown_action()),
    }
    Ok(form.reload())
}

fn mailing(form: &Form) -> Result<Value> {
    let Some(every) = form.get("every") else {
        return Ok(Value::Null);
    };
    let mut mailing = destinations::email(form)?;
    if mailing.is_null() {
        return Err(ApiError::at("email", "choose a mail server"));
    }
    mailing["every"] = every.into();
    Ok(mailing)
}

async fn share(
    service: &Service,
    site: &SiteAccess,
    frame: Frame,
    form: &Form,
) -> Result<Response> {
    let mut new = NewShare {
        name: form.name(),
        report: None,
        filter: None,
    };
    match form.get("id") {
        Some(id) => new.report = Some(id.to_owned()),
        None => new.filter = Some(form.get("filter").unwrap_or_default().to_owned()),
    }
    let link = shares::create(site, new).await?;
    let made = LinkMade {
        frame: frame.clone().on(site, "/reports"),
        address: format!(
            "{}{}",
            form.origin,
            link.path.as_deref().unwrap_or_default()
        ),
        link,
    };
    if !form.htmx {
        return Ok(html(&made));
    }
    let page = ReportsPage {
        swap: true,
        ..ReportsPage::of(service, site, frame).await?
    };
    Ok(frame::parts([
        made.as_made().render(),
        page.as_links().render(),
    ]))
}
