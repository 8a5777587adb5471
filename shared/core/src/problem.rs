//! What is wrong with a site, or holds it back.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

crate::named_enum! {
    pub enum ProblemCode {
        NoCredential = "no_credential",
        CredentialRejected = "credential_rejected",
        ApiDisabled = "api_disabled",
        NoProperty = "no_property",
        AccessLost = "access_lost",
        GoogleUnreachable = "google_unreachable",
        WrongHost = "wrong_host",
        SitemapFailed = "sitemap_failed",
        InspectionFailed = "inspection_failed",
        Stalled = "stalled",
        IndexingFailed = "indexing_failed",
        IndexnowFailed = "indexnow_failed",
        ResubmitFailed = "resubmit_failed",
        AlertFailed = "alert_failed",
        UncoveredUrls = "uncovered_urls",
        RationShort = "ration_short",
        QuotaRefused = "quota_refused",
        IndexingQuotaSpent = "indexing_quota_spent",
        RetiredButListed = "retired_but_listed",
        PagesNotFound = "pages_not_found",
        SitemapChurning = "sitemap_churning",
        LastmodUnreliable = "lastmod_unreliable",
        SubmissionsFailing = "submissions_failing",
        AlertExpired = "alert_expired",
        ClockWentBack = "clock_went_back",
        UnreadableSite = "unreadable_site",
        UnreadableItem = "unreadable_item",
    }
}

impl ProblemCode {
    pub fn label(self) -> &'static str {
        match self {
            ProblemCode::NoCredential => "No Google key",
            ProblemCode::CredentialRejected => "Google refuses the key",
            ProblemCode::ApiDisabled => "The API is disabled",
            ProblemCode::NoProperty => "No property found",
            ProblemCode::AccessLost => "Access lost",
            ProblemCode::GoogleUnreachable => "Google does not answer",
            ProblemCode::WrongHost => "Wrong host",
            ProblemCode::SitemapFailed => "A sitemap failed",
            ProblemCode::InspectionFailed => "Some inspections failed",
            ProblemCode::Stalled => "Work has stalled",
            ProblemCode::IndexingFailed => "The Indexing API failed",
            ProblemCode::IndexnowFailed => "IndexNow failed",
            ProblemCode::ResubmitFailed => "Resubmission failed",
            ProblemCode::AlertFailed => "An alert is undelivered",
            ProblemCode::UncoveredUrls => "URLs outside every property",
            ProblemCode::RationShort => "The ration is short",
            ProblemCode::QuotaRefused => "Google refused more calls",
            ProblemCode::IndexingQuotaSpent => "Submission quota spent",
            ProblemCode::RetiredButListed => "Dead URLs in a sitemap",
            ProblemCode::PagesNotFound => "Pages not found",
            ProblemCode::SitemapChurning => "A sitemap keeps changing its URLs",
            ProblemCode::LastmodUnreliable => "Unreliable lastmod dates",
            ProblemCode::SubmissionsFailing => "Some submissions keep failing",
            ProblemCode::AlertExpired => "An alert was never delivered",
            ProblemCode::ClockWentBack => "The clock went back",
            ProblemCode::UnreadableSite => "The site cannot be read",
            ProblemCode::UnreadableItem => "Stored data was unreadable",
        }
    }

    /// The rest are notices: they never alert, and leave the exit status at 0.
    pub fn needs_person(self) -> bool {
        use ProblemCode::*;
        !matches!(
            self,
            RationShort
                | QuotaRefused
                | IndexingQuotaSpent
                | RetiredButListed
                | UncoveredUrls
                | InspectionFailed
                | PagesNotFound
                | SitemapChurning
                | LastmodUnreliable
                | SubmissionsFailing
                | AlertExpired
                | ClockWentBack
                | UnreadableItem
        )
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Problem {
    pub code: ProblemCode,
    /// The cause and the next step.
    pub message: String,
    pub needs_person: bool,
}

impl Problem {
    pub fn new(code: ProblemCode, message: impl Into<String>) -> Self {
        Self {
            code,
            message: message.into(),
            needs_person: code.needs_person(),
        }
    }
}
