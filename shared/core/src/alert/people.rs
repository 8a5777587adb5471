//! The message as people read it. A long one is cut, and then ends with the true totals and a way to the rest.

use super::{Alert, Group};
use crate::event::EventKind;
use crate::text::{clip, count, slack, thousands};

const GROUPS_SHOWN: usize = 8;
const PAGES_SHOWN: usize = 3;
/// Slack may split text over 4,000 characters into several messages, and the totals need room too.
const LENGTH: usize = 3400;

impl Alert {
    pub fn slack_text(&self) -> String {
        let mut text = format!("*indexwatch: {}*", slack(&self.site_url));
        let mut is_cut = false;
        for (index, group) in self.groups.iter().enumerate() {
            let part = group.slack_text();
            if index == GROUPS_SHOWN || (index > 0 && text.len() + part.len() > LENGTH) {
                let rest: usize = self.groups[index..]
                    .iter()
                    .map(|group| group.events.len())
                    .sum();
                text += &format!("\n…and {}.", count(rest as u64, "more event"));
                is_cut = true;
                break;
            }
            text += &part;
            is_cut |= group.events.len() > PAGES_SHOWN;
        }
        if is_cut {
            text += &format!(
                "\n\nIn all: {}. `indexwatch events {}` lists them.",
                self.totals(),
                self.site
            );
        }
        text
    }

    fn totals(&self) -> String {
        let mut totals = Vec::new();
        for groups in self.groups.chunk_by(|one, next| one.kind == next.kind) {
            let events: usize = groups.iter().map(|group| group.events.len()).sum();
            let clicks: u64 = groups.iter().map(|group| group.clicks).sum();
            let mut total = format!(
                "{} {}",
                thousands(events as u64),
                groups[0].kind.name().replace('_', " ")
            );
            if groups[0].kind == EventKind::Dropped && clicks > 0 {
                total += &format!(" ({} at risk)", count(clicks, "click"));
            }
            totals.push(total);
        }
        totals.join(", ")
    }
}

impl Group {
    fn slack_text(&self) -> String {
        let mut text = format!("\n\n*{}*", slack(&clip(&self.headline, 300)));
        for event in self.events.iter().take(PAGES_SHOWN) {
            // A problem's detail ends with its next step, so it gets more room.
            let room = if event.url.is_some() { 400 } else { 800 };
            let facts = [
                event.url.as_deref(),
                Some(&event.detail),
                event.finding.as_deref(),
            ];
            let line: Vec<_> = facts
                .into_iter()
                .flatten()
                .map(|fact| slack(&clip(fact, room)))
                .collect();
            text += &format!("\n• {}", line.join(" · "));
        }
        if self.events.len() > PAGES_SHOWN {
            text += &format!("\n• and {} more", self.events.len() - PAGES_SHOWN);
        }
        self.next_step
            .iter()
            .fold(text, |text, step| format!("{text}\nNext: {step}"))
    }
}
