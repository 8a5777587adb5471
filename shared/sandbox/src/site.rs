//! Simulated web sites, and makers of their sitemaps and pages.

use std::hash::{DefaultHasher, Hash, Hasher};

use crate::http::Incoming;
use crate::{Reply, Resource, Service, World};

impl World {
    /// Everything is served as `text/html`, as careless servers do.
    pub fn serve(&mut self, url: &str, body: impl Into<Vec<u8>>) -> &mut Resource {
        self.answer(url, Reply::new(200, "text/html", body))
    }

    pub fn answer(&mut self, url: &str, reply: Reply) -> &mut Resource {
        self.resources
            .entry(url.to_owned())
            .insert_entry(Resource {
                reply,
                ..Resource::default()
            })
            .into_mut()
    }

    pub(crate) fn serve_site(&mut self, request: &Incoming) -> Reply {
        let url = format!("http://{}{}", request.header("host"), request.head.uri);
        self.logged(request, Service::Site, ("", &url), |world| {
            if world.site_failure_rate > 0.0
                && request.head.method == "GET"
                && fastrand::f64() < world.site_failure_rate
            {
                return Err(Reply::html(if fastrand::bool() { 500 } else { 503 }));
            }
            let stand_in = world
                .stand_ins
                .get(&format!("http://{}", request.header("host")));
            let resource = world
                .resources
                .get(&url)
                .or_else(|| world.resources.get(stand_in?))
                .ok_or(Reply::html(404))?;
            if resource
                .refuses
                .as_ref()
                .is_some_and(|agent| request.header("user-agent").contains(agent))
            {
                return Err(Reply::html(403));
            }
            if resource
                .max_request_bytes
                .is_some_and(|limit| request.body.len() > limit)
            {
                return Err(Reply::html(413));
            }
            if resource.dynamic {
                let text = String::from_utf8_lossy(&resource.reply.body)
                    .replace("{fetch}", &format!("{:016x}", fastrand::u64(..)))
                    .replace("{now}", &world.now().to_rfc3339());
                return Ok(Reply {
                    body: text.into(),
                    ..resource.reply.clone()
                });
            }
            let mut hasher = DefaultHasher::new();
            resource.reply.body.hash(&mut hasher);
            Ok(match format!("\"{:x}\"", hasher.finish()) {
                _ if !resource.etag => resource.reply.clone(),
                etag if request.header("if-none-match") == etag => Reply {
                    status: 304,
                    ..Reply::default()
                },
                etag => resource.reply.clone().with("etag", etag),
            })
        })
    }
}

fn document(root: &str, entries: impl Iterator<Item = String>) -> String {
    let entries: String = entries.collect();
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<{root} xmlns=\"http://www.sitemaps.org/schemas/sitemap/0.9\">\n{entries}</{root}>\n"
    )
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;")
}

/// A URL set of addresses, each with its `lastmod`.
pub fn urlset<U: AsRef<str>, D: AsRef<str>>(entries: impl IntoIterator<Item = (U, D)>) -> String {
    let entry = |(url, date): (U, D)| {
        format!(
            "<url><loc>{}</loc><lastmod>{}</lastmod></url>\n",
            escape(url.as_ref()),
            date.as_ref()
        )
    };
    document("urlset", entries.into_iter().map(entry))
}

pub fn index<U: AsRef<str>>(files: impl IntoIterator<Item = U>) -> String {
    document(
        "sitemapindex",
        files
            .into_iter()
            .map(|url| format!("<sitemap><loc>{}</loc></sitemap>\n", escape(url.as_ref()))),
    )
}

/// The same page after a deploy has left noindex in its template.
pub fn with_noindex(page: &str) -> String {
    page.replace("<head>", "<head><meta name=\"robots\" content=\"noindex\">")
}

/// A page that passes every check, provided that its site serves `/` and `/cover.png`.
pub fn page(url: &str, title: &str, json_ld_type: &str) -> String {
    let title = escape(title);
    let text = "Each paragraph of this simulated page says a little more. ".repeat(30);
    format!(
        r#"<!DOCTYPE html><html lang="en"><head><title>{title}</title><meta name="description" content="All about {title}.">
<link rel="canonical" href="{url}"><meta property="og:image" content="/cover.png">
<script type="application/ld+json">{{"@context":"https://schema.org","@type":"{json_ld_type}","datePublished":"2026-01-05"}}</script>
</head><body><h1>{title}</h1><time datetime="2026-01-05">5 January 2026</time><p>{text}</p><a href="/">Home</a></body></html>"#
    )
}
