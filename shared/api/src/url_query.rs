//! Which of a site's URLs are wanted, and in what order: the one query of REST, the dashboard and
//! the command.

use indexwatch_core::catalogue::{Filter, Folder, OnList, Sort, SortKey};
use indexwatch_core::cause::Cause;
use indexwatch_core::finding::FindingId;
use indexwatch_core::record::view::View;
use indexwatch_core::status::Status;
use indexwatch_core::text::clip;
use indexwatch_core::watchlist::{Miss, Outcome};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use strum::VariantArray;
use utoipa::IntoParams;

use crate::json::{InvalidJson, read_name, read_names};
use crate::names;

fn listed<T: VariantArray + ToString>() -> String {
    let names: Vec<String> = T::VARIANTS.iter().map(T::to_string).collect();
    names.join(", ")
}

// Values stay text until `filter` reads them, so that a wrong one gets the same answer however it was sent.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, IntoParams, clap::Args)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct UrlQuery {
    /// The name of a segment.
    #[arg(long)]
    pub segment: Option<String>,
    /// One or more of `Cause`, with commas.
    #[arg(long, help = format!("One or more, with commas: {}", listed::<Cause>()))]
    pub cause: Option<String>,
    /// One or more of `Status`, with commas.
    #[arg(long, help = format!("One or more, with commas: {}", listed::<Status>()))]
    pub status: Option<String>,
    /// How often a page is inspected.
    #[arg(long, help = "new, hot, stable or archive")]
    #[param(inline, value_type = Option<names::Tier>)]
    pub tier: Option<String>,
    /// `active` unless given.
    #[arg(long, help = "active (the default), removed or retired")]
    #[param(inline, value_type = Option<names::Monitoring>)]
    pub monitoring: Option<String>,
    /// Text that the URL contains, in any case.
    #[arg(long, short, visible_alias = "search")]
    pub q: Option<String>,
    /// One whole URL.
    #[arg(long)]
    pub url: Option<String>,
    /// A ready-made list, such as the pages that have dropped and not come back.
    #[arg(long, help = listed::<View>())]
    #[param(inline, value_type = Option<names::View>)]
    pub view: Option<String>,
    /// A folder at any depth, such as `/en/blog/` or `https://example.com/blog/`.
    #[arg(long)]
    pub folder: Option<String>,
    /// A sitemap file's id.
    #[arg(long)]
    pub sitemap: Option<String>,
    /// A finding's id.
    #[arg(long)]
    pub finding: Option<String>,
    /// A watchlist's name. Its URLs are listed whether or not they count in the site's totals.
    #[arg(long)]
    pub watchlist: Option<String>,
    /// With `watchlist`: one or more of `Outcome`, with commas.
    #[arg(long, help = format!("With --watchlist; one or more, with commas: {}", listed::<Outcome>()))]
    pub outcome: Option<String>,
    /// With `watchlist`: what has to be mended.
    #[arg(long, help = format!("With --watchlist: {}", listed::<Miss>()))]
    #[param(inline, value_type = Option<names::Miss>)]
    pub miss: Option<String>,
    /// `clicks`, `clicks_at_stake`, `impressions`, `url`, `checked_at`, `last_crawled_at`,
    /// `dropped_at` or `first_seen_at`, with `-` before it for descending. By id unless given.
    #[arg(long, allow_hyphen_values = true)]
    pub sort: Option<String>,
}

impl UrlQuery {
    /// Everything but `url`, which is looked up and not searched for, and `live` and `on_lists`, which go by what is stored.
    pub fn filter(&self) -> Result<Filter, InvalidJson> {
        Ok(Filter {
            statuses: read_names("status", self.status.as_deref())?,
            causes: read_names("cause", self.cause.as_deref())?,
            segment: self.segment.clone(),
            tier: read_optional("tier", &self.tier)?,
            monitoring: read_optional("monitoring", &self.monitoring)?,
            view: read_optional("view", &self.view)?,
            search: self.q.clone(),
            folder: self.folder.as_deref().map(Folder::parse),
            sitemap: self.sitemap.clone().map(read_sitemap_id).transpose()?,
            finding: self.finding.as_deref().map(read_finding_id).transpose()?,
            live: Default::default(),
            on_lists: Vec::new(),
        })
    }

    /// What it asks of the pages of its `watchlist`, whose id is for the caller to find.
    pub fn on_list(&self) -> Result<OnList, InvalidJson> {
        for (field, value) in [("outcome", &self.outcome), ("miss", &self.miss)] {
            if value.is_some() && self.watchlist.is_none() {
                return Err(InvalidJson::field(
                    field,
                    "it is of one list, so give `watchlist` too",
                ));
            }
        }
        Ok(OnList {
            list: None,
            outcomes: read_names("outcome", self.outcome.as_deref())?,
            miss: read_optional("miss", &self.miss)?,
        })
    }

    pub fn sort(&self) -> Result<Sort, InvalidJson> {
        let Some(text) = self.sort.as_deref().map(str::trim) else {
            return Ok(Sort::default());
        };
        let name = text.strip_prefix('-').unwrap_or(text);
        let Ok(key) = name.parse() else {
            let cause = format!(
                "a list cannot be sorted by \"{}\"; give one of {}, with `-` before it for descending",
                clip(text, 40),
                listed::<SortKey>()
            );
            return Err(InvalidJson::field("sort", cause));
        };
        Ok(Sort {
            key: Some(key),
            descending: name != text,
        })
    }
}

fn read_finding_id(text: &str) -> Result<FindingId, InvalidJson> {
    FindingId::parse(text.trim()).ok_or(InvalidJson::field(
        "finding",
        "give a finding's id; `indexwatch findings` lists them",
    ))
}

fn read_sitemap_id(text: String) -> Result<String, InvalidJson> {
    if text.len() == 12 && text.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return Ok(text);
    }
    Err(InvalidJson::field(
        "sitemap",
        "give a file's id of 12 hexadecimal digits; `breakdown --by sitemap` lists them",
    ))
}

fn read_optional<T: DeserializeOwned>(
    field: &str,
    name: &Option<String>,
) -> Result<Option<T>, InvalidJson> {
    name.as_deref()
        .map(|name| read_name(field, name))
        .transpose()
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ExportOptions {
    /// `true` starts the file with the byte-order mark by which Excel knows UTF-8.
    #[param(value_type = Option<bool>)]
    pub bom: Option<String>,
    /// Only so many of the first URLs.
    #[param(value_type = Option<u32>)]
    pub top: Option<String>,
}

impl ExportOptions {
    pub fn top(&self) -> Result<Option<u64>, InvalidJson> {
        match self.top.as_deref().map(|text| text.trim().parse()) {
            None => Ok(None),
            Some(Ok(top @ 1..)) => Ok(Some(top)),
            Some(_) => Err(InvalidJson::field("top", "it is a whole number from 1 up")),
        }
    }
    pub fn has_bom(&self) -> Result<bool, InvalidJson> {
        match self.bom.as_deref() {
            None | Some("false") => Ok(false),
            Some("true") => Ok(true),
            Some(_) => Err(InvalidJson::field("bom", "it is `true` or `false`")),
        }
    }
}
