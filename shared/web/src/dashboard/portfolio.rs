//! Every site on one screen, those that need attention first.

use std::cmp::Reverse;

use askama::Template;
use axum::extract::State;
use axum::response::Response;
use indexwatch_core::url::filter::View;
use indexwatch_core::verdict::Status;
use indexwatch_jobs::Context;
use indexwatch_jobs::report::{self, Stats};
use indexwatch_store::Range;
use indexwatch_store::items::Site;

use super::chart::{History, Split};
use super::frame::{Frame, Shown, html};
use crate::App;
use crate::caller::Caller;
use crate::error::Result;

/// A site's stats with its recent days.
pub struct Summary {
    pub url: String,
    pub stats: Stats,
    pub split: Split,
    pub history: History,
}

impl Summary {
    pub async fn load(
        context: &Context,
        caller: &Caller,
        site: &Site,
        sites: &[Site],
        days: usize,
    ) -> Result<Summary> {
        let stats = caller.stats(report::stats(context, site, sites).await?);
        let mut history = context
            .store
            .values(&site.keys().snapshots(), Range::last(days))
            .await?;
        history.reverse();
        Ok(Summary {
            url: site.settings.url.clone(),
            split: Split::of(&stats.by_status),
            stats,
            history: History(history),
        })
    }

    pub fn share(&self) -> String {
        let about = if self.split.unchecked > 0 && self.stats.estimate.is_some() {
            "≈ "
        } else {
            ""
        };
        format!("{about}{}", self.split.share(&self.stats.estimate).shown())
    }

    pub fn dropped(&self) -> u64 {
        self.stats
            .views
            .get(&View::RecentlyDropped)
            .copied()
            .unwrap_or(0)
    }

    fn is_broken(&self) -> bool {
        self.stats
            .problems
            .iter()
            .any(|problem| problem.needs_person)
    }

    /// Why a site on which everything works is still not sound.
    fn loss(&self) -> Option<&'static str> {
        if self.split.out > self.split.indexed {
            return Some("Most pages are not indexed");
        }
        (self.stats.still_dropped > 0).then_some("Dropped pages have not recovered")
    }

    fn needs_attention(&self) -> bool {
        self.is_broken()
            || self.loss().is_some()
            || self.stats.by_status.contains_key(&Status::NotFound)
    }
}

#[derive(Template)]
#[template(path = "portfolio.html")]
struct Portfolio {
    frame: Frame,
    sites: Vec<Summary>,
    troubled: usize,
}

pub async fn show(State(app): State<App>, caller: Caller, frame: Frame) -> Result<Response> {
    let context = app.context();
    let all = context.sites().await?;
    let loads = all
        .iter()
        .filter(|site| caller.sees(site))
        .map(|site| Summary::load(&context, &caller, site, &all, 30));
    let mut sites = futures::future::try_join_all(loads).await?;
    sites.sort_by_key(|site| {
        Reverse((
            site.needs_attention(),
            site.stats.clicks_at_risk,
            site.is_broken(),
            site.dropped(),
        ))
    });
    Ok(html(&Portfolio {
        frame,
        troubled: sites.iter().filter(|site| site.needs_attention()).count(),
        sites,
    }))
}
