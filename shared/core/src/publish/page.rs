//! A page that a pull request or a sitemap has changed, and how far the pipeline has come with it.

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

use crate::audit::Check;
use crate::is_default;
use crate::record::ChangeKind;
use crate::settings::Settings;
use crate::settings::publish::{Publish, Tracked};
use crate::time::Time;
use crate::url::{normalise, path};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[derive(Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case", const_into_str)]
pub enum Class {
    New,
    Refresh,
    #[serde(rename = "long-tail")]
    #[strum(serialize = "long-tail")]
    LongTail,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pull {
    pub number: u64,
    pub title: String,
    pub link: String,
    pub merged_at: Time,
}

/// One page's way through one run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Published {
    pub url: String,
    /// Null for a page that is only checked: the home page after a template changed, or any page after its deploy.
    pub change: Option<ChangeKind>,
    pub at: Time,
    pub pull: Option<Pull>,
    pub class: Class,
    pub tracked: bool,
    pub first_tried_at: Option<Time>,
    /// Whether the change can be seen on the site; null until that is decided.
    pub live: Option<bool>,
    pub indexable: Option<bool>,
    /// The checks that did not pass, worst first.
    pub faults: Vec<Check>,
    pub indexnow: Option<String>,
    pub google: Option<String>,
    pub request: Option<String>,
    /// When the page was first published, if this change only mends it on its way into the index.
    #[serde(default, skip_serializing_if = "is_default")]
    pub first_at: Option<Time>,
    /// What kept Google out has gone, without a pull request.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_mended: bool,
    /// What has become of it since, for the changelog.
    #[serde(default, skip_serializing_if = "is_default")]
    pub outcome: Option<String>,
}

impl Published {
    pub fn new(
        settings: &Settings,
        url: &str,
        change: Option<ChangeKind>,
        at: Time,
        pull: Option<Pull>,
    ) -> Self {
        let class = if !is_buyer_page(settings, url) {
            Class::LongTail
        } else if change == Some(ChangeKind::New) {
            Class::New
        } else {
            Class::Refresh
        };
        let tracked = tracked(settings, url).is_some();
        let url = url.to_owned();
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
            first_at: None,
            is_mended: false,
            outcome: None,
        }
    }

    /// It was added or changed, and the site shows it.
    pub fn went_live(&self) -> bool {
        self.live == Some(true)
            && matches!(self.change, Some(ChangeKind::New | ChangeKind::Changed))
    }

    /// The search engines are to hear of it.
    pub fn is_to_announce(&self) -> bool {
        self.live == Some(true) && (self.change.is_some() || self.is_mended)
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

/// On a site in a folder, a pattern may be written with that folder or without.
pub fn is_buyer_page(settings: &Settings, url: &str) -> bool {
    let whole = path(url).split('?').next().unwrap_or_default();
    let below_base = whole.strip_prefix(path(&settings.url).trim_end_matches('/'));
    settings.publish.is_buyer_path(whole)
        || below_base.is_some_and(|path| settings.publish.is_buyer_path(path))
}

/// The URLs that a tracked page's address may stand for.
pub fn spellings(settings: &Settings, tracked: &Tracked) -> Vec<String> {
    let below_base = tracked.url.trim_start_matches('/');
    let urls = [tracked.url.as_str(), below_base]
        .into_iter()
        .filter_map(|address| own_url(settings, address));
    urls.flat_map(|url| [slash_twin(url.as_str()), url.into()])
        .collect()
}

pub fn tracked<'a>(settings: &'a Settings, url: &str) -> Option<&'a Tracked> {
    let is_it = |tracked: &&Tracked| spellings(settings, tracked).iter().any(|own| own == url);
    settings.publish.tracked.iter().find(is_it)
}

impl Pull {
    /// When the site should show it, at the latest.
    pub fn deployed_by(&self, settings: &Publish) -> Time {
        self.merged_at + TimeDelta::minutes(settings.deploy_wait_minutes.into())
    }
}
