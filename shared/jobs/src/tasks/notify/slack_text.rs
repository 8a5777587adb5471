//! The message as people read it. A long one is cut, and then ends with the true totals and a way to the rest.

use indexwatch_clients::slack::escape;
use indexwatch_core::event::EventKind;
use indexwatch_core::text::{count, thousands};

use super::alert::{Alert, Group};
use super::finding_text::heading;

const GROUPS_SHOWN: usize = 8;
/// Beyond so many bytes, further findings get a line or two each.
const ROOM_FOR_WHOLE_FINDINGS: usize = 2000;
const PAGES_SHOWN: usize = 3;
/// Slack may split text over 4,000 characters into several messages, and the totals need room too.
const LENGTH: usize = 3400;

impl Alert {
    pub fn slack_text(&self) -> String {
        let mut text = format!("*indexwatch: {}*", escape(&self.site_url));
        self.write_findings(&mut text);
        let (spoken_for, groups): (Vec<&Group>, Vec<&Group>) = self
            .groups
            .iter()
            .partition(|group| self.is_spoken_for(group));
        let mut is_cut = spoken_for
            .iter()
            .any(|group| group.events.len() > PAGES_SHOWN);
        for (index, group) in groups.iter().enumerate() {
            let part = group.slack_text();
            let is_first = index == 0 && self.findings.is_empty();
            if index == GROUPS_SHOWN || (!is_first && text.len() + part.len() > LENGTH) {
                let rest: usize = groups[index..].iter().map(|group| group.events.len()).sum();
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

    fn write_findings(&self, text: &mut String) {
        // Trouble with our own work needs room too, since it may hide more.
        let room = if self.groups.is_empty() {
            LENGTH
        } else {
            LENGTH - 900
        };
        for (index, finding) in self.findings.iter().enumerate() {
            let groups = self.groups_of(finding);
            let whole = finding.text(&self.site, &groups);
            let short = finding.short_text();
            if index == 0 || text.len() + whole.len() <= ROOM_FOR_WHOLE_FINDINGS {
                *text += &whole;
            } else if text.len() + short.len() <= room {
                *text += &short;
            } else {
                let rest = count((self.findings.len() - index) as u64, "more finding");
                *text += &format!(
                    "\n\n…and {rest}. `indexwatch findings {}` lists the open ones.",
                    self.site
                );
                return;
            }
        }
    }

    fn totals(&self) -> String {
        let mut totals = Vec::new();
        for groups in self.groups.chunk_by(|one, next| one.kind == next.kind) {
            let events: usize = groups.iter().map(|group| group.events.len()).sum();
            let clicks: u64 = groups.iter().map(|group| group.clicks).sum();
            let mut total = format!(
                "{} {}",
                thousands(events as u64),
                groups[0].kind.into_str().replace('_', " ")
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
        let mut text = heading(&self.headline);
        for line in self.lines(PAGES_SHOWN) {
            text += &format!("\n• {}", escape(&line));
        }
        self.next_step
            .iter()
            .fold(text, |text, step| format!("{text}\nNext: {step}"))
    }
}
