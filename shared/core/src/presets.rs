//! Where the common site generators keep their pages and templates.

use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

use crate::front_matter::FrontMatter;
use crate::routes::Route;
use crate::segment::is_locale;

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
                page_endings: &["md", "markdown", "html"],
                templates: &["layouts/**", "themes/**", "hugo.*", "config.*", "config/**"],
            },
            Preset::Jekyll => Layout {
                routes: &[
                    (
                        "_posts/{year}-{month}-{day}-{slug}",
                        "/{year}/{month}/{day}/{slug}.html",
                    ),
                    (
                        "_posts/{folders...}/{year}-{month}-{day}-{slug}",
                        "/{year}/{month}/{day}/{slug}.html",
                    ),
                    (
                        "{categories...}/_posts/{year}-{month}-{day}-{slug}",
                        "/{categories}/{year}/{month}/{day}/{slug}.html",
                    ),
                    ("index", "/"),
                    ("_pages/{path...}", "/{path}/"),
                    ("_{collection}/{path...}", "/{collection}/{path}.html"),
                    ("{path...}/index", "/{path}/"),
                    ("{path...}", "/{path}.html"),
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
                    ("blog/{path...}/index", "/blog/{path}"),
                    ("blog/{path...}", "/blog/{path}"),
                    ("src/pages/index", "/"),
                    ("src/pages/{path...}/index", "/{path}/"),
                    ("src/pages/{path...}", "/{path}"),
                ],
                page_endings: &["md", "mdx", "js", "jsx", "tsx"],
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
                page_endings: &["tsx", "jsx", "js", "md", "mdx"],
                templates: &[
                    "**/app/**/layout.*",
                    "**/components/**",
                    "**/pages/_*",
                    "next.config.*",
                ],
            },
        }
    }

    /// Whether the generator builds the file's page whatever its `draft` says.
    pub(crate) fn builds_draft(self, file: &str) -> bool {
        match self {
            Preset::Jekyll => true,
            Preset::Astro => file.starts_with("src/pages/"),
            Preset::Hugo | Preset::Docusaurus | Preset::Nextjs => false,
        }
    }

    /// Where the generator puts the file's page unless it is told otherwise. `None` if the file is no page.
    pub(crate) fn address(self, file: &str, front: &FrontMatter) -> Option<String> {
        let (stem, ending) = file.rsplit_once('.')?;
        if !self.layout().page_endings.contains(&ending) {
            return None;
        }
        match self {
            Preset::Hugo => hugo_address(stem, front),
            Preset::Jekyll => jekyll_address(stem, front),
            Preset::Astro => astro_address(stem, front),
            Preset::Docusaurus => docusaurus_address(stem, front),
            Preset::Nextjs => nextjs_address(stem),
        }
    }

    fn routed(self, stem: &str, front: &FrontMatter) -> Option<String> {
        self.layout().routes.iter().find_map(|(file, url)| {
            let route = Route {
                file: (*file).into(),
                url: (*url).into(),
            };
            route.address(stem, front)
        })
    }
}

/// A partial, which other pages include, or a dynamic route, which stands for many.
fn is_no_page_of_its_own(stem: &str) -> bool {
    stem.split('/')
        .any(|segment| segment.starts_with('_') || segment.contains('['))
}

fn hugo_address(stem: &str, front: &FrontMatter) -> Option<String> {
    let (stem, prefix) = match stem.rsplit_once('.') {
        Some((stem, language)) if is_locale(language) => (stem, format!("/{language}")),
        _ => (stem, String::new()),
    };
    let address = Preset::Hugo.routed(stem, front)?;
    if front.address().is_some() {
        return Some(address);
    }
    match &front.url {
        Some(relative) if !relative.contains(':') => Some(format!("{prefix}/{relative}")),
        _ => Some(prefix + &address.to_lowercase().replace(' ', "-")),
    }
}

fn jekyll_address(stem: &str, front: &FrontMatter) -> Option<String> {
    const NO_PAGES: [&str; 9] = [
        "_data",
        "_drafts",
        "_includes",
        "_layouts",
        "_plugins",
        "_sass",
        "_site",
        "node_modules",
        "vendor",
    ];
    let (folder, _) = stem.split_once('/').unwrap_or_default();
    let name = stem.rsplit('/').next()?;
    // Such as README and LICENSE.
    let is_note = name.contains(char::is_uppercase) && !name.contains(char::is_lowercase);
    if NO_PAGES.contains(&folder) || folder.starts_with('.') || is_note || name == "404" {
        return None;
    }
    Preset::Jekyll.routed(stem, front)
}

fn astro_address(stem: &str, front: &FrontMatter) -> Option<String> {
    if is_no_page_of_its_own(stem) || stem == "src/pages/404" {
        return None;
    }
    // Only an entry of a collection can have a slug.
    if stem.starts_with("src/pages/") {
        return Preset::Astro.routed(stem, &FrontMatter::default());
    }
    Preset::Astro.routed(stem, front)
}

/// The locale of a Docusaurus translation, and the file that it translates.
fn translation(stem: &str) -> Option<(&str, String)> {
    const ORIGINALS: [(&str, &str); 3] = [
        ("docusaurus-plugin-content-docs/current/", "docs/"),
        ("docusaurus-plugin-content-blog/", "blog/"),
        ("docusaurus-plugin-content-pages/", "src/pages/"),
    ];
    let (locale, rest) = stem.strip_prefix("i18n/")?.split_once('/')?;
    ORIGINALS.iter().find_map(|(plugin, folder)| {
        let below = rest.strip_prefix(plugin)?;
        Some((locale, format!("{folder}{below}")))
    })
}

fn docusaurus_address(stem: &str, front: &FrontMatter) -> Option<String> {
    if is_no_page_of_its_own(stem) {
        return None;
    }
    if let Some((locale, original)) = translation(stem) {
        let address = docusaurus_address(&original, front)?;
        return Some(format!("/{locale}{address}"));
    }
    if let Some(slug) = &front.slug
        && stem.starts_with("blog/")
    {
        return Some(format!("/blog/{}", slug.trim_start_matches('/')));
    }
    let Some(below_docs) = stem.strip_prefix("docs/") else {
        return Preset::Docusaurus.routed(stem, front);
    };
    let mut folders: Vec<&str> = below_docs.split('/').map(without_number).collect();
    let name = folders.pop()?;
    let is_folders_own = ["index", "readme"]
        .iter()
        .chain(folders.last())
        .any(|other| other.eq_ignore_ascii_case(name));
    match &front.slug {
        Some(slug) if slug.starts_with('/') => return Some(format!("/docs{slug}")),
        Some(slug) => folders.push(slug),
        None if is_folders_own => folders.push("index"),
        None => folders.push(front.id.as_deref().unwrap_or(name)),
    }
    let stem = format!("docs/{}", folders.join("/"));
    Preset::Docusaurus.routed(&stem, &FrontMatter::default())
}

fn nextjs_address(stem: &str) -> Option<String> {
    let stem = stem.strip_prefix("src/").unwrap_or(stem);
    // A slot or an intercepting route is shown inside another page.
    let is_inset = stem
        .split('/')
        .any(|segment| segment.starts_with('@') || segment.starts_with("(."));
    if is_inset || is_no_page_of_its_own(stem) || stem.starts_with("pages/api/") {
        return None;
    }
    // A folder in brackets only groups routes.
    let segments: Vec<&str> = stem
        .split('/')
        .filter(|segment| !segment.starts_with('('))
        .collect();
    // A folder whose name starts with `_` is private, so an address that does is written with an escape.
    let stem = segments.join("/").replace("/%5F", "/_");
    Preset::Nextjs.routed(&stem, &FrontMatter::default())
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_language_after_the_dot_makes_a_translation() {
        let address = |stem| hugo_address(stem, &FrontMatter::default()).unwrap();
        assert!(address("content/blog/node.fr").starts_with("/fr/blog/node"));
        assert!(address("content/blog/node.js").starts_with("/blog/node.js"));
    }
}
