//! The links between the pages of a long list.

use indexwatch_api::paging::CountedPage;

/// Where a page stands in its list, and the ways on from it.
pub struct Pager {
    pub skipped: u64,
    pub shown: u64,
    pub total: u64,
    pub previous: Option<String>,
    pub next: Option<String>,
}

impl Pager {
    /// For a list that is paged by cursor. `link` gives the address of the page that starts at a place.
    pub fn of<T>(page: &CountedPage<T>, link: impl Fn(Option<String>) -> Option<String>) -> Pager {
        Pager {
            skipped: page.skipped,
            shown: page.items.len() as u64,
            total: page.total,
            previous: link(page.previous.clone()),
            next: link(page.next.clone()),
        }
    }

    /// For a list that is paged by number. `link` gives the address that skips so many.
    pub fn numbered(
        skipped: usize,
        page_size: usize,
        total: usize,
        link: impl Fn(usize) -> String,
    ) -> Pager {
        let end = total.min(skipped.saturating_add(page_size));
        Pager {
            skipped: skipped as u64,
            shown: end.saturating_sub(skipped) as u64,
            total: total as u64,
            previous: if skipped > 0 {
                Some(link(skipped.saturating_sub(page_size)))
            } else {
                None
            },
            next: if end < total { Some(link(end)) } else { None },
        }
    }
}
