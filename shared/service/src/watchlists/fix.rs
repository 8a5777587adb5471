//! "I have fixed this": follows a finding's pages on a list, and looks at them at once.

use indexwatch_api::url_query::UrlQuery;
use indexwatch_api::watchlists::Watchlist;
use indexwatch_core::finding::{FindingId, FindingState};
use indexwatch_core::people::Subject;
use indexwatch_core::watchlist::Expectation;
use indexwatch_jobs::tasks::live::fetch_list_now;
use indexwatch_jobs::watchlists;

use super::change::{NewList, create, selected};
use super::read::{get, stored};
use crate::actor::Scoped;
use crate::{Error, Result, SiteAccess, findings};

/// A finding that is about a list has that list's faulty pages fetched again instead.
pub async fn fix(access: &SiteAccess, id: &str) -> Result<Watchlist> {
    let Scoped { context, site } = access.as_editor()?;
    let finding = findings::get(access, id).await?;
    if finding.state == FindingState::Resolved {
        return Err(Error::Conflict(
            "that finding has resolved, so there is nothing left to follow".into(),
        ));
    }
    let name = finding.watchlist.clone().unwrap_or(format!("fix-{id}"));
    match FindingId::parse(id).and_then(|id| id.trouble.fix()) {
        Some(fix) => {
            let query = UrlQuery {
                finding: Some(id.to_owned()),
                ..UrlQuery::default()
            };
            let new = NewList {
                expect: Expectation::Indexed,
                since: None,
                any_target: false,
                fix: Some(fix),
                items: selected(context, site, &query).await?,
                to_follow: 0,
            };
            create(access, &name, new).await?;
        }
        None if finding.watchlist.is_some() => {}
        None => {
            return Err(Error::Conflict(
                "that finding needs no list: it resolves by itself once a check sees the mend"
                    .into(),
            ));
        }
    }
    let detail = format!("Said that this is fixed: {}", finding.headline);
    access.record(Subject::Findings, detail).await?;
    fetch(&access.reloaded().await?, &name).await
}

/// Fetches as many of a list's new and faulty pages as a request has time for.
pub async fn fetch(access: &SiteAccess, name: &str) -> Result<Watchlist> {
    let Scoped { context, site } = access.as_editor()?;
    let list = stored(context, site, name).await?;
    watchlists::ask_for_fetches(context, site).await?;
    if !site.settings.paused {
        fetch_list_now(context, site, list.id).await?;
    }
    get(access, name).await
}
