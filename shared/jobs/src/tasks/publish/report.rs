//! A run's report, in at most twelve lines, and the messages that go with a Request-indexing list.

use indexwatch_clients::slack::escape;
use indexwatch_core::audit::{Check, GOOGLEBOT, Grade};
use indexwatch_core::brand;
use indexwatch_core::publish::cadence::{Usage, Week};
use indexwatch_core::publish::requests::RequestItem;
use indexwatch_core::publish::{Class, Published};
use indexwatch_core::record::ChangeKind;
use indexwatch_core::settings::Settings;
use indexwatch_core::text::{clip, count};
use indexwatch_core::time::Day;

const NEXT_STEPS: usize = 3;
const EVIDENCE: usize = 5;

pub struct Report<'a> {
    pub settings: &'a Settings,
    pub day: Day,
    pub pages: &'a [Published],
    pub week: Week,
    pub queue: &'a [RequestItem],
    pub carried_over: usize,
    /// Services that failed.
    pub errors: &'a [String],
}

fn source(page: &Published) -> String {
    page.pull
        .as_ref()
        .map_or(String::new(), |pull| format!(" (PR #{})", pull.number))
}

/// Lowest first: what keeps Google out, then other crawlers, then what is unsure or minor.
fn gravity(fault: Option<&Check>) -> (Grade, bool) {
    fault.map_or((Grade::Pass, false), |fault| {
        (fault.result, fault.agent != GOOGLEBOT)
    })
}

impl Report<'_> {
    fn owner(&self) -> &str {
        self.settings
            .publish
            .slack
            .as_ref()
            .and_then(|slack| slack.owner_name.as_deref())
            .unwrap_or("Site owner")
    }

    /// Plain text. Escape it before it goes to Slack.
    pub fn lines(&self) -> Vec<String> {
        let mut pages: Vec<&Published> = self.pages.iter().collect();
        pages.sort_by_key(|page| (gravity(page.faults.first()), page.class));
        let lines = [self.headline()]
            .into_iter()
            .chain(cadence_warning(self.week))
            .chain(self.next_steps(&pages))
            .chain(self.evidence(&pages));
        lines
            .map(|line| clip(&brand::respell(&line, &self.settings.publish.checks), 380))
            .collect()
    }

    fn headline(&self) -> String {
        let live = |class| {
            self.pages
                .iter()
                .filter(|page| page.went_live() && page.class == class)
                .count()
        };
        let those = |what: &str, wanted: fn(&Published) -> bool| {
            Some(self.pages.iter().filter(|page| wanted(page)).count())
                .filter(|found| *found > 0)
                .map_or(String::new(), |found| format!(", {found} {what}"))
        };
        let week: Vec<_> = week_parts(self.week)
            .iter()
            .map(|(what, usage)| format!("{}/{} {what}", usage.used, usage.limit))
            .collect();
        format!(
            "{} {}: {} new, {} refreshed, {} long-tail{}{}. This week: {}.",
            self.settings.url,
            self.day,
            live(Class::New),
            live(Class::Refresh),
            live(Class::LongTail),
            those("removed", |page| page.change == Some(ChangeKind::Removed)
                && page.live == Some(true)),
            those("failing", |page| gravity(page.faults.first()).0
                == Grade::Fail),
            week.join(", ")
        )
    }

    fn next_steps(&self, pages: &[&Published]) -> Vec<String> {
        let step = |page: &Published, fault: &Check| {
            let verb = if fault.result == Grade::Inconclusive {
                "check"
            } else {
                "fix"
            };
            format!(
                "Do next: {}, {verb} {}{}: {}",
                self.owner(),
                page.url,
                source(page),
                fault.detail
            )
        };
        let steps = |failing: bool| {
            pages.iter().filter_map(move |page| {
                Some(step(
                    page,
                    page.faults
                        .first()
                        .filter(|it| (it.result == Grade::Fail) == failing)?,
                ))
            })
        };
        let carried = if self.carried_over > 0 {
            format!(" ({} carried over)", self.carried_over)
        } else {
            String::new()
        };
        let request = self.queue.first().map(|first| {
            format!(
                "Do next: {}, request indexing for {}{carried}, starting with {}",
                self.owner(),
                count(self.queue.len() as u64, "URL"),
                first.url
            )
        });
        steps(true)
            .take(NEXT_STEPS - usize::from(request.is_some()))
            .chain(request)
            .chain(steps(false))
            .take(NEXT_STEPS)
            .collect()
    }

    fn evidence(&self, pages: &[&Published]) -> Vec<String> {
        let line = |page: &&Published| {
            let faults: Vec<_> = page
                .faults
                .iter()
                .take(2)
                .map(|fault| format!("{}: {}", fault.result, fault.detail))
                .collect();
            let checks = if !faults.is_empty() {
                Some(faults.join("; "))
            } else {
                page.indexable.map(|_| "checks pass".to_owned())
            };
            let label = match page.change {
                Some(ChangeKind::Removed) => "removed",
                Some(_) => page.class.into_str(),
                None => "checked",
            };
            let facts = [
                checks,
                page.indexnow.as_ref().map(|it| format!("IndexNow {it}")),
                page.google.as_ref().map(|it| format!("Google {it}")),
            ];
            format!(
                "• {}{} [{label}] {}",
                page.url,
                source(page),
                facts.into_iter().flatten().collect::<Vec<_>>().join("; ")
            )
        };
        let mut lines: Vec<String> = self
            .errors
            .iter()
            .take(2)
            .map(|error| format!("• Failed: {error}"))
            .chain(pages.iter().map(line))
            .collect();
        if lines.len() > EVIDENCE {
            let rest = lines.len() - (EVIDENCE - 1);
            lines.truncate(EVIDENCE - 1);
            lines.push(format!("• and {rest} more in the changelog"));
        }
        lines
    }

    /// The reply that lists the queue, escaped for Slack.
    pub fn thread_reply(&self, property_link: &str) -> Option<String> {
        self.queue.first()?;
        let login = self
            .settings
            .publish
            .slack
            .as_ref()
            .and_then(|it| it.owner_login.as_deref())
            .map_or(String::new(), |login| {
                format!(", signed in as {}", escape(login))
            });
        let link = |address: &str, label: &str| {
            format!("<{}|{label}>", escape(address).replace('|', "%7C"))
        };
        let items = (1..).zip(self.queue).map(|(place, item)| {
            format!(
                "{place}. {} · {} · {}\n",
                escape(&item.url),
                escape(&item.reason),
                link(&item.link, "open")
            )
        });
        Some(format!(
            "{}: press \"Request indexing\" for these in {}{login}.\n{}Reply \"done\" here when finished, and list any URL that failed after it.",
            escape(self.owner()),
            link(property_link, "Search Console"),
            items.collect::<String>()
        ))
    }
}

fn week_parts(week: Week) -> [(&'static str, Usage); 3] {
    [
        ("new pages", week.new),
        ("refreshes", week.refresh),
        ("long-tail batches", week.long_tail_batches),
    ]
}

fn cadence_warning(week: Week) -> Option<String> {
    let mut counts = Vec::new();
    let mut held = Vec::new();
    for (what, usage) in week_parts(week) {
        if usage.used > usage.limit {
            counts.push(format!(
                "{} {what} this week, limit {}",
                usage.used, usage.limit
            ));
            held.push(what);
        }
    }
    if held.is_empty() {
        return None;
    }
    Some(format!(
        "Over cadence: {}. Hold {} until Monday.",
        counts.join("; "),
        held.join(" and ")
    ))
}
