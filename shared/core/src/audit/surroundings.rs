//! Checks of what a page points at, and of what points at it. None of them stops indexing.

use ::url::Url;

use super::checks::{Grade, Observation, warn_if};
use super::evidence::{Response, Surroundings};
use crate::patterns::any_match;
use crate::settings::publish::PageRules;
use crate::url::identity::standard_spelling;
use crate::url::normalise;

pub(super) fn surroundings(
    response: &Response,
    around: &Surroundings,
    rules: &PageRules,
) -> Vec<Observation> {
    let image_fault = response
        .page
        .meta("og:image")
        .map_or(Some("has no OG image".into()), |_| {
            around.image_fault.clone()
        });
    let broken = match around.broken_links.as_slice() {
        [] => None,
        links => Some(format!("has broken links: {}", links.join(", "))),
    };
    let mut observations = vec![
        warn_if("og_image", image_fault, "its OG image loads"),
        warn_if(
            "links",
            broken,
            format!("{} internal links resolve", around.links_tried),
        ),
    ];
    let listing = |id, place: &str, listed: bool, exceptions: &[String]| {
        if listed {
            Observation::new(id, Grade::Pass, format!("listed in {place}"))
        } else if any_match(exceptions, response.url.path()) {
            Observation::new(id, Grade::Pass, format!("left out of {place} on purpose"))
        } else {
            Observation::new(id, Grade::Warn, format!("is not listed in {place}"))
        }
    };
    observations.push(match around.in_sitemap {
        Some(listed) => listing("sitemap", "the sitemap", listed, &rules.not_in_sitemap),
        None => Observation::new(
            "sitemap",
            Grade::Inconclusive,
            "the sitemaps could not all be read".into(),
        ),
    });
    observations.extend(around.llms_txt.as_ref().map(|text| {
        listing(
            "llms_txt",
            "llms.txt",
            llms_txt_lists(text, &response.url),
            &rules.not_in_llms_txt,
        )
    }));
    observations
}

/// Its links may be relative, and may point at a Markdown twin of the page.
fn llms_txt_lists(text: &str, url: &Url) -> bool {
    let bare = |url: &Url| {
        let path = [".md", ".html", "/index", "/"]
            .iter()
            .fold(url.path(), |path, ending| {
                path.strip_suffix(ending).unwrap_or(path)
            });
        (
            url.host_str()
                .unwrap_or_default()
                .trim_start_matches("www.")
                .to_owned(),
            standard_spelling(path).into_owned(),
        )
    };
    let linked = text.split("](").skip(1).filter_map(|rest| {
        url.join("/")
            .ok()?
            .join(rest.split([')', ' ']).next()?)
            .ok()
    });
    let spelled_out = text
        .split(|c: char| c.is_whitespace() || "()<>\"".contains(c))
        .filter(|word| word.starts_with("http"))
        .filter_map(normalise);
    linked
        .chain(spelled_out)
        .any(|link| bare(&link) == bare(url))
}
