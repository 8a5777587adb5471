//! What every page shares: its frame, its way of writing values, and its errors.

use askama::Template;
use axum::extract::{FromRequestParts, Request};
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::middleware::Next;
use axum::response::{Html, IntoResponse, Response};
use indexwatch_core::text::thousands;
use indexwatch_core::time::{Time, rfc3339};
use indexwatch_store::items::Site;

use super::session::CsrfToken;
use crate::App;
use crate::caller::Caller;
use crate::error::{ApiError, Result};

#[derive(Default)]
pub struct Frame {
    pub admin: bool,
    /// Empty until someone has signed in.
    pub csrf: String,
    /// The id and the address of the site that the page is about.
    pub site: String,
    pub site_url: String,
    pub tab: &'static str,
}

impl FromRequestParts<App> for Frame {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        let csrf = parts
            .extensions
            .get::<CsrfToken>()
            .map(|token| token.0.clone())
            .unwrap_or_default();
        Ok(Frame {
            admin: Caller::from_request_parts(parts, app).await?.is_admin(),
            csrf,
            ..Frame::default()
        })
    }
}

impl Frame {
    pub fn on(self, site: &Site, tab: &'static str) -> Frame {
        Frame {
            site: site.id().to_owned(),
            site_url: site.settings.url.clone(),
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
            ("/urls", "URLs"),
            ("/queue", "Queue"),
            ("/publishing", "Publishing"),
            ("/settings", "Settings"),
        ];
        tabs.into_iter()
            .filter(|tab| self.admin || tab.0 != "/settings")
            .collect()
    }

    /// A URL without the site's own address, where that is unambiguous.
    pub fn short<'a>(&self, url: &'a str) -> &'a str {
        let path = indexwatch_core::url::path(url);
        let root = url.get(..=url.len() - path.len());
        if root.is_some_and(|root| self.site_url.starts_with(root)) {
            path
        } else {
            url
        }
    }
}

/// Values as pages write them.
pub trait Shown {
    fn shown(&self) -> String;
}

macro_rules! shown_with_thousands {
    ($($number:ty),+) => {$(
        impl Shown for $number {
            fn shown(&self) -> String {
                thousands(*self as u64)
            }
        }
    )+};
}
shown_with_thousands!(u8, u32, u64, usize);

/// A share.
impl Shown for f64 {
    fn shown(&self) -> String {
        format!("{:.1}%", self * 100.0)
    }
}

impl Shown for String {
    fn shown(&self) -> String {
        self.clone()
    }
}

impl<T: Shown> Shown for Option<T> {
    fn shown(&self) -> String {
        self.as_ref().map_or("–".into(), T::shown)
    }
}

/// Markup that `app.js` rewrites in the reader's own time zone.
pub trait When {
    fn when(&self) -> askama::filters::Safe<String>;
}

impl When for Time {
    fn when(&self) -> askama::filters::Safe<String> {
        askama::filters::Safe(format!(
            "<time datetime=\"{}\">{}</time>",
            rfc3339(*self),
            self.format("%-d %b %Y, %H:%M UTC")
        ))
    }
}

impl When for Option<Time> {
    fn when(&self) -> askama::filters::Safe<String> {
        self.map_or(askama::filters::Safe("–".into()), |time| time.when())
    }
}

pub fn html(page: &impl Template) -> Response {
    page.render().map_or_else(
        |_| StatusCode::INTERNAL_SERVER_ERROR.into_response(),
        |text| Html(text).into_response(),
    )
}

#[derive(Template)]
#[template(path = "message.html", blocks = ["message"])]
struct Message {
    frame: Frame,
    lines: Vec<String>,
    sound: bool,
}

/// A few lines: in place under htmx, and otherwise on a page of their own.
pub fn message(htmx: bool, lines: Vec<String>, sound: bool) -> Response {
    let page = Message {
        frame: Frame::default(),
        lines,
        sound,
    };
    if htmx {
        html(&page.as_message())
    } else {
        html(&page)
    }
}

pub async fn errors_as_pages(request: Request, next: Next) -> Response {
    let htmx = request.headers().contains_key("hx-request");
    let mut response = next.run(request).await;
    match response.extensions_mut().remove::<ApiError>() {
        Some(error) => (error.status, message(htmx, vec![error.detail], false)).into_response(),
        None => response,
    }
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
