//! What the plan needs to know of one URL.

use crate::catalogue::Row;
use crate::record::{ListTurn, Rank, Tier, UrlRecord};
use crate::segment::SegmentIndex;
use crate::status::Status;
use crate::traffic::PageTraffic;
use crate::url::UrlId;

/// Days are day numbers.
#[derive(Clone, Copy, Debug)]
pub struct Candidate {
    pub id: UrlId,
    /// The properties that cover it, as bits.
    pub coverage: u64,
    pub segment: SegmentIndex,
    pub freshness: i64,
    pub traffic: PageTraffic,
    /// Clicks in the 28 days before it dropped.
    pub lost_clicks: u32,
    /// The day of the last verdict, or else the day it was first seen.
    pub known_on: i32,
    pub due_on: i32,
    /// The day of its confirmed drop; 0 without one.
    pub dropped_on: i32,
    pub interval: u8,
    pub sitemap_weight: u8,
    pub rank: Rank,
    pub status: Status,
    pub tier: Tier,
    pub active: bool,
    pub fresh_loss: bool,
    /// It is urgent, so it takes from the daily budget but needs no place here.
    pub is_urgent: bool,
    pub list_turn: Option<ListTurn>,
}

impl Candidate {
    /// `None` if it is not inspected any more.
    pub fn of_row(
        row: &Row,
        id: UrlId,
        segment: SegmentIndex,
        coverage: u64,
        traffic: PageTraffic,
    ) -> Option<Candidate> {
        let schedule = row.schedule?;
        Some(Candidate {
            id,
            coverage,
            segment,
            freshness: schedule.freshness,
            traffic,
            lost_clicks: row.facts.clicks_before_drop.unwrap_or(0),
            known_on: row.facts.known_on,
            due_on: schedule.due_on,
            dropped_on: row.facts.dropped_on,
            interval: schedule.interval_days,
            sitemap_weight: schedule.sitemap_weight,
            rank: schedule.rank,
            status: row.facts.status,
            tier: row.facts.tier,
            active: row.facts.is_active(),
            fresh_loss: schedule.is_fresh_loss,
            is_urgent: schedule.is_urgent,
            list_turn: schedule.list_turn,
        })
    }

    /// For a site that has one segment.
    pub fn of(record: &UrlRecord, coverage: u64, traffic: PageTraffic) -> Option<Candidate> {
        Candidate::of_row(&Row::of(record, 0), record.id(), 0, coverage, traffic)
    }
}
