//! A site's notes, and the form that adds one.

use askama::Template;
use axum::extract::State;
use axum::response::Response;
use indexwatch_api::notes::{NewNote, Note};
use indexwatch_core::time::Day;
use indexwatch_service::{Service, notes};

use super::form::{Form, unknown_action};
use super::frame::{Frame, html};
use crate::auth::OnSite;
use crate::error::{ApiError, Result};

#[derive(Template)]
#[template(path = "notes.html")]
struct NotesPage {
    frame: Frame,
    notes: Vec<Note>,
    today: Day,
}

pub async fn show(
    State(service): State<Service>,
    OnSite(site): OnSite,
    frame: Frame,
) -> Result<Response> {
    Ok(html(&NotesPage {
        frame: frame.on(&site, ""),
        notes: notes::all(&site).await?,
        today: service.now().date_naive(),
    }))
}

pub async fn act(OnSite(site): OnSite, form: Form) -> Result<Response> {
    match form.action() {
        "add" => {
            let day = form.get("day").unwrap_or_default().parse();
            let new = NewNote {
                day: day.map_err(|_| ApiError::at("day", "give a date, such as 2026-03-02"))?,
                text: form.get("text").unwrap_or_default().to_owned(),
            };
            notes::add(&site, new).await?;
        }
        "delete" => notes::delete(&site, form.get("id").unwrap_or_default()).await?,
        _ => return Err(unknown_action()),
    }
    Ok(form.reload())
}
