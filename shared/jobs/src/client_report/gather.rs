//! Reads a period's facts from the daily totals, the events and the catalogue.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anyhow::Result;
use indexwatch_core::catalogue::Sums;
use indexwatch_core::cause::Cause;
use indexwatch_core::client_report::{IndexedShare, Losses, Period};
use indexwatch_core::event::EventKind;
use indexwatch_core::finding::{Finding, FindingKind, Measure, OnSite, Report, Severity, Standing};
use indexwatch_core::record::view::View;
use indexwatch_core::segment::Segments;
use indexwatch_core::time::{Day, add_days, quota_day};
use indexwatch_core::time_to_index::{NewPage, Timing};
use indexwatch_store::Range;
use indexwatch_store::items::{SegmentSnapshot, Site, Snapshot};
use indexwatch_store::keys::stamp;

use super::facts::{DayShare, Facts, Present, SegmentShares};
use super::gaps::stoppage;
use super::steps::is_wholly_unconfirmed;
use super::words::date;
use crate::snapshot::{self, SegmentCounts};
use crate::{Context, findings, segments, watchlists};

/// Totals from longer before the period would put other weeks' changes into it.
const START_WITHIN_DAYS: i64 = 7;
const EVENTS_AT_ONCE: usize = 1000;
/// How far back the drops of recovered pages are sought.
const MAX_EARLIER_EVENTS: usize = 50_000;

#[derive(Default)]
struct History {
    losses: Losses,
    outages: Vec<Day>,
}

/// One reading of the whole site.
struct Counted {
    present: Present,
    standings: Vec<Standing>,
    by_segment: SegmentSnapshot,
}

/// `None` if time ran out.
pub async fn gather(context: &Context, site: &Site, period: Period) -> Result<Option<Facts>> {
    let segments = segments::load(context, site).await?;
    let Some(mut history) = read_events(context, site, period, &segments).await? else {
        return Ok(None);
    };
    let Some(counted) = count(context, site, period, &segments, &mut history.losses).await? else {
        return Ok(None);
    };
    let mut days = daily_shares(context, site, period).await?;
    let mut blind_days: Vec<Day> = days
        .extract_if(.., |it| it.is_blind)
        .map(|it| it.day)
        .collect();
    blind_days.retain(|day| *day >= period.from);
    let start = starting_point(&days, period);
    days.retain(|it| it.day >= period.from);
    let watched = Period {
        from: period.from.max(quota_day(site.created_at)),
        ..period
    };
    let mut notes = context
        .store
        .values(&site.keys().notes(), Range::all())
        .await?;
    notes.retain(|note| (period.from..=period.to).contains(&note.day));
    let live_changes = live_changes(counted.standings, period, &counted.by_segment);
    Ok(Some(Facts {
        period,
        segments: segment_shares(context, site, start, days.last(), counted.by_segment).await?,
        unseen_days: (watched.days() - days.len() as i64).max(0) as u64,
        days,
        blind_days,
        start,
        dropped: history.losses.dropped(),
        regained: history.losses.regained(),
        live_changes,
        outages: history.outages,
        watchlists: watchlists::all(context, site).await?,
        notes,
        present: counted.present,
    }))
}

async fn read_events(
    context: &Context,
    site: &Site,
    period: Period,
    segments: &Segments,
) -> Result<Option<History>> {
    let events = site.keys().events();
    let mut history = History::default();
    let mut range = Range {
        lowest: Some(stamp(period.start())),
        highest: Some(stamp(period.end())),
        ..Range::first(EVENTS_AT_ONCE)
    };
    loop {
        let page = context.store.list(&events, range.clone()).await?;
        for (_, event) in &page.items {
            history
                .losses
                .add(event, |url| segments.name_of(url, None).to_owned());
            if matches!(event.kind, EventKind::AccessLost | EventKind::Blind) {
                history.outages.push(quota_day(event.at));
            }
        }
        if page.next.is_none() {
            break;
        }
        if context.out_of_time() {
            return Ok(None);
        }
        range.after = page.next;
    }
    history.outages.dedup();
    let mut earlier = Range::last(EVENTS_AT_ONCE).after(Some(stamp(period.start())));
    for _ in 0..MAX_EARLIER_EVENTS / EVENTS_AT_ONCE {
        if earlier.after.is_none() || !history.losses.lacks_earlier_drops() {
            break;
        }
        if context.out_of_time() {
            return Ok(None);
        }
        let page = context.store.list(&events, earlier.clone()).await?;
        for (_, event) in &page.items {
            history.losses.add_earlier(event);
        }
        earlier.after = page.next;
    }
    Ok(Some(history))
}

async fn count(
    context: &Context,
    site: &Site,
    period: Period,
    segments: &Segments,
    losses: &mut Losses,
) -> Result<Option<Counted>> {
    let evidence = findings::evidence(context, site).await?;
    let traffic = context.store.get_or_default(&site.keys().traffic()).await?;
    let mut by_segment = SegmentCounts::new(segments);
    let mut out_by_cause = BTreeMap::<Cause, Sums>::new();
    let mut new_pages = Vec::new();
    let tallied = findings::take_census(context, site, segments, &evidence, |_, entry| {
        by_segment.add(entry);
        losses.set_segment(entry.id, segments.name(entry.segment));
        if entry.facts.is_active() && entry.facts.cause.is_out() {
            *out_by_cause.entry(entry.facts.cause).or_default() += Sums::of(entry);
        }
        new_pages.extend(NewPage::of(&entry.facts).filter(|page| period.holds(page.seen_at)));
    });
    let (Some(tallied), _) = tallied.await? else {
        return Ok(None);
    };
    let standings = findings::standings(context, site, tallied.measures).await?;
    let tally = context.store.tally(&site.keys()).await?;
    Ok(Some(Counted {
        present: Present {
            day: context.today(),
            out_by_cause,
            timing: Timing::of(&new_pages),
            findings: unresolved(&standings),
            of_new_pages: of_new_pages(&standings),
            waiting: standings
                .iter()
                .filter_map(|it| it.measure.as_ref())
                .map(|it| it.waiting)
                .sum(),
            stale: tally.view(View::Stale, context.today()),
            has_traffic: traffic.buckets > 0,
            is_traffic_failing: traffic.error.is_some(),
            stoppage: stoppage(site, context.today()),
        },
        standings,
        by_segment: by_segment.totals(context, site, segments).await?,
    }))
}

/// Gravest first, but those that only wait for Google last.
fn unresolved(standings: &[Standing]) -> Vec<Report> {
    let mut reports = Vec::new();
    for standing in standings {
        let Some(measure) = &standing.measure else {
            continue;
        };
        let mut report = standing.report();
        let mut is_mended = false;
        if let Some(OnSite::MendedAt(at)) = measure.on_site {
            report.headline += &format!(
                " The site was mended on {}, and Google has yet to catch up.",
                date(quota_day(at))
            );
            is_mended = true;
        }
        if is_of_new_pages(measure) {
            report.headline += " Google can take two weeks over new pages such as these.";
        }
        if is_wholly_unconfirmed(&report) {
            report.headline += " A second check has yet to confirm this.";
        }
        reports.push((is_mended, report));
    }
    reports
        .sort_by_key(|(is_mended, report)| (*is_mended, Reverse(report.severity), report.order()));
    reports.into_iter().map(|(_, report)| report).collect()
}

fn is_of_new_pages(measure: &Measure) -> bool {
    measure.waiting > 0 && measure.waiting >= measure.known.urls
}

fn of_new_pages(standings: &[Standing]) -> Vec<String> {
    standings
        .iter()
        .filter_map(|standing| standing.measure.as_ref())
        .filter(|measure| is_of_new_pages(measure))
        .map(|measure| measure.subject.id().to_string())
        .collect()
}

/// With the week before the period.
async fn daily_shares(context: &Context, site: &Site, period: Period) -> Result<Vec<DayShare>> {
    let range = Range {
        lowest: Some(add_days(period.from, -START_WITHIN_DAYS).to_string()),
        highest: Some(period.to.to_string()),
        ..Range::all()
    };
    let mut snapshots = context
        .store
        .values(&site.keys().snapshots(), range)
        .await?;
    snapshots.retain(|snapshot| !snapshot.is_by_hand);
    // Today's is stored only now and then, and must agree with the dashboard.
    if snapshots
        .pop_if(|last| last.day == context.today())
        .is_some()
    {
        snapshots.push(snapshot::of_now(context, site).await?);
    }
    let shares = snapshots.into_iter().map(|snapshot| DayShare {
        day: snapshot.day,
        share: IndexedShare::of(&snapshot.by_status, snapshot.estimate),
        is_blind: snapshot.is_blind,
        unconfirmed: snapshot.unconfirmed,
        failing: snapshot.failing,
        checked_in_period: checked_since(period.from, &snapshot),
        lacks_traffic: snapshot.lacks_traffic,
    });
    Ok(shares.collect())
}

/// `None` for a day further back than the totals tell ages apart.
fn checked_since(first: Day, snapshot: &Snapshot) -> Option<u64> {
    let oldest = usize::try_from((snapshot.day - first).num_days()).ok()?;
    Some(snapshot.checked_by_age.get(..=oldest)?.iter().sum())
}

/// The last day before the period that can be compared or, failing that, the first in it.
fn starting_point(days: &[DayShare], period: Period) -> Option<DayShare> {
    let (_, others) = days.split_last()?;
    let mut comparable = others.iter().filter(|it| it.share.speaks_for_all());
    let before = comparable.clone().rfind(|it| it.day < period.from);
    before.or(comparable.next()).copied()
}

async fn segment_shares(
    context: &Context,
    site: &Site,
    start: Option<DayShare>,
    end: Option<&DayShare>,
    today: SegmentSnapshot,
) -> Result<Vec<SegmentShares>> {
    let on = async |day: Option<Day>| -> Result<BTreeMap<String, IndexedShare>> {
        let snapshot = match day {
            Some(day) if day == today.day => Some(today.clone()),
            Some(day) => {
                context
                    .store
                    .get(&site.keys().segment_snapshots().key(day))
                    .await?
            }
            None => None,
        };
        let segments = snapshot.into_iter().flat_map(|it| it.segments);
        Ok(segments
            .map(|(name, totals)| (name, IndexedShare::of(&totals.by_status, totals.estimate)))
            .collect())
    };
    let before = on(start.map(|it| it.day)).await?;
    let mut shares = Vec::new();
    for (name, end) in on(end.map(|it| it.day)).await? {
        shares.push(SegmentShares {
            start: before.get(&name).copied(),
            name,
            end,
        });
    }
    shares.sort_by_key(|segment| Reverse(segment.end.total));
    Ok(shares)
}

fn live_changes(standings: Vec<Standing>, period: Period, today: &SegmentSnapshot) -> Vec<Finding> {
    let mut findings: Vec<Finding> = standings.into_iter().map(|it| it.finding).collect();
    findings.retain(|finding| {
        finding.subject.trouble.kind() == FindingKind::LiveChange
            && finding.worst_severity > Severity::Notice
            && finding.since < period.end()
            && finding.resolved_at.is_none_or(|at| at >= period.start())
    });
    // An edit of the segments ends a finding, and starts another for the same change.
    let has_no_pages = |finding: &Finding| {
        let segment = finding.subject.segment.as_ref();
        segment.is_some_and(|name| !today.segments.contains_key(name))
    };
    let outline = |finding: &Finding| (finding.subject.trouble, quota_day(finding.since));
    let current: Vec<_> = findings
        .iter()
        .filter(|it| !has_no_pages(it))
        .map(outline)
        .collect();
    findings.retain(|it| !(has_no_pages(it) && current.contains(&outline(it))));
    findings.sort_by_key(|finding| Reverse((finding.worst.clicks, finding.worst.urls)));
    findings
}
