//! Keeps out the addresses that a file makes up, and lets its real pages in.
//!
//! A file **churns** if each reading replaces the last one's new addresses, as with session ids. A **swap** is many
//! addresses leaving as many join, which a nightly build may do however often the file is read in between.

use anyhow::Result;
use indexwatch_core::sitemap::habits::MIN_SWAPPED;
use indexwatch_core::sitemap::listing::Difference;
use indexwatch_core::url::UrlId;

use super::import::{Pages, needing_room};
use super::reading::Reading;
use super::round::Round;

/// A few real pages may have come with the made-up addresses, and stay when those go.
const MAX_PERCENT_REMAINING: usize = 10;

/// Both lists are in order.
pub struct Screened {
    /// Not to be imported at this reading.
    pub withheld: Vec<UrlId>,
    /// To be looked for at the next.
    pub newcomers: Vec<UrlId>,
}

impl Reading<'_> {
    pub(super) async fn screen(
        &mut self,
        pages: &Pages,
        difference: &Difference,
    ) -> Result<Screened> {
        let earlier = self.lists.ids(&self.file.lists.newcomers).await?;
        let (staying, vanished): (Vec<UrlId>, Vec<UrlId>) = earlier
            .iter()
            .partition(|page| pages.entry(**page).is_some());
        let mut newcomers = difference.joined.clone();
        newcomers.retain(|page| earlier.binary_search(page).is_err());
        // A busy feed replaces all its entries between two readings, so only those with parameters are suspect there.
        if self.file.rolling {
            newcomers.retain(|page| {
                pages
                    .entry(*page)
                    .is_some_and(|entry| entry.loc.contains(['?', ';']))
            });
        }
        match newcomers.first().and_then(|page| pages.entry(*page)) {
            Some(replacement) if !vanished.is_empty() => self.file.habits.churned(&replacement.loc),
            _ if self.round == Round::First => self.file.habits.held_steady(),
            _ => {}
        }
        // Withheld addresses are in no listing, so only `vanished` has those.
        let departures = difference.left.len().max(vanished.len());
        let mut is_swap = false;
        if self.round == Round::First && departures >= MIN_SWAPPED {
            is_swap = self.note_departures(pages, &newcomers).await?;
        }
        let keeps_swapping = self
            .file
            .habits
            .swapping_example(self.context.now())
            .is_some();

        // Staying proves nothing in a later round of the same refresh, or while the next swap is still to come.
        if self.round != Round::First || (keeps_swapping && !is_swap) {
            newcomers.extend(staying);
            newcomers.sort();
        }
        let mut withheld = Vec::new();
        if self.file.habits.is_churning() || keeps_swapping {
            withheld = needing_room(self.context, self.site, &newcomers).await?;
        }
        Ok(Screened {
            withheld,
            newcomers,
        })
    }

    /// Many addresses have left. True if as many have joined, which makes it a swap.
    async fn note_departures(&mut self, pages: &Pages, newcomers: &[UrlId]) -> Result<bool> {
        if newcomers.len() < MIN_SWAPPED {
            self.file.habits.stopped_swapping();
            self.file.lists.swapped_in = None;
            return Ok(false);
        }
        let last_swap = self.lists.ids(&self.file.lists.swapped_in).await?;
        let remaining = last_swap
            .iter()
            .filter(|page| pages.entry(**page).is_some())
            .count();
        let undoes_last = remaining * 100 < last_swap.len() * MAX_PERCENT_REMAINING;
        let example = pages.entry(newcomers[0]).map_or("", |entry| &entry.loc);
        self.file
            .habits
            .swapped(example, undoes_last, self.context.now());
        self.file.lists.swapped_in = self.lists.save(&self.file, &UrlId::pack(newcomers)).await?;
        Ok(true)
    }
}
