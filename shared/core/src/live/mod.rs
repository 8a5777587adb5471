//! Live checks: which of a site's pages to fetch, what a reply means, and what has changed.

mod allowance;
mod changes;
mod look;
mod panel;

pub use allowance::Allowance;
pub use changes::{ChangedPage, FailingRobots, LiveChanges, RobotsChange};
pub use look::{Fault, Look, Redirect};
pub use panel::{Baseline, Panel, PanelDraw, PanelPage, Place, is_worth_fetching};
