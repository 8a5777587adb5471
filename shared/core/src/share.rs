//! Divides one day's allowance among the sites that draw on it: evenly, with what one does not need going to the rest.

use serde::{Deserialize, Serialize};

/// One site's part in a day's allowance.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Claim {
    pub used: u32,
    /// What it could use today, `used` included. Until that is known, it is held to want its even share.
    pub wants: Option<u32>,
}

/// The most that a site may use of `daily_budget`, beside these others.
pub fn fair_share(daily_budget: u32, others: &[Claim]) -> u32 {
    let mut sharing = others.len() as u32 + 1;
    let wants = |claim: &Claim| claim.wants.unwrap_or(u32::MAX);
    // What is spent cannot be divided, and what the modest leave raises the share of those after them.
    let mut others = others.to_vec();
    others.sort_by_key(|claim| (claim.used <= daily_budget / sharing, wants(claim)));
    let mut left = daily_budget;
    for claim in &others {
        left = left.saturating_sub(wants(claim).min(left / sharing).max(claim.used));
        sharing -= 1;
    }
    left
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_site_gets_an_even_share_and_part_of_what_others_leave() {
        let claim = |used, wants| Claim { used, wants };
        assert_eq!(fair_share(90, &[]), 90);
        assert_eq!(fair_share(90, &[claim(0, None)]), 45);
        assert_eq!(
            fair_share(90, &[claim(0, Some(500)), claim(4, Some(10))]),
            40
        );
        assert_eq!(fair_share(90, &[claim(0, Some(0))]), 90);
        assert_eq!(fair_share(90, &[claim(0, None), claim(70, None)]), 10);
    }
}
