//! The message as programs read it: every event, in as many parts as it takes to keep each body small.

use std::collections::HashSet;

use indexwatch_clients::slack::escape;
use indexwatch_core::event::Event;
use indexwatch_core::text::clip;
use serde::Serialize;

use super::alert::{Alert, Group, ToldFinding};

/// Many receivers refuse more.
const MAX_BODY_BYTES: usize = 64_000;
/// For the body's id, type and time, and a later part's short text.
const ENVELOPE_BYTES: usize = 3000;
/// With the longest address twice over, one event still fits a part.
const MAX_DETAIL_CHARACTERS: usize = 1000;

#[derive(Clone, Debug, Serialize)]
pub struct Part {
    pub site: String,
    pub site_url: String,
    /// Counted from 1.
    pub part: usize,
    pub parts: usize,
    pub urls: Vec<String>,
    pub findings: Vec<ToldFinding>,
    pub groups: Vec<Group>,
    /// The first part has the whole message for people.
    #[serde(skip)]
    pub text: String,
}

fn json_bytes(value: &impl Serialize) -> usize {
    serde_json::to_vec(value).map_or(0, |bytes| bytes.len()) + ",".len()
}

impl Alert {
    /// The same events always give the same parts, so a part keeps its content from one attempt to the next.
    pub fn into_parts(self) -> Vec<Part> {
        let empty = Part {
            site: self.site.clone(),
            site_url: self.site_url.clone(),
            part: 1,
            parts: 1,
            urls: Vec::new(),
            findings: Vec::new(),
            groups: Vec::new(),
            text: String::new(),
        };
        let capacity = MAX_BODY_BYTES - ENVELOPE_BYTES - json_bytes(&empty);
        let mut parts = Vec::new();
        let mut current = Part {
            text: self.slack_text(),
            ..empty.clone()
        };
        let mut used = json_bytes(&current.text);
        // A page that has an event is listed with that.
        let events = self.groups.iter().flat_map(|group| &group.events);
        let mut listed: HashSet<String> = events.filter_map(|event| event.url.clone()).collect();
        for finding in self.findings {
            let pages = finding.report.costliest.iter().map(|page| page.url.clone());
            let urls: Vec<String> = pages.filter(|url| listed.insert(url.clone())).collect();
            let bytes = json_bytes(&finding) + json_bytes(&urls);
            if used + bytes > capacity {
                parts.push(std::mem::replace(&mut current, empty.clone()));
                used = 0;
            }
            used += bytes;
            current.urls.extend(urls);
            current.findings.push(finding);
        }
        for mut group in self.groups {
            let events = std::mem::take(&mut group.events);
            let heading_bytes = json_bytes(&group);
            let mut is_begun = false;
            for event in events {
                let event = Event {
                    detail: clip(&event.detail, MAX_DETAIL_CHARACTERS),
                    ..event
                };
                let event_bytes = json_bytes(&event) + json_bytes(&event.url);
                if used + heading_bytes + event_bytes > capacity {
                    parts.push(std::mem::replace(&mut current, empty.clone()));
                    used = 0;
                    is_begun = false;
                }
                if !is_begun {
                    current.groups.push(Group {
                        clicks: 0,
                        ..group.clone()
                    });
                    used += heading_bytes;
                    is_begun = true;
                }
                used += event_bytes;
                current.add(event);
            }
        }
        parts.push(current);
        number(&mut parts);
        parts
    }
}

impl Part {
    fn add(&mut self, event: Event) {
        let Some(group) = self.groups.last_mut() else {
            return;
        };
        self.urls.extend(event.url.clone());
        group.clicks += u64::from(event.clicks);
        group.events.push(event);
    }
}

fn number(parts: &mut [Part]) {
    let total = parts.len();
    for (index, part) in parts.iter_mut().enumerate() {
        part.part = index + 1;
        part.parts = total;
        if index > 0 {
            part.text = format!(
                "*indexwatch: {}* (part {} of {total})",
                escape(&part.site_url),
                part.part
            );
        }
    }
}

#[cfg(test)]
mod tests {
    use indexwatch_core::event::EventKind;
    use indexwatch_core::time::Time;
    use serde_json::json;

    use super::*;

    #[test]
    fn every_event_is_in_one_part_and_no_part_is_too_large() {
        let event = |n: usize| {
            let padding = if n.is_multiple_of(200) {
                24_500
            } else {
                n % 90
            };
            let url = format!("https://a.test/{}/{n}{}", n % 7, "&".repeat(padding));
            Event {
                clicks: n as u32,
                ..Event::new(
                    EventKind::Dropped,
                    Some(&url),
                    "語".repeat(padding),
                    Time::default(),
                )
            }
        };
        let items = (0..1000)
            .map(event)
            .map(indexwatch_store::items::AlertItem::Event);
        let parts = Alert::new("a", "https://a.test/", None, items.collect()).into_parts();
        for part in &parts {
            assert!(
                json_bytes(&json!({"text": part.text, "data": part})) < MAX_BODY_BYTES - 200,
                "{}",
                part.part
            );
        }
        let groups = || parts.iter().flat_map(|part| &part.groups);
        let mut clicks: Vec<u32> = groups()
            .flat_map(|group| &group.events)
            .map(|event| event.clicks)
            .collect();
        clicks.sort();
        assert_eq!(clicks, Vec::from_iter(0..1000));
        assert_eq!(groups().map(|group| group.clicks).sum::<u64>(), 499_500);
        assert!(
            parts[0]
                .text
                .contains("In all: 1,000 dropped (499,500 clicks at risk)"),
            "{}",
            parts[0].text
        );
    }
}
