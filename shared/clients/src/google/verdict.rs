//! Reads Google's reply to an inspection. Its verdict decides first, then its enums, and its text last.

use indexwatch_core::cause::Cause;
use indexwatch_core::status::Status;
use indexwatch_core::text::clip;
use indexwatch_core::time::Time;
use indexwatch_core::time::whole_seconds;
use indexwatch_core::verdict::{Canonical, Verdict};
use serde_json::Value;

/// `None` for a reply without a verdict: a failure, which must never change a status.
pub fn read_verdict(url: &str, reply: &Value) -> Option<Verdict> {
    let result = &reply["inspectionResult"];
    let index = &result["indexStatusResult"];
    let word = text(&index["verdict"], 40)?;
    if !matches!(word.as_str(), "PASS" | "NEUTRAL" | "FAIL" | "PARTIAL") {
        return None;
    }
    let crawled_at = index["lastCrawlTime"]
        .as_str()
        .and_then(|time| time.parse::<Time>().ok());
    let mut verdict = Verdict {
        status: Status::Indexed,
        verdict: word,
        coverage: text(&index["coverageState"], 200),
        crawled_at: crawled_at
            .filter(|time| time.timestamp() > 0)
            .map(whole_seconds),
        google_canonical: text(&index["googleCanonical"], 4096).map(Canonical::Other),
        user_canonical: text(&index["userCanonical"], 4096).map(Canonical::Other),
        rich_results: text(&result["richResultsResult"]["verdict"], 40),
        link: text(&result["inspectionResultLink"], 4096)
            .filter(|link| link.starts_with("https://")),
        cause_by_enums: None,
        rich_results_fail: false,
    };
    verdict.unify_canonicals(url);
    verdict.note_failing_rich_results();
    let mut cause = None;
    if verdict.verdict == "PASS" {
        if is_blocked_by_robots(index) {
            cause = Some(Cause::IndexedBlockedByRobots);
        }
    } else if let Some((status, by_enums)) = by_enums(index) {
        verdict.status = status;
        cause = by_enums;
    } else {
        let unexplained = match verdict.google_canonical {
            Some(Canonical::Other(_)) => Status::Duplicate,
            _ if verdict.verdict == "FAIL" => Status::Error,
            _ => Status::NotIndexed,
        };
        verdict.status = verdict
            .coverage
            .as_deref()
            .and_then(by_text)
            .unwrap_or(unexplained);
    }
    // It is stored only where Google's words would mislead, which keeps the record small.
    if cause != Some(verdict.cause()) {
        verdict.cause_by_enums = cause;
    }
    Some(verdict)
}

fn text(value: &Value, limit: usize) -> Option<String> {
    let text = value.as_str().filter(|text| !text.is_empty())?;
    Some(clip(text, limit))
}

fn is_blocked_by_robots(index: &Value) -> bool {
    index["robotsTxtState"] == "DISALLOWED"
        || index["pageFetchState"] == "BLOCKED_ROBOTS_TXT"
        || index["indexingState"] == "BLOCKED_BY_ROBOTS_TXT"
}

/// The status of a page that is not indexed, with its cause if the enums name that too.
fn by_enums(index: &Value) -> Option<(Status, Option<Cause>)> {
    let field = |name: &str| index[name].as_str().unwrap_or_default();
    let (status, cause) = match (field("pageFetchState"), field("indexingState")) {
        ("NOT_FOUND", _) => (Status::NotFound, Cause::NotFound),
        ("SOFT_404", _) => (Status::NotFound, Cause::Soft404),
        ("ACCESS_DENIED", _) => (Status::Error, Cause::Unauthorized),
        ("ACCESS_FORBIDDEN", _) => (Status::Error, Cause::Forbidden),
        ("BLOCKED_4XX", _) => (Status::Error, Cause::Other4xx),
        ("SERVER_ERROR", _) => (Status::Error, Cause::ServerError),
        ("REDIRECT_ERROR", _) => (Status::Error, Cause::RedirectError),
        ("INTERNAL_CRAWL_ERROR" | "INVALID_URL", _) => return Some((Status::Error, None)),
        _ if is_blocked_by_robots(index) => (Status::Blocked, Cause::RobotsTxt),
        (_, "BLOCKED_BY_META_TAG" | "BLOCKED_BY_HTTP_HEADER") => (Status::Blocked, Cause::Noindex),
        (_, state) if state.starts_with("BLOCKED_") => return Some((Status::Blocked, None)),
        _ => return None,
    };
    Some((status, Some(cause)))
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
        read_verdict(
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

    fn cause(index: Value) -> String {
        let reply = json!({"inspectionResult": {"indexStatusResult": index}});
        read_verdict("https://a.com/", &reply)
            .unwrap()
            .cause()
            .to_string()
    }

    #[test]
    fn each_of_googles_wordings_has_its_cause() {
        for (verdict, words, expected) in [
            ("PASS", "Indexed, not submitted in sitemap", "indexed"),
            (
                "PASS",
                "Indexed, though blocked by robots.txt",
                "indexed_blocked_by_robots",
            ),
            (
                "PASS",
                "Page indexed without content",
                "indexed_without_content",
            ),
            (
                "NEUTRAL",
                "Crawled - currently not indexed",
                "crawled_not_indexed",
            ),
            (
                "NEUTRAL",
                "Discovered – currently not indexed",
                "discovered_not_indexed",
            ),
            ("NEUTRAL", "URL is unknown to Google", "unknown_to_google"),
            ("NEUTRAL", "Page with redirect", "redirect"),
            (
                "NEUTRAL",
                "Duplicate without user-selected canonical",
                "duplicate_no_canonical",
            ),
            (
                "NEUTRAL",
                "Duplicate, Google chose different canonical than user",
                "duplicate_other_canonical",
            ),
            (
                "NEUTRAL",
                "Duplicate, submitted URL not selected as canonical",
                "duplicate_other_canonical",
            ),
            (
                "NEUTRAL",
                "Alternate page with proper canonical tag",
                "alternate",
            ),
            ("NEUTRAL", "Excluded by ‘noindex’ tag", "noindex"),
            ("FAIL", "Submitted URL marked 'noindex'", "noindex"),
            ("NEUTRAL", "Blocked by robots.txt", "robots_txt"),
            ("NEUTRAL", "Blocked by page removal tool", "removal_request"),
            ("NEUTRAL", "Not found (404)", "not_found"),
            ("FAIL", "Submitted URL seems to be a Soft 404", "soft_404"),
            ("FAIL", "Server error (5xx)", "server_error"),
            ("FAIL", "Redirect error", "redirect_error"),
            (
                "FAIL",
                "Blocked due to unauthorized request (401)",
                "unauthorized",
            ),
            ("FAIL", "Blocked due to access forbidden (403)", "forbidden"),
            ("FAIL", "URL blocked due to other 4xx issue", "other_4xx"),
            ("FAIL", "Crawl anomaly", "other"),
            ("NEUTRAL", "Something new", "other"),
        ] {
            assert_eq!(
                cause(json!({"verdict": verdict, "coverageState": words})),
                expected,
                "{words}"
            );
        }
    }

    #[test]
    fn the_enums_name_the_cause_whatever_the_words() {
        for (verdict, field, value, expected) in [
            (
                "PASS",
                "robotsTxtState",
                "DISALLOWED",
                "indexed_blocked_by_robots",
            ),
            ("NEUTRAL", "robotsTxtState", "DISALLOWED", "robots_txt"),
            (
                "NEUTRAL",
                "indexingState",
                "BLOCKED_BY_HTTP_HEADER",
                "noindex",
            ),
            ("NEUTRAL", "pageFetchState", "SOFT_404", "soft_404"),
            ("FAIL", "pageFetchState", "ACCESS_FORBIDDEN", "forbidden"),
            ("FAIL", "pageFetchState", "INVALID_URL", "other"),
        ] {
            let index =
                json!({"verdict": verdict, "coverageState": "Not found (404)", field: value});
            assert_eq!(cause(index), expected, "{value}");
        }
    }
}
