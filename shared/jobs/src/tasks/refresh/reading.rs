//! One reading of one sitemap file: the file's item as it was stored, and as the reading changes it.

use indexwatch_core::sitemap::file::File;
use indexwatch_store::items::Site;

use super::round::Round;
use crate::Context;
use crate::sitemap_lists::Lists;

pub(super) struct Reading<'a> {
    pub context: &'a Context,
    pub site: &'a Site,
    pub round: Round,
    pub lists: Lists<'a>,
    /// The item as it is in the table.
    pub stored: Option<File>,
    pub file: File,
    /// Different hosts change which entries are the site's, though the file has not changed.
    pub hosts_changed: bool,
}

impl Reading<'_> {
    pub(super) fn note_unchanged(&mut self) {
        self.file.awaits_room = false;
        // A second reading comes too soon after the first to show that the file has settled.
        if self.round == Round::First {
            self.file.habits.held_steady();
        }
    }

    pub(super) fn note_change(&mut self, real: bool) {
        self.file.resubmit |=
            real && self.file.has_baseline && self.site.settings.resubmit_sitemaps;
        self.file.changed_at = Some(self.context.now());
    }
}
