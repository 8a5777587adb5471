//! What `doctor` has tried, and how each try went.

use serde::Serialize;
use strum::Display;
use utoipa::ToSchema;

#[derive(Debug, Serialize, ToSchema)]
pub struct Diagnosis {
    pub site: String,
    pub sound: bool,
    pub checks: Vec<DoctorCheck>,
}

#[derive(Debug, Serialize, ToSchema)]
#[schema(as = Finding)]
pub struct DoctorCheck {
    /// What was tried, or for a failure what kind it is.
    pub id: &'static str,
    pub result: DoctorResult,
    /// For a failure, the cause and the step that mends it.
    pub detail: String,
}

impl DoctorCheck {
    pub fn new(result: DoctorResult, id: &'static str, detail: impl Into<String>) -> Self {
        Self {
            id,
            result,
            detail: detail.into(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Display, ToSchema)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[schema(as = Health)]
pub enum DoctorResult {
    Pass,
    Warn,
    Fail,
}
