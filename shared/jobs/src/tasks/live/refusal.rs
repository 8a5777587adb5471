//! Makes a notice of a firewall's refusal, once it has lasted.

use anyhow::Result;
use chrono::TimeDelta;
use indexwatch_clients::USER_AGENT;
use indexwatch_core::problem::{Problem, ProblemCode};
use indexwatch_core::text::clip;
use indexwatch_store::items::{LiveState, RefusedRounds, Site, Topic};

use crate::Context;

const LASTING: TimeDelta = TimeDelta::minutes(55);
/// For someone who runs passes one after another.
const ROUNDS_THAT_LAST: u32 = 3;

/// `refusal` is how this round was turned away, if it was.
pub async fn note(
    context: &Context,
    site: &Site,
    state: &mut LiveState,
    refusal: Option<&str>,
) -> Result<()> {
    let now = context.now();
    let is_noticed = site.state.problems.contains_key(&Topic::Live);
    let Some(how) = refusal else {
        state.refused = None;
        if is_noticed {
            context.set_problem(site, Topic::Live, None).await?;
        }
        return Ok(());
    };
    let rounds = state.refused.get_or_insert(RefusedRounds {
        since: now,
        count: 0,
    });
    rounds.count = rounds.count.saturating_add(1);
    if is_noticed || (now - rounds.since < LASTING && rounds.count < ROUNDS_THAT_LAST) {
        return Ok(());
    }
    let message = format!(
        "The site turns our live checks away: {}. A harmful change there shows only once Google has acted on it. \
         Allow the user agent \"{USER_AGENT}\" in the firewall and \"indexwatch\" in robots.txt, or lower `live_checks.pages_per_hour`.",
        clip(how, 300)
    );
    context
        .set_problem(
            site,
            Topic::Live,
            Some(Problem::new(ProblemCode::LiveChecksRefused, message)),
        )
        .await
}
