//! Google's answer about one URL, and the status that we read from it.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::text::clip;
use crate::time::{Time, whole_seconds};
use crate::url::same_page;

crate::named_enum! {
    pub enum Status {
        Indexed = "indexed",
        NotIndexed = "not_indexed",
        Unknown = "unknown",
        Redirected = "redirected",
        Blocked = "blocked",
        Duplicate = "duplicate",
        NotFound = "not_found",
        Error = "error",
        Unchecked = "unchecked",
    }
}

impl Status {
    /// Google has answered, and the page is not in its index.
    pub fn is_out(self) -> bool {
        !matches!(self, Status::Indexed | Status::Unchecked)
    }

    pub fn label(self) -> &'static str {
        self.wording().0
    }

    pub fn meaning(self) -> &'static str {
        self.wording().1
    }

    pub fn next_step(self) -> &'static str {
        self.wording().2
    }

    fn wording(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Status::Indexed => (
                "Indexed",
                "The page is in Google's index and can appear in results.",
                "Nothing to do.",
            ),
            Status::NotIndexed => (
                "Not indexed",
                "Google knows the page, but has not crawled it yet or has chosen not to index it.",
                "Make it more useful than its near copies, link to it from indexed pages, then request indexing.",
            ),
            Status::Unknown => (
                "Unknown to Google",
                "Google has never seen this address, or has forgotten it.",
                "Link to it from an indexed page, and check that Search Console has your sitemap.",
            ),
            Status::Redirected => (
                "Redirected",
                "The address redirects, so Google indexes its target instead.",
                "List the target in the sitemap, or remove the redirect if it is a mistake.",
            ),
            Status::Blocked => (
                "Blocked",
                "A noindex rule, robots.txt or a removal request keeps the page out.",
                "Lift the rule if the page should be found; otherwise take it out of the sitemap.",
            ),
            Status::Duplicate => (
                "Duplicate",
                "Google indexes another address as the main version of this page.",
                "Compare the two canonicals, and point links and the sitemap at the one you want.",
            ),
            Status::NotFound => (
                "Not found",
                "Google got a 404, or a page that looks like one.",
                "Restore or redirect the page, or take it out of the sitemap.",
            ),
            Status::Error => (
                "Fetch error",
                "Google could not fetch the page.",
                "Look for Googlebot's requests in the server and firewall logs.",
            ),
            Status::Unchecked => (
                "Unchecked",
                "We have not asked Google yet.",
                "Wait for its turn, or check it now.",
            ),
        }
    }
}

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
    /// `None` for a reply without a verdict: a failure, which must never change a status.
    pub fn read(url: &str, reply: &Value) -> Option<Verdict> {
        let result = &reply["inspectionResult"];
        let index = &result["indexStatusResult"];
        let text = |value: &Value, limit| {
            value
                .as_str()
                .filter(|it| !it.is_empty())
                .map(|it| clip(it, limit))
        };
        let canonical = |name: &str| text(&index[name], 4096).map(Canonical::Other);
        let verdict = text(&index["verdict"], 40)
            .filter(|it| matches!(&**it, "PASS" | "NEUTRAL" | "FAIL" | "PARTIAL"))?;
        let crawled_at = index["lastCrawlTime"]
            .as_str()
            .and_then(|it| it.parse::<Time>().ok());
        let mut read = Verdict {
            status: Status::Indexed,
            verdict,
            coverage: text(&index["coverageState"], 200),
            crawled_at: crawled_at
                .filter(|time| time.timestamp() > 0)
                .map(whole_seconds),
            google_canonical: canonical("googleCanonical"),
            user_canonical: canonical("userCanonical"),
            rich_results: text(&result["richResultsResult"]["verdict"], 40),
            link: text(&result["inspectionResultLink"], 4096)
                .filter(|link| link.starts_with("https://")),
        };
        read.unify_canonicals(url);
        if read.verdict != "PASS" {
            let unexplained = match read.google_canonical {
                Some(Canonical::Other(_)) => Status::Duplicate,
                _ if read.verdict == "FAIL" => Status::Error,
                _ => Status::NotIndexed,
            };
            read.status = by_enums(index)
                .or_else(|| by_text(read.coverage.as_deref()?))
                .unwrap_or(unexplained);
        }
        Some(read)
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
        let says_so = self
            .coverage
            .as_deref()
            .is_some_and(|words| words.to_lowercase().starts_with("discovered"));
        self.status == Status::NotIndexed && says_so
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

fn by_enums(index: &Value) -> Option<Status> {
    let field = |name: &str| index[name].as_str().unwrap_or_default();
    match field("pageFetchState") {
        "NOT_FOUND" | "SOFT_404" => Some(Status::NotFound),
        "BLOCKED_ROBOTS_TXT" => Some(Status::Blocked),
        "ACCESS_DENIED"
        | "ACCESS_FORBIDDEN"
        | "BLOCKED_4XX"
        | "SERVER_ERROR"
        | "REDIRECT_ERROR"
        | "INTERNAL_CRAWL_ERROR"
        | "INVALID_URL" => Some(Status::Error),
        _ if field("robotsTxtState") == "DISALLOWED"
            || field("indexingState").starts_with("BLOCKED_") =>
        {
            Some(Status::Blocked)
        }
        _ => None,
    }
}

fn by_text(coverage: &str) -> Option<Status> {
    const PHRASES: [(Status, &[&str]); 7] = [
        (Status::Unknown, &["unknown to google"]),
        (Status::NotIndexed, &["currently not indexed"]),
        (Status::Duplicate, &["duplicate", "alternate page"]),
        (Status::NotFound, &["404"]),
        (Status::Error, &["error", "4xx", "401", "403", "anomaly"]),
        (Status::Redirected, &["redirect"]),
        (Status::Blocked, &["noindex", "robots.txt", "removal tool"]),
    ];
    let folded = coverage.to_lowercase();
    PHRASES
        .iter()
        .find(|(_, phrases)| phrases.iter().any(|phrase| folded.contains(phrase)))
        .map(|found| found.0)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn status(index: Value) -> Option<Status> {
        Verdict::read(
            "https://a.com/",
            &json!({"inspectionResult": {"indexStatusResult": index}}),
        )
        .map(|it| it.status)
    }

    #[test]
    fn the_verdict_beats_the_enums_which_beat_the_text() {
        assert_eq!(
            status(json!({"verdict": "PASS", "robotsTxtState": "DISALLOWED"})),
            Some(Status::Indexed)
        );
        let mixed = json!({"verdict": "NEUTRAL", "pageFetchState": "SOFT_404", "coverageState": "Page with redirect"});
        assert_eq!(status(mixed), Some(Status::NotFound));
        for (text, expected) in [
            ("Submitted and indexed", Status::NotIndexed),
            ("Discovered - currently not indexed", Status::NotIndexed),
            ("URL is unknown to Google", Status::Unknown),
            ("Page with redirect", Status::Redirected),
            ("Redirect error", Status::Error),
            (
                "Alternate page with proper canonical tag",
                Status::Duplicate,
            ),
            ("Excluded by ‘noindex’ tag", Status::Blocked),
            ("Blocked by page removal tool", Status::Blocked),
            ("Blocked due to access forbidden (403)", Status::Error),
            ("Submitted URL seems to be a Soft 404", Status::NotFound),
        ] {
            assert_eq!(
                status(json!({"verdict": "NEUTRAL", "coverageState": text})),
                Some(expected),
                "{text}"
            );
        }
    }

    #[test]
    fn a_reply_without_a_verdict_is_no_verdict() {
        for index in [
            json!(null),
            json!({"coverageState": "Soft 404"}),
            json!({"verdict": "VERDICT_UNSPECIFIED"}),
        ] {
            assert_eq!(status(index), None);
        }
    }
}
