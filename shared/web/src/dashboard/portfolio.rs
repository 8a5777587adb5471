//! Every site, those that need attention first.

use askama::Template;
use axum::response::Response;
use indexwatch_api::access::CredentialInUse;
use indexwatch_api::stats::{SiteSummary, Stats};
use indexwatch_core::health::Health;
use indexwatch_core::record::view::View;

use indexwatch_service::stats;
use serde::Deserialize;

use super::chart::{History, Split};
use super::frame::{Frame, html};
use super::mend;
use super::pager::Pager;
use super::words::{Counted, Prose, Shown};
use crate::auth::Caller;
use crate::error::Result;
use crate::extract::Query;

const DAYS_SHOWN: usize = 30;
const SITES_A_PAGE: usize = 30;

/// A site's stats with its recent days.
pub struct Summary {
    pub name: String,
    pub url: String,
    pub stats: Stats,
    pub split: Split,
    pub history: History,
}

impl Summary {
    pub fn new(
        SiteSummary {
            name,
            url,
            stats,
            history,
        }: SiteSummary,
    ) -> Summary {
        Summary {
            name,
            url,
            split: Split::of(&stats.by_status),
            stats,
            history: History(history),
        }
    }

    pub fn share(&self) -> String {
        self.split.share_in_words(&self.stats.estimate)
    }

    /// A problem that needs a person must not stand beside a green badge.
    pub fn shows_health(&self) -> bool {
        self.stats.health != Health::Ok || !self.stats.needs_person()
    }

    pub fn dropped(&self) -> u64 {
        self.stats
            .views
            .get(&View::RecentlyDropped)
            .copied()
            .unwrap_or(0)
    }
}

#[derive(Template)]
#[template(path = "portfolio.html")]
struct Portfolio {
    frame: Frame,
    sites: Vec<Summary>,
    troubled: usize,
    search: String,
    pager: Pager,
    refused: Vec<CredentialInUse>,
    /// This very page.
    address: String,
}

impl Portfolio {
    /// Each refresh reads every site that is shown, so a quiet portfolio is left alone for longer.
    fn seconds_to_refresh(&self) -> u32 {
        let is_starting = |site: &Summary| site.stats.last_run_at.is_none() && !site.stats.paused;
        let is_stirring = |site: &Summary| is_starting(site) || site.stats.running;
        if self.sites.iter().any(is_stirring) || !self.refused.is_empty() {
            5
        } else {
            60
        }
    }

    fn shows_a_paused_site(&self) -> bool {
        self.sites.iter().any(|site| site.stats.paused)
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Wanted {
    q: String,
    skip: String,
}

pub async fn show(
    Caller(actor): Caller,
    frame: Frame,
    Query(wanted): Query<Wanted>,
) -> Result<Response> {
    let skip = wanted.skip.parse().unwrap_or(0);
    let portfolio = stats::portfolio(&actor, &wanted.q, skip, SITES_A_PAGE, DAYS_SHOWN).await?;
    let search: String = url::form_urlencoded::byte_serialize(wanted.q.as_bytes()).collect();
    let link = |skip| format!("/?q={search}&skip={skip}");
    let shown = portfolio.sites.iter().map(|site| &site.stats);
    Ok(html(&Portfolio {
        refused: mend::refused_credentials(&actor, shown).await?,
        address: link(portfolio.skipped),
        frame,
        pager: Pager::numbered(portfolio.skipped, SITES_A_PAGE, portfolio.total, link),
        troubled: portfolio.needing_attention,
        sites: portfolio.sites.into_iter().map(Summary::new).collect(),
        search: wanted.q,
    }))
}
