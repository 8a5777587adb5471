//! What a message says: an alert, or that it is a test.

use indexwatch_clients::slack::escape;
use indexwatch_core::text::count;
use indexwatch_store::items::Site;

use super::alert::Alert;
use super::mail_text::Section;

const TEST_HEADING: &str = "Test message from indexwatch";

pub enum Content {
    Alert(Alert),
    /// It may speak for more sites than the one that sends it.
    Test {
        other_sites: u64,
    },
}

fn test_details(site: &Site, other_sites: u64) -> String {
    let mut sites = site.settings.url.clone();
    if other_sites > 0 {
        sites += &format!(" and {}", count(other_sites, "other site"));
    }
    format!("This is only a test. Alerts about {sites} will arrive here.")
}

impl Content {
    pub fn slack_text(&self, site: &Site) -> String {
        match self {
            Content::Alert(alert) => alert.slack_text(),
            Content::Test { other_sites } => format!(
                "*{TEST_HEADING}*\n{}",
                escape(&test_details(site, *other_sites))
            ),
        }
    }

    pub fn sections(&self, site: &Site) -> Vec<Section> {
        match self {
            Content::Alert(alert) => alert.sections(),
            Content::Test { other_sites } => vec![Section {
                heading: TEST_HEADING.into(),
                details: Some(test_details(site, *other_sites)),
                ..Section::default()
            }],
        }
    }
}
