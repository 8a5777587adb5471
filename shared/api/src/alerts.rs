//! Where alerts go, and tests of the way there.

use serde::Serialize;
use utoipa::ToSchema;

#[derive(Serialize, ToSchema)]
pub struct AlertTest {
    /// `webhook`, `slack` or `email`.
    pub destination: &'static str,
    pub ok: bool,
    pub detail: String,
}

pub struct SiteDestinations {
    pub id: String,
    pub name: String,
    pub destinations: Vec<DestinationState>,
    /// A digest of its settings for alerts, by which a form knows that they have changed.
    pub version: String,
}

pub struct DestinationState {
    /// Such as "Slack, C0123".
    pub place: String,
    pub is_tried: bool,
    pub is_failing: bool,
}
