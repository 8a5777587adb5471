//! What every page shares: its frame and its links.

use askama::Template;
use axum::extract::FromRequestParts;
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::{Html, IntoResponse, Response};
use indexwatch_api::activity::Event;
use indexwatch_core::event::EventKind;
use indexwatch_core::people::Role;
use indexwatch_core::url::{UrlId, readable};
use indexwatch_service::{Service, SiteAccess};

use crate::auth::Caller;
use crate::error::{ApiError, Result};

/// What every form of a session must carry.
#[derive(Clone)]
pub struct CsrfToken(pub String);

#[derive(Clone, Default)]
pub struct Frame {
    pub admin: bool,
    /// An editor, or an admin.
    pub edits: bool,
    /// The name of the token that is signed in.
    pub user: String,
    /// Empty until someone has signed in.
    pub csrf: String,
    /// The id, the name and the address of the site that the page is about.
    pub site: String,
    pub site_name: String,
    pub site_url: String,
    pub tab: &'static str,
}

impl FromRequestParts<Service> for Frame {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, service: &Service) -> Result<Self> {
        let csrf = parts
            .extensions
            .get::<CsrfToken>()
            .map(|token| token.0.clone())
            .unwrap_or_default();
        let Caller(actor) = Caller::from_request_parts(parts, service).await?;
        Ok(Frame {
            admin: actor.is_admin(),
            edits: actor.role() >= Role::Editor,
            user: actor.name().to_owned(),
            csrf,
            ..Frame::default()
        })
    }
}

impl Frame {
    pub fn on(self, site: &SiteAccess, tab: &'static str) -> Frame {
        Frame {
            site: site.id().to_owned(),
            site_name: site.name(),
            site_url: site.url().to_owned(),
            tab,
            ..self
        }
    }

    pub fn at(&self, page: &str) -> String {
        format!("/sites/{}{page}", self.site)
    }

    pub fn tabs(&self) -> Vec<(&'static str, &'static str)> {
        let tabs = [
            ("", "Overview"),
            ("/findings", "Findings"),
            ("/urls", "URLs"),
            ("/segments", "Segments"),
            ("/watchlists", "Watchlists"),
            ("/time-to-index", "Time to index"),
            ("/sitemaps", "Sitemaps"),
            ("/activity", "Activity"),
            ("/queue", "Queue"),
            ("/publishing", "Publishing"),
            ("/reports", "Reports"),
            ("/settings", "Settings"),
        ];
        tabs.into_iter()
            .filter(|tab| self.admin || tab.0 != "/settings")
            .collect()
    }

    /// A URL decoded, and without the site's own address where that is unambiguous.
    pub fn short(&self, url: &str) -> String {
        let path = indexwatch_core::url::path(url);
        let root = url.get(..=indexwatch_core::url::origin(url).len());
        let is_own = root.is_some_and(|root| self.site_url.starts_with(root));
        readable(if is_own { path } else { url }).into_owned()
    }

    /// Where an event leads: to its page or, for an incident, to the dropped pages.
    pub fn link_of(&self, event: &Event) -> String {
        let url = event.url.as_deref().unwrap_or_default();
        match (event.kind, &event.segment) {
            (EventKind::Incident, Some(segment)) => {
                self.list(&[("segment", segment), ("view", "still_dropped")])
            }
            (EventKind::Incident, None) => self.list(&[("folder", url)]),
            _ => self.at(&format!("/urls/{}", UrlId::of(url))),
        }
    }

    /// The address of the list that these filters give. One without a value is left out.
    pub fn list(&self, filters: &[(&str, &str)]) -> String {
        let mut query = url::form_urlencoded::Serializer::new(String::new());
        query.extend_pairs(filters.iter().filter(|(_, value)| !value.is_empty()));
        match query.finish() {
            query if query.is_empty() => self.at("/urls"),
            query => self.at(&format!("/urls?{query}")),
        }
    }
}

pub fn html(page: &impl Template) -> Response {
    page.render().map_or_else(
        |_| StatusCode::INTERNAL_SERVER_ERROR.into_response(),
        |text| Html(text).into_response(),
    )
}

/// Several parts of a page as one reply, for htmx to put each in its place.
pub fn parts(parts: impl IntoIterator<Item = askama::Result<String>>) -> Response {
    match parts.into_iter().collect::<askama::Result<String>>() {
        Ok(text) => Html(text).into_response(),
        Err(_) => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
    }
}

/// Has the page that asked fetch its list again, since that is now out of date.
pub fn with_list_refreshed(response: Response) -> Response {
    ([("hx-trigger", "list-changed")], response).into_response()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_sites_own_urls_are_shortened() {
        let frame = Frame {
            site_url: "https://a.com/".into(),
            ..Frame::default()
        };
        assert_eq!(frame.short("https://a.com/x"), "/x");
        for text in ["https://a.co/x", "", "é"] {
            assert_eq!(frame.short(text), text);
        }
    }
}
