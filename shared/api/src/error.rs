//! The body of every error, as an RFC 9457 problem document.

use serde::Serialize;
use utoipa::ToSchema;

#[derive(Serialize, ToSchema)]
pub struct ProblemDocument {
    pub r#type: &'static str,
    pub title: &'static str,
    pub status: u16,
    /// The cause and the next step.
    pub detail: String,
}
