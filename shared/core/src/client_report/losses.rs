//! The pages that dropped or came back in a period. Each counts once, however often it did.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use crate::cause::Cause;
use crate::event::{Event, EventKind};
use crate::url::UrlId;

const EXAMPLES: usize = 3;

#[derive(Default)]
struct Page {
    url: String,
    segment: String,
    /// Of its latest drop. `None` until that has been found.
    cause: Option<Cause>,
    /// In the 28 days before that drop.
    clicks: u32,
    has_dropped: bool,
    is_back: bool,
}

#[derive(Default)]
pub struct Losses(HashMap<UrlId, Page>);

/// The pages of one segment that dropped for one cause.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LossGroup {
    pub segment: String,
    pub cause: Option<Cause>,
    pub pages: u64,
    pub clicks: u64,
    /// By the period's end.
    pub back: u64,
    /// The costliest.
    pub examples: Vec<String>,
}

impl LossGroup {
    pub fn total(groups: &[LossGroup]) -> LossGroup {
        let mut total = LossGroup::default();
        for group in groups {
            total.pages += group.pages;
            total.clicks += group.clicks;
            total.back += group.back;
        }
        total
    }
}

impl Losses {
    /// Takes the period's events, oldest first. `segment_of` goes by the address, for a page that is no longer stored.
    pub fn add(&mut self, event: &Event, segment_of: impl Fn(&str) -> String) {
        let (Some(url), EventKind::Dropped | EventKind::Recovered) = (&event.url, event.kind)
        else {
            return;
        };
        let page = self.0.entry(UrlId::of(url)).or_insert_with(|| Page {
            url: url.clone(),
            segment: segment_of(url),
            clicks: event.clicks,
            ..Page::default()
        });
        page.is_back = event.kind == EventKind::Recovered;
        if event.kind == EventKind::Dropped {
            page.has_dropped = true;
            page.cause = event.cause();
            page.clicks = event.clicks;
        }
    }

    /// A page that has been out for weeks has no clicks left, so what it regains is known only from its drop.
    pub fn lacks_earlier_drops(&self) -> bool {
        self.0.values().any(|page| page.cause.is_none())
    }

    /// Takes the events from before the period, newest first.
    pub fn add_earlier(&mut self, event: &Event) {
        if let (Some(url), EventKind::Dropped) = (&event.url, event.kind)
            && let Some(page) = self.0.get_mut(&UrlId::of(url))
            && page.cause.is_none()
        {
            page.cause = event.cause();
            page.clicks = event.clicks;
        }
    }

    pub fn set_segment(&mut self, id: UrlId, segment: &str) {
        if let Some(page) = self.0.get_mut(&id) {
            segment.clone_into(&mut page.segment);
        }
    }

    /// Costliest first.
    pub fn dropped(&self) -> Vec<LossGroup> {
        groups(self.0.values().filter(|page| page.has_dropped))
    }

    /// Those that came back in the period, and were still in at its end.
    pub fn regained(&self) -> Vec<LossGroup> {
        groups(self.0.values().filter(|page| page.is_back))
    }
}

fn groups<'a>(pages: impl Iterator<Item = &'a Page>) -> Vec<LossGroup> {
    let mut pages: Vec<&Page> = pages.collect();
    pages.sort_by_key(|page| (Reverse(page.clicks), &page.url));
    let mut groups = BTreeMap::new();
    for page in pages {
        let group = groups
            .entry((&page.segment, page.cause))
            .or_insert_with(|| LossGroup {
                segment: page.segment.clone(),
                cause: page.cause,
                ..LossGroup::default()
            });
        group.pages += 1;
        group.clicks += u64::from(page.clicks);
        group.back += u64::from(page.is_back);
        if group.examples.len() < EXAMPLES {
            group.examples.push(page.url.clone());
        }
    }
    let mut groups: Vec<LossGroup> = groups.into_values().collect();
    groups.sort_by_key(|group| Reverse((group.clicks, group.pages)));
    groups
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::time::Time;

    fn event(kind: EventKind, url: &str, clicks: u32) -> Event {
        Event {
            clicks,
            cause: Some(Cause::Noindex),
            ..Event::new(kind, Some(url), String::new(), Time::default())
        }
    }

    #[test]
    fn a_page_counts_once_and_regains_what_it_earned_before_its_drop() {
        use EventKind::{Dropped, Recovered};
        let mut losses = Losses::default();
        for (kind, url, clicks) in [
            (Dropped, "twice", 10),
            (Recovered, "twice", 5),
            (Dropped, "twice", 7),
            (Dropped, "once", 20),
            (Recovered, "once", 1),
            (Recovered, "earlier", 0),
        ] {
            losses.add(&event(kind, url, clicks), |_| "all".into());
        }
        assert!(losses.lacks_earlier_drops());
        losses.add_earlier(&event(Dropped, "earlier", 300));
        losses.add_earlier(&event(Dropped, "earlier", 9000));
        assert!(!losses.lacks_earlier_drops());
        let sums = |group: &LossGroup| (group.pages, group.clicks, group.back);
        assert_eq!(sums(&losses.dropped()[0]), (2, 27, 1));
        assert_eq!(sums(&losses.regained()[0]), (2, 320, 2));
        assert_eq!(losses.regained()[0].examples, ["earlier", "once"]);
    }
}
