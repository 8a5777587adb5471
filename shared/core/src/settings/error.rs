//! What can be wrong with a site's settings. Each message names the field, and how to write it.

use crate::patterns::InvalidPattern;
use crate::routes::InvalidRoute;
use crate::segment::InvalidSegment;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum InvalidSettings {
    #[error(
        "{what} \"{name}\" must be 1 to 63 lower-case letters, digits or dashes, and not start with a dash"
    )]
    Name { what: String, name: String },
    #[error("{shown} is not a site address; write it like https://example.com/")]
    SiteAddress { shown: String },
    #[error("`url`: {0}")]
    Url(Box<InvalidSettings>),
    #[error("`hosts`: \"{0}\" is not a host name")]
    Host(String),
    #[error("`{field}` takes http or https addresses, without passwords")]
    Address { field: &'static str },
    #[error(
        "`properties` are written as in Search Console: sc-domain:example.com or https://example.com/"
    )]
    Property,
    #[error("`{field}` is {value}; it must be from {low} to {high}")]
    OutOfRange {
        field: &'static str,
        value: u64,
        low: u64,
        high: u64,
    },
    #[error(
        "Google's policy allows the Indexing API only for pages with JobPosting or BroadcastEvent markup, \
         and it may revoke access for other use. Choose `eligible`, or set `indexing_api.acknowledge_risk` to true."
    )]
    RiskNotAcknowledged,
    #[error("`indexing_api.holdout` is a share from 0 to 0.5, such as 0.2")]
    Holdout,
    #[error("`indexnow.key` must be 8 to 128 letters, digits or dashes")]
    IndexNowKey,
    #[error("`publish.schedule.timezone` must be an IANA name, such as Europe/Berlin")]
    TimeZone,
    #[error("`publish.schedule.at` must be a 24-hour time, such as 17:30")]
    TimeOfDay,
    #[error("`publish.schedule.days` must list some of mon, tue, wed, thu, fri, sat, sun")]
    Weekdays,
    #[error("`publish.github.repository` must be written as owner/name")]
    Repository,
    #[error("`segments`: {0}")]
    Segment(InvalidSegment),
    #[error("`publish.routes`: {0}")]
    Route(InvalidRoute),
    #[error("`publish`: {0}")]
    Pattern(InvalidPattern),
    #[error("`properties` takes at most 64 properties")]
    PropertyCount,
    #[error("`name` has over 100 characters; shorten it")]
    LongName,
    #[error("`{field}` takes from 1 to 20 addresses")]
    RecipientCount { field: &'static str },
    #[error("`{field}`: \"{address}\" is not an e-mail address; write it like team@example.com")]
    Recipient {
        field: &'static str,
        address: String,
    },
}

impl InvalidSettings {
    /// The setting at fault, if it is plain which.
    pub fn field(&self) -> Option<&'static str> {
        Some(match self {
            Self::Name { .. } | Self::Pattern(_) => return None,
            Self::SiteAddress { .. } | Self::Url(_) => "url",
            Self::Host(_) => "hosts",
            Self::Address { field } | Self::OutOfRange { field, .. } => field,
            Self::Property | Self::PropertyCount => "properties",
            Self::RiskNotAcknowledged => "indexing_api.acknowledge_risk",
            Self::Holdout => "indexing_api.holdout",
            Self::IndexNowKey => "indexnow.key",
            Self::TimeZone => "publish.schedule.timezone",
            Self::TimeOfDay => "publish.schedule.at",
            Self::Weekdays => "publish.schedule.days",
            Self::Repository => "publish.github.repository",
            Self::Segment(_) => "segments",
            Self::Route(_) => "publish.routes",
            Self::LongName => "name",
            Self::RecipientCount { field } | Self::Recipient { field, .. } => field,
        })
    }
}
