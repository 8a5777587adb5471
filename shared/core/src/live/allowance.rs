//! Keeps a site's fetches under its limit in any 60 minutes.

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

use crate::time::Time;

const HOUR: TimeDelta = TimeDelta::hours(1);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Spent {
    at: Time,
    pages: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Allowance(Vec<Spent>);

impl Allowance {
    pub fn left(&self, limit: u32, now: Time) -> u32 {
        let recent = self.0.iter().filter(|spent| (now - spent.at).abs() < HOUR);
        limit.saturating_sub(recent.map(|spent| spent.pages).sum())
    }

    pub fn spend(&mut self, pages: u32, now: Time) {
        self.0.retain(|spent| (now - spent.at).abs() < HOUR);
        if pages > 0 {
            self.0.push(Spent { at: now, pages });
        }
    }

    /// The part that a routine round may take. The rest is kept for confirming a change and sampling it.
    pub fn for_routine(limit: u32, left: u32) -> usize {
        (limit * 2).div_ceil(5).min((left * 2).div_ceil(3)) as usize
    }
}
