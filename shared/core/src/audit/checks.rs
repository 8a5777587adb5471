//! The result of an audit: one graded check for each thing that was looked at, as each crawler.

use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

/// A check before it is put down to a crawler.
pub struct Observation {
    pub id: &'static str,
    pub grade: Grade,
    pub detail: String,
}

impl Observation {
    pub fn new(id: &'static str, grade: Grade, detail: String) -> Self {
        Self { id, grade, detail }
    }
}

pub const GOOGLEBOT: &str = "Googlebot";

/// Each crawler that we imitate: its robots.txt token and its user agent.
pub const CRAWLERS: [(&str, &str); 2] = [
    (
        GOOGLEBOT,
        "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)",
    ),
    (
        "GPTBot",
        "Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko); compatible; GPTBot/1.4; +https://openai.com/gptbot",
    ),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[derive(Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case", const_into_str)]
pub enum Grade {
    Fail,
    Inconclusive,
    Warn,
    Pass,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Check {
    pub id: String,
    pub agent: String,
    pub result: Grade,
    pub detail: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Audit {
    pub url: String,
    /// For Googlebot; null if we could not tell.
    pub indexable: Option<bool>,
    pub checks: Vec<Check>,
}

impl Audit {
    pub fn has_failure(&self) -> bool {
        self.checks.iter().any(|check| check.result == Grade::Fail)
    }

    /// The checks that did not pass, worst first, each told once.
    pub fn faults(&self) -> Vec<Check> {
        let mut faults: Vec<Check> = Vec::new();
        for check in self
            .checks
            .iter()
            .filter(|check| check.result != Grade::Pass)
        {
            if faults.iter().all(|known| known.detail != check.detail) {
                faults.push(check.clone());
            }
        }
        faults.sort_by_key(|check| (check.result, check.agent != GOOGLEBOT));
        faults
    }
}

pub(super) fn warn_if(
    id: &'static str,
    fault: Option<String>,
    sound: impl Into<String>,
) -> Observation {
    fault.map_or(Observation::new(id, Grade::Pass, sound.into()), |fault| {
        Observation::new(id, Grade::Warn, fault)
    })
}
