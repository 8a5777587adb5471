//! Filters over URLs. The counters in `tally` use the same definitions, so each total has its list.

use serde::{Deserialize, Serialize};
use utoipa::IntoParams;

use super::{Monitoring, Tier, UrlRecord, folder};
use crate::time::{Day, quota_day};
use crate::verdict::Status;

pub const RECENT_DROP_DAYS: i64 = 7;
pub const STALE_DAYS: i64 = 30;
pub const CRAWL_RISK_DAYS: i64 = 100;

crate::named_enum! {
    pub enum View {
        RecentlyDropped = "recently_dropped",
        CanonicalOverruled = "canonical_overruled",
        NeverCrawled = "never_crawled",
        CrawlRisk = "crawl_risk",
        CheckedToday = "checked_today",
        CheckedThisWeek = "checked_this_week",
        CheckedThisMonth = "checked_this_month",
        Stale = "stale",
    }
}

impl View {
    pub fn label(self) -> &'static str {
        match self {
            View::RecentlyDropped => "Recently dropped",
            View::CanonicalOverruled => "Canonical overruled",
            View::NeverCrawled => "Never crawled",
            View::CrawlRisk => "Uncrawled for 100 days",
            View::CheckedToday => "Checked today",
            View::CheckedThisWeek => "Checked 1 to 7 days ago",
            View::CheckedThisMonth => "Checked 8 to 30 days ago",
            View::Stale => "Stale (over 30 days)",
        }
    }

    pub fn of_age(days: i64) -> View {
        match days {
            ..=0 => View::CheckedToday,
            1..=7 => View::CheckedThisWeek,
            8..=STALE_DAYS => View::CheckedThisMonth,
            _ => View::Stale,
        }
    }

    pub fn holds(self, record: &UrlRecord, today: Day) -> bool {
        let age = |time| (today - quota_day(time)).num_days();
        match self {
            View::RecentlyDropped => record
                .confirmed_fall()
                .is_some_and(|fall| age(fall.at) <= RECENT_DROP_DAYS),
            View::CanonicalOverruled => record.canonical_overruled(),
            View::NeverCrawled => record.never_crawled(),
            // Measured to the verdict: since then Google may well have come back.
            View::CrawlRisk => {
                let gap = record
                    .checked_at
                    .zip(record.crawled_at())
                    .map(|(checked, crawled)| checked - crawled);
                record.status() == Status::Indexed
                    && gap.is_some_and(|gap| gap.num_days() >= CRAWL_RISK_DAYS)
            }
            band => record
                .checked_at
                .is_some_and(|checked| View::of_age(age(checked)) == band),
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Filter {
    #[param(inline)]
    pub status: Option<Status>,
    #[param(inline)]
    pub tier: Option<Tier>,
    /// `active` unless given.
    #[param(inline)]
    pub monitoring: Option<Monitoring>,
    /// Text that the URL contains, in any case.
    pub q: Option<String>,
    /// One whole URL.
    pub url: Option<String>,
    #[param(inline)]
    pub view: Option<View>,
    /// A top folder, such as `https://example.com/blog/`.
    pub folder: Option<String>,
    /// A sitemap file's id.
    pub sitemap: Option<String>,
}

impl Filter {
    pub fn monitoring(&self) -> Monitoring {
        self.monitoring.unwrap_or_default()
    }

    pub fn holds(&self, record: &UrlRecord, today: Day) -> bool {
        let contains = |needle: &String| {
            let needle = needle.trim().to_lowercase();
            let readable = percent_encoding::percent_decode_str(&record.url).decode_utf8_lossy();
            record.url.to_lowercase().contains(&needle) || readable.to_lowercase().contains(&needle)
        };
        record.monitoring == self.monitoring()
            && self.status.is_none_or(|status| record.status() == status)
            && self.tier.is_none_or(|tier| record.tier() == tier)
            && self.view.is_none_or(|view| view.holds(record, today))
            && self
                .folder
                .as_ref()
                .is_none_or(|wanted| folder(&record.url) == wanted)
            && (self.sitemap.is_none() || self.sitemap == record.sitemap)
            && self.q.as_ref().is_none_or(contains)
    }
}
