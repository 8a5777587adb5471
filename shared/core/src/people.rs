//! What a token's holder may do, and what people write down or change.

use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

use crate::time::{Day, Time};

/// Each may do all that those before it may.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[derive(Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case", const_into_str)]
pub enum Role {
    #[default]
    Viewer,
    Editor,
    Admin,
}

impl Role {
    pub fn meaning(self) -> &'static str {
        match self {
            Role::Viewer => "reads its sites, and changes nothing",
            Role::Editor => "works on its sites, but cannot change their set-up",
            Role::Admin => "sees and changes everything, on every site",
        }
    }
}

/// Something that happened on a day, such as a relaunch, for the site's charts to show.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Note {
    /// It starts with the day.
    pub id: String,
    pub day: Day,
    pub text: String,
    pub by: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[derive(Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case", const_into_str)]
pub enum Subject {
    Settings,
    Runs,
    Checks,
    Urls,
    Findings,
    Watchlists,
    Notes,
    Publishing,
    Alerts,
    Reports,
}

impl Subject {
    pub fn label(self) -> &'static str {
        match self {
            Subject::Settings => "Settings",
            Subject::Runs => "Runs",
            Subject::Checks => "Checks",
            Subject::Urls => "URLs",
            Subject::Findings => "Findings",
            Subject::Watchlists => "Watchlists",
            Subject::Notes => "Notes",
            Subject::Publishing => "Publishing",
            Subject::Alerts => "Alerts",
            Subject::Reports => "Reports",
        }
    }
}

/// One thing that a person has done to a site.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    /// It sorts by time.
    pub id: String,
    pub at: Time,
    /// The name of their token.
    pub by: String,
    pub kind: Subject,
    /// Viewers read it too, so it names settings without their values.
    pub detail: String,
}
