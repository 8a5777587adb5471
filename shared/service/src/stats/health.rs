//! Whether we can see a site well enough to say how it is.

use indexwatch_core::health::Doubt;
use indexwatch_core::problem::{Problem, ProblemCode};
use indexwatch_store::items::Site;

/// `by_counters` is what its counters say.
pub fn doubt<'a>(
    site: &Site,
    problems: impl Iterator<Item = &'a Problem>,
    by_counters: Option<Doubt>,
) -> Option<Doubt> {
    if site.settings.paused {
        return Some(Doubt::Paused);
    }
    if site.settings.credential.is_none() {
        // Live checks need no key, so their findings still count.
        return Some(Doubt::NoKey);
    }
    let codes: Vec<ProblemCode> = problems.map(|problem| problem.code).collect();
    if site.state.restoring || codes.iter().copied().any(is_blinding) {
        return Some(Doubt::Blind);
    }
    if site.settings.inspection.limits().daily_budget() == 0 {
        return Some(Doubt::NoBudget);
    }
    let has_failing_sitemap = codes.contains(&ProblemCode::SitemapFailed);
    by_counters.or(has_failing_sitemap.then_some(Doubt::SitemapFailing))
}

fn is_blinding(code: ProblemCode) -> bool {
    use ProblemCode::*;
    matches!(
        code,
        NoCredential
            | CredentialRejected
            | ApiDisabled
            | NoProperty
            | AccessLost
            | GoogleUnreachable
            | Stalled
            | UnreadableSite
    )
}
