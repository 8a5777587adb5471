//! What a finding about a watchlist says.

use crate::watchlist::Miss;

pub(super) fn what_of(miss: Miss, pages: u64) -> String {
    let (one, many, rest) = match miss {
        Miss::NotFound => ("answers", "answer", "\"not found\", with no redirect"),
        Miss::NoRedirect => ("lacks", "lack", "a redirect"),
        Miss::WrongTarget => ("redirects", "redirect", "to the wrong page"),
        Miss::BrokenTarget => ("redirects", "redirect", "to a page that cannot be indexed"),
        Miss::Blocked => ("falls", "fall", "under a Disallow in robots.txt"),
        Miss::Temporary => ("redirects", "redirect", "only temporarily"),
        Miss::Chain => ("redirects", "redirect", "in several steps"),
        Miss::StillIndexed => ("is", "are", "in Google after a new crawl"),
        Miss::NotIndexed => ("is", "are", "out of Google after a new crawl"),
        Miss::StillFaulty => ("fails", "fail", "the check of the fix"),
    };
    format!("{} {rest}", if pages == 1 { one } else { many })
}

pub(super) fn why(miss: Miss) -> &'static str {
    match miss {
        Miss::NotFound => "Google drops such a page, and nothing inherits its ranking.",
        Miss::NoRedirect => "Google goes on treating the old address as a page of its own.",
        Miss::WrongTarget => {
            "Google treats a redirect to an unrelated page, such as the home page, like \"not found\"."
        }
        Miss::BrokenTarget => "The old page's ranking has nowhere to go.",
        Miss::Blocked => "Google cannot see a redirect on a page that it may not fetch.",
        Miss::Temporary => "After a 302 or a 307, Google may keep the old address in its index.",
        Miss::Chain => "Each step slows visitors and crawlers, and can be lost by itself.",
        Miss::StillIndexed => "Google has been back since the change, and has kept them.",
        Miss::NotIndexed => "Google has been back since the change, and has left them out.",
        Miss::StillFaulty => "The live site, or Google's latest crawl, still shows a fault.",
    }
}

pub fn next_step(miss: Miss) -> &'static str {
    match miss {
        Miss::NotFound | Miss::NoRedirect => {
            "Add a 301 from each to its target, the costliest first."
        }
        Miss::WrongTarget => {
            "Point each redirect at its target. Where the redirect is right and the list is not, upload the list again."
        }
        Miss::BrokenTarget => "Mend each target, or redirect to a page that can be indexed.",
        Miss::Blocked => "Let Googlebot fetch the old addresses in robots.txt.",
        Miss::Temporary => "Make the redirects 301 or 308.",
        Miss::Chain => "Point each redirect straight at its target.",
        Miss::StillIndexed => {
            "Make them answer 404 or 410, or add noindex, and do not block them in robots.txt."
        }
        Miss::NotIndexed => "Open their list: each page has Google's reason, with its next step.",
        Miss::StillFaulty => "Open their list: each page shows what we saw on it.",
    }
}

pub(super) const NEXT_STEP_FOR_LEAVERS: &str = "Redirect each to its closest page with a 301, or bring it back. \
    If they are meant to be gone, accept this finding or put them on a watchlist that expects it.";
