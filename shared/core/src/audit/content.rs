//! Checks of a page's own content. None of them stops indexing.

use chrono::{Datelike, TimeDelta};

use super::checks::{Grade, Observation, warn_if};
use super::evidence::Response;
use crate::brand;
use crate::page::Page;
use crate::patterns::any_match;
use crate::settings::publish::PageRules;
use crate::sitemap::date;
use crate::time::Time;

const MIN_TEXT: usize = 1500;

pub fn observations(response: &Response, rules: &PageRules) -> Vec<Observation> {
    let page = &response.page;
    let mut observations = vec![
        length("title", page.title.as_deref(), 60),
        length("description", page.meta("description"), 160),
        h1(page),
        warn_if(
            "json_ld",
            json_ld_fault(response, rules),
            "its JSON-LD is sound",
        ),
        amount_of_text(page),
    ];
    if let Some(name) = &rules.brand {
        let words = [
            page.title.as_deref().unwrap_or_default(),
            page.meta("description").unwrap_or_default(),
            &page.text,
        ]
        .join(" ");
        let misspelling = brand::misspellings(&words, rules)
            .first()
            .map(|place| format!("misspells {name} as `{}`", &words[place.clone()]));
        observations.push(warn_if("brand", misspelling, "spells the brand right"));
    }
    observations
}

fn h1(page: &Page) -> Observation {
    match page.h1_count {
        1 => Observation::new("h1", Grade::Pass, "has one H1".into()),
        count => Observation::new(
            "h1",
            Grade::Warn,
            format!("has {count} H1 headings, not one"),
        ),
    }
}

fn amount_of_text(page: &Page) -> Observation {
    let characters = page.text.chars().count();
    if characters <= MIN_TEXT {
        let detail = format!("has only {characters} characters of text without JavaScript");
        return Observation::new("text", Grade::Warn, detail);
    }
    Observation::new(
        "text",
        Grade::Pass,
        format!("has {characters} characters of text"),
    )
}

fn length(id: &'static str, text: Option<&str>, usual: usize) -> Observation {
    let fault = match text.map_or(0, |text| text.chars().count()) {
        0 => Some(format!("has no {id}")),
        // Search results cut by width and not by count, so a few characters more may still fit.
        found if found > usual + 5 => Some(format!(
            "its {id} has {found} characters; about {usual} are shown"
        )),
        _ => None,
    };
    warn_if(id, fault, format!("its {id} fits"))
}

fn json_ld_fault(response: &Response, rules: &PageRules) -> Option<String> {
    let page = &response.page;
    if let Some(error) = page.json_ld_errors.first() {
        return Some(format!("its JSON-LD does not parse ({error})"));
    }
    let is_faq = |heading: &String| {
        let heading = heading.to_lowercase();
        heading.contains("frequently asked")
            || heading
                .split(|c: char| !c.is_alphanumeric())
                .any(|word| word == "faq" || word == "faqs")
    };
    let mut expected: Vec<&str> = rules
        .json_ld
        .iter()
        .filter(|rule| any_match(std::slice::from_ref(&rule.pages), response.url.path()))
        .map(|rule| rule.kind.as_str())
        .collect();
    if page.headings.iter().any(is_faq) {
        expected.push("FAQPage");
    }
    if let Some(missing) = expected.iter().find(|kind| !page.has_type(kind)) {
        return Some(format!("its JSON-LD lacks the type {missing}"));
    }
    if page.json_ld.is_empty() {
        return Some("has no JSON-LD".into());
    }
    let stated: Vec<Time> = page
        .objects()
        .into_iter()
        .flat_map(|it| {
            ["datePublished", "dateModified"].map(|field| date::parse(it[field].as_str()?))
        })
        .flatten()
        .collect();
    let visible = visible_dates(page);
    // A date without a time reads as midnight UTC. Its day lasts 24 hours, in a zone up to 14 hours from there.
    let agree = stated.iter().any(|stated| {
        visible
            .iter()
            .any(|visible| (*stated - *visible).abs() < TimeDelta::hours(38))
    });
    if agree {
        return None;
    }
    let (stated, visible) = stated.first().zip(visible.first())?;
    Some(format!(
        "its JSON-LD says {}, but the page shows {}",
        stated.date_naive(),
        visible.date_naive()
    ))
}

/// Dates in `time` elements or, without any, those that follow "published" or "updated" in the text.
fn visible_dates(page: &Page) -> Vec<Time> {
    let marked: Vec<Time> = page
        .times
        .iter()
        .filter_map(|text| date::parse(text))
        .collect();
    if !marked.is_empty() {
        return marked;
    }
    let words: Vec<&str> = page
        .text
        .split(' ')
        .map(|word| word.trim_matches(['.', ':']))
        .collect();
    let is_label = |word: &str| {
        ["published", "updated", "posted", "modified"]
            .iter()
            .any(|label| word.eq_ignore_ascii_case(label))
    };
    let after_labels = (0..words.len())
        .filter(|&index| is_label(words[index]))
        .flat_map(|index| [index + 1, index + 2]);
    let read = |start: usize| {
        let first_word = *words.get(start)?;
        if first_word.len() == "2026-01-31".len()
            && let Some(date) = date::parse(first_word)
        {
            return Some(date);
        }
        date::parse(&words.get(start..start + 3)?.join(" "))
    };
    after_labels
        .filter_map(read)
        .filter(|time| time.year() > 1990)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_date_is_read_at_the_very_end_of_a_page() {
        let page = Page::parse(b"<p>Published 1 January 2026. Updated 2026-03-01</p>", "");
        let months: Vec<u32> = visible_dates(&page).iter().map(Datelike::month).collect();
        assert_eq!(months, [1, 3]);
    }
}
