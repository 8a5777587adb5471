//! Reads sites. One that cannot be read is shown as a paused site that says so, and keeps no other from working.

use indexwatch_core::problem::{Problem, ProblemCode};
use indexwatch_core::settings::Settings;
use serde_json::{Value, json};

use crate::item::{Item, decode, text};
use crate::items::{Site, SiteState, Topic};
use crate::{Error, Range, Result, Store, Unreadable, keys};

impl Store {
    pub async fn site(&self, id: &str) -> Result<Option<Site>> {
        self.get_item(keys::sites().key(id).item())
            .await?
            .as_ref()
            .map(read_site)
            .transpose()
    }

    pub async fn sites(&self) -> Result<Vec<Site>> {
        let (items, _) = self
            .query_items(None, &keys::sites().pk, &Range::all())
            .await?;
        items.iter().map(read_site).collect()
    }
}

fn read_site(item: &Item) -> Result<Site> {
    match decode(item) {
        Err(Error::Damaged(cause)) => stand_in(item, &cause),
        other => other,
    }
}

fn stand_in(item: &Item, cause: &str) -> Result<Site> {
    let id = text(item, "sk");
    let remains: Value = serde_json::from_str(text(item, "d")).unwrap_or_default();
    let url = remains["settings"]["url"].as_str().unwrap_or_default();
    let settings: Settings = serde_json::from_value(json!({"id": id, "url": url, "paused": true}))
        .map_err(|_| Error::Damaged(cause.to_owned()))?;
    let unreadable = Unreadable::of(item, cause);
    let message = format!(
        "Its stored settings are damaged ({}), so it is not watched. Run `indexwatch site remove {id}`, then restore it from a backup or add it again.",
        unreadable.cause
    );
    let mut state = SiteState {
        unreadable: Some(unreadable),
        ..SiteState::default()
    };
    state.set_problem(
        Topic::Storage,
        Some(Problem::new(ProblemCode::UnreadableSite, message)),
    );
    let uid = remains["uid"]
        .as_str()
        .filter(|uid| !uid.is_empty())
        .unwrap_or("unknown");
    Ok(Site {
        uid: uid.to_owned(),
        created_at: Default::default(),
        settings,
        state,
    })
}
