//! Checks of a page's own content. None of them stops indexing.

use chrono::{Datelike, TimeDelta};

use super::{Finding, Response, warn_if};
use crate::page::Page;
use crate::publish::brand;
use crate::publish::patterns::any_match;
use crate::settings::publish::PageRules;
use crate::sitemap::date;
use crate::time::Time;

const MIN_TEXT: usize = 1500;

pub fn findings(response: &Response, rules: &PageRules) -> Vec<Finding> {
    let (page, characters) = (&response.page, response.page.text.chars().count());
    let mut findings = vec![
        length("title", page.title.as_deref(), 60),
        length("description", page.meta("description"), 160),
        warn_if(
            "h1",
            (page.h1_count != 1).then(|| format!("has {} H1 headings, not one", page.h1_count)),
            "has one H1",
        ),
        warn_if(
            "json_ld",
            json_ld_fault(response, rules),
            "its JSON-LD is sound",
        ),
        warn_if(
            "text",
            (characters <= MIN_TEXT)
                .then(|| format!("has only {characters} characters of text without JavaScript")),
            format!("has {characters} characters of text"),
        ),
    ];
    if let Some(right) = &rules.brand {
        let words = [
            page.title.as_deref().unwrap_or_default(),
            page.meta("description").unwrap_or_default(),
            &page.text,
        ]
        .join(" ");
        let wrong = brand::misspellings(&words, rules)
            .first()
            .map(|place| format!("misspells {right} as `{}`", &words[place.clone()]));
        findings.push(warn_if("brand", wrong, "spells the brand right"));
    }
    findings
}

fn length(id: &'static str, text: Option<&str>, usual: usize) -> Finding {
    let fault = match text.map_or(0, |text| text.chars().count()) {
        0 => Some(format!("has no {id}")),
        // "About": search results cut by width, not by count.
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
    let by_pattern = rules
        .json_ld
        .iter()
        .filter(|rule| any_match(std::slice::from_ref(&rule.pages), response.url.path()))
        .map(|rule| rule.kind.as_str());
    if let Some(missing) = by_pattern
        .chain(page.headings.iter().any(is_faq).then_some("FAQPage"))
        .find(|kind| !page.has_type(kind))
    {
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
    // A day's slack allows for time zones.
    let agree = stated.iter().any(|stated| {
        visible
            .iter()
            .any(|visible| (*stated - *visible).abs() < TimeDelta::hours(38))
    });
    let (stated, visible) = stated.first().zip(visible.first()).filter(|_| !agree)?;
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
        date::parse(&words.get(start..start + 3)?.join(" "))
            .or_else(|| date::parse(words[start]).filter(|_| words[start].len() == 10))
    };
    after_labels
        .filter_map(read)
        .filter(|time| time.year() > 1990)
        .collect()
}
