//! A finding as people read it in a message: what, where, why, how many, at what cost, and what to do.

use indexwatch_clients::slack::escape;
use indexwatch_core::event::{EventKind, NOT_CONFIRMED};
use indexwatch_core::finding::{Development, Severity};
use indexwatch_core::text::{clip, count};

use super::alert::{Group, ToldFinding};

const PAGES_SHOWN: usize = 3;

/// The star in a segment's name would end the bold type, and Slack has no escape for it.
pub fn heading(text: &str) -> String {
    let text = escape(&clip(text, 300));
    let bold = if text.contains('*') { "" } else { "*" };
    format!("\n\n{bold}{text}{bold}")
}

impl ToldFinding {
    fn title(&self) -> String {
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
        let report = &self.report;
        let mut text = heading(&self.title());
        if self.development != Development::Subsided {
            text += &format!("\n{}", escape(&clip(&report.details.join(" "), 900)));
        }
        if self.development == Development::Resolved {
            return text;
        }
        let drops = || {
            groups
                .iter()
                .filter(|group| group.kind == EventKind::Dropped)
                .flat_map(|group| &group.events)
        };
        for page in report.costliest.iter().take(PAGES_SHOWN) {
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
            text += &format!("\n• {}", escape(&facts.join(" · ")));
        }
        // Someone has asked to hear of these by name.
        let is_named = |url: &String| {
            report
                .costliest
                .iter()
                .take(PAGES_SHOWN)
                .any(|page| page.url == *url)
        };
        let chosen = drops()
            .filter(|event| event.priority.is_some())
            .filter_map(|event| event.url.as_ref());
        for url in chosen.filter(|url| !is_named(url)).take(PAGES_SHOWN) {
            text += &format!("\n• {} · has a priority", escape(&clip(url, 400)));
        }
        let way = match (&self.link, &report.filter) {
            (Some(link), _) => escape(link),
            (None, Some(_)) => format!("`indexwatch urls {site} --finding {}`", report.id),
            (None, None) => format!("`indexwatch unlisted {site}`"),
        };
        let pages = if report.estimated_urls > Some(report.urls) {
            "The pages seen so far"
        } else {
            "All its pages"
        };
        text + &format!("\nNext: {}\n{pages}: {way}", report.next_step)
    }
}
