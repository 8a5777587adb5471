//! The ready-made lists of URLs. The counters in `tally` use the same definitions, so each total
//! has its list.

use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

use super::facts::Facts;

pub const RECENT_DROP_DAYS: i64 = 7;
pub const STALE_DAYS: i64 = 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[derive(Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case", const_into_str)]
pub enum View {
    RecentlyDropped,
    CanonicalOverruled,
    NeverCrawled,
    CrawlRisk,
    CheckedToday,
    CheckedThisWeek,
    CheckedThisMonth,
    Stale,
    StillDropped,
    InspectionFailed,
    PendingConfirmation,
    RichResultsFailing,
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
            View::StillDropped => "Dropped and not back",
            View::InspectionFailed => "Inspection failed",
            View::PendingConfirmation => "Drops to confirm",
            View::RichResultsFailing => "Rich results failing",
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

    /// `today` is a day number.
    pub fn holds(self, facts: &Facts, today: i32) -> bool {
        let age = |day: i32| i64::from(today - day);
        match self {
            View::RecentlyDropped => {
                facts.dropped_at.is_some() && age(facts.dropped_on) <= RECENT_DROP_DAYS
            }
            View::StillDropped => facts.dropped_at.is_some(),
            View::PendingConfirmation => facts.awaits_confirmation,
            View::InspectionFailed => facts.is_failing,
            View::CanonicalOverruled => facts.canonical_overruled,
            View::NeverCrawled => facts.status.is_out() && facts.crawled_at.is_none(),
            View::CrawlRisk => facts.has_crawl_risk,
            View::RichResultsFailing => facts.rich_results_fail,
            View::CheckedToday | View::CheckedThisWeek | View::CheckedThisMonth | View::Stale => {
                facts.checked_at.is_some() && View::of_age(age(facts.known_on)) == self
            }
        }
    }
}
