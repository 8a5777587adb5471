//! Turns a site's standing problems into events for its destinations.

use std::collections::BTreeSet;

use indexwatch_core::event::{self, Event, EventKind};
use indexwatch_core::problem::{Problem, ProblemCode};
use indexwatch_core::time::Time;
use indexwatch_store::items::{Site, SiteState, Topic};

/// The problems that are told as `problem` or `blind`. Access and sitemaps have events of their own.
fn worth_telling(state: &SiteState) -> Vec<Problem> {
    use ProblemCode::*;
    let at_once = |problem: &&Problem| {
        matches!(
            problem.code,
            NoCredential | NoProperty | IndexingFailed | IndexnowFailed | ResubmitFailed
        )
    };
    state
        .problems
        .values()
        .filter(at_once)
        .chain(state.lasting_problems.values())
        .cloned()
        .collect()
}

/// They wait until the site has a destination to hear them.
pub(crate) fn begun_or_ended(site: &mut Site, now: Time) -> Vec<Event> {
    if !site.settings.alerts.has_destination() {
        site.state.alerted.clear();
        return Vec::new();
    }
    let mut standing = worth_telling(&site.state);
    // While another problem of access hides it, nobody knows whether the site has gained a property.
    if site.state.problems.contains_key(&Topic::Access)
        && site.state.alerted.contains(&ProblemCode::NoProperty)
    {
        standing.push(Problem::new(ProblemCode::NoProperty, ""));
    }
    event::tell_once(&mut site.state.alerted, &standing, now)
}

/// What a destination that is added now has missed, of the problems whose end it will hear of.
pub fn told_already(state: &SiteState, now: Time) -> Vec<Event> {
    let mut told = worth_telling(state);
    told.retain(|problem| state.alerted.contains(&problem.code));
    let mut events = event::tell_once(&mut BTreeSet::new(), &told, now);
    events.extend(event::of_access(
        None,
        state.problems.get(&Topic::Access),
        now,
    ));
    for problem in [Topic::Host, Topic::Sitemaps]
        .iter()
        .filter_map(|topic| state.problems.get(topic))
    {
        events.push(Event::new(
            EventKind::SitemapFailed,
            None,
            problem.message.clone(),
            now,
        ));
    }
    events
}
