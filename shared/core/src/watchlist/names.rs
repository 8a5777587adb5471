//! The words of watchlists. All of these are stored.

use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

/// A list that is replaced gets a new one, so that what is left of the old list counts nowhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ListId(pub u32);

impl ListId {
    /// The pages that had clicks and have lately left the sitemaps.
    pub const LEAVERS: ListId = ListId(0);
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[derive(Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case", const_into_str)]
pub enum Expectation {
    #[default]
    Indexed,
    Gone,
    Redirect,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[derive(Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case", const_into_str)]
pub enum Outcome {
    Unchecked,
    Met,
    AwaitingCrawl,
    NotMet,
    WrongTarget,
}

/// What a person has to mend, whether Google or a live check has seen it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[derive(Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case", const_into_str)]
pub enum Miss {
    NotFound,
    NoRedirect,
    WrongTarget,
    BrokenTarget,
    Blocked,
    Temporary,
    Chain,
    StillIndexed,
    NotIndexed,
    StillFaulty,
}

/// What a list that was made from a finding waits to see mended.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fix {
    Indexing,
    Canonical,
    RichResults,
    LiveChange,
}

impl Expectation {
    pub fn label(self) -> &'static str {
        match self {
            Expectation::Indexed => "Should be indexed",
            Expectation::Gone => "Should be gone",
            Expectation::Redirect => "Should redirect",
        }
    }
}

impl Outcome {
    pub fn label(self) -> &'static str {
        match self {
            Outcome::Unchecked => "Not inspected yet",
            Outcome::Met => "As expected",
            Outcome::AwaitingCrawl => "No new crawl seen yet",
            Outcome::NotMet => "Google came; still wrong",
            Outcome::WrongTarget => "Wrong target",
        }
    }
}

impl Miss {
    /// A chain and a temporary redirect do lead to the right page.
    pub fn is_grave(self) -> bool {
        !matches!(self, Miss::Temporary | Miss::Chain)
    }

    pub fn label(self) -> &'static str {
        match self {
            Miss::NotFound => "Not found",
            Miss::NoRedirect => "No redirect",
            Miss::WrongTarget => "Wrong target",
            Miss::BrokenTarget => "Broken target",
            Miss::Blocked => "Blocked by robots.txt",
            Miss::Temporary => "Temporary redirect",
            Miss::Chain => "Chain of redirects",
            Miss::StillIndexed => "Still indexed",
            Miss::NotIndexed => "Not indexed",
            Miss::StillFaulty => "Not mended",
        }
    }
}
