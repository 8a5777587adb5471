//! Which pages are fetched from the live site: a panel from each segment, and the lists' pages in their order.

mod list_order;
mod panel;

pub use list_order::{DuePage, FetchOrder, Occasion, SPOT_CHECKS_EVERY};
pub use panel::{Baseline, MAX_ORIGINS, Panel, PanelDraw, PanelPage, Place, is_worth_fetching};
