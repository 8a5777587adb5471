//! How large and how grave each finding is, from what a census has counted.

use std::collections::BTreeMap;

use super::census::{Census, SegmentCount};
use super::measure::{Credible, Measure};
use super::members::Members;
use super::sampling::{DROPS_OF_A_PATTERN, SAME_LOOK, SegmentDrops};
use super::severity::{Severity, Stakes};
use super::size::{Size, SizeEstimate};
use super::words::what_was_seen;
use crate::cause::Cause;
use crate::estimate::Estimate;
use crate::record::Stamp;
use crate::segment::SegmentIndex;
use crate::time::{day_number, quota_day};
use crate::trouble::{FindingKind, Subject, Trouble};
use crate::watchlist::{ListId, Miss};

/// Quiet pages drop more often than busy ones, so a smaller share says little about clicks.
const SHARE_THAT_SPEAKS_FOR_CLICKS: f64 = 0.25;
const PAST_CHANCE: u64 = 100;

/// What a census has found.
#[derive(Clone, Debug, Default)]
pub struct Findings {
    pub measures: Vec<Measure>,
    /// By segment.
    pub drops: BTreeMap<String, SegmentDrops>,
    /// Pages that earn most of the site's clicks keep getting no verdict.
    pub are_busiest_failing: bool,
}

impl Findings {
    pub fn of(census: Census) -> Findings {
        let measuring = Measuring::new(&census);
        let measures = [measuring.measures(), measuring.measures_of_lists()].concat();
        let mut drops = BTreeMap::new();
        for (segment, count) in census.segments.list().iter().zip(census.counts) {
            drops.insert(segment.name.clone(), count.drops);
        }
        Findings {
            measures,
            drops,
            are_busiest_failing: census.unseen_clicks * 2 > census.clicks,
        }
    }
}

struct Measuring<'a> {
    census: &'a Census<'a>,
    site_pages: u64,
}

impl<'a> Measuring<'a> {
    fn new(census: &'a Census<'a>) -> Self {
        let site_pages = census.counts.iter().map(|count| count.pages).sum();
        Self { census, site_pages }
    }

    fn measures(&self) -> Vec<Measure> {
        let mut sized = Vec::new();
        let mut alike = BTreeMap::<Trouble, u64>::new();
        let mut out_of_index = 0;
        for ((trouble, segment), members) in &self.census.members {
            let estimate = segment.and_then(|segment| self.estimate(*trouble, segment, members));
            // Severity goes by the least that it is likely to be, so that chance raises no alarm.
            let least = match (trouble, estimate) {
                // A page that was moved or taken down on purpose keeps its impressions for weeks.
                (Trouble::Unlisted, _) => members.never_listed,
                // A day's draws are few, and must not talk down what so many verdicts show.
                (Trouble::NotIndexed(_), Some(estimate)) if members.all.urls >= PAST_CHANCE => {
                    estimate.likely
                }
                (_, Some(estimate)) => estimate.low,
                (_, None) => members.all,
            };
            let least = without_those_waiting(least, members);
            *alike.entry(*trouble).or_default() += least.urls;
            if matches!(trouble, Trouble::Dropped(_) | Trouble::NotIndexed(_)) {
                out_of_index += least.urls;
            }
            sized.push((*trouble, *segment, members, estimate, least));
        }
        let mut measures = Vec::new();
        for (trouble, segment, members, estimate, least) in sized {
            let stakes = Stakes {
                trouble,
                size: least,
                segment_pages: segment.map_or(self.site_pages, |segment| self.count(segment).pages),
                site_pages: self.site_pages,
                site_clicks: self.census.clicks,
                alike_on_site: alike[&trouble],
                is_mostly_out: out_of_index * 2 >= self.site_pages,
            };
            measures.push(self.measure(stakes, segment, members, estimate));
        }
        measures
    }

    fn measures_of_lists(&self) -> Vec<Measure> {
        let mut measures = Vec::new();
        for (list, count) in &self.census.lists {
            let name = self.census.evidence.watchlists.get(list);
            for (miss, members) in &count.misses {
                let trouble = match name {
                    Some(_) => Trouble::Watchlist(*miss),
                    None if *list == ListId::LEAVERS => Trouble::Left(*miss),
                    // It has been removed, and its pages have yet to hear of that.
                    None => continue,
                };
                let stakes = Stakes {
                    trouble,
                    size: members.all,
                    segment_pages: count.pages,
                    site_pages: self.site_pages,
                    site_clicks: self.census.clicks,
                    alike_on_site: members.all.urls,
                    is_mostly_out: false,
                };
                let mut measure = self.measure(stakes, None, members, None);
                measure.subject.watchlist = name.cloned();
                measure.is_news = true;
                if *miss == Miss::NoRedirect && count.sound_live == 0 && count.misses.len() == 1 {
                    measure.may_be_early = true;
                    measure.severity = Severity::Warning;
                    measure
                        .credible
                        .iter_mut()
                        .for_each(|it| it.severity = Severity::Warning);
                }
                measures.push(measure);
            }
        }
        measures
    }

    fn count(&self, segment: SegmentIndex) -> &SegmentCount {
        &self.census.counts[usize::from(segment)]
    }

    fn measure(
        &self,
        stakes: Stakes,
        segment: Option<SegmentIndex>,
        members: &Members,
        estimate: Option<SizeEstimate>,
    ) -> Measure {
        let trouble = stakes.trouble;
        let is_drop = trouble.kind() == FindingKind::Dropped;
        let is_live = trouble.kind() == FindingKind::LiveChange;
        let credible = if !is_drop || members.are_drops_credible() {
            Some(Credible {
                size: estimate.map_or(members.all, |estimate| estimate.likely),
                severity: stakes.severity(),
                costliest: members.costliest.0.clone(),
            })
        } else {
            confirmed_part(stakes, members)
        };
        let segment_count = segment.map(|segment| self.count(segment));
        // A few pages come back every day of their own accord.
        let recovering =
            segment_count.filter(|count| !is_live && count.mended * 10 >= members.lately_checked);
        let example = members.costliest.0.first().map(|page| page.url.as_str());
        Measure {
            subject: Subject {
                trouble,
                segment: segment.map(|segment| self.census.segments.name(segment).to_owned()),
                watchlist: None,
            },
            known: members.all,
            estimate,
            severity: stakes.severity(),
            since: members.since,
            costliest: members.costliest.0.clone(),
            unconfirmed: if is_drop {
                members.unconfirmed_drops()
            } else {
                0
            },
            credible,
            is_news: is_drop || is_live || members.news * 2 >= members.all.urls,
            acted_on: members.acted_on,
            acted_on_unfetched: segment_count.map_or(0, |count| count.fallen_for(trouble).urls),
            recovering_at: recovering
                .and_then(|count| count.last_mended_at)
                .filter(|at| Some(*at) >= members.since),
            waiting: members.waiting.urls,
            may_be_early: false,
            alike_on_site: stakes.alike_on_site,
            on_site: None,
            seen: what_was_seen(&self.census.evidence.live, trouble, example),
        }
    }

    fn estimate(
        &self,
        trouble: Trouble,
        segment: SegmentIndex,
        members: &Members,
    ) -> Option<SizeEstimate> {
        let count = self.count(segment);
        let unchecked = Size {
            urls: count.unchecked,
            clicks: 0,
        };
        let checked = (count.pages - count.unchecked) as u32;
        let (share, rest) = match trouble {
            Trouble::LiveChange(Cause::RobotsTxt) => return None,
            Trouble::LiveChange(_) => {
                let fallen = count.fallen_for(trouble);
                let rest = Size {
                    urls: count.not_fetched.urls + fallen.urls,
                    clicks: count.not_fetched.clicks + fallen.clicks,
                };
                (live_share(members, count), rest)
            }
            Trouble::Dropped(_) if count.drops.answered > 0 => (
                share_if_a_pattern(members.drawn, count.drops.answered),
                count.not_asked_since,
            ),
            Trouble::Dropped(_) => {
                let began = members.since.map(|since| Stamp::of(since - SAME_LOOK));
                let is_unseen = count
                    .oldest_indexed_verdict
                    .is_some_and(|oldest| Some(oldest) < began);
                (
                    None,
                    Size {
                        urls: count.unchecked + u64::from(is_unseen),
                        clicks: 0,
                    },
                )
            }
            Trouble::NotIndexed(_) => {
                let of_checked = || share_if_a_pattern(members.all.urls as u32, checked);
                (
                    self.share_by_draws(segment, members).or_else(of_checked),
                    unchecked,
                )
            }
            _ => (
                share_if_a_pattern(members.all.urls as u32, checked),
                unchecked,
            ),
        };
        if rest.urls == 0 {
            return None;
        }
        let mut estimate = extrapolate(members.all, share, rest);
        if matches!(trouble, Trouble::Dropped(_)) && share.is_some() {
            estimate.high.urls += count.asked_just_before.urls;
            estimate.high.clicks += count.asked_just_before.clicks;
        }
        if let (Trouble::LiveChange(cause), Some(_)) = (trouble, share) {
            estimate.high.urls += count.fallen_unfetched.get(&cause).unwrap_or(&0);
        }
        Some(estimate)
    }

    /// A first pass seeks out unindexed pages, so their share comes from the daily random sample.
    fn share_by_draws(&self, segment: SegmentIndex, members: &Members) -> Option<Estimate> {
        let evidence = self.census.evidence;
        let name = self.census.segments.name(segment);
        let indexed = evidence
            .draws
            .estimate(Some(name), day_number(quota_day(evidence.now)))?;
        let of_this_cause = members.all.urls as f64 / self.count(segment).out as f64;
        Some(Estimate {
            indexed_share: (1.0 - indexed.indexed_share) * of_this_cause,
            low: (1.0 - indexed.high) * of_this_cause,
            high: (1.0 - indexed.low) * of_this_cause,
            sample: indexed.sample,
        })
    }
}

/// The pages that have not been looked at are taken to be waiting in the same proportion.
fn without_those_waiting(size: Size, members: &Members) -> Size {
    let overdue = members.all.urls - members.waiting.urls;
    Size {
        urls: size.urls * overdue / members.all.urls.max(1),
        clicks: size.clicks.saturating_sub(members.waiting.clicks),
    }
}

fn confirmed_part(stakes: Stakes, members: &Members) -> Option<Credible> {
    if members.confirmed.urls == 0 {
        return None;
    }
    let stakes = Stakes {
        size: members.confirmed,
        alike_on_site: members.confirmed.urls,
        ..stakes
    };
    Some(Credible {
        size: members.confirmed,
        severity: stakes.severity(),
        costliest: members.costliest_confirmed.0.clone(),
    })
}

/// One or two pages of a sample would stand for hundreds, and are most often chance.
fn share_if_a_pattern(hits: u32, sample: u32) -> Option<Estimate> {
    if hits < DROPS_OF_A_PATTERN {
        return None;
    }
    Estimate::of(hits, sample)
}

/// The hour's allowance may leave only a page or two for each segment's sample.
fn live_share(members: &Members, count: &SegmentCount) -> Option<Estimate> {
    if members.all.urls > 1 && members.drawn == count.fetched_at_random {
        return Estimate::of(members.drawn, members.drawn);
    }
    share_if_a_pattern(members.drawn, count.fetched_at_random)
}

/// `share` is the part of `rest` that has the trouble too, if a sample says.
fn extrapolate(known: Size, share: Option<Estimate>, rest: Size) -> SizeEstimate {
    let Some(share) = share else {
        return SizeEstimate {
            likely: known,
            low: known,
            high: known,
        };
    };
    let clicks = if share.low >= SHARE_THAT_SPEAKS_FOR_CLICKS {
        rest.clicks
    } else {
        0
    };
    let with = |part: f64, clicks: u64| Size {
        urls: known.urls + (part * rest.urls as f64).round() as u64,
        clicks: known.clicks + (part * clicks as f64).round() as u64,
    };
    SizeEstimate {
        likely: with(share.indexed_share, clicks),
        low: with(share.low, clicks),
        high: with(share.high, rest.clicks),
    }
}
