//! Promise 9: while a site is losing pages, nothing calls it healthy, and its destinations hear of it.

use indexwatch_sandbox::site;
use serde_json::Value;

use super::outcome::{Outcome, promise};
use super::state::{SITES, Simulation};

impl Simulation {
    /// Google does not come to see it, so only live checks can.
    pub(super) fn deploy_noindex(&self, site: usize) {
        for page in &self.sites[site].listed {
            let html = site::with_noindex(&site::page(&page.url, "A page", "Article"));
            self.rig.world().serve(&page.url, html);
        }
    }

    /// `is_overdue` is true once the deploy and the drop have had all the time that they may take to be told.
    pub(super) async fn check_silence(&self, site: usize, is_overdue: bool) -> Outcome {
        let id = SITES[site].0;
        let records = self.records(site).await;
        let watched = records.iter().filter(|record| record.is_active());
        let dropped = watched
            .clone()
            .filter(|record| record.index_drop.is_some())
            .count();
        let is_losing = dropped * 20 >= watched.count();
        if !is_losing && !is_overdue {
            return Ok(());
        }
        let stats = self.rig.get(&format!("/v1/sites/{id}/stats")).await;
        promise(stats["health"] != "ok", || {
            format!("silence: {id} is called healthy with {dropped} pages dropped")
        })?;
        let told = self.kinds_of_findings_told(id);
        let is_told = |kind: &str| told.iter().any(|told| told == kind);
        promise(
            !is_overdue || (is_told("live_change") && (is_told("dropped") || !is_losing)),
            || format!("silence: of {id}, only {told:?} have been told"),
        )
    }

    fn kinds_of_findings_told(&self, site: &str) -> Vec<Value> {
        let mut kinds = Vec::new();
        for body in &self.heard.alerts {
            let data = serde_json::from_str::<Value>(body).unwrap()["data"].take();
            if data["site"] == site {
                kinds.extend(
                    data["findings"]
                        .as_array()
                        .unwrap()
                        .iter()
                        .map(|finding| finding["kind"].clone()),
                );
            }
        }
        kinds
    }
}
