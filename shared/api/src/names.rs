//! Describes the closed sets of names to OpenAPI.
//!
//! Requests, replies and stored items share the enums of `core`, which knows nothing of OpenAPI. Each type here stands
//! in for one of them in `#[schema(value_type = …)]`, and takes its values from the enum itself.

use std::borrow::Cow;
use std::fmt::Display;

use indexwatch_core::{
    audit, cause, client_report, event, finding, health, holdout, people, presets, problem,
    property, publish, quota, record, settings, sitemap, status, watchlist, work,
};
use strum::VariantArray;
use utoipa::openapi::{ObjectBuilder, RefOr, Schema, Type};
use utoipa::{PartialSchema, ToSchema};

fn one_of<T: VariantArray + Display>(description: Option<&str>) -> RefOr<Schema> {
    let names = T::VARIANTS.iter().map(ToString::to_string);
    ObjectBuilder::new()
        .schema_type(Type::String)
        .enum_values(Some(names))
        .description(description)
        .into()
}

macro_rules! describe {
    ($name:ident, $source:ty) => {
        describe!($name, $source, None);
    };
    ($name:ident, $source:ty, $description:expr) => {
        pub struct $name;

        impl PartialSchema for $name {
            fn schema() -> RefOr<Schema> {
                one_of::<$source>($description)
            }
        }

        impl ToSchema for $name {
            fn name() -> Cow<'static, str> {
                stringify!($name).into()
            }
        }
    };
}

describe!(Cause, cause::Cause);
describe!(ChangeKind, record::ChangeKind);
describe!(Channel, record::submission::Channel);
describe!(Class, publish::Class);
describe!(PublishStage, publish::followed::Stage);
describe!(PublishStanding, publish::followed::Standing);
describe!(
    EventKind,
    event::EventKind,
    Some("In the order in which an alert tells them.")
);
describe!(Conclusion, holdout::Conclusion);
describe!(Expectation, watchlist::Expectation);
describe!(FindingKind, finding::FindingKind);
describe!(FindingState, finding::FindingState);
describe!(Grade, audit::Grade);
describe!(Health, health::Health);
describe!(
    HistoryKind,
    record::history::HistoryKind,
    Some("In the order in which entries of the same second are shown.")
);
describe!(IndexingMode, settings::IndexingMode);
describe!(Miss, watchlist::Miss);
describe!(Monitoring, record::Monitoring);
describe!(Outcome, watchlist::Outcome);
describe!(Permission, property::Permission);
describe!(Preset, presets::Preset);
describe!(ProblemCode, problem::ProblemCode);
describe!(Progress, work::Progress);
describe!(QuotaKind, quota::QuotaKind);
describe!(Every, client_report::Every);
describe!(Role, people::Role);
describe!(ChangeSubject, people::Subject);
describe!(Severity, finding::Severity);
describe!(SitemapKind, sitemap::Kind);
describe!(SitemapState, sitemap::file::FileState);
describe!(Status, status::Status);
describe!(SubmissionOutcome, record::submission::SubmissionOutcome);
describe!(
    TaskKind,
    work::TaskKind,
    Some("The kinds of work of which a site runs one at a time.")
);
describe!(Tier, record::Tier);
describe!(Trigger, work::Trigger);
describe!(View, record::view::View);
