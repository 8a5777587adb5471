//! How large a finding is.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Size {
    pub urls: u64,
    /// In 28 days.
    pub clicks: u64,
}

impl Size {
    pub(super) fn add_page(&mut self, clicks: u32) {
        self.urls += 1;
        self.clicks += u64::from(clicks);
    }

    pub fn exceeds(self, other: Size) -> bool {
        self.urls > other.urls || self.clicks > other.clicks
    }

    /// Twice the pages or twice the clicks, and more than a handful of either.
    pub fn is_markedly_worse_than(self, before: Size) -> bool {
        self.urls >= before.urls + before.urls.max(5)
            || self.clicks >= before.clicks + before.clicks.max(100)
    }
}

/// With the pages that nobody has looked at yet. The bounds are of a 95% interval.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SizeEstimate {
    pub likely: Size,
    pub low: Size,
    pub high: Size,
}
