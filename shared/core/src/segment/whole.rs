//! All of a site's segments together, and which of them a URL is in.

use std::collections::HashMap;

use super::automatic::AutomaticSegments;
use super::named::{NamedSegment, Patterns};
use super::outline::{Outline, Shape};

/// A place in [`Segments::list`].
pub type SegmentIndex = u16;

/// In the order of [`Shape`]. No name that an owner may give has a space or a capital.
const LEFTOVERS: [(&str, &[&str]); 3] = [
    ("Top-level pages", &["/*"]),
    ("Dated or numbered pages", &["/[0-9]*/**"]),
    ("Other pages", &["/**"]),
];

#[derive(Clone, Debug, PartialEq)]
pub struct Segment {
    pub name: String,
    pub paths: Vec<String>,
    pub automatic: bool,
}

#[derive(Clone, Debug, Default)]
struct Folder {
    own: Option<SegmentIndex>,
    inner: HashMap<String, SegmentIndex>,
}

#[derive(Clone, Debug)]
pub struct Segments {
    list: Vec<Segment>,
    named: Vec<Patterns>,
    folders: HashMap<String, Folder>,
    files: HashMap<String, SegmentIndex>,
    domain: String,
}

impl Segments {
    pub fn new(site_url: &str, named: &[NamedSegment], automatic: &AutomaticSegments) -> Segments {
        let host = site_url.split('/').nth(2).unwrap_or_default();
        let mut segments = Segments {
            list: Vec::new(),
            named: Vec::new(),
            folders: HashMap::new(),
            files: HashMap::new(),
            domain: host.strip_prefix("www.").unwrap_or(host).to_owned(),
        };
        for segment in named {
            // Settings are checked before they are stored.
            segments
                .named
                .push(Patterns::new(&segment.paths).unwrap_or_default());
            segments.list.push(Segment {
                name: segment.name.clone(),
                paths: segment.paths.clone(),
                automatic: false,
            });
        }
        for segment in &automatic.segments {
            let index = segments.list.len() as SegmentIndex;
            for rule in &segment.folders {
                let folder = segments.folders.entry(rule.outer.clone()).or_default();
                match &rule.inner {
                    Some(inner) => {
                        folder.inner.insert(inner.clone(), index);
                    }
                    None => folder.own = Some(index),
                }
            }
            segments
                .files
                .extend(segment.files.iter().map(|file| (file.clone(), index)));
            segments.list.push(Segment {
                name: segment.name.clone(),
                paths: segment.paths.clone(),
                automatic: true,
            });
        }
        for (name, paths) in LEFTOVERS {
            let paths = paths.iter().map(ToString::to_string).collect();
            segments.list.push(Segment {
                name: name.to_owned(),
                paths,
                automatic: true,
            });
        }
        segments
    }

    pub fn list(&self) -> &[Segment] {
        &self.list
    }

    pub fn name(&self, index: SegmentIndex) -> &str {
        &self.list[usize::from(index)].name
    }

    pub fn find(&self, name: &str) -> Option<SegmentIndex> {
        let place = self.list.iter().position(|segment| segment.name == name)?;
        Some(place as SegmentIndex)
    }

    /// `sitemap` is the id of the file that lists it.
    pub fn index_of(&self, url: &str, sitemap: Option<&str>) -> SegmentIndex {
        if let Some(place) = self.named.iter().position(|patterns| patterns.matches(url)) {
            return place as SegmentIndex;
        }
        let outline = self.outline(url);
        self.automatic_index(&outline, sitemap)
            .unwrap_or_else(|| self.leftover(outline.shape))
    }

    pub fn name_of(&self, url: &str, sitemap: Option<&str>) -> &str {
        self.name(self.index_of(url, sitemap))
    }

    pub(super) fn outline<'a>(&self, url: &'a str) -> Outline<'a> {
        Outline::of(url, &self.domain)
    }

    pub(super) fn automatic_index(
        &self,
        outline: &Outline,
        sitemap: Option<&str>,
    ) -> Option<SegmentIndex> {
        let by_file = sitemap.and_then(|id| self.files.get(id)).copied();
        // The older segment wins, so that a new one takes no page from it.
        self.by_folder(outline).into_iter().chain(by_file).min()
    }

    fn by_folder(&self, outline: &Outline) -> Option<SegmentIndex> {
        let (outer, rest) = outline.words.split_first()?;
        let folder = self.folders.get(outer.text)?;
        let inner = rest.iter().find_map(|word| folder.inner.get(word.text));
        inner.copied().or(folder.own)
    }

    fn leftover(&self, shape: Shape) -> SegmentIndex {
        (self.list.len() - LEFTOVERS.len() + shape as usize) as SegmentIndex
    }
}
