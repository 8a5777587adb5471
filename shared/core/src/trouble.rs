//! What a finding is about, which pages it has, and its id.

use std::fmt;

use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

use crate::cause::Cause;
use crate::live::LiveChanges;
use crate::record::Facts;
use crate::url::{UrlId, digest};
use crate::watchlist::{Fix, Miss};

const SEGMENT_DIGITS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[derive(Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case", const_into_str)]
pub enum FindingKind {
    Dropped,
    NotIndexed,
    IndexedWithIssues,
    LiveChange,
    Unlisted,
    Watchlist,
}

/// A kind with its cause. This is a stored shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Trouble {
    Dropped(Cause),
    NotIndexed(Cause),
    /// Indexed, but Google cannot read it.
    Unreadable(Cause),
    CanonicalOverruled,
    RichResultsFailing,
    /// Holds the cause that Google will give once it has come.
    LiveChange(Cause),
    RobotsFailing,
    Unlisted,
    Watchlist(Miss),
    /// It had clicks, and has lately left the sitemaps.
    Left(Miss),
}

impl Trouble {
    fn all() -> Vec<Trouble> {
        let mut all = vec![
            Trouble::CanonicalOverruled,
            Trouble::RichResultsFailing,
            Trouble::RobotsFailing,
            Trouble::Unlisted,
        ];
        for &miss in Miss::VARIANTS {
            all.extend([Trouble::Watchlist(miss), Trouble::Left(miss)]);
        }
        for &cause in Cause::VARIANTS {
            all.extend([
                Trouble::Dropped(cause),
                Trouble::NotIndexed(cause),
                Trouble::Unreadable(cause),
                Trouble::LiveChange(cause),
            ]);
        }
        all
    }

    /// The troubles of one page. Counts and lists both go by this.
    pub fn of_page(
        url: &str,
        id: UrlId,
        facts: &Facts,
        live: &LiveChanges,
    ) -> impl Iterator<Item = Trouble> {
        if !facts.is_active() {
            return [None; 6].into_iter().flatten();
        }
        let is_indexed = facts.cause.is_indexed();
        let changed = live.pages.get(&id);
        let troubles = [
            Trouble::of_cause(facts),
            (is_indexed && facts.canonical_overruled).then_some(Trouble::CanonicalOverruled),
            (is_indexed && facts.rich_results_fail).then_some(Trouble::RichResultsFailing),
            changed.map(|page| Trouble::LiveChange(page.cause)),
            live.blocks(id)
                .then_some(Trouble::LiveChange(Cause::RobotsTxt)),
            live.has_failing_robots(url)
                .then_some(Trouble::RobotsFailing),
        ];
        troubles.into_iter().flatten()
    }

    /// The trouble that Google's reason alone stands for.
    pub fn of_cause(facts: &Facts) -> Option<Trouble> {
        match facts.cause {
            Cause::Unchecked | Cause::Indexed => None,
            cause if cause.is_indexed() => Some(Trouble::Unreadable(cause)),
            cause if facts.dropped_at.is_some() || facts.awaits_confirmation => {
                Some(Trouble::Dropped(cause))
            }
            cause => Some(Trouble::NotIndexed(cause)),
        }
    }

    pub fn kind(self) -> FindingKind {
        match self {
            Trouble::Dropped(_) => FindingKind::Dropped,
            Trouble::NotIndexed(_) => FindingKind::NotIndexed,
            Trouble::Unreadable(_) | Trouble::CanonicalOverruled | Trouble::RichResultsFailing => {
                FindingKind::IndexedWithIssues
            }
            Trouble::LiveChange(_) | Trouble::RobotsFailing => FindingKind::LiveChange,
            Trouble::Unlisted => FindingKind::Unlisted,
            Trouble::Watchlist(_) | Trouble::Left(_) => FindingKind::Watchlist,
        }
    }

    pub fn cause(self) -> Option<Cause> {
        match self {
            Trouble::Dropped(cause)
            | Trouble::NotIndexed(cause)
            | Trouble::Unreadable(cause)
            | Trouble::LiveChange(cause) => Some(cause),
            Trouble::CanonicalOverruled | Trouble::RichResultsFailing => Some(Cause::Indexed),
            Trouble::RobotsFailing => Some(Cause::ServerError),
            Trouble::Unlisted => None,
            Trouble::Watchlist(miss) | Trouble::Left(miss) => match miss {
                Miss::NotFound => Some(Cause::NotFound),
                Miss::Blocked => Some(Cause::RobotsTxt),
                Miss::StillIndexed => Some(Cause::Indexed),
                Miss::WrongTarget | Miss::BrokenTarget | Miss::Temporary | Miss::Chain => {
                    Some(Cause::Redirect)
                }
                Miss::NoRedirect | Miss::NotIndexed | Miss::StillFaulty => None,
            },
        }
    }

    /// Otherwise there is one finding for each segment, or for each watchlist.
    pub fn is_of_whole_site(self) -> bool {
        matches!(
            self,
            Trouble::RobotsFailing | Trouble::Unlisted | Trouble::Left(_)
        )
    }

    /// What a list of its pages would wait for, once someone says that it is fixed.
    pub fn fix(self) -> Option<Fix> {
        match self {
            Trouble::Dropped(_) | Trouble::NotIndexed(_) | Trouble::Unreadable(_) => {
                Some(Fix::Indexing)
            }
            Trouble::CanonicalOverruled => Some(Fix::Canonical),
            Trouble::RichResultsFailing => Some(Fix::RichResults),
            Trouble::LiveChange(_) => Some(Fix::LiveChange),
            Trouble::RobotsFailing
            | Trouble::Unlisted
            | Trouble::Watchlist(_)
            | Trouble::Left(_) => None,
        }
    }

    fn code(self) -> String {
        let code = match self {
            Trouble::Dropped(cause) => format!("dropped-{cause}"),
            Trouble::NotIndexed(cause) => format!("out-{cause}"),
            Trouble::Unreadable(cause) => format!("issue-{cause}"),
            Trouble::CanonicalOverruled => "issue-canonical".to_owned(),
            Trouble::RichResultsFailing => "issue-rich-results".to_owned(),
            Trouble::LiveChange(cause) => format!("live-{cause}"),
            Trouble::RobotsFailing => "live-robots-failing".to_owned(),
            Trouble::Unlisted => "unlisted".to_owned(),
            Trouble::Watchlist(miss) => format!("list-{miss}"),
            Trouble::Left(miss) => format!("left-{miss}"),
        };
        code.replace('_', "-")
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Subject {
    pub trouble: Trouble,
    pub segment: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub watchlist: Option<String>,
}

impl Subject {
    pub fn id(&self) -> FindingId {
        FindingId {
            trouble: self.trouble,
            place: self
                .segment
                .as_deref()
                .or(self.watchlist.as_deref())
                .map(segment_digest),
        }
    }
}

/// Stands for a segment's or a watchlist's name in ids and keys.
pub fn segment_digest(name: &str) -> String {
    digest(name.as_bytes())[..SEGMENT_DIGITS].to_owned()
}

/// It follows from the subject, so a finding has its id before anything is stored of it, and has
/// the same one when it comes again.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FindingId {
    pub trouble: Trouble,
    place: Option<String>,
}

impl FindingId {
    pub fn parse(text: &str) -> Option<FindingId> {
        for trouble in Trouble::all() {
            let Some(rest) = text.strip_prefix(&trouble.code()) else {
                continue;
            };
            if rest.is_empty() && trouble.is_of_whole_site() {
                return Some(FindingId {
                    trouble,
                    place: None,
                });
            }
            if let Some(digits) = rest.strip_prefix('-')
                && !trouble.is_of_whole_site()
                && digits.len() == SEGMENT_DIGITS
                && digits.bytes().all(|byte| byte.is_ascii_hexdigit())
            {
                return Some(FindingId {
                    trouble,
                    place: Some(digits.to_owned()),
                });
            }
        }
        None
    }

    /// `name` is a segment's or a watchlist's, as its trouble has it.
    pub fn covers(&self, name: &str) -> bool {
        self.place
            .as_ref()
            .is_none_or(|digits| *digits == segment_digest(name))
    }
}

impl fmt::Display for FindingId {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match &self.place {
            Some(digits) => write!(formatter, "{}-{digits}", self.trouble.code()),
            None => formatter.write_str(&self.trouble.code()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_id_is_a_name_that_reads_back() {
        for trouble in Trouble::all() {
            let segment = (!trouble.is_of_whole_site()).then(|| "/*/商品/".to_owned());
            let id = Subject {
                trouble,
                segment,
                watchlist: None,
            }
            .id();
            let text = id.to_string();
            assert_eq!(FindingId::parse(&text), Some(id));
            assert!(crate::settings::check_name("", &text).is_ok(), "{text}");
        }
        for text in [
            "",
            "dropped-noindex",
            "unlisted-0123abcd",
            "dropped-noindex-0123abc",
        ] {
            assert_eq!(FindingId::parse(text), None, "{text}");
        }
    }
}
