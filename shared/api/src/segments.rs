//! A site's segments, and the preview of new ones.

use std::collections::BTreeMap;

use indexwatch_core::cause::Cause;
use indexwatch_core::status::Status;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::breakdown::Counts;
use crate::names;
use crate::settings::NamedSegment;
use crate::stats::{Estimate, Snapshot};

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct SegmentView {
    pub name: String,
    /// For an automatic segment, the forms that its addresses have been seen in.
    pub paths: Vec<String>,
    pub automatic: bool,
    /// Active URLs: the sum of `by_status`.
    pub total: u64,
    #[schema(value_type = BTreeMap<names::Status, u64>)]
    pub by_status: BTreeMap<Status, u64>,
    #[schema(value_type = BTreeMap<names::Cause, Counts>)]
    pub by_cause: BTreeMap<Cause, Counts>,
    /// From the random sample, while the site is too large to keep every verdict fresh.
    pub estimate: Option<Estimate>,
}

/// A segment with its recent days, oldest first.
#[derive(Debug)]
pub struct SegmentSummary {
    pub segment: SegmentView,
    pub history: Vec<Snapshot>,
}

#[derive(Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct SnapshotFilter {
    /// The name of a segment; without it, the whole site.
    pub segment: Option<String>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ProposedSegments {
    /// As in a site's settings.
    pub segments: Vec<NamedSegment>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct SegmentPreview {
    pub name: String,
    /// The active URLs that it would have.
    pub total: u64,
    /// Those that it matches too, but that an earlier segment takes.
    pub taken_earlier: u64,
    /// Up to ten of its own, most clicks first.
    pub examples: Vec<String>,
}
