//! A page that a sitemap still lists is removed only where the manual says that it may be.

use chrono::TimeDelta;
use indexwatch_core::record::UrlRecord;
use indexwatch_core::sitemap::file::{File, file_id};
use indexwatch_core::time::Time;
use indexwatch_core::url::UrlId;
use indexwatch_store::items::Site;

use super::outcome::{Outcome, promise};
use super::outside::part;
use super::state::{Hold, Simulation};

/// Failing files hold a site's removals back for no longer.
const LONGEST_HOLD: TimeDelta = TimeDelta::days(7);

impl Hold {
    fn follow(&mut self, site: &Site, now: Time) {
        if self.began.is_some_and(|began| now - began >= LONGEST_HOLD) {
            self.ran_out_at = Some(now);
        }
        self.began = site.state.removals_held_since;
    }

    /// The file has been failing for a day, or ever since a hold ran out.
    fn has_given_up_on(&self, file: &File) -> bool {
        let (Some(failing), Some(read_at)) = (file.failing, file.read_at) else {
            return false;
        };
        let has_lasted = failing.count >= 3 && read_at - failing.since >= TimeDelta::hours(24);
        has_lasted || self.ran_out_at.is_some_and(|end| failing.since <= end)
    }
}

impl Simulation {
    /// A page that moves into a file which we no longer wait for cannot be told from one that has left.
    pub(super) async fn check_removals(&mut self, index: usize, records: &[UrlRecord]) -> Outcome {
        let site = self.site(index).await;
        let keys = site.keys();
        let now = self.rig.world().now();
        self.sites[index].hold.follow(&site, now);

        let pages = &self.sites[index];
        for record in records.iter().filter(|record| !record.is_active()) {
            let Some(page) = pages.listed.iter().find(|page| page.url == record.url) else {
                continue;
            };
            let key = keys.files().key(file_id(&part(index, page.file)));
            let file = self.store.get_or_default(&key).await.unwrap();
            let list = format!(
                "file-{}-{}",
                file_id(&file.url),
                file.lists.ids.clone().unwrap_or_default()
            );
            let last_seen = self.store.blob(&keys, &list).await.unwrap();
            let was_seen_there =
                UrlId::unpack(&last_seen.unwrap_or_default()).contains(&record.page_id());
            promise(pages.hold.has_given_up_on(&file) && !was_seen_there, || {
                format!("{} was removed while listed in {file:?}", record.url)
            })?;
        }
        Ok(())
    }
}
