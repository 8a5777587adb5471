//! A finding as people read it in a message: what, where, why, how many, at what cost, and what to do.

use indexwatch_clients::slack::escape;
use indexwatch_core::event::{EventKind, NOT_CONFIRMED};
use indexwatch_core::finding::{Development, Severity};
use indexwatch_core::text::{clip, count};

use super::alert::{Alert, Group, ToldFinding};

const PAGES_SHOWN: usize = 3;

/// The star in a segment's name would end the bold type, and Slack has no escape for it.
pub fn heading(text: &str) -> String {
    let text = escape(&clip(text, 300));
    let bold = if text.contains('*') { "" } else { "*" };
    format!("\n\n{bold}{text}{bold}")
}

impl Alert {
    /// The events that the finding's own words cover.
    pub(super) fn groups_of(&self, finding: &ToldFinding) -> Vec<&Group> {
        let groups = self.groups.iter();
        groups.filter(|group| finding.speaks_for(group)).collect()
    }

    pub(super) fn is_spoken_for(&self, group: &Group) -> bool {
        self.findings
            .iter()
            .any(|finding| finding.speaks_for(group))
    }
}

impl ToldFinding {
    pub(super) fn title(&self) -> String {
        let severity = match self.report.severity {
            Severity::Critical => "Critical",
            Severity::Warning | Severity::Notice => "Warning",
        };
        let label = match self.development {
            Development::Began => severity.to_owned(),
            Development::Worsened => format!("{severity}, and worse"),
            Development::Subsided => "Nearly over".to_owned(),
            Development::Resolved => "Resolved".to_owned(),
        };
        format!("{label}: {}", self.report.headline)
    }

    /// For a message that has no room for more.
    pub fn short_text(&self) -> String {
        let page = self
            .report
            .costliest
            .first()
            .map(|page| format!("\n• {}", escape(&clip(&page.url, 200))));
        heading(&self.title()) + &page.unwrap_or_default()
    }

    /// `groups` are those that it speaks for.
    pub fn text(&self, site: &str, groups: &[&Group]) -> String {
        let mut text = heading(&self.title());
        if let Some(details) = self.details() {
            text += &format!("\n{}", escape(&details));
        }
        if self.development == Development::Resolved {
            return text;
        }
        for page in self.pages(groups) {
            text += &format!("\n• {}", escape(&page));
        }
        let way = match &self.link {
            Some(link) => escape(link),
            None => format!("`{}`", self.command(site)),
        };
        text + &format!(
            "\nNext: {}\n{}: {way}",
            self.report.next_step,
            self.list_label()
        )
    }

    pub(super) fn details(&self) -> Option<String> {
        if self.development == Development::Subsided {
            return None;
        }
        Some(clip(&self.report.details.join(" "), 900))
    }

    /// A line for each of its costliest pages, and for those that someone has asked to hear of by name.
    pub(super) fn pages(&self, groups: &[&Group]) -> Vec<String> {
        let costliest = || self.report.costliest.iter().take(PAGES_SHOWN);
        let drops = || {
            groups
                .iter()
                .filter(|group| group.kind == EventKind::Dropped)
                .flat_map(|group| &group.events)
        };
        let mut lines = Vec::new();
        for page in costliest() {
            let mut facts = vec![clip(&page.url, 400)];
            if page.clicks > 0 {
                facts.push(count(page.clicks.into(), "click"));
            }
            let drop = drops().find(|event| event.url.as_ref() == Some(&page.url));
            facts.extend(
                drop.and_then(|event| event.finding.as_deref())
                    .map(|seen| clip(seen, 400)),
            );
            if drop.is_some_and(|event| event.detail.contains(NOT_CONFIRMED)) {
                facts.push(NOT_CONFIRMED.to_owned());
            }
            lines.push(facts.join(" · "));
        }
        let is_named = |url: &String| costliest().any(|page| page.url == *url);
        let chosen = drops()
            .filter(|event| event.priority.is_some())
            .filter_map(|event| event.url.as_ref());
        for url in chosen.filter(|url| !is_named(url)).take(PAGES_SHOWN) {
            lines.push(format!("{} · has a priority", clip(url, 400)));
        }
        lines
    }

    pub(super) fn list_label(&self) -> &'static str {
        if self.report.estimated_urls > Some(self.report.urls) {
            "The pages seen so far"
        } else {
            "All its pages"
        }
    }

    /// What lists its pages, for those without a link.
    pub(super) fn command(&self, site: &str) -> String {
        match self.report.filter {
            Some(_) => format!("indexwatch urls {site} --finding {}", self.report.id),
            None => format!("indexwatch unlisted {site}"),
        }
    }
}
