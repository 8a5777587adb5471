//! Google's answer about one URL, and the status that we read from it.

use serde::{Deserialize, Serialize};

use crate::cause::Cause;
use crate::is_default;
use crate::status::Status;
use crate::time::Time;
use crate::url::same_page;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    pub status: Status,
    /// Google's own `verdict`, such as `PASS`.
    pub verdict: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub coverage: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub crawled_at: Option<Time>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub google_canonical: Option<Canonical>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub user_canonical: Option<Canonical>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rich_results: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub link: Option<String>,
    /// What Google's enums say, where its words say otherwise or nothing. Read [`Verdict::cause`].
    #[serde(rename = "cause", default, skip_serializing_if = "is_default")]
    pub cause_by_enums: Option<Cause>,
    /// Follows from `rich_results`. Format 1 did not count it, so the counter goes by this field.
    #[serde(default, skip_serializing_if = "is_default")]
    pub rich_results_fail: bool,
}

/// Most pages are their own canonical; not repeating the address keeps their record under 1 KB.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Canonical {
    Own,
    Other(String),
}

impl Canonical {
    pub fn address<'a>(&'a self, url: &'a str) -> &'a str {
        match self {
            Canonical::Own => url,
            Canonical::Other(other) => other,
        }
    }
}

impl Verdict {
    pub fn cause(&self) -> Cause {
        if let Some(cause) = self.cause_by_enums {
            return cause;
        }
        let cause = Cause::of_words(self.status, self.coverage.as_deref().unwrap_or_default());
        if cause != Cause::Other || self.status != Status::Duplicate {
            return cause;
        }
        match &self.user_canonical {
            None => Cause::DuplicateNoCanonical,
            Some(_) if self.canonical_overruled() => Cause::DuplicateOtherCanonical,
            Some(_) => Cause::Alternate,
        }
    }

    pub fn note_failing_rich_results(&mut self) {
        self.rich_results_fail = self.rich_results.as_deref() == Some("FAIL");
    }
    /// Makes canonicals equal that differ from `url`, or from each other, only in spelling.
    pub fn unify_canonicals(&mut self, url: &str) {
        for canonical in [&mut self.google_canonical, &mut self.user_canonical]
            .into_iter()
            .flatten()
        {
            if same_page(url, canonical.address(url)) {
                *canonical = Canonical::Own;
            }
        }
        if let (Some(google), Some(user)) = (&self.google_canonical, &mut self.user_canonical)
            && same_page(google.address(url), user.address(url))
        {
            *user = google.clone();
        }
    }

    pub fn is_discovered(&self) -> bool {
        self.cause() == Cause::DiscoveredNotIndexed
    }

    /// Google has not fetched the page, whether or not it admits to knowing it.
    pub fn awaits_crawl(&self) -> bool {
        self.status == Status::Unknown || self.is_discovered()
    }

    /// Google chose a canonical other than the one the page names (itself, if it names none).
    pub fn canonical_overruled(&self) -> bool {
        let wanted = self.user_canonical.as_ref().unwrap_or(&Canonical::Own);
        self.status != Status::Redirected
            && self
                .google_canonical
                .as_ref()
                .is_some_and(|chosen| chosen != wanted)
    }

    /// Whether the history should keep this answer. The link differs on every call.
    pub fn differs_from(&self, other: &Verdict) -> bool {
        *self
            != Verdict {
                link: self.link.clone(),
                ..other.clone()
            }
    }
}
