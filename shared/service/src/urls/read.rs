//! Lists of URLs, and one URL with its history.

use indexwatch_api::paging::{CountedPage, PageRequest};
use indexwatch_api::url_query::UrlQuery;
use indexwatch_api::urls::{UrlDetail, UrlView};
use indexwatch_clients::google::read_verdict;
use indexwatch_core::catalogue::{Bookmark, Entry};
use indexwatch_core::finding::next_step_for;
use indexwatch_core::record::history::{HistoryEntry, timeline};
use indexwatch_core::record::{Monitoring, UrlRecord};
use indexwatch_core::traffic::PageCounts;
use indexwatch_core::url::UrlId;
use indexwatch_core::watchlist::Outcome;
use indexwatch_jobs::{Context, segments, traffic, watchlists};
use indexwatch_store::Range;
use indexwatch_store::items::Site;

use crate::actor::Scoped;
use crate::paging::{MAX_REPLY_BYTES, json_length};
use crate::{Error, Result, SiteAccess, catalogue};

const MAX_HISTORY: usize = 500;
const JSON_BYTES_BESIDES_TEXT: usize = 1150;

pub(super) fn no_such_url() -> Error {
    Error::NotFound("the site has no URL with that id; find it with `urls?url=`".into())
}

pub(super) async fn record(context: &Context, site: &Site, id: &str) -> Result<UrlRecord> {
    let id = id.parse().map_err(|_| no_such_url())?;
    context
        .store
        .get(&site.keys().url(id))
        .await?
        .ok_or_else(no_such_url)
}

pub async fn views(context: &Context, site: &Site, records: &[UrlRecord]) -> Result<Vec<UrlView>> {
    let pages: Vec<UrlId> = records.iter().map(UrlRecord::page_id).collect();
    let traffic = traffic::load_some(context, site, &pages).await?;
    let segments = segments::load(context, site).await?;
    let view = |(record, page): (&UrlRecord, &UrlId)| {
        let counts = traffic.pages.as_ref().map(|_| traffic.of_page(*page));
        UrlView::new(
            record,
            segments.name_of(&record.url, record.sitemap.as_deref()),
            counts,
            None,
        )
    };
    Ok(records.iter().zip(&pages).map(view).collect())
}

/// What the catalogue knows of a listed URL, and its record does not.
struct Listed {
    id: UrlId,
    segment: String,
    traffic: Option<PageCounts>,
}

/// Only the last page is short, unless addresses are so long that a full one would not fit a reply.
pub async fn list(
    access: &SiteAccess,
    query: &UrlQuery,
    request: &PageRequest,
) -> Result<CountedPage<UrlView>> {
    list_within_reply(access, query, request, JSON_BYTES_BESIDES_TEXT).await
}

/// `overhead` is what an item takes in the reply besides its addresses and Google's words.
pub(super) async fn list_within_reply(
    access: &SiteAccess,
    query: &UrlQuery,
    request: &PageRequest,
    overhead: usize,
) -> Result<CountedPage<UrlView>> {
    let Scoped { context, site } = access.as_reader();
    let filter = catalogue::filter(context, site, query).await?;
    let list = filter.on_lists.first().and_then(|wanted| wanted.list);
    let mut limit = request.limit;
    loop {
        let page = find(context, site, query, request.after.as_deref(), limit).await?;
        let ids: Vec<UrlId> = page.items.iter().map(|listed| listed.id).collect();
        let records = context.store.urls(&site.keys(), &ids).await?;
        let view = |listed: &Listed| {
            Some(UrlView::new(
                records.get(&listed.id)?,
                &listed.segment,
                listed.traffic,
                list,
            ))
        };
        let items: Vec<UrlView> = page.items.iter().filter_map(view).collect();
        let bytes: usize = items.iter().map(|view| overhead + text_bytes(view)).sum();
        if limit == 1 || bytes <= MAX_REPLY_BYTES {
            return Ok(CountedPage {
                items,
                total: page.total,
                skipped: page.skipped,
                previous: page.previous,
                next: page.next,
            });
        }
        limit = (items.len() * MAX_REPLY_BYTES / bytes * 9 / 10).max(1);
    }
}

fn text_bytes(view: &UrlView) -> usize {
    let optional = [
        &view.google_canonical,
        &view.user_canonical,
        &view.inspection_link,
        &view.coverage_state,
        &view.target,
        &view.live_answer,
    ];
    view.url.len()
        + view.segment.len()
        + optional
            .into_iter()
            .flatten()
            .map(String::len)
            .sum::<usize>()
}

async fn find(
    context: &Context,
    site: &Site,
    query: &UrlQuery,
    after: Option<&str>,
    limit: usize,
) -> Result<CountedPage<Listed>> {
    let sort = query.sort().map_err(Error::invalid)?;
    let outdated =
        || Error::Invalid("`cursor` is from before an upgrade; start again without it".into());
    let from = after
        .map(|text| Bookmark::parse(text).ok_or_else(outdated))
        .transpose()?;
    catalogue::select(context, site, query, |catalogue, selection| {
        let stretch = selection.page(sort, from, limit);
        let listed = |entry: &Entry| Listed {
            id: entry.id,
            segment: catalogue.segments().name(entry.segment).to_owned(),
            traffic: if catalogue.has_traffic() {
                Some(entry.traffic)
            } else {
                None
            },
        };
        CountedPage {
            items: stretch.entries.iter().map(listed).collect(),
            total: selection.total(),
            skipped: stretch.skipped,
            previous: stretch.previous.map(|bookmark| bookmark.to_string()),
            next: stretch.next.map(|bookmark| bookmark.to_string()),
        }
    })
    .await
}

pub async fn detail(access: &SiteAccess, id: &str) -> Result<UrlDetail> {
    let Scoped { context, site } = access.as_reader();
    let record = record(context, site, id).await?;
    let entries = stored_history(context, site, record.id()).await?;
    let crawl_of =
        |entry: &HistoryEntry| read_verdict(&record.url, entry.reply.as_ref()?)?.crawled_at;
    let crawls = entries.iter().filter_map(crawl_of).collect();
    let view = views(context, site, std::slice::from_ref(&record))
        .await?
        .pop();
    let mut lists = watchlists::all(context, site).await?;
    lists.retain(|list| record.membership(list.id).is_some());
    let mut detail = UrlDetail {
        watchlists: lists.into_iter().map(|list| list.name).collect(),
        url: view.ok_or_else(no_such_url)?,
        meaning: record.cause().explanation(),
        next_step: record.cause().next_step(),
        history: timeline(&record, entries, crawls)
            .into_iter()
            .map(Into::into)
            .collect(),
    };
    if record.monitoring == Monitoring::Watchlist {
        detail.next_step = match (detail.url.miss, detail.url.outcome) {
            (Some(miss), _) => next_step_for(miss),
            (None, Some(Outcome::Met)) => "Nothing. It is as its watchlist expects.",
            (None, _) => {
                "Wait for Google to crawl it again. Its watchlist expects it to leave the index."
            }
        };
    }
    if record.verdict.is_none() && record.is_failing() {
        detail.meaning = "Google has given no verdict on it so far.";
    }
    if record.is_failing() && !record.status().is_out() {
        detail.next_step = "The last inspection failed, and it is tried again. If that lasts, inspect it in Search Console.";
    }
    Ok(detail)
}

/// The latest entries that fit a reply, oldest first.
async fn stored_history(context: &Context, site: &Site, id: UrlId) -> Result<Vec<HistoryEntry>> {
    let range = Range::last(MAX_HISTORY).under(format!("{id}#"));
    let mut entries = context
        .store
        .values(&site.keys().history(id.shard()), range)
        .await?;
    let mut bytes = 0;
    entries.retain(|entry| {
        bytes += json_length(entry);
        bytes <= MAX_REPLY_BYTES
    });
    entries.sort_by_key(|entry| (entry.at, entry.order));
    Ok(entries)
}
