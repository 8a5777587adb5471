//! Keeps out the addresses that a file makes up for each fetch, as with a session id, and lets its real pages in.

use anyhow::Result;

use indexwatch_core::url::UrlId;

use super::file::Reading;
use super::import::{Pages, needing_room};
use super::round::Round;

/// Both lists are in order.
pub struct Screened {
    /// Not to be imported at this reading.
    pub withheld: Vec<UrlId>,
    /// To be looked for at the next.
    pub newcomers: Vec<UrlId>,
}

impl Reading<'_> {
    pub(super) async fn screen(&mut self, pages: &Pages, joined: &[UrlId]) -> Result<Screened> {
        let earlier = self.lists.ids(&self.file.lists.newcomers).await?;
        let mut newcomers: Vec<UrlId> = joined
            .iter()
            .copied()
            .filter(|page| earlier.binary_search(page).is_err())
            .collect();
        // A busy feed replaces all its entries between two readings, so only those with parameters are suspect there.
        if self.file.rolling {
            newcomers.retain(|page| {
                pages
                    .entry(*page)
                    .is_some_and(|entry| entry.loc.contains(['?', ';']))
            });
        }
        let any_vanished = earlier.iter().any(|page| pages.entry(*page).is_none());
        match newcomers.first().and_then(|page| pages.entry(*page)) {
            Some(replacement) if any_vanished => self.file.habits.churned(&replacement.loc),
            _ if self.round == Round::First => self.file.habits.held_steady(),
            _ => {}
        }
        // A later round of the same refresh comes too soon to count as a second sighting.
        if self.round != Round::First {
            newcomers.extend(
                earlier
                    .into_iter()
                    .filter(|page| pages.entry(*page).is_some()),
            );
            newcomers.sort();
        }
        let mut withheld = Vec::new();
        if self.file.habits.is_churning() {
            withheld = needing_room(self.context, self.site, &newcomers).await?;
        }
        Ok(Screened {
            withheld,
            newcomers,
        })
    }
}
