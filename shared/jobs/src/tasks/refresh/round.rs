//! The readings that one refresh may make of a site's files.

use indexwatch_core::sitemap::Kind;
use indexwatch_core::sitemap::file::{File, FileState};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Round {
    First,
    /// Files are read one after another, so a URL that seems to have left may have moved into one just after its
    /// reading. The lists are read again before anything is removed.
    Second,
    /// After the removals, for the files whose new URLs did not fit `max_urls` before them.
    ForRoom,
}

/// One round of one refresh. Its text is stored with each file that has reported to it.
#[derive(Clone, Debug)]
pub struct RoundId {
    refresh: String,
    pub round: Round,
}

impl Round {
    fn suffix(self) -> &'static str {
        match self {
            Round::First => "",
            Round::Second => "-again",
            Round::ForRoom => "-room",
        }
    }
}

impl RoundId {
    pub fn parse(text: &str) -> Self {
        let round = [Round::Second, Round::ForRoom]
            .into_iter()
            .find(|round| text.ends_with(round.suffix()));
        let round = round.unwrap_or(Round::First);
        Self {
            refresh: text.trim_end_matches(round.suffix()).to_owned(),
            round,
        }
    }

    pub fn text(&self) -> String {
        format!("{}{}", self.refresh, self.round.suffix())
    }

    /// Whether the file has nothing more to tell this round.
    pub fn has_heard(&self, file: &File) -> bool {
        if file.refresh == self.text() {
            return true;
        }
        match self.round {
            Round::First => false,
            Round::Second => {
                file.refresh == self.refresh
                    && (file.kind == Some(Kind::Index) || file.state() != FileState::Ok)
            }
            Round::ForRoom => !file.awaits_room,
        }
    }
}
