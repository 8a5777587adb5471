//! What a message says: an alert, or that it is a test.

use indexwatch_clients::slack::escape;
use indexwatch_store::items::Site;

use super::alert::Alert;
use super::mail_text::Section;

const TEST_HEADING: &str = "Test message from indexwatch";

pub enum Content {
    Alert(Alert),
    Test,
}

fn test_details(site: &Site) -> String {
    format!(
        "This is only a test. Alerts about {} will arrive here.",
        site.settings.url
    )
}

impl Content {
    pub fn slack_text(&self, site: &Site) -> String {
        match self {
            Content::Alert(alert) => alert.slack_text(),
            Content::Test => format!("*{TEST_HEADING}*\n{}", escape(&test_details(site))),
        }
    }

    pub fn sections(&self, site: &Site) -> Vec<Section> {
        match self {
            Content::Alert(alert) => alert.sections(),
            Content::Test => vec![Section {
                heading: TEST_HEADING.into(),
                details: Some(test_details(site)),
                ..Section::default()
            }],
        }
    }
}
