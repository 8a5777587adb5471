//! Turns a repository's file names into the site's addresses.

use serde::{Deserialize, Serialize};

use crate::front_matter::FrontMatter;

const MAX_PLACEHOLDERS: usize = 4;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum InvalidRoute {
    #[error("\"{0}\" has a {{ that is not closed")]
    Unclosed(String),
    #[error("\"{0}\" has more than {MAX_PLACEHOLDERS} placeholders")]
    TooManyPlaceholders(String),
    #[error("{{{name}}} is in \"{url}\" but not in \"{file}\"")]
    UnknownPlaceholder {
        name: String,
        url: String,
        file: String,
    },
}

#[derive(Debug, PartialEq)]
enum Piece<'a> {
    Text(&'a str),
    Placeholder { name: &'a str, spans_segments: bool },
}

fn placeholder_names<'a>(pieces: &[Piece<'a>]) -> Vec<&'a str> {
    let names = pieces.iter().filter_map(|piece| match piece {
        Piece::Placeholder { name, .. } => Some(*name),
        Piece::Text(_) => None,
    });
    names.collect()
}

fn pieces(pattern: &str) -> Result<Vec<Piece<'_>>, InvalidRoute> {
    let mut parts = pattern.split('{');
    let mut pieces = vec![Piece::Text(parts.next().unwrap_or_default())];
    for part in parts {
        let (name, text) = part
            .split_once('}')
            .ok_or_else(|| InvalidRoute::Unclosed(pattern.to_owned()))?;
        pieces.push(Piece::Placeholder {
            name: name.trim_end_matches("..."),
            spans_segments: name.ends_with("..."),
        });
        pieces.push(Piece::Text(text));
    }
    Ok(pieces)
}

fn capture<'a>(pieces: &[Piece<'a>], path: &'a str) -> Option<Vec<(&'a str, &'a str)>> {
    // Shortest first, remembering dead ends, so that no name makes the search explode.
    fn search<'a>(
        pieces: &[Piece<'a>],
        path: &'a str,
        dead: &mut std::collections::HashSet<(usize, usize)>,
    ) -> Option<Vec<(&'a str, &'a str)>> {
        match pieces {
            [] if path.is_empty() => Some(Vec::new()),
            [] => None,
            _ if !dead.insert((pieces.len(), path.len())) => None,
            [Piece::Text(text), rest @ ..] => search(rest, path.strip_prefix(text)?, dead),
            [
                Piece::Placeholder {
                    name,
                    spans_segments,
                },
                rest @ ..,
            ] => {
                let longest = match path.find('/') {
                    Some(slash) if !spans_segments => slash,
                    _ => path.len(),
                };
                let (end, mut found) = (1..=longest)
                    .find_map(|end| Some((end, search(rest, path.get(end..)?, dead)?)))?;
                found.insert(0, (*name, &path[..end]));
                Some(found)
            }
        }
    }
    if path.len() < 1000 {
        search(pieces, path, &mut Default::default())
    } else {
        None
    }
}

impl Route {
    pub fn check(&self) -> Result<(), InvalidRoute> {
        let known = placeholder_names(&pieces(&self.file)?);
        if known.len() > MAX_PLACEHOLDERS {
            return Err(InvalidRoute::TooManyPlaceholders(self.file.clone()));
        }
        for name in placeholder_names(&pieces(&self.url)?) {
            if !known.contains(&name) {
                return Err(InvalidRoute::UnknownPlaceholder {
                    name: name.to_owned(),
                    url: self.url.clone(),
                    file: self.file.clone(),
                });
            }
        }
        Ok(())
    }

    /// The page's address, if the route is for this file.
    pub fn address(&self, file: &str, front: &FrontMatter) -> Option<String> {
        let mut values = capture(&pieces(&self.file).ok()?, file)?;
        let url = pieces(&self.url).ok()?;
        if let Some(whole) = front.address() {
            return Some(whole);
        }
        let last = placeholder_names(&url).pop();
        let renamed = front
            .slug
            .as_deref()
            .zip(values.iter().position(|value| Some(value.0) == last))
            .map(|(slug, place)| {
                // A slug replaces the page's own segment; one that starts with a slash replaces its folders too.
                let captured = values[place].1;
                let folders = match captured.rfind('/') {
                    Some(end) if !slug.starts_with('/') => &captured[..=end],
                    _ => "",
                };
                (place, format!("{folders}{}", slug.trim_matches('/')))
            });
        if let Some((place, value)) = &renamed {
            values[*place].1 = value;
        }
        let fill = |piece: &Piece| match piece {
            Piece::Text(text) => Some((*text).to_owned()),
            Piece::Placeholder { name, .. } => Some(
                values
                    .iter()
                    .find(|value| value.0 == *name)?
                    .1
                    .replace('?', "%3F")
                    .replace('#', "%23"),
            ),
        };
        url.iter().map(fill).collect()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Route {
    pub file: String,
    pub url: String,
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::settings::publish::Preset;
    use crate::settings::publish::Publish;

    #[test]
    fn front_matter_wins_over_the_file_name() {
        let route = Route {
            file: "content/{path...}.md".into(),
            url: "/docs/{path}".into(),
        };
        let address = |source| {
            route
                .address("content/a/b.md", &FrontMatter::read(source))
                .unwrap()
        };
        assert_eq!(address("slug: no front matter"), "/docs/a/b");
        assert_eq!(
            address("---\r\ntitle: x\r\nslug: 'c' # note\r\n---"),
            "/docs/a/c"
        );
        assert_eq!(address("+++\npermalink = \"/own/\"\n+++"), "/own/");
        assert_eq!(
            Route {
                file: "content/{slug}.md".into(),
                ..route.clone()
            }
            .address("content/a/b.md", &FrontMatter::default()),
            None
        );
        assert!(
            Route {
                file: "{a}".into(),
                url: "/{b}".into()
            }
            .check()
            .is_err()
        );
    }

    #[test]
    fn each_preset_knows_its_generators_layout() {
        for (preset, file, address) in [
            (
                Preset::Hugo,
                "content/blog/post/index.md",
                Some("/blog/post/"),
            ),
            (
                Preset::Jekyll,
                "_posts/2026-12-25-a-b.md",
                Some("/2026/12/25/a-b.html"),
            ),
            (Preset::Jekyll, "README.md", None),
            (Preset::Astro, "src/pages/blog/[slug].astro", None),
            (Preset::Astro, "src/content/blog/a.mdx", Some("/blog/a/")),
            (
                Preset::Docusaurus,
                "docs/02-guide/01-start.md",
                Some("/docs/guide/start"),
            ),
            (
                Preset::Nextjs,
                "src/app/(shop)/pricing/page.tsx",
                Some("/pricing"),
            ),
            (Preset::Nextjs, "pages/_app.tsx", None),
        ] {
            assert_eq!(
                Publish {
                    preset: Some(preset),
                    ..Publish::default()
                }
                .guess(file, &FrontMatter::default())
                .map(|guess| guess.address)
                .as_deref(),
                address,
                "{file}"
            );
        }
    }
}
