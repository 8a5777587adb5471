//! Where the common site generators keep their pages and templates.

use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

use crate::routes::{Route, front_matter};

/// Docusaurus orders `01-intro` by its number, and leaves that out of the address.
fn without_number(segment: &str) -> &str {
    let rest = segment.trim_start_matches(|c: char| c.is_ascii_digit());
    rest.strip_prefix(['-', '_', '.'])
        .filter(|name| rest != segment && name.starts_with(char::is_alphabetic))
        .unwrap_or(segment)
}

/// A generator's default layout.
pub(crate) struct Layout {
    /// Each file pattern, without its ending, and the address that it gives.
    routes: &'static [(&'static str, &'static str)],
    page_endings: &'static [&'static str],
    pub templates: &'static [&'static str],
}

impl Preset {
    pub(crate) fn layout(self) -> Layout {
        match self {
            Preset::Hugo => Layout {
                routes: &[
                    ("content/_index", "/"),
                    ("content/{path...}/_index", "/{path}/"),
                    ("content/{path...}/index", "/{path}/"),
                    ("content/{path...}", "/{path}/"),
                ],
                page_endings: &["md", "html"],
                templates: &["layouts/**", "themes/**", "hugo.*", "config.*", "config/**"],
            },
            Preset::Jekyll => Layout {
                routes: &[
                    (
                        "_posts/{year}-{month}-{day}-{slug}",
                        "/{year}/{month}/{day}/{slug}.html",
                    ),
                    ("index", "/"),
                    ("_pages/{path...}", "/{path}/"),
                    ("{page}", "/{page}.html"),
                ],
                page_endings: &["md", "markdown", "html"],
                templates: &["_layouts/**", "_includes/**", "_config.yml"],
            },
            Preset::Astro => Layout {
                routes: &[
                    ("src/pages/index", "/"),
                    ("src/pages/{path...}/index", "/{path}/"),
                    ("src/pages/{path...}", "/{path}/"),
                    ("src/content/{path...}/index", "/{path}/"),
                    ("src/content/{path...}", "/{path}/"),
                ],
                page_endings: &["astro", "md", "mdx"],
                templates: &["src/layouts/**", "src/components/**", "astro.config.*"],
            },
            Preset::Docusaurus => Layout {
                routes: &[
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
                page_endings: &["md", "mdx", "js", "tsx"],
                templates: &["src/theme/**", "src/components/**", "docusaurus.config.*"],
            },
            Preset::Nextjs => Layout {
                routes: &[
                    ("app/page", "/"),
                    ("app/{path...}/page", "/{path}"),
                    ("pages/index", "/"),
                    ("pages/{path...}/index", "/{path}"),
                    ("pages/{path...}", "/{path}"),
                ],
                page_endings: &["tsx", "jsx", "js", "mdx"],
                templates: &[
                    "**/app/**/layout.*",
                    "**/components/**",
                    "**/pages/_*",
                    "next.config.*",
                ],
            },
        }
    }

    pub(crate) fn address(self, file: &str, source: Option<&str>) -> Option<String> {
        let Layout {
            routes,
            page_endings,
            ..
        } = self.layout();
        let file = if self == Preset::Nextjs {
            file.strip_prefix("src/").unwrap_or(file)
        } else {
            file
        };
        let (stem, _) = file
            .rsplit_once('.')
            .filter(|(_, ending)| page_endings.contains(ending))?;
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
        let address = match own("slug") {
            Some(slug) if self == Preset::Docusaurus && file.starts_with("blog/") => {
                format!("/blog/{}", slug.trim_start_matches('/'))
            }
            _ => routes.iter().find_map(|(file, url)| {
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
        if no_page {
            return None;
        }
        // Next.js leaves a folder in brackets out of the address.
        let address = address
            .split('/')
            .filter(|segment| !segment.starts_with('('))
            .collect::<Vec<_>>()
            .join("/");
        Some(if address.is_empty() {
            "/".into()
        } else {
            address
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[derive(Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case", const_into_str)]
pub enum Preset {
    Hugo,
    Jekyll,
    Astro,
    Docusaurus,
    Nextjs,
}
