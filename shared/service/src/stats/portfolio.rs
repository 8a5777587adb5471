//! Many sites at once. They are ranked by what their own items say, and only one page is read in full.

use std::cmp::Reverse;

use futures::future::try_join_all;
use indexwatch_api::stats::{Portfolio, SiteSummary};
use indexwatch_core::health::Health;

use super::health;
use super::site::summarise;
use crate::{Actor, Result, SiteAccess};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Urgency {
    /// A paused site is one that someone has chosen to leave alone.
    is_watched: bool,
    is_critical: bool,
    needs_person: bool,
    health: Health,
    clicks: u64,
}

impl Urgency {
    fn new(site_is_paused: bool, health: Health, needs_person: bool, clicks: u64) -> Urgency {
        Urgency {
            is_watched: !site_is_paused,
            is_critical: health == Health::Critical,
            needs_person: needs_person && health != Health::Critical,
            health,
            clicks,
        }
    }

    fn needs_attention(self) -> bool {
        self.is_watched && (self.needs_person || self.health != Health::Ok)
    }

    fn of(summary: &SiteSummary) -> Urgency {
        Urgency::new(
            summary.stats.paused,
            summary.stats.health,
            summary.stats.needs_person(),
            summary.stats.findings.clicks,
        )
    }

    /// As of the site's last tick or pass.
    fn stored(access: &SiteAccess) -> Urgency {
        let site = access.as_reader().site;
        let problems = || {
            site.state
                .problems
                .values()
                .chain(site.state.lasting_problems.values())
        };
        let needs_person =
            site.settings.credential.is_none() || problems().any(|problem| problem.needs_person);
        let findings = site.state.findings.as_ref();
        let health = Health::of(findings, health::doubt(site, problems(), site.state.doubt));
        Urgency::new(
            site.settings.paused,
            health,
            needs_person,
            findings.map_or(0, |findings| findings.clicks),
        )
    }
}

/// `search` is text that a site's id, name or address contains.
pub async fn portfolio(
    actor: &Actor,
    search: &str,
    skipped: usize,
    limit: usize,
    days: usize,
) -> Result<Portfolio> {
    let sites = actor.portfolio().await?;
    let search = search.trim().to_lowercase();
    let mut wanted = sites.visible;
    wanted.retain(|access| {
        [access.id(), access.url(), &access.name()]
            .iter()
            .any(|text| text.to_lowercase().contains(&search))
    });
    wanted.sort_by_cached_key(|access| Reverse(Urgency::stored(access)));
    let total = wanted.len();
    let skipped = if skipped < total { skipped } else { 0 };
    let shown: Vec<SiteAccess> = wanted.drain(skipped..total.min(skipped + limit)).collect();
    let mut summaries = try_join_all(
        shown
            .iter()
            .map(|access| summarise(access, &sites.all, days)),
    )
    .await?;
    summaries.sort_by_key(|summary| Reverse(Urgency::of(summary)));
    let on_this_page = summaries.iter().map(Urgency::of);
    let urgencies = on_this_page.chain(wanted.iter().map(Urgency::stored));
    let needing_attention = urgencies
        .filter(|urgency| urgency.needs_attention())
        .count();
    Ok(Portfolio {
        sites: summaries,
        total,
        needing_attention,
        skipped,
    })
}
