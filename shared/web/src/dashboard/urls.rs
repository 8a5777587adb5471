//! The list of URLs. Its address holds all of its state.

use askama::Template;
use axum::response::Response;
use indexwatch_api::findings::Finding;
use indexwatch_api::paging::PageRequest;
use indexwatch_api::url_query::UrlQuery;
use indexwatch_api::urls::UrlView;
use indexwatch_core::catalogue::{Filter, OnList, Sort, SortKey};
use indexwatch_core::cause::Cause;
use indexwatch_core::finding::{FindingKind, next_step_for};
use indexwatch_core::record::view::View;
use indexwatch_core::record::{Monitoring, Tier};
use indexwatch_core::status::Status;
use indexwatch_core::watchlist::{Miss, Outcome};
use indexwatch_service::{findings, segments, urls};
use strum::VariantArray;

use super::choice::{Choice, choices};
use super::frame::{Frame, html};
use super::pager::Pager;
use super::words::{Counted, Prose, Shown, When};
use crate::auth::OnSite;
use crate::error::{ApiError, Result};
use crate::paging::Listing;

const COSTLIEST_FIRST: &str = "-clicks_at_stake";
const SORTS: [(&str, &str); 10] = [
    (COSTLIEST_FIRST, "Clicks at stake"),
    ("-clicks", "Clicks now"),
    ("-impressions", "Impressions"),
    ("url", "Address"),
    ("-dropped_at", "Latest drop"),
    ("-checked_at", "Latest check"),
    ("checked_at", "Oldest check"),
    ("-last_crawled_at", "Latest crawl"),
    ("last_crawled_at", "Oldest crawl"),
    ("-first_seen_at", "Newest page"),
];

/// The head of a column that the list can be sorted by.
struct Heading {
    link: String,
    /// As `aria-sort` has it.
    order: &'static str,
}

#[derive(Template)]
#[template(path = "urls.html")]
struct UrlList {
    frame: Frame,
    query: UrlQuery,
    filter: Filter,
    on_list: OnList,
    sort: Sort,
    segments: Vec<String>,
    /// The one whose pages these are.
    finding: Option<Finding>,
    items: Vec<UrlView>,
    pager: Pager,
    /// This very page, for fetching it again after an action.
    own_address: String,
}

impl UrlList {
    const READY: [View; 7] = [
        View::RecentlyDropped,
        View::StillDropped,
        View::CanonicalOverruled,
        View::NeverCrawled,
        View::Stale,
        View::CrawlRisk,
        View::RichResultsFailing,
    ];

    fn encoded(query: &UrlQuery) -> String {
        serde_urlencoded::to_string(query).unwrap_or_default()
    }

    fn encoded_query(&self) -> String {
        Self::encoded(&self.query)
    }

    /// Its rows may still say "Indexed", which alone would look like all is well.
    fn is_of_live_change(&self) -> bool {
        self.finding
            .as_ref()
            .is_some_and(|finding| finding.acted_on.is_some())
    }

    fn is_view(&self, view: &View) -> bool {
        self.filter.view == Some(*view)
    }

    fn segment_choices(&self) -> Vec<Choice> {
        let chosen = self.query.segment.as_deref();
        choices(
            self.segments.iter().map(|name| (name, name)),
            chosen,
            chosen.unwrap_or_default(),
        )
    }

    fn cause_choices(&self) -> Vec<Choice> {
        let offered = Cause::VARIANTS.iter().map(|cause| (cause, cause.label()));
        choices(offered, self.query.cause.as_deref(), "Several causes")
    }

    fn status_choices(&self) -> Vec<Choice> {
        let offered = Status::VARIANTS
            .iter()
            .map(|status| (status, status.label()));
        choices(offered, self.query.status.as_deref(), "Several statuses")
    }

    fn view_choices(&self) -> Vec<Choice> {
        let offered = View::VARIANTS.iter().map(|view| (view, view.label()));
        choices(offered, self.filter.view.map(Into::into), "")
    }

    fn tier_choices(&self) -> Vec<Choice> {
        choices(
            Tier::VARIANTS.iter().map(|tier| (tier, tier)),
            self.filter.tier.map(Into::into),
            "",
        )
    }

    fn monitoring_choices(&self) -> Vec<Choice> {
        let offered = [
            (Monitoring::Removed, "Left the sitemaps"),
            (Monitoring::Retired, "Retired"),
            (Monitoring::Watchlist, "Expected to go or redirect"),
        ];
        let chosen = self
            .filter
            .monitoring
            .filter(|state| *state != Monitoring::Active);
        choices(offered, chosen.map(Into::into), "")
    }

    fn outcome_choices(&self) -> Vec<Choice> {
        let offered = Outcome::VARIANTS
            .iter()
            .map(|outcome| (outcome, outcome.label()));
        choices(offered, self.query.outcome.as_deref(), "Several outcomes")
    }

    fn miss_choices(&self) -> Vec<Choice> {
        let offered = Miss::VARIANTS.iter().map(|miss| (miss, miss.label()));
        choices(offered, self.on_list.miss.map(Into::into), "")
    }

    fn is_of_a_watchlist(&self) -> bool {
        self.query.watchlist.is_some()
            || self.filter.monitoring == Some(Monitoring::Watchlist)
            || self
                .finding
                .as_ref()
                .is_some_and(|finding| finding.kind == FindingKind::Watchlist)
    }

    fn sort_choices(&self) -> Vec<Choice> {
        choices(SORTS, self.query.sort.as_deref(), "As in the table")
    }

    fn has_further_filters(&self) -> bool {
        self.filter.tier.is_some()
            || !self.filter.admits_monitoring(Monitoring::Active)
            || self
                .filter
                .view
                .is_some_and(|view| !Self::READY.contains(&view))
    }

    fn is_filtered(&self) -> bool {
        UrlQuery {
            sort: None,
            ..self.query.clone()
        } != UrlQuery::default()
    }

    /// Those that were asked for and that call for something to be done.
    fn causes_to_explain(&self) -> Vec<Cause> {
        // A cause's advice is for pages that should be indexed.
        if self.is_of_a_watchlist() {
            return Vec::new();
        }
        self.filter
            .causes
            .iter()
            .copied()
            .filter(|cause| *cause != Cause::Indexed)
            .collect()
    }

    fn shows_drops(&self) -> bool {
        self.sort.key == Some(SortKey::DroppedAt)
            || self.items.iter().any(|item| item.dropped_at.is_some())
    }

    /// A first click gives the most or the latest first, or for addresses A to Z. A second turns it round.
    fn heading(&self, key: &str) -> Heading {
        let is_current = self
            .sort
            .key
            .is_some_and(|current| current.to_string() == key);
        let descending = if is_current {
            !self.sort.descending
        } else {
            key != "url"
        };
        let sort = Some(format!("{}{key}", if descending { "-" } else { "" }));
        let order = match (is_current, self.sort.descending) {
            (false, _) => "none",
            (true, true) => "descending",
            (true, false) => "ascending",
        };
        let query = Self::encoded(&UrlQuery {
            sort,
            ..self.query.clone()
        });
        Heading {
            link: self.frame.at(&format!("/urls?{query}")),
            order,
        }
    }
}

pub async fn list(
    OnSite(site): OnSite,
    frame: Frame,
    listing: Listing<UrlQuery>,
) -> Result<Response> {
    let mut query = listing.filter.clone();
    query.sort.get_or_insert_with(|| COSTLIEST_FIRST.to_owned());
    let page = urls::list(&site, &query, &listing.page).await?;
    let segments = segments::list(&site, &PageRequest::first(usize::MAX))
        .await?
        .items;
    let mut finding = None;
    if let Some(id) = &query.finding {
        finding = match findings::get(&site, id.trim()).await {
            Err(indexwatch_service::Error::NotFound(_)) => None,
            found => Some(found?),
        };
    }
    Ok(html(&UrlList {
        finding,
        frame: frame.on(&site, "/urls"),
        filter: query.filter().map_err(ApiError::invalid)?,
        on_list: query.on_list().map_err(ApiError::invalid)?,
        sort: query.sort().map_err(ApiError::invalid)?,
        query,
        segments: segments.into_iter().map(|segment| segment.name).collect(),
        pager: Pager::of(&page, |place| listing.link_to(place)),
        items: page.items,
        own_address: listing.own_link(),
    }))
}
