//! Takes in a file that lists pages: what has joined it, what has changed there, and what has left.

use anyhow::Result;
use indexwatch_core::sitemap::Entry;
use indexwatch_core::sitemap::file::File;
use indexwatch_core::sitemap::listing::{Difference, Listing, Row};
use indexwatch_core::text::{clip, count};
use indexwatch_core::url::identity::has_tracking;
use indexwatch_core::url::{UrlId, normalise};

use super::import::{Import, Imported, Pages};
use super::reading::Reading;
use super::round::Round;
use crate::sitemap_lists::Lists;

const STAMP_WARNING: &str =
    "its lastmod dates moved at once, as when a build stamps them; none counts as a change";

impl Reading<'_> {
    pub(super) async fn accept_pages(
        &mut self,
        entries: Vec<Entry>,
        partial: bool,
    ) -> Result<Imported> {
        let pages = self.own_pages(entries);
        if pages.0.is_empty()
            && self.file.foreign > 0
            && self.file.lists.ids.is_some()
            && !self.hosts_changed
        {
            return Ok(Imported::Refused(
                "all its URLs are now on another host; check the generator's base address".into(),
            ));
        }
        let mut listing = Listing::new(
            pages
                .0
                .iter()
                .map(|(page, entry)| Row::new(*page, &entry.loc, entry.lastmod))
                .collect(),
        );
        if !partial {
            self.file.lists.children = None;
        }
        if Lists::is_stored(&self.file, &listing.pack()) {
            self.note_unchanged();
            return Ok(Imported::Done);
        }
        let before = self.lists.listing(&self.file).await?;
        let mut difference = listing.since(&before);
        if partial {
            difference.left.clear();
            listing = listing.keeping(&before);
        }
        let screened = self.screen(&pages, &difference).await?;
        difference
            .joined
            .retain(|page| screened.withheld.binary_search(page).is_err());

        let news = self.file.has_baseline && !self.hosts_changed;
        let mut import = Import::new(
            self.context,
            self.site,
            &self.file.url,
            &pages,
            &difference,
            news,
        );
        if let Some(cause) = import.over_limit().await? {
            // Otherwise the same newcomers would pass for churn at every reading.
            self.file.lists.newcomers = self
                .lists
                .save(&self.file, &UrlId::pack(&screened.newcomers))
                .await?;
            return Ok(Imported::Refused(cause));
        }
        import.judge_dates(&mut self.file).await?;
        let had_candidates = self.file.lists.removal_candidates.is_some();
        self.mark_for_removal_until_listed(&difference.joined)
            .await?;
        let Some(applied) = import.apply().await? else {
            return Ok(Imported::OutOfTime);
        };
        if let Some(example) = &applied.restless_example {
            self.file.habits.note_restless(example, self.context.now());
        }
        if import.stamped {
            self.file.warnings.insert(0, STAMP_WARNING.into());
        }

        // What is left out joins again at the next reading, which must therefore not be answered with a 304.
        for left_out in [&screened.withheld, &applied.without_room] {
            if !left_out.is_empty() {
                listing.leave_out(left_out);
                self.file.forget_validators();
            }
        }
        self.file.awaits_room = !applied.without_room.is_empty();
        self.lists
            .save_listing(&mut self.file, &listing.pack())
            .await?;
        self.file.lists.newcomers = self
            .lists
            .save(&self.file, &UrlId::pack(&screened.newcomers))
            .await?;
        self.mark_departures_for_removal(&difference, had_candidates)
            .await?;
        let has_real_moves = !difference.redated.is_empty() && !import.stamped;
        self.note_change(
            !difference.joined.is_empty() || !difference.left.is_empty() || has_real_moves,
        );
        if self.file.awaits_room && self.round == Round::ForRoom {
            let limit = self.site.settings.max_urls;
            return Ok(Imported::Refused(
                import.refusal(limit + applied.without_room.len() as u64),
            ));
        }
        Ok(Imported::Done)
    }

    /// Normalised, one spelling of each. Entries on other hosts are only counted.
    fn own_pages(&mut self, entries: Vec<Entry>) -> Pages {
        let scope = self.site.settings.scope();
        let mut pages = Vec::with_capacity(entries.len());
        self.file.foreign = 0;
        self.file.foreign_example = None;
        for entry in entries {
            match normalise(&entry.loc).filter(|url| scope.contains(url)) {
                Some(url) => pages.push((
                    UrlId::of_page(url.as_str()),
                    Entry {
                        loc: url.into(),
                        ..entry
                    },
                )),
                None => {
                    self.file.foreign += 1;
                    self.file
                        .foreign_example
                        .get_or_insert_with(|| clip(&entry.loc, 120));
                }
            }
        }
        if let Some(example) = &self.file.foreign_example {
            let warning = format!(
                "{} outside the site's hosts, such as {example}; add the host to `hosts` to watch them",
                count(self.file.foreign, "URL")
            );
            self.file.warnings.insert(0, warning);
        }
        pages.sort_by(|one, other| {
            one.0
                .cmp(&other.0)
                .then_with(|| has_tracking(&one.1.loc).cmp(&has_tracking(&other.1.loc)))
        });
        pages.dedup_by_key(|page| page.0);
        Pages(pages)
    }

    /// Notes the URLs about to be written, so that a crash cannot leave one that no list accounts for.
    async fn mark_for_removal_until_listed(&mut self, joined: &[UrlId]) -> Result<()> {
        if joined.is_empty() || self.file.rolling {
            return Ok(());
        }
        self.file.lists.removal_candidates = self
            .lists
            .save_removal_candidates(&self.file, joined)
            .await?;
        let new = || File {
            url: self.file.url.clone(),
            has_baseline: self.file.has_baseline,
            ..File::default()
        };
        let mut intent = self.stored.clone().unwrap_or_else(new);
        intent.lists.removal_candidates = self.file.lists.removal_candidates.clone();
        anyhow::ensure!(
            self.lists
                .replace(self.stored.as_ref(), Some(&intent))
                .await?,
            "{} is being read twice at once",
            intent.url
        );
        self.stored = Some(intent);
        Ok(())
    }

    async fn mark_departures_for_removal(
        &mut self,
        difference: &Difference,
        had_candidates: bool,
    ) -> Result<()> {
        // The new listing accounts for what has just joined, so only older removal candidates and departures remain.
        if !had_candidates {
            self.file.lists.removal_candidates = None;
        }
        if self.file.rolling {
            return Ok(());
        }
        self.file.lists.removal_candidates = self
            .lists
            .save_removal_candidates(&self.file, &difference.left)
            .await?;
        if self.round == Round::Second {
            self.file.lists.late_removal_candidates = self
                .lists
                .save(&self.file, &UrlId::pack(&difference.left))
                .await?;
        }
        Ok(())
    }
}
