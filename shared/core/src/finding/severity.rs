//! How grave a finding is. The manual states this rule, in docs/findings.md.

use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

use super::size::Size;
use crate::cause::Cause;
use crate::trouble::Trouble;
use crate::watchlist::Miss;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[derive(Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case", const_into_str)]
pub enum Severity {
    Notice,
    Warning,
    Critical,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Stakes {
    pub trouble: Trouble,
    pub size: Size,
    /// Or its list's.
    pub segment_pages: u64,
    pub site_pages: u64,
    pub site_clicks: u64,
    /// Pages with the same trouble in all segments: a fault of the whole site is no less for being cut up.
    pub alike_on_site: u64,
    pub is_mostly_out: bool,
}

impl Stakes {
    pub fn severity(self) -> Severity {
        if self.is_critical() {
            Severity::Critical
        } else if self.is_warning() {
            Severity::Warning
        } else {
            Severity::Notice
        }
    }

    fn is_critical(self) -> bool {
        let is_costly = self.size.clicks >= 10_000 || self.has_clicks(10, 100);
        let is_grave = is_costly || self.has_site(50, 1);
        match self.trouble {
            // These pages still earn their clicks.
            Trouble::CanonicalOverruled | Trouble::RichResultsFailing | Trouble::Unlisted => false,
            Trouble::NotIndexed(_) => is_grave,
            // The finding that was said to be fixed is still open, and as grave as it was.
            Trouble::Watchlist(Miss::StillIndexed | Miss::StillFaulty) => false,
            Trouble::Watchlist(miss) => is_costly && miss.is_grave(),
            // Their owner has taken them out of the sitemaps, and most likely knows.
            Trouble::Left(_) => false,
            _ => {
                is_grave
                    || self.has_site(25, 3)
                    || (self.has_segment(50, 10) && self.size.clicks >= 100)
            }
        }
    }

    fn is_warning(self) -> bool {
        let Size { urls, clicks } = self.size;
        let is_costly = clicks >= 1000 || self.has_clicks(1, 10);
        let is_widespread = self.has_segment(10, 3) || self.has_site(5, 1);
        match self.trouble {
            Trouble::Unlisted => self.has_clicks(25, 1000),
            Trouble::Left(_) => is_costly,
            Trouble::Watchlist(Miss::Chain | Miss::NotIndexed) => {
                is_costly || self.has_segment(10, 1)
            }
            // Someone has asked to hear of exactly this.
            Trouble::Watchlist(_) => true,
            // Google leaves out part of nearly every site.
            Trouble::NotIndexed(_) => {
                is_costly
                    || self.has_segment(50, 10)
                    || self.has_site(20, 3)
                    || (self.is_mostly_out && self.has_segment(10, 1))
            }
            // Shops take single pages down every day.
            Trouble::LiveChange(Cause::NotFound | Cause::Soft404 | Cause::Redirect) => {
                is_costly || is_widespread || urls >= 3
            }
            Trouble::LiveChange(Cause::RobotsTxt) | Trouble::RobotsFailing => true,
            Trouble::LiveChange(_) => is_widespread || urls >= 2 || clicks > 0,
            Trouble::Dropped(_) => is_costly || is_widespread,
            Trouble::Unreadable(_) | Trouble::CanonicalOverruled | Trouble::RichResultsFailing => {
                is_costly || is_widespread || urls >= 100
            }
        }
    }

    fn has_clicks(self, percent: u64, at_least: u64) -> bool {
        self.size.clicks >= at_least && self.size.clicks * 100 >= self.site_clicks * percent
    }

    fn has_segment(self, percent: u64, at_least: u64) -> bool {
        self.size.urls >= at_least && self.size.urls * 100 >= self.segment_pages * percent
    }

    /// A stray page does not become grave because another segment has the same trouble.
    fn has_site(self, percent: u64, at_least: u64) -> bool {
        let is_own_share = self.size.urls * 100 >= self.site_pages * percent;
        let is_part_of_it =
            self.has_segment(10, 1) && self.alike_on_site * 100 >= self.site_pages * percent;
        self.alike_on_site >= at_least && (is_own_share || is_part_of_it)
    }
}

#[cfg(test)]
mod tests {
    use super::Severity::{Critical, Notice, Warning};
    use super::*;

    #[test]
    fn severity_follows_clicks_and_shares() {
        let dropped = Trouble::Dropped(Cause::Noindex);
        let never = Trouble::NotIndexed(Cause::CrawledNotIndexed);
        // On a site of 10,000 pages and 500,000 clicks, in a segment of 1,000.
        let cases = [
            (dropped, 2, 40, 2, Notice),
            (dropped, 1, 1000, 1, Warning),
            (dropped, 100, 0, 100, Warning),
            (dropped, 20, 10_000, 20, Critical),
            (dropped, 500, 100, 500, Critical),
            (dropped, 100, 0, 2500, Critical),
            (dropped, 2, 0, 5000, Notice),
            (never, 300, 0, 300, Notice),
            (never, 500, 0, 500, Warning),
            (never, 1000, 0, 10_000, Critical),
            (never, 20, 33_600, 20, Critical),
            (Trouble::RichResultsFailing, 901, 90_000, 901, Warning),
            (Trouble::LiveChange(Cause::NotFound), 1, 40, 1, Notice),
            (Trouble::LiveChange(Cause::Noindex), 1, 40, 1, Warning),
            (Trouble::LiveChange(Cause::RobotsTxt), 1, 0, 1, Warning),
            (Trouble::Unlisted, 900, 90_000, 900, Notice),
        ];
        for (trouble, urls, clicks, alike_on_site, expected) in cases {
            let stakes = Stakes {
                trouble,
                size: Size { urls, clicks },
                segment_pages: 1000,
                site_pages: 10_000,
                site_clicks: 500_000,
                alike_on_site,
                is_mostly_out: false,
            };
            assert_eq!(stakes.severity(), expected, "{stakes:?}");
        }
    }
}
