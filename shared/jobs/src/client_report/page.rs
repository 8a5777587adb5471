//! A report's words and tables. Each table is cut at a length that keeps the file within one stored item.

use askama::Template;
use indexwatch_core::catalogue::Sums;
use indexwatch_core::cause::Cause;
use indexwatch_core::client_report::{Change, IndexedShare, LossGroup};
use indexwatch_core::finding::{Finding, FindingKind, FindingState, Report};
use indexwatch_core::text::{self, clip, count, thousands};
use indexwatch_core::time::quota_day;
use indexwatch_core::url::readable;
use indexwatch_core::watchlist::{Expectation, ListDay, Watchlist};
use indexwatch_store::items::{ReportFigures, Site};

use super::chart::Chart;
use super::facts::{Facts, SegmentShares};
use super::gaps::{date, gaps};

const GROUPS_SHOWN: usize = 10;
const SEGMENTS_SHOWN: usize = 25;
const STEPS_SHOWN: usize = 5;
const NOTES_SHOWN: usize = 30;
const LISTS_SHOWN: usize = 20;
const LONGEST_NAME: usize = 120;

#[derive(Template)]
#[template(path = "client_report.html")]
pub struct Page<'a> {
    name: String,
    url: &'a str,
    facts: &'a Facts,
    chart: Option<Chart>,
    gaps: Vec<String>,
}

/// A watchlist as it stood at the period's end.
struct ListRow<'a> {
    list: &'a Watchlist,
    day: ListDay,
}

fn total(groups: &[LossGroup]) -> LossGroup {
    let mut total = LossGroup::default();
    for group in groups {
        total.pages += group.pages;
        total.clicks += group.clicks;
        total.back += group.back;
    }
    total
}

/// The first few and then one row for the others, so that the rows add up to the total.
fn with_the_rest(groups: &[LossGroup]) -> Vec<LossGroup> {
    let (shown, rest) = groups.split_at(groups.len().min(GROUPS_SHOWN));
    let mut rows = shown.to_vec();
    if !rest.is_empty() {
        rows.push(LossGroup {
            segment: "All others".into(),
            ..total(rest)
        });
    }
    rows
}

fn percent(share: &IndexedShare) -> String {
    let about = if share.estimate.is_some() {
        "about "
    } else {
        ""
    };
    share.value().map_or("–".into(), |value| {
        format!("{about}{}", text::percent(value))
    })
}

fn interval(share: &IndexedShare) -> Option<String> {
    let estimate = share.estimate?;
    Some(format!(
        "{} to {}",
        text::percent(estimate.low),
        text::percent(estimate.high)
    ))
}

fn points(points: f64) -> String {
    if points.abs() < 0.05 {
        return "unchanged".into();
    }
    let way = if points > 0.0 { "up" } else { "down" };
    format!("{way} {:.1} points", points.abs())
}

fn segment_change(segment: &SegmentShares) -> String {
    match segment
        .start
        .and_then(|start| segment.end.change_since(start))
    {
        Some(Change::Clear(change)) => points(change),
        Some(Change::WithinMargin(_)) => "no clear change".into(),
        None => "–".into(),
    }
}

fn number(number: &u64) -> String {
    thousands(*number)
}

fn short(text: &str) -> String {
    clip(&readable(text), LONGEST_NAME)
}

fn waiting_time(hours: &f64) -> String {
    if *hours < 48.0 {
        return count(hours.ceil().max(1.0) as u64, "hour");
    }
    format!("{:.1} days", hours / 24.0)
}

fn aim(list: &Watchlist) -> &'static str {
    match list.expect {
        Expectation::Indexed => "To be indexed",
        Expectation::Gone => "To leave the index",
        Expectation::Redirect => "To redirect",
    }
}

/// A change on the site and the drop that follows it are one thing to mend.
fn leads_to(change: &Report, drop: &Report) -> bool {
    change.kind == FindingKind::LiveChange
        && drop.kind == FindingKind::Dropped
        && change.segment == drop.segment
        && change.cause == drop.cause
}

impl<'a> Page<'a> {
    pub fn new(site: &'a Site, facts: &'a Facts) -> Self {
        Page {
            name: site.settings.display_name(),
            url: &site.settings.url,
            facts,
            chart: Chart::of(facts, NOTES_SHOWN),
            gaps: gaps(site, facts),
        }
    }

    pub fn figures(&self) -> ReportFigures {
        let end = self.facts.days.last().map(|it| it.share);
        let regained = total(&self.facts.regained);
        ReportFigures {
            summary: self.summary(),
            total: end.map_or(0, |end| end.total),
            unchecked: end.map_or(0, |end| end.total - end.checked),
            indexed_share: end.and_then(IndexedShare::value),
            estimate: end.and_then(|end| end.estimate),
            earlier_share: self.facts.start.and_then(|start| start.share.value()),
            dropped: total(&self.facts.dropped).pages,
            recovered: regained.pages,
            clicks_regained: regained.clicks,
        }
    }

    fn summary(&self) -> Vec<String> {
        let mut sentences = vec![self.share_sentence()];
        sentences.extend(self.change_sentence());
        sentences.extend(self.warning());
        let dropped = total(&self.facts.dropped);
        let regained = total(&self.facts.regained);
        if dropped.pages > 0 {
            sentences.push(format!(
                "{} dropped out of Google in the period{}.",
                count(dropped.pages, "page"),
                self.worth(&dropped)
            ));
        } else if self.was_watched() {
            sentences.push(self.no_drops().into());
        }
        if dropped.pages > 0 {
            sentences.extend(self.drops_seen_earlier());
        }
        sentences.extend(self.unconfirmed_drops());
        if regained.pages > 0 {
            sentences.push(format!(
                "{} came back{}.",
                count(regained.pages, "page"),
                self.worth(&regained)
            ));
        }
        let steps = self.next_steps();
        if let Some(largest) = self.newly_found().first()
            && Some(largest) != steps.first()
        {
            sentences.push(format!("Newly found: {}", largest.headline));
        }
        if let Some(gravest) = steps.first() {
            sentences.push(format!(
                "The most pressing matter on {}: {}",
                date(self.facts.present.day),
                gravest.headline
            ));
        }
        sentences
    }

    /// Days without figures are said at the top when they could hide how the period ended.
    fn warning(&self) -> Option<String> {
        let Facts {
            period,
            days,
            blind_days,
            unseen_days,
            ..
        } = self.facts;
        let has_its_end = days.last().is_some_and(|last| last.day == period.to);
        if *unseen_days == 0 || (has_its_end && blind_days.is_empty()) {
            return None;
        }
        let verb = if blind_days.is_empty() {
            "was not"
        } else {
            "could not be"
        };
        Some(format!(
            "Google {verb} asked on {unseen_days} of the period’s {}, so pages may have dropped unseen.",
            count(period.days() as u64, "day")
        ))
    }

    fn no_drops(&self) -> &'static str {
        let is_all_checked = self
            .facts
            .days
            .last()
            .is_some_and(|last| last.share.checked == last.share.total);
        if is_all_checked && self.facts.unseen_days == 0 {
            return "No drop was confirmed in the period.";
        }
        "No drop was confirmed, but not every page or day was checked."
    }

    /// Explains how pages can drop in a period whose share is unchanged.
    fn drops_seen_earlier(&self) -> Option<String> {
        let start = self.facts.start?;
        if start.unconfirmed == 0 || start.day >= self.facts.period.from {
            return None;
        }
        Some(format!(
            "The share on {} had already lost {} whose drop was not yet confirmed.",
            date(start.day),
            count(start.unconfirmed, "page")
        ))
    }

    /// The share has lost them already, so without this it would disagree with the drops.
    fn unconfirmed_drops(&self) -> Option<String> {
        let last = self.facts.days.last()?;
        if last.unconfirmed == 0 {
            return None;
        }
        Some(format!(
            "On {}, a second check had yet to confirm the drop of {}. The share counts such pages as out; the figures for drops do not have them yet.",
            date(last.day),
            count(last.unconfirmed, "page")
        ))
    }

    /// Pages that were out when they were first checked have no drop, though they may have had one. Largest first.
    fn newly_found(&self) -> Vec<&Report> {
        let mut found = self.findings_in(FindingState::Open);
        found.retain(|it| it.kind == FindingKind::NotIndexed && self.facts.period.holds(it.since));
        found.retain(|it| !self.facts.present.of_new_pages.contains(&it.id));
        found.sort_by_key(|it| std::cmp::Reverse(it.estimated_urls.unwrap_or(it.urls)));
        found
    }

    fn was_watched(&self) -> bool {
        self.facts.days.iter().any(|it| it.share.checked > 0)
    }

    fn worth(&self, group: &LossGroup) -> String {
        if group.clicks == 0 {
            return String::new();
        }
        format!(", worth {} in 28 days", count(group.clicks, "click"))
    }

    fn share_sentence(&self) -> String {
        let Some(last) = self
            .facts
            .days
            .last()
            .filter(|it| it.share.value().is_some())
        else {
            return "No page was checked in this period, so there is no indexed share to report."
                .into();
        };
        let share = &last.share;
        let start = format!("On {}, {} of", date(last.day), percent(share));
        let pages = count(share.total, "page");
        if !share.speaks_for_all() {
            return format!(
                "Too few of the site’s {pages} have been checked to give its indexed share. By {}, Google had answered for {}, and had indexed {} of those.",
                date(last.day),
                thousands(share.checked),
                thousands(share.indexed)
            );
        }
        if let Some(interval) = interval(share) {
            return format!(
                "{start} the site’s {pages} were in Google’s index. That is estimated from a random sample (95% interval: {interval})."
            );
        }
        if share.checked < share.total {
            return format!(
                "{start} the pages checked so far were in Google’s index: {} of {}. The site has {pages}.",
                thousands(share.indexed),
                thousands(share.checked)
            );
        }
        format!(
            "{start} the site’s pages were in Google’s index: {} of {}.",
            thousands(share.indexed),
            thousands(share.total)
        )
    }

    fn change_sentence(&self) -> Option<String> {
        let start = self.facts.start?;
        let margin = interval(&start.share)
            .map(|it| format!(" ({it})"))
            .unwrap_or_default();
        let earlier = format!("{}{margin} on {}", percent(&start.share), date(start.day));
        Some(
            match self.facts.days.last()?.share.change_since(start.share)? {
                Change::Clear(change) => format!("The share is {} from {earlier}.", points(change)),
                Change::WithinMargin(_) => format!(
                    "The share was {earlier}, and any difference is within the margin of error, so a real change cannot be ruled out."
                ),
            },
        )
    }

    fn causes(&self) -> Vec<(Cause, Sums)> {
        let mut causes = Vec::from_iter(self.facts.present.out_by_cause.clone());
        causes.sort_by_key(|(_, sums)| std::cmp::Reverse((sums.clicks_at_stake, sums.urls)));
        causes
    }

    fn findings_in(&self, state: FindingState) -> Vec<&Report> {
        let findings = self.facts.present.findings.iter();
        findings.filter(|it| it.state == state).collect()
    }

    /// A drop that waits for its second inspection may be a blip, so it is no step to take.
    fn next_steps(&self) -> Vec<&Report> {
        let mut open = self.findings_in(FindingState::Open);
        open.retain(|it| it.unconfirmed == 0 || it.unconfirmed < it.urls);
        let mut steps: Vec<&Report> = Vec::new();
        for finding in open {
            let is_said = |step: &&Report| leads_to(step, finding) || leads_to(finding, step);
            if !steps.iter().any(is_said) {
                steps.push(finding);
            }
        }
        steps
    }

    fn end_of(&self, change: &Finding) -> String {
        match change.resolved_at {
            Some(at) => format!("Ended {}", date(quota_day(at))),
            None if change.accepted.is_some() => "Intended".into(),
            None => "Not yet mended".into(),
        }
    }

    /// Those that were under way in the period.
    fn lists(&self) -> Vec<ListRow<'_>> {
        let period = self.facts.period;
        let mut rows = Vec::new();
        for list in &self.facts.watchlists {
            if list.completed_at.is_none_or(|at| at >= period.start())
                && let Some(day) = list.days.iter().rfind(|it| it.day <= period.to)
            {
                rows.push(ListRow { list, day: *day });
            }
        }
        rows
    }
}
