//! Rules of the publish-to-index pipeline.

pub mod brand;
pub mod cadence;
pub mod changelog;
pub mod patterns;
mod presets;
pub mod report;
pub mod requests;
pub mod routes;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::audit::Check;
use crate::settings::Settings;
use crate::settings::publish::Tracked;
use crate::url::{ChangeKind, normalise};

crate::named_enum! {
    pub enum Class {
        New = "new",
        Refresh = "refresh",
        #[serde(rename = "long-tail")]
        LongTail = "long-tail",
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Pull {
    pub number: u64,
    pub title: String,
    pub link: String,
    pub merged_at: DateTime<Utc>,
}

/// One page's way through one run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Published {
    pub url: String,
    /// Null for a page that is only checked: the home page after a template changed, or any page after its deploy.
    pub change: Option<ChangeKind>,
    pub at: DateTime<Utc>,
    pub pull: Option<Pull>,
    pub class: Class,
    pub tracked: bool,
    pub first_tried_at: Option<DateTime<Utc>>,
    /// Whether the change can be seen on the site; null until that is decided.
    pub live: Option<bool>,
    pub indexable: Option<bool>,
    /// The checks that did not pass, worst first.
    pub faults: Vec<Check>,
    pub indexnow: Option<String>,
    pub google: Option<String>,
    pub request: Option<String>,
}

impl Published {
    pub fn new(
        settings: &Settings,
        url: &str,
        change: Option<ChangeKind>,
        at: DateTime<Utc>,
        pull: Option<Pull>,
        first_appearance: bool,
    ) -> Self {
        let path = crate::url::path(url).split('?').next().unwrap_or_default();
        let class = match patterns::any_match(&settings.publish.buyer_pages, path) {
            true if first_appearance => Class::New,
            true => Class::Refresh,
            false => Class::LongTail,
        };
        let (url, tracked) = (url.to_owned(), tracked(settings, url).is_some());
        Self {
            url,
            change,
            at,
            pull,
            class,
            tracked,
            first_tried_at: None,
            live: None,
            indexable: None,
            faults: Vec::new(),
            indexnow: None,
            google: None,
            request: None,
        }
    }

    /// It was added or changed, and the site shows it.
    pub fn went_live(&self) -> bool {
        self.live == Some(true)
            && matches!(self.change, Some(ChangeKind::New | ChangeKind::Changed))
    }

    pub fn deserves_attention(&self) -> bool {
        self.went_live() && (self.class != Class::LongTail || self.tracked)
    }
}

/// A route's or a setting's address as a whole URL, if it is on one of the site's hosts.
pub fn own_url(settings: &Settings, address: &str) -> Option<::url::Url> {
    normalise(normalise(&settings.url)?.join(address).ok()?.as_str())
        .filter(|url| settings.scope().contains(url))
}

/// The same address with a final slash added or taken off.
pub fn slash_twin(url: &str) -> String {
    url.strip_suffix('/')
        .map_or(format!("{url}/"), str::to_owned)
}

pub fn tracked<'a>(settings: &'a Settings, url: &str) -> Option<&'a Tracked> {
    let is_it = |tracked: &&Tracked| {
        own_url(settings, &tracked.url)
            .is_some_and(|own| own.as_str() == url || own.as_str() == slash_twin(url))
    };
    settings.publish.tracked.iter().find(is_it)
}
