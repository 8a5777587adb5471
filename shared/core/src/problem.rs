//! What is wrong with a site, or holds it back.

use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[derive(Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case", const_into_str)]
pub enum ProblemCode {
    NoCredential,
    CredentialRejected,
    ApiDisabled,
    NoProperty,
    AccessLost,
    GoogleUnreachable,
    WrongHost,
    SitemapFailed,
    InspectionFailed,
    Stalled,
    IndexingFailed,
    IndexnowFailed,
    ResubmitFailed,
    AlertFailed,
    UncoveredUrls,
    #[serde(rename = "ration_short")]
    #[strum(serialize = "ration_short")]
    DailyBudgetShort,
    QuotaRefused,
    IndexingQuotaSpent,
    RetiredButListed,
    PagesNotFound,
    SitemapChurning,
    SitemapGone,
    LastmodUnreliable,
    SubmissionsFailing,
    AlertExpired,
    ClockWentBack,
    UnreadableSite,
    UnreadableItem,
    LiveChecksRefused,
    PublishStalled,
}

impl ProblemCode {
    pub fn label(self) -> &'static str {
        match self {
            ProblemCode::NoCredential => "No Google key",
            ProblemCode::CredentialRejected => "Google refuses the credential",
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
            ProblemCode::DailyBudgetShort => "The daily budget is short",
            ProblemCode::QuotaRefused => "Google refused more calls",
            ProblemCode::IndexingQuotaSpent => "Submission quota spent",
            ProblemCode::RetiredButListed => "Listed URLs are retired",
            ProblemCode::PagesNotFound => "Pages not found",
            ProblemCode::SitemapChurning => "A sitemap keeps changing its URLs",
            ProblemCode::SitemapGone => "A sitemap is gone",
            ProblemCode::LastmodUnreliable => "Unreliable lastmod dates",
            ProblemCode::SubmissionsFailing => "Some submissions keep failing",
            ProblemCode::AlertExpired => "An alert was never delivered",
            ProblemCode::ClockWentBack => "The clock went back",
            ProblemCode::UnreadableSite => "The site cannot be read",
            ProblemCode::UnreadableItem => "Stored data was unreadable",
            ProblemCode::LiveChecksRefused => "Live checks are refused",
            ProblemCode::PublishStalled => "Publishing has stalled",
        }
    }

    /// The rest are notices: they never alert, and leave the exit status at 0.
    pub fn needs_person(self) -> bool {
        use ProblemCode::*;
        !matches!(
            self,
            DailyBudgetShort
                | QuotaRefused
                | IndexingQuotaSpent
                | RetiredButListed
                | UncoveredUrls
                | InspectionFailed
                | PagesNotFound
                | SitemapChurning
                | SitemapGone
                | LastmodUnreliable
                | SubmissionsFailing
                | AlertExpired
                | ClockWentBack
                | UnreadableItem
                | LiveChecksRefused
        )
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Problem {
    pub code: ProblemCode,
    /// The cause and the next step.
    pub message: String,
    pub needs_person: bool,
}

/// What follows this in a message lists the account's properties.
pub const WHAT_IT_SEES: &str = " It can see: ";

impl Problem {
    /// An alert may go to a client, who must not learn of the others.
    pub fn message_for_alerts(&self) -> &str {
        let parts = self.message.split_once(WHAT_IT_SEES);
        parts.map_or(&self.message, |(own, _)| own)
    }

    pub fn new(code: ProblemCode, message: impl Into<String>) -> Self {
        Self {
            code,
            message: message.into(),
            needs_person: code.needs_person(),
        }
    }

    /// It may end by itself. An outage at Google does, though a person should know of it.
    pub fn is_temporary(&self) -> bool {
        !self.needs_person
            || matches!(
                self.code,
                ProblemCode::GoogleUnreachable | ProblemCode::InspectionFailed
            )
    }
}
