//! Google's reason for a page's status, as a closed set, and the advice that goes with each.

use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

use crate::status::Status;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[derive(Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case", const_into_str)]
pub enum Cause {
    Unchecked,
    Indexed,
    IndexedBlockedByRobots,
    IndexedWithoutContent,
    CrawledNotIndexed,
    DiscoveredNotIndexed,
    UnknownToGoogle,
    Noindex,
    RobotsTxt,
    RemovalRequest,
    Redirect,
    RedirectError,
    Alternate,
    DuplicateNoCanonical,
    DuplicateOtherCanonical,
    NotFound,
    #[serde(rename = "soft_404")]
    #[strum(serialize = "soft_404")]
    Soft404,
    ServerError,
    Unauthorized,
    Forbidden,
    #[serde(rename = "other_4xx")]
    #[strum(serialize = "other_4xx")]
    Other4xx,
    Other,
}

/// What tells the causes of one status apart in Google's `coverageState`. The first match wins.
const PHRASES: [(Status, &str, Cause); 17] = [
    (Status::Indexed, "robots.txt", Cause::IndexedBlockedByRobots),
    (
        Status::Indexed,
        "without content",
        Cause::IndexedWithoutContent,
    ),
    (Status::NotIndexed, "crawled", Cause::CrawledNotIndexed),
    (
        Status::NotIndexed,
        "discovered",
        Cause::DiscoveredNotIndexed,
    ),
    (Status::Blocked, "noindex", Cause::Noindex),
    (Status::Blocked, "robots.txt", Cause::RobotsTxt),
    (Status::Blocked, "removal", Cause::RemovalRequest),
    (Status::Duplicate, "alternate", Cause::Alternate),
    (
        Status::Duplicate,
        "without user",
        Cause::DuplicateNoCanonical,
    ),
    (
        Status::Duplicate,
        "duplicate",
        Cause::DuplicateOtherCanonical,
    ),
    (Status::NotFound, "soft 404", Cause::Soft404),
    (Status::Error, "redirect", Cause::RedirectError),
    (Status::Error, "server error", Cause::ServerError),
    (Status::Error, "5xx", Cause::ServerError),
    (Status::Error, "401", Cause::Unauthorized),
    (Status::Error, "403", Cause::Forbidden),
    (Status::Error, "4xx", Cause::Other4xx),
];

struct Advice {
    label: &'static str,
    explanation: &'static str,
    next_step: &'static str,
}

impl Cause {
    /// The cause that Google's words name, among those that can give this status.
    pub fn of_words(status: Status, words: &str) -> Cause {
        let words = words.to_lowercase();
        for (of_status, phrase, cause) in PHRASES {
            if of_status == status && words.contains(phrase) {
                return cause;
            }
        }
        match status {
            Status::Unchecked => Cause::Unchecked,
            Status::Indexed => Cause::Indexed,
            Status::Unknown => Cause::UnknownToGoogle,
            Status::Redirected => Cause::Redirect,
            Status::NotFound => Cause::NotFound,
            Status::NotIndexed | Status::Blocked | Status::Duplicate | Status::Error => {
                Cause::Other
            }
        }
    }

    pub fn is_indexed(self) -> bool {
        matches!(
            self,
            Cause::Indexed | Cause::IndexedBlockedByRobots | Cause::IndexedWithoutContent
        )
    }

    /// Google has answered, and the page is not in its index.
    pub fn is_out(self) -> bool {
        !self.is_indexed() && self != Cause::Unchecked
    }

    pub fn label(self) -> &'static str {
        self.advice().label
    }

    pub fn explanation(self) -> &'static str {
        self.advice().explanation
    }

    pub fn next_step(self) -> &'static str {
        self.advice().next_step
    }

    fn advice(self) -> Advice {
        match self {
            Cause::Unchecked => Advice {
                label: "Unchecked",
                explanation: "We have not asked Google yet.",
                next_step: "Wait for its turn, or check it now.",
            },
            Cause::Indexed => Advice {
                label: "Indexed",
                explanation: "The page is in Google's index and can appear in results.",
                next_step: "Nothing to do.",
            },
            Cause::IndexedBlockedByRobots => Advice {
                label: "Indexed, but blocked by robots.txt",
                explanation: "Google lists the address but may not read the page, so its result has no proper snippet.",
                next_step: "Allow it in robots.txt. If it should not be found, allow it and add noindex.",
            },
            Cause::IndexedWithoutContent => Advice {
                label: "Indexed without content",
                explanation: "Google lists the address, but found nothing on the page that it could read.",
                next_step: "Run Search Console's live test, and see what the server or CDN gives Googlebot.",
            },
            Cause::CrawledNotIndexed => Advice {
                label: "Crawled, not indexed",
                explanation: "Google read the page and chose to leave it out, most often as thin or too like another.",
                next_step: "Make it more useful than its near copies, link to it from indexed pages, then request indexing.",
            },
            Cause::DiscoveredNotIndexed => Advice {
                label: "Discovered, not indexed",
                explanation: "Google knows the address, but has not yet found it worth a visit.",
                next_step: "Link to it from busy pages, and spare Google needless addresses and slow replies.",
            },
            Cause::UnknownToGoogle => Advice {
                label: "Unknown to Google",
                explanation: "Google has never seen this address, or has forgotten it.",
                next_step: "Link to it from an indexed page, and check that Search Console has your sitemap.",
            },
            Cause::Noindex => Advice {
                label: "Excluded by noindex",
                explanation: "A robots meta tag or an X-Robots-Tag header tells Google to leave the page out.",
                next_step: "Remove the noindex rule if the page should be found; otherwise take it out of the sitemap.",
            },
            Cause::RobotsTxt => Advice {
                label: "Blocked by robots.txt",
                explanation: "A rule in robots.txt forbids Google to fetch the page.",
                next_step: "Lift the rule if the page should be found; otherwise take it out of the sitemap.",
            },
            Cause::RemovalRequest => Advice {
                label: "Removed on request",
                explanation: "Someone used Search Console's removal tool to hide the page.",
                next_step: "Cancel the request under Removals in Search Console, or take the page out of the sitemap.",
            },
            Cause::Redirect => Advice {
                label: "Page with redirect",
                explanation: "The address redirects, so Google indexes its target instead.",
                next_step: "List the target in the sitemap, or remove the redirect if it is a mistake.",
            },
            Cause::RedirectError => Advice {
                label: "Redirect error",
                explanation: "The address redirects in a loop, through too many steps, or to an address that is malformed.",
                next_step: "Make it redirect once, straight to a page that answers 200.",
            },
            Cause::Alternate => Advice {
                label: "Alternate page",
                explanation: "The page names another address as its canonical, and Google agrees.",
                next_step: "List the canonical in the sitemap instead, or mend the tag if this page should be found itself.",
            },
            Cause::DuplicateNoCanonical => Advice {
                label: "Duplicate, no canonical",
                explanation: "Google takes the page for a copy of another, and the page names no canonical.",
                next_step: "Add a canonical tag that names the version you want, or make the pages differ.",
            },
            Cause::DuplicateOtherCanonical => Advice {
                label: "Duplicate, other canonical",
                explanation: "Google indexes another address as the main version, against the page's own canonical.",
                next_step: "Compare the two canonicals, and point links and the sitemap at the one you want.",
            },
            Cause::NotFound => Advice {
                label: "Not found (404)",
                explanation: "The server told Google that the page does not exist.",
                next_step: "Restore or redirect the page, or take it out of the sitemap.",
            },
            Cause::Soft404 => Advice {
                label: "Soft 404",
                explanation: "The page answers 200, but looks empty or like an error to Google.",
                next_step: "Give it real content that loads without an error, or answer 404 and take it out of the sitemap.",
            },
            Cause::ServerError => Advice {
                label: "Server error (5xx)",
                explanation: "The server failed when Google asked for the page.",
                next_step: "Look for Googlebot's requests in the server and firewall logs.",
            },
            Cause::Unauthorized => Advice {
                label: "Needs a login (401)",
                explanation: "The server asked Google to sign in.",
                next_step: "Open the page to everyone, or take it out of the sitemap.",
            },
            Cause::Forbidden => Advice {
                label: "Forbidden (403)",
                explanation: "The server refused Google, most often through a firewall or bot protection.",
                next_step: "Let verified Googlebot through the firewall or CDN.",
            },
            Cause::Other4xx => Advice {
                label: "Other 4xx error",
                explanation: "The server refused the request with a 4xx status other than 401, 403 or 404.",
                next_step: "Find the status that Googlebot got in the server's log, and mend its cause.",
            },
            Cause::Other => Advice {
                label: "Another reason",
                explanation: "Google keeps the page out for a reason that we have no name for.",
                next_step: "Read Google's own words on the URL's page, and inspect it in Search Console.",
            },
        }
    }
}
