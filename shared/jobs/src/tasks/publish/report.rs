//! A run's report, in at most twelve lines, and the messages that go with a Request-indexing list.

use indexwatch_clients::slack::escape;
use indexwatch_core::audit::{Check, GOOGLEBOT, Grade};
use indexwatch_core::brand;
use indexwatch_core::publish::cadence::{Usage, Week};
use indexwatch_core::publish::followed::Stuck;
use indexwatch_core::publish::requests::RequestItem;
use indexwatch_core::publish::{Class, Published};
use indexwatch_core::record::ChangeKind;
use indexwatch_core::settings::Settings;
use indexwatch_core::text::{clip, count};
use indexwatch_core::time::Day;

const NEXT_STEPS: usize = 3;
const MAX_LINES: usize = 12;
const INDEXED_NAMED: usize = 3;

/// What has become of the pages of earlier runs.
#[derive(Default)]
pub struct Progress {
    /// Since the last report, each with the days that it took.
    pub indexed: Vec<(String, u64)>,
    /// Those that no report has named come first.
    pub stuck: Vec<Stuck>,
    pub newly_stuck: usize,
}

impl Progress {
    pub fn has_news(&self) -> bool {
        !self.indexed.is_empty() || self.newly_stuck > 0
    }
}

/// Something for a person to see to.
struct Trouble<'a> {
    subject: &'a str,
    pull: Option<u64>,
    cause: &'a str,
    grade: Grade,
}

pub struct Report<'a> {
    pub settings: &'a Settings,
    pub day: Day,
    pub pages: &'a [Published],
    pub week: Week,
    pub queue: &'a [RequestItem],
    pub carried_over: usize,
    /// Services that failed.
    pub errors: &'a [String],
    pub warnings: &'a [String],
    pub progress: &'a Progress,
    /// The last report named a service that had failed, and none fails now.
    pub has_recovered: bool,
}

fn source(pull: Option<u64>) -> String {
    pull.map_or(String::new(), |number| format!(" (PR #{number})"))
}

fn pull_of(page: &Published) -> Option<u64> {
    page.pull.as_ref().map(|pull| pull.number)
}

/// One more count for the headline, unless it is nought.
fn also(found: usize, what: &str) -> String {
    if found == 0 {
        return String::new();
    }
    format!(", {found} {what}")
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
        let mut lines = vec![self.headline()];
        lines.extend(cadence_warning(self.week));
        let troubles = self.troubles(&pages);
        let (steps, named) = self.next_steps(&troubles);
        lines.extend(steps);
        let mut evidence = self.evidence(&pages, &named);
        let room = MAX_LINES - lines.len();
        if evidence.len() > room {
            let rest = evidence.len() - (room - 1);
            evidence.truncate(room - 1);
            evidence.push(format!(
                "• and {rest} more in the changelog and the dashboard"
            ));
        }
        lines.extend(evidence);
        lines
            .iter()
            .map(|line| clip(&brand::respell(line, &self.settings.publish.checks), 380))
            .collect()
    }

    /// A page of this run speaks for itself.
    fn stuck_from_before(&self) -> impl Iterator<Item = &Stuck> {
        let is_of_this_run = |stuck: &Stuck| {
            self.pages
                .iter()
                .any(|page| page.url == stuck.subject && page.change != Some(ChangeKind::Removed))
        };
        self.progress
            .stuck
            .iter()
            .filter(move |stuck| !is_of_this_run(stuck))
    }

    fn headline(&self) -> String {
        let live = |class| {
            self.pages
                .iter()
                .filter(|page| page.went_live() && page.class == class)
                .count()
        };
        let those = |what: &str, wanted: fn(&Published) -> bool| {
            also(self.pages.iter().filter(|page| wanted(page)).count(), what)
        };
        let week: Vec<_> = week_parts(self.week)
            .iter()
            .map(|(what, usage)| format!("{}/{} {what}", usage.used, usage.limit))
            .collect();
        format!(
            "{} {}: {} new, {} refreshed, {} long-tail{}{}{}{}. This week: {}.",
            self.settings.url,
            self.day,
            live(Class::New),
            live(Class::Refresh),
            live(Class::LongTail),
            those("removed", |page| page.change == Some(ChangeKind::Removed)
                && page.live == Some(true)),
            those("failing", |page| gravity(page.faults.first()).0
                == Grade::Fail),
            also(self.progress.indexed.len(), "indexed"),
            also(self.stuck_from_before().count(), "stuck"),
            week.join(", ")
        )
    }

    /// The gravest first.
    fn troubles<'a>(&'a self, pages: &[&'a Published]) -> Vec<Trouble<'a>> {
        let of_this_run = pages.iter().filter_map(|page| {
            let fault = page.faults.first()?;
            Some(Trouble {
                subject: &page.url,
                pull: pull_of(page),
                cause: &fault.detail,
                grade: fault.result,
            })
        });
        let from_before = self.stuck_from_before().map(|stuck| Trouble {
            subject: &stuck.subject,
            pull: stuck.pull,
            cause: &stuck.cause,
            grade: Grade::Fail,
        });
        let mut troubles: Vec<Trouble> = of_this_run.chain(from_before).collect();
        troubles.sort_by_key(|trouble| trouble.grade);
        troubles
    }

    /// The lines, and the pages and files that they name.
    fn next_steps<'a>(&self, troubles: &[Trouble<'a>]) -> (Vec<String>, Vec<&'a str>) {
        let request = self.request_step();
        let chosen = &troubles[..troubles
            .len()
            .min(NEXT_STEPS - usize::from(request.is_some()))];
        let step = |trouble: &Trouble| {
            let verb = match trouble.grade {
                Grade::Inconclusive => "check",
                _ => "fix",
            };
            format!(
                "Do next: {}, {verb} {}{}: {}",
                self.owner(),
                trouble.subject,
                source(trouble.pull),
                trouble.cause
            )
        };
        let mut steps: Vec<String> = chosen.iter().map(step).collect();
        if let Some(request) = request {
            let after_failures = chosen.partition_point(|trouble| trouble.grade == Grade::Fail);
            steps.insert(after_failures, request);
        }
        (
            steps,
            chosen.iter().map(|trouble| trouble.subject).collect(),
        )
    }

    fn request_step(&self) -> Option<String> {
        let first = self.queue.first()?;
        let carried = match self.carried_over {
            0 => String::new(),
            carried_over => format!(" ({carried_over} carried over)"),
        };
        Some(format!(
            "Do next: {}, request indexing for {}{carried}, starting with {}",
            self.owner(),
            count(self.queue.len() as u64, "URL"),
            first.url
        ))
    }

    /// Causes that the next steps have left out come before what is sound or has been said.
    fn evidence(&self, pages: &[&Published], named: &[&str]) -> Vec<String> {
        let mut lines = Vec::new();
        lines.extend(self.errors.iter().map(|error| format!("• Failed: {error}")));
        if self.has_recovered {
            lines.push("• The service that had failed is working again".to_owned());
        }
        let warnings = self.warnings.iter();
        lines.extend(warnings.map(|warning| format!("• Warning: {warning}")));
        lines.extend(self.indexed_line());
        let is_unnamed_failure = |page: &&Published| {
            gravity(page.faults.first()).0 == Grade::Fail && !named.contains(&page.url.as_str())
        };
        let (failing, others): (Vec<&Published>, Vec<&Published>) =
            pages.iter().copied().partition(is_unnamed_failure);
        lines.extend(failing.into_iter().map(page_line));
        for stuck in self.stuck_from_before() {
            if !named.contains(&stuck.subject.as_str()) {
                let Stuck {
                    subject,
                    pull,
                    cause,
                } = stuck;
                lines.push(format!("• {subject}{} [stuck] {cause}", source(*pull)));
            }
        }
        lines.extend(others.into_iter().map(page_line));
        lines
    }

    fn indexed_line(&self) -> Option<String> {
        let indexed = &self.progress.indexed;
        if indexed.is_empty() {
            return None;
        }
        let mut named: Vec<String> = indexed
            .iter()
            .take(INDEXED_NAMED)
            .map(|(url, days)| format!("{url} after {}", count(*days, "day")))
            .collect();
        if indexed.len() > INDEXED_NAMED {
            named.push(format!("and {} more", indexed.len() - INDEXED_NAMED));
        }
        Some(format!("• Indexed: {}", named.join(", ")))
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

fn page_line(page: &Published) -> String {
    let mut facts: Vec<String> = page
        .faults
        .iter()
        .take(2)
        .map(|fault| format!("{}: {}", fault.result, fault.detail))
        .collect();
    if facts.is_empty() && page.indexable.is_some() {
        facts.push("checks pass".to_owned());
    }
    facts.extend(page.indexnow.as_ref().map(|it| format!("IndexNow {it}")));
    facts.extend(page.google.as_ref().map(|it| format!("Google {it}")));
    let label = match page.change {
        Some(ChangeKind::Removed) => "removed",
        Some(_) => page.class.into_str(),
        None if page.is_mended => "mended",
        None => "checked",
    };
    let source = source(pull_of(page));
    format!("• {}{source} [{label}] {}", page.url, facts.join("; "))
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
