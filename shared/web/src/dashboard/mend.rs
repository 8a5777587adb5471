//! Where each problem is mended.

use indexwatch_api::access::CredentialInUse;
use indexwatch_api::stats::Stats;
use indexwatch_core::problem::ProblemCode;
use indexwatch_service::{Actor, credentials};

use super::frame::Frame;
use crate::error::Result;

pub struct Link {
    pub label: &'static str,
    pub address: String,
}

/// Nearly all lead to what only an admin may change.
pub fn links(frame: &Frame, code: &ProblemCode) -> Vec<Link> {
    if !frame.admin {
        return Vec::new();
    }
    let link = |label, address: &str| Link {
        label,
        address: address.to_owned(),
    };
    let page = |label, path| link(label, &frame.at(path));
    let sources = page("Change the site's sources", "/settings#sources");
    match code {
        ProblemCode::NoCredential => vec![
            link("Connect Google", "/setup"),
            page("Choose the site's credential", "/settings#sources"),
        ],
        ProblemCode::CredentialRejected => vec![link("Open the credentials", "/setup/credentials")],
        ProblemCode::ApiDisabled => vec![link(
            "Enable the API in Google Cloud ↗",
            "https://console.cloud.google.com/apis/library/searchconsole.googleapis.com",
        )],
        ProblemCode::NoProperty | ProblemCode::AccessLost | ProblemCode::UncoveredUrls => {
            vec![
                link(
                    "Open Search Console ↗",
                    "https://search.google.com/search-console/users",
                ),
                sources,
            ]
        }
        ProblemCode::WrongHost
        | ProblemCode::SitemapFailed
        | ProblemCode::SitemapGone
        | ProblemCode::SitemapChurning
        | ProblemCode::LastmodUnreliable => vec![page("See the sitemaps", "/sitemaps"), sources],
        ProblemCode::IndexingFailed
        | ProblemCode::IndexnowFailed
        | ProblemCode::ResubmitFailed
        | ProblemCode::IndexingQuotaSpent => {
            vec![
                page("Change how search engines are told", "/settings#engines"),
                link("Open the credentials", "/setup/credentials"),
            ]
        }
        ProblemCode::SubmissionsFailing => {
            vec![page("See the submissions", "/activity?show=submissions")]
        }
        ProblemCode::AlertFailed | ProblemCode::AlertExpired => {
            vec![
                page("Change or test the alerts", "/settings#alerts"),
                page("Change where reports go", "/reports#mailing"),
                link("Open the credentials", "/setup/credentials"),
            ]
        }
        ProblemCode::DailyBudgetShort | ProblemCode::QuotaRefused => {
            vec![page("Change the limits", "/settings#inspections")]
        }
        ProblemCode::GoogleUnreachable | ProblemCode::Stalled => {
            vec![page("Run doctor", "/settings#doctor")]
        }
        ProblemCode::InspectionFailed => vec![page("See the URLs", "/urls?view=inspection_failed")],
        ProblemCode::RetiredButListed => vec![page("See the URLs", "/urls?monitoring=retired")],
        ProblemCode::PagesNotFound => vec![page("See the URLs", "/urls?cause=not_found")],
        ProblemCode::LiveChecksRefused => vec![page("Change the live checks", "/settings#live")],
        ProblemCode::PublishStalled => vec![page("Open Publishing", "/publishing")],
        ProblemCode::ClockWentBack | ProblemCode::UnreadableSite | ProblemCode::UnreadableItem => {
            Vec::new()
        }
    }
}

/// The credentials that Google refuses. They are read only for an admin, and if one of these sites says so.
pub async fn refused_credentials<'a>(
    actor: &Actor,
    mut sites: impl Iterator<Item = &'a Stats>,
) -> Result<Vec<CredentialInUse>> {
    let is_refused = |stats: &Stats| {
        stats
            .problems
            .iter()
            .any(|problem| problem.code == ProblemCode::CredentialRejected)
    };
    if !actor.is_admin() || !sites.any(is_refused) {
        return Ok(Vec::new());
    }
    let mut all = credentials::in_use(actor).await?;
    all.retain(|credential| credential.refusal.is_some());
    Ok(all)
}
