//! A site's segments, and the form that names new ones.

use askama::Template;
use axum::response::Response;
use indexwatch_api::paging::PageRequest;
use indexwatch_api::segments::{ProposedSegments, SegmentPreview, SegmentView};
use indexwatch_api::settings::NamedSegment;
use indexwatch_core::settings::slug;
use indexwatch_service::{SiteAccess, segments, sites};
use serde::Deserialize;
use serde_json::json;

use super::chart::Split;
use super::form::{Form, go_to, unknown_action};
use super::frame::{Frame, html};
use super::words::{Counted, Shown};
use crate::auth::OnSite;
use crate::error::{ApiError, Result};
use crate::extract::Query;

#[derive(Template)]
#[template(path = "segments.html")]
struct SegmentsPage {
    frame: Frame,
    segments: Vec<SegmentView>,
    /// The named segment that the form is filled with.
    editing: Option<SegmentView>,
}

impl SegmentsPage {
    fn causes_of(&self, segment: &SegmentView) -> Vec<(indexwatch_core::cause::Cause, u64)> {
        segment
            .by_cause
            .iter()
            .map(|(cause, counts)| (*cause, counts.urls))
            .collect()
    }
}

#[derive(Deserialize)]
pub struct Editing {
    edit: Option<String>,
}

pub async fn show(
    OnSite(site): OnSite,
    frame: Frame,
    Query(wanted): Query<Editing>,
) -> Result<Response> {
    let segments = segments::list(&site, &PageRequest::first(usize::MAX))
        .await?
        .items;
    let editing = segments
        .iter()
        .find(|segment| !segment.automatic && Some(&segment.name) == wanted.edit.as_ref())
        .cloned();
    Ok(html(&SegmentsPage {
        frame: frame.on(&site, "/segments"),
        segments,
        editing,
    }))
}

#[derive(Template)]
#[template(path = "preview.html", blocks = ["preview"])]
struct PreviewPage {
    frame: Frame,
    preview: SegmentPreview,
}

/// Each action changes one segment of the list as it is stored now, so an older tab erases nothing.
pub async fn act(OnSite(site): OnSite, frame: Frame, form: Form) -> Result<Response> {
    let mut named = sites::named_segments(&site)?;
    let place = named
        .iter()
        .position(|segment| Some(segment.name.as_str()) == form.get("segment"));
    match (form.action(), place) {
        ("preview", _) => return preview(&site, frame, &form, named, place).await,
        ("save", Some(place)) => named[place] = typed(&form, "")?,
        ("save", None) => named.push(typed(&form, "")?),
        ("remove", Some(place)) => {
            named.remove(place);
        }
        ("earlier", Some(place)) => named.swap(place, place.saturating_sub(1)),
        ("remove" | "earlier", None) => {
            return Err(ApiError::invalid(
                "That segment is gone already. Reload the page.",
            ));
        }
        _ => return Err(unknown_action()),
    }
    sites::patch(&site, json!({"segments": named})).await?;
    Ok(go_to(form.htmx, &format!("/sites/{}/segments", site.id())))
}

fn typed(form: &Form, name_if_none: &str) -> Result<NamedSegment> {
    let name = slug(form.get("name").unwrap_or(name_if_none));
    if name.is_empty() {
        return Err(ApiError::invalid(
            "Give the segment a name of letters, digits or dashes, such as products.",
        ));
    }
    Ok(NamedSegment {
        name,
        paths: form.lines("paths").into_iter().map(str::to_owned).collect(),
    })
}

async fn preview(
    site: &SiteAccess,
    frame: Frame,
    form: &Form,
    mut named: Vec<NamedSegment>,
    place: Option<usize>,
) -> Result<Response> {
    // Those after it take nothing from it.
    named.truncate(place.unwrap_or(named.len()));
    named.push(typed(form, "the-new-segment")?);
    let previews = segments::preview(site, ProposedSegments { segments: named }).await?;
    let preview = previews.into_iter().last().ok_or_else(unknown_action)?;
    let page = PreviewPage {
        frame: frame.on(site, "/segments"),
        preview,
    };
    Ok(if form.htmx {
        html(&page.as_preview())
    } else {
        html(&page)
    })
}
