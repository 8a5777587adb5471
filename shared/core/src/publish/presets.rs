//! Where the common site generators keep their pages and templates.

use super::routes::front_matter;
use crate::settings::publish::{Preset, Route};

/// Docusaurus orders `01-intro` by its number, and leaves that out of the address.
fn without_number(segment: &str) -> &str {
    let rest = segment.trim_start_matches(|c: char| c.is_ascii_digit());
    rest.strip_prefix(['-', '_', '.'])
        .filter(|name| rest != segment && name.starts_with(char::is_alphabetic))
        .unwrap_or(segment)
}

impl Preset {
    /// Each generator's default layout: routes without file endings, the endings of pages, and templates.
    pub(super) fn layout(
        self,
    ) -> (
        &'static [(&'static str, &'static str)],
        &'static [&'static str],
        &'static [&'static str],
    ) {
        match self {
            Preset::Hugo => (
                &[
                    ("content/_index", "/"),
                    ("content/{path...}/_index", "/{path}/"),
                    ("content/{path...}/index", "/{path}/"),
                    ("content/{path...}", "/{path}/"),
                ],
                &["md", "html"],
                &["layouts/**", "themes/**", "hugo.*", "config.*", "config/**"],
            ),
            Preset::Jekyll => (
                &[
                    (
                        "_posts/{year}-{month}-{day}-{slug}",
                        "/{year}/{month}/{day}/{slug}.html",
                    ),
                    ("index", "/"),
                    ("_pages/{path...}", "/{path}/"),
                    ("{page}", "/{page}.html"),
                ],
                &["md", "markdown", "html"],
                &["_layouts/**", "_includes/**", "_config.yml"],
            ),
            Preset::Astro => (
                &[
                    ("src/pages/index", "/"),
                    ("src/pages/{path...}/index", "/{path}/"),
                    ("src/pages/{path...}", "/{path}/"),
                    ("src/content/{path...}/index", "/{path}/"),
                    ("src/content/{path...}", "/{path}/"),
                ],
                &["astro", "md", "mdx"],
                &["src/layouts/**", "src/components/**", "astro.config.*"],
            ),
            Preset::Docusaurus => (
                &[
                    ("docs/index", "/docs/"),
                    ("docs/{path...}/index", "/docs/{path}/"),
                    ("docs/{path...}", "/docs/{path}"),
                    (
                        "blog/{year}-{month}-{day}-{slug}/index",
                        "/blog/{year}/{month}/{day}/{slug}",
                    ),
                    (
                        "blog/{year}-{month}-{day}-{slug}",
                        "/blog/{year}/{month}/{day}/{slug}",
                    ),
                    ("src/pages/index", "/"),
                    ("src/pages/{path...}", "/{path}"),
                ],
                &["md", "mdx", "js", "tsx"],
                &["src/theme/**", "src/components/**", "docusaurus.config.*"],
            ),
            Preset::Nextjs => (
                &[
                    ("app/page", "/"),
                    ("app/{path...}/page", "/{path}"),
                    ("pages/index", "/"),
                    ("pages/{path...}/index", "/{path}"),
                    ("pages/{path...}", "/{path}"),
                ],
                &["tsx", "jsx", "js", "mdx"],
                &[
                    "**/app/**/layout.*",
                    "**/components/**",
                    "**/pages/_*",
                    "next.config.*",
                ],
            ),
        }
    }

    pub(super) fn address(self, file: &str, source: Option<&str>) -> Option<String> {
        let (routes, endings, _) = self.layout();
        let file = if self == Preset::Nextjs {
            file.strip_prefix("src/").unwrap_or(file)
        } else {
            file
        };
        let (stem, _) = file
            .rsplit_once('.')
            .filter(|(_, ending)| endings.contains(ending))?;
        let numbered = self == Preset::Docusaurus && stem.starts_with("docs/");
        let stem = &stem
            .split('/')
            .map(|segment| {
                if numbered {
                    without_number(segment)
                } else {
                    segment
                }
            })
            .collect::<Vec<_>>()
            .join("/");
        let own = |key| source.and_then(|source| front_matter(source, key));
        let address =
            match own("slug").filter(|_| self == Preset::Docusaurus && file.starts_with("blog/")) {
                Some(slug) => format!("/blog/{}", slug.trim_start_matches('/')),
                None => routes.iter().find_map(|(file, url)| {
                    Route {
                        file: (*file).into(),
                        url: (*url).into(),
                    }
                    .address(stem, source)
                })?,
            };
        // Dynamic routes, partials, API handlers and a repository's own notes are no pages.
        let no_page = address.contains('[')
            || address.contains("/_")
            || address.starts_with("/api/")
            || (!stem.contains('/') && *stem == stem.to_uppercase());
        // Next.js leaves a folder in brackets out of the address.
        let address = address
            .split('/')
            .filter(|segment| !segment.starts_with('('))
            .collect::<Vec<_>>()
            .join("/");
        (!no_page).then(|| {
            if address.is_empty() {
                "/".into()
            } else {
                address
            }
        })
    }
}
