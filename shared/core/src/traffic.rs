//! Clicks and impressions for each page, and what their absence may mean.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use crate::url::UrlId;

/// The span of the totals.
pub const WINDOW_DAYS: i32 = 28;
/// Google reports no more rows than this for one day, highest clicks first.
pub const ROW_CEILING: usize = 50_000;
const ROW_BYTES: usize = 30;

/// What Search Analytics reports of one page, for some days.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct PageCounts {
    pub clicks: u32,
    pub impressions: u32,
}

pub type Counts = HashMap<UrlId, PageCounts>;

#[derive(Clone, Copy, Debug)]
pub struct DailyRates {
    pub clicks: f32,
    pub impressions: f32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct PageTraffic {
    pub clicks: u32,
    pub impressions: u32,
    /// The latest day number with an impression; 0 if none is known.
    pub last_seen: i32,
    /// Days since then with trustworthy data, and no impression.
    pub silent_days: u16,
}

impl PageTraffic {
    pub fn counts(self) -> PageCounts {
        PageCounts {
            clicks: self.clicks,
            impressions: self.impressions,
        }
    }
    /// Daily clicks and impressions while the page was still being shown.
    pub fn rates(self) -> DailyRates {
        let days = (WINDOW_DAYS - i32::from(self.silent_days)).max(7) as f32;
        DailyRates {
            clicks: self.clicks as f32 / days,
            impressions: self.impressions as f32 / days,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Extent {
    /// The latest day number for which Google had data.
    pub through: i32,
    /// Pages shown on a usual day.
    pub usual_rows: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Traffic {
    pub extent: Extent,
    pub pages: HashMap<UrlId, PageTraffic>,
}

impl Traffic {
    /// Replaces the totals, and forgets pages that have none left.
    pub fn set_totals(&mut self, totals: &Counts) {
        let cut_short = totals.len() * 2 < self.pages.len();
        self.pages.retain(|id, page| {
            totals.contains_key(id) || (cut_short && i32::from(page.silent_days) < WINDOW_DAYS)
        });
        for (
            id,
            &PageCounts {
                clicks,
                impressions,
            },
        ) in totals
        {
            let page = self.pages.entry(*id).or_default();
            page.clicks = clicks;
            page.impressions = impressions;
        }
    }

    /// Adds one day's rows. Days must come in order, after the totals.
    pub fn add_day(&mut self, day: i32, rows: &Counts, capped: bool) {
        if rows.is_empty() || day <= self.extent.through {
            return;
        }
        // Far fewer pages than usual is a gap in Google's data more often than a site falling silent.
        let trusted = rows.len() as u32 * 2 >= self.extent.usual_rows;
        // A capped reply would still have room for a page that usually beats its last row with ease.
        let lowest = rows.values().map(|row| row.clicks).min().unwrap_or(0);
        let cut_off = if capped {
            3.0 * (lowest + 1) as f32
        } else {
            0.0
        };
        for (id, page) in &mut self.pages {
            if rows.get(id).is_some_and(|row| row.impressions > 0) {
                page.last_seen = day;
                page.silent_days = 0;
            } else if trusted && page.rates().clicks >= cut_off {
                page.silent_days = page.silent_days.saturating_add(1);
            }
        }
        let usual = if self.extent.usual_rows == 0 {
            rows.len() as u32
        } else {
            self.extent.usual_rows
        };
        self.extent = Extent {
            through: day,
            usual_rows: (usual * 7 + rows.len() as u32).div_ceil(8),
        };
    }
}

pub fn pack<'a>(pages: impl Iterator<Item = (&'a UrlId, &'a PageTraffic)>) -> Vec<u8> {
    let mut bytes = Vec::new();
    for (id, page) in pages {
        bytes.extend(id.0);
        bytes.extend(
            [page.clicks, page.impressions, page.last_seen as u32]
                .iter()
                .flat_map(|it| it.to_be_bytes()),
        );
        bytes.extend(page.silent_days.to_be_bytes());
    }
    bytes
}

pub fn unpack(bytes: &[u8]) -> impl Iterator<Item = (UrlId, PageTraffic)> {
    bytes.as_chunks::<ROW_BYTES>().0.iter().map(|row| {
        let number =
            |at: usize| u32::from_be_bytes([row[at], row[at + 1], row[at + 2], row[at + 3]]);
        let silent_days = u16::from_be_bytes([row[28], row[29]]);
        let page = PageTraffic {
            clicks: number(16),
            impressions: number(20),
            last_seen: number(24) as i32,
            silent_days,
        };
        (UrlId(std::array::from_fn(|index| row[index])), page)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_day_of_data_shows_silence() {
        let rows = |pages: u8| -> Counts {
            (0..pages)
                .map(|n| {
                    (
                        UrlId([n; 16]),
                        PageCounts {
                            clicks: 1,
                            impressions: 50,
                        },
                    )
                })
                .collect()
        };
        let mut traffic = Traffic::default();
        traffic.set_totals(&rows(10));
        let silent = |traffic: &Traffic| traffic.pages[&UrlId([9; 16])].silent_days;
        traffic.add_day(1, &rows(10), false);
        traffic.add_day(2, &rows(0), false);
        traffic.add_day(3, &rows(2), false);
        traffic.add_day(4, &rows(9), true);
        assert_eq!(silent(&traffic), 0);
        traffic.add_day(5, &rows(9), false);
        assert_eq!(silent(&traffic), 1);
        assert_eq!(
            unpack(&pack(traffic.pages.iter())).collect::<HashMap<_, _>>(),
            traffic.pages
        );
    }
}
