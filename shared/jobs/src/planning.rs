//! Reads a whole site's catalogue, runs the plan over it, and stores the day's picks.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::Duration;

use anyhow::Result;
use chrono::TimeDelta;
use indexwatch_core::plan::{self, Budget, Candidate, Pick, Plan};
use indexwatch_core::problem::{Problem, ProblemCode};
use indexwatch_core::property::{CoverageGroup, FolderSize, coverage, cycle_days};
use indexwatch_core::quota::{CLOCK_SLACK, QuotaPart};
use indexwatch_core::record::Stamp;
use indexwatch_core::segment::{Segments, digest_of_named};
use indexwatch_core::status::Status;
use indexwatch_core::tally::{Tally, UNPLANNED};
use indexwatch_core::time::Time;
use indexwatch_core::url::{digest, folder};
use indexwatch_core::work::TaskKind;
use indexwatch_store::Range;
use indexwatch_store::items::{CATALOGUE_LAYOUT, PlanHeader, Site};

use crate::day_plan::{DayPlan, PICKS_PER_BLOB, blob_name};
use crate::lease;
use crate::lease::Ending;
use crate::quota::Allowance;
use crate::{Context, catalogue, repair, segments, traffic};

const MAIN_FOLDERS: usize = 12;
/// Bounds the memory of a site that has a folder for each page.
const MAX_COUNTED_FOLDERS: usize = 20_000;
/// A cautious pace for reading the catalogue, to tell whether there is time to plan.
const URLS_PER_SECOND: u64 = 20_000;
/// The inspect function has the memory to plan a site of this size. A larger one waits for the plan task.
const MAX_URLS_TO_PLAN_IN_A_PASS: u64 = 200_000;
const MAX_GONE_FROM_FEEDS: usize = 200;

pub fn is_current(
    context: &Context,
    plan: &PlanHeader,
    tally: &Tally,
    allowances: &[Allowance],
) -> bool {
    plan.day == context.today()
        && plan.catalogue_layout == CATALOGUE_LAYOUT
        && plan.unplanned == tally.get(UNPLANNED)
        && plan
            .properties
            .iter()
            .zip(plan.daily_budgets.iter().copied())
            .eq(allowances
                .iter()
                .map(|it| (&it.scope, it.limits.daily_budget())))
}

pub fn nothing_covered(site: &Site, plan: &PlanHeader) -> Option<Problem> {
    let is_planned = !plan.properties.is_empty() && plan.properties == site.property_names();
    if !is_planned || plan.uncovered() == 0 || plan.groups.iter().any(CoverageGroup::is_covered) {
        return None;
    }
    let message = format!(
        "The key's properties ({}) cover none of the site's URLs: a URL-prefix property covers only its own scheme, host and folder. Give the key a domain property, or one for exactly that address.",
        plan.properties.join(", ")
    );
    Some(Problem::new(ProblemCode::NoProperty, message))
}

/// The stored plan, and whether there is both the need and the time to make it again.
async fn stored_plan(context: &Context, site: &Site) -> Result<StoredPlan> {
    let header = context.store.get_or_default(&site.keys().plan()).await?;
    let tally = context.store.tally(&site.keys()).await?;
    let is_outdated = !is_current(
        context,
        &header,
        &tally,
        &Allowance::of_site(context, site).await?,
    );
    let has_time = tally.total() <= URLS_PER_SECOND * context.time_limit(Duration::MAX).as_secs();
    Ok(StoredPlan {
        header,
        urls: tally.total(),
        should_be_remade: is_outdated && has_time && !site.state.restoring,
    })
}

struct StoredPlan {
    header: PlanHeader,
    urls: u64,
    should_be_remade: bool,
}

/// Brings the plan up to date for a pass, if that is quick. Otherwise the next tick does.
pub(crate) async fn ensure(context: &Context, site: &Site) -> Result<PlanHeader> {
    // Someone else who is making it is waited for, for five seconds.
    for _ in 0..50 {
        let stored = stored_plan(context, site).await?;
        if !stored.should_be_remade || stored.urls > MAX_URLS_TO_PLAN_IN_A_PASS {
            return Ok(stored.header);
        }
        if let Some(token) = lease::acquire_here(context, site, TaskKind::Plan).await? {
            let planned = update(context, site).await;
            let ending = *planned.as_ref().unwrap_or(&Ending::OutOfTime);
            lease::release(context, site, TaskKind::Plan, &token, ending).await?;
            planned?;
            break;
        }
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
    Ok(context.store.get_or_default(&site.keys().plan()).await?)
}

/// The plan for someone who only reads the queue. If the stored one is out of date, the next is worked out in memory.
pub async fn to_read(context: &Context, site: &Site) -> Result<DayPlan> {
    let stored = stored_plan(context, site).await?;
    if !stored.should_be_remade {
        return Ok(DayPlan::stored(stored.header));
    }
    let mut inputs = Inputs::load(context, site).await?;
    // A cursor names its plan, so every process that works this one out must give it the same id.
    let from = (
        &site.uid,
        &stored.header.id,
        PlanHeader {
            made_at: Time::default(),
            ..inputs.header.clone()
        },
    );
    inputs.header.id = digest(&serde_json::to_vec(&from)?);
    let mut last = context.last_unstored_plan.lock().await;
    if let Some(plan) = last
        .as_ref()
        .filter(|plan| plan.header.id == inputs.header.id)
    {
        return Ok(plan.clone());
    }
    let Some(draft) = draw_up(context, site, inputs).await? else {
        return Ok(DayPlan::stored(stored.header));
    };
    let plan = DayPlan {
        header: draft.header,
        unstored_picks: Some(draft.plan.picks.into()),
    };
    *last = Some(plan.clone());
    Ok(plan)
}

/// Makes and stores the plan, unless it is up to date. The caller holds the plan's lease.
pub(crate) async fn update(context: &Context, site: &Site) -> Result<Ending> {
    let store = &context.store;
    let keys = site.keys();
    let now = context.now();
    let today = context.today();
    let before = store.get_or_default(&keys.plan()).await?;
    let inputs = Inputs::load(context, site).await?;
    let has_same_traffic = before.traffic_through == inputs.header.traffic_through;
    if has_same_traffic && is_current(context, &before, &inputs.tally, &inputs.allowances) {
        return Ok(Ending::Done);
    }
    // The week's random sample says nothing of a site that has since gained so many pages, as in a migration.
    if let (Some(then), Some(unchecked)) = (before.unchecked, inputs.header.unchecked)
        && unchecked.saturating_sub(then) * 5 > inputs.tally.total()
    {
        store.write_all(vec![keys.draws().delete()]).await?;
    }
    let Some(Draft {
        mut header,
        mut plan,
        clock_went_back,
        met_damage,
    }) = draw_up(context, site, inputs).await?
    else {
        return Ok(Ending::OutOfTime);
    };
    // Such a record would wait for its date. Every record passes here daily, whatever else shows of a jump.
    if clock_went_back {
        repair::note_that_clock_went_back(context, site).await?;
    }
    plan.early.sort();
    store
        .edit_urls(&keys, &plan.early, now, |_, record, _| {
            record.iter_mut().for_each(|record| record.pick(now))
        })
        .await?;
    header.id = format!("{:08x}", fastrand::u32(..));
    for (index, picks) in plan.picks.chunks(PICKS_PER_BLOB).enumerate() {
        let expires = Some(now + TimeDelta::days(3));
        store
            .put_blob(
                &keys,
                &blob_name(&header.id, index),
                &Pick::pack(picks),
                expires,
            )
            .await?;
    }
    store.put(&keys.plan(), &header).await?;
    if met_damage {
        catalogue::note_damage(context, site).await?;
    }
    if before.day != today {
        store.fold_totals(&keys, today).await?;
    }
    Ok(Ending::Done)
}

/// What a plan is made from, besides the URLs. It is read first, so that a write during the scan outdates the plan.
struct Inputs {
    header: PlanHeader,
    tally: Tally,
    allowances: Vec<Allowance>,
}

impl Inputs {
    async fn load(context: &Context, site: &Site) -> Result<Inputs> {
        let tally = context.store.tally(&site.keys()).await?;
        let allowances = Allowance::of_site(context, site).await?;
        let header = PlanHeader {
            day: context.today(),
            made_at: context.now(),
            unplanned: tally.get(UNPLANNED),
            unchecked: Some(tally.get(Status::Unchecked.into_str())),
            properties: site.property_names(),
            daily_budgets: allowances
                .iter()
                .map(|allowance| allowance.limits.daily_budget())
                .collect(),
            traffic_through: context
                .store
                .get_or_default(&site.keys().traffic())
                .await?
                .extent
                .through,
            named_segments: digest_of_named(&site.settings.segments),
            catalogue_layout: CATALOGUE_LAYOUT,
            ..PlanHeader::default()
        };
        Ok(Inputs {
            header,
            tally,
            allowances,
        })
    }
}

struct Draft {
    header: PlanHeader,
    plan: Plan,
    clock_went_back: bool,
    met_damage: bool,
}

/// It writes nothing. `None` if time ran out.
async fn draw_up(context: &Context, site: &Site, inputs: Inputs) -> Result<Option<Draft>> {
    let Inputs {
        mut header,
        tally,
        allowances,
    } = inputs;
    let segments = segments::load(context, site).await?;
    let Some(scanned) = read_site(context, site, &segments, &mut header, tally.total()).await?
    else {
        return Ok(None);
    };
    let shares: Vec<u32> = allowances.iter().map(Allowance::share).collect();
    let daily_budget = daily_pace(&header, &shares);
    let room = daily_budget.min(
        allowances
            .iter()
            .map(|allowance| allowance.room(QuotaPart::Automatic) as usize)
            .sum(),
    );
    let budget = Budget {
        today: header.day,
        daily_budget,
        room,
        traffic_through: header.traffic_through,
    };
    let plan = plan::plan(&scanned.candidates, budget);
    header.picks = plan.picks.len();
    header.kept_left = plan.kept;
    header.sample_below = plan.sampling.site_below;
    for (segment, below) in segments.list().iter().zip(&plan.sampling.segment_below) {
        if *below > header.sample_below {
            header
                .segment_sample_below
                .insert(segment.name.clone(), *below);
        }
    }
    Ok(Some(Draft {
        header,
        plan,
        clock_went_back: scanned.clock_went_back,
        met_damage: scanned.met_damage,
    }))
}

struct Scanned {
    candidates: Vec<Candidate>,
    /// Some record is dated after now.
    clock_went_back: bool,
    met_damage: bool,
}

/// Inspections a day that the site as a whole can have: a property helps only with the URLs that it covers.
fn daily_pace(header: &PlanHeader, shares: &[u32]) -> usize {
    const PRECISION: u64 = 1_000_000;
    let covered: u64 = header
        .groups
        .iter()
        .filter(|group| group.is_covered())
        .map(|group| group.urls)
        .sum();
    let scaled: Vec<_> = header
        .groups
        .iter()
        .map(|group| CoverageGroup {
            urls: group.urls * PRECISION,
            ..*group
        })
        .collect();
    let cycle = cycle_days(&scaled, shares).filter(|cycle| *cycle > 0);
    cycle.map_or(0, |cycle| {
        ((covered * PRECISION) as f64 / cycle as f64).round() as usize
    })
}

/// Compact records of every URL, with the header's groups and folders. `None` if time ran out.
async fn read_site(
    context: &Context,
    site: &Site,
    segments: &Segments,
    header: &mut PlanHeader,
    expected: u64,
) -> Result<Option<Scanned>> {
    let traffic = traffic::load(context, site).await?;
    let files = context
        .store
        .list(&site.keys().files(), Range::all())
        .await?
        .items;
    let feeds: HashSet<String> = files
        .into_iter()
        .filter(|(_, file)| file.rolling)
        .map(|(id, _)| id)
        .collect();
    let mut groups = BTreeMap::<u64, u64>::new();
    let mut folders = HashMap::<String, u64>::new();
    let mut candidates = Vec::with_capacity(expected as usize + 1000);
    let mut latest_date = None;
    let streamed = catalogue::for_each_row(context, site, |row| {
        latest_date = latest_date.max(Some(row.latest_date));
        let id = row.id();
        let mask = coverage(&header.properties, &row.url);
        // Without any property the queue still shows the order that the work will have.
        let usable = if header.properties.is_empty() {
            1
        } else {
            mask
        };
        let segment = segments.index_of(&row.url, row.sitemap.as_deref());
        let page_traffic = traffic
            .pages
            .get(&id.page(&row.url))
            .copied()
            .unwrap_or_default();
        candidates.extend(Candidate::of_row(row, id, segment, usable, page_traffic));
        if !row.facts.is_active() {
            return;
        }
        *groups.entry(mask).or_default() += 1;
        if folders.len() < MAX_COUNTED_FOLDERS || folders.contains_key(folder(&row.url)) {
            *folders.entry(folder(&row.url).to_owned()).or_default() += 1;
        }
        let is_in_feed = row
            .sitemap
            .as_ref()
            .is_some_and(|file| feeds.contains(file));
        if row.facts.is_gone && is_in_feed && header.gone_from_feeds.len() < MAX_GONE_FROM_FEEDS {
            header.gone_from_feeds.push(id);
        }
    })
    .await?;
    if !streamed.is_whole {
        return Ok(None);
    }
    header.groups = groups
        .into_iter()
        .map(|(properties, urls)| CoverageGroup { properties, urls })
        .collect();
    header.folders = folders
        .into_iter()
        .map(|(folder, urls)| FolderSize { folder, urls })
        .collect();
    header.folders.sort_by(|one, other| {
        other
            .urls
            .cmp(&one.urls)
            .then(one.folder.cmp(&other.folder))
    });
    header.folders.truncate(MAIN_FOLDERS);
    let clock_went_back = latest_date > Some(Stamp::of(context.now() + CLOCK_SLACK));
    Ok(Some(Scanned {
        candidates,
        clock_went_back,
        met_damage: streamed.met_damage,
    }))
}
