//! URLs, their histories and the two queues.

use anyhow::Result;
use chrono::{DateTime, Utc};
use indexwatch_core::plan::explain;
use indexwatch_core::settings::IndexingMode;
use indexwatch_core::url::filter::Filter;
use indexwatch_core::url::history::{HistoryEntry, timeline};
use indexwatch_core::url::{Failure, Monitoring, Tier, UrlId, UrlRecord};
use indexwatch_core::verdict::Status;
use indexwatch_store::items::Site;
use indexwatch_store::{Page, Range};
use serde::Serialize;
use utoipa::ToSchema;

use crate::queue::Reader;
use crate::{Context, planning, submit, traffic};

/// Keeps a reply inside Lambda's 6 MB, however long the addresses and Google's replies are.
const MAX_REPLY_BYTES: usize = 3_000_000;
const MAX_HISTORY: usize = 500;

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct UrlView {
    pub id: String,
    pub url: String,
    pub status: Status,
    pub tier: Tier,
    pub monitoring: Monitoring,
    pub priority: Option<u8>,
    pub lastmod: Option<DateTime<Utc>>,
    pub checked_at: Option<DateTime<Utc>>,
    pub due_at: Option<DateTime<Utc>>,
    /// Google's own words.
    pub coverage_state: Option<String>,
    pub last_crawled_at: Option<DateTime<Utc>>,
    pub google_canonical: Option<String>,
    pub inspection_link: Option<String>,
    /// In the last 28 days; null without traffic data.
    pub clicks: Option<u32>,
    pub user_canonical: Option<String>,
    /// Google's own `verdict`.
    pub verdict: Option<String>,
    pub rich_results_verdict: Option<String>,
    pub first_seen_at: DateTime<Utc>,
    pub changed_at: Option<DateTime<Utc>>,
    pub dropped_at: Option<DateTime<Utc>>,
    pub tier_override: Option<Tier>,
    /// The id of a sitemap file that lists it.
    pub sitemap: Option<String>,
    /// What the last verdict says about the page's latest change.
    pub since_change: Option<&'static str>,
    pub last_failure: Option<Failure>,
}

impl UrlView {
    pub fn new(record: &UrlRecord, clicks: Option<u32>) -> Self {
        let verdict = record.verdict.as_ref();
        Self {
            id: record.id().to_string(),
            url: record.url.clone(),
            status: record.status(),
            tier: record.tier(),
            monitoring: record.monitoring,
            priority: record.priority,
            lastmod: record.lastmod,
            checked_at: record.checked_at,
            due_at: record.due_at(),
            coverage_state: record.coverage().map(str::to_owned),
            last_crawled_at: record.crawled_at(),
            google_canonical: record.google_canonical().map(str::to_owned),
            inspection_link: verdict.and_then(|it| it.link.clone()),
            clicks,
            user_canonical: verdict.and_then(|it| {
                Some(
                    it.user_canonical
                        .as_ref()?
                        .address(record.address())
                        .to_owned(),
                )
            }),
            verdict: verdict.map(|it| it.verdict.clone()),
            rich_results_verdict: verdict.and_then(|it| it.rich_results.clone()),
            first_seen_at: record.first_seen,
            changed_at: record.change.map(|change| change.at),
            dropped_at: record.confirmed_fall().map(|fall| fall.at),
            tier_override: record.tier_override,
            sitemap: record.sitemap.clone(),
            since_change: record.progress(),
            last_failure: record.failure.clone(),
        }
    }
}

pub fn json_length(value: &impl Serialize) -> usize {
    serde_json::to_vec(value).map_or(0, |bytes| bytes.len())
}

pub async fn views(context: &Context, site: &Site, records: &[UrlRecord]) -> Result<Vec<UrlView>> {
    let clicks = traffic::clicks(
        context,
        site,
        &records.iter().map(UrlRecord::page_id).collect::<Vec<_>>(),
    )
    .await?;
    Ok(records
        .iter()
        .map(|record| UrlView::new(record, clicks.get(&record.page_id()).copied()))
        .collect())
}

pub async fn urls(
    context: &Context,
    site: &Site,
    filter: &Filter,
    after: Option<String>,
    mut limit: usize,
) -> Result<Page<UrlView>> {
    loop {
        let page = context
            .store
            .find_urls(&site.keys(), filter, context.today(), after.clone(), limit)
            .await?;
        let items = views(context, site, &page.items).await?;
        if limit == 1 || json_length(&items) <= MAX_REPLY_BYTES {
            return Ok(Page {
                items,
                next: page.next,
            });
        }
        limit = items.len().div_ceil(4);
    }
}

#[derive(Debug, Serialize, ToSchema)]
pub struct UrlDetail {
    #[serde(flatten)]
    pub url: UrlView,
    pub meaning: &'static str,
    pub next_step: &'static str,
    /// Oldest first; the latest 500 entries.
    pub history: Vec<HistoryEntry>,
}

pub async fn url_detail(context: &Context, site: &Site, record: &UrlRecord) -> Result<UrlDetail> {
    let (id, status) = (record.id(), record.status());
    let mut stored = context
        .store
        .values(
            &site.keys().history(id.shard()),
            Range::last(MAX_HISTORY).under(format!("{id}#")),
        )
        .await?;
    let mut bytes = 0;
    stored.retain(|entry| {
        bytes += json_length(entry);
        bytes <= MAX_REPLY_BYTES
    });
    stored.sort_by_key(|entry| (entry.at, entry.order));
    let url = UrlView::new(
        record,
        traffic::clicks_of(context, site, &record.url).await?,
    );
    let (meaning, next_step) = if record.verdict.is_none() && record.is_failing() {
        (
            "Google has given no verdict on it so far.",
            "It is tried again. If that lasts, inspect it in Search Console.",
        )
    } else {
        (status.meaning(), status.next_step())
    };
    Ok(UrlDetail {
        url,
        meaning,
        next_step,
        history: timeline(record, stored),
    })
}

indexwatch_core::named_enum! {
    #[derive(Default)]
    pub enum QueueKind {
        #[default]
        Inspect = "inspect",
        Submit = "submit",
    }
}

#[derive(Debug, Serialize, ToSchema)]
pub struct QueueItem {
    #[schema(value_type = String)]
    pub id: UrlId,
    pub url: String,
    pub reason: String,
    pub status: Status,
    pub tier: Tier,
    pub priority: Option<u8>,
    pub due_at: Option<DateTime<Utc>>,
}

impl QueueItem {
    fn new(record: UrlRecord, reason: String, due_at: Option<DateTime<Utc>>) -> Self {
        Self {
            id: record.id(),
            reason,
            status: record.status(),
            tier: record.tier(),
            priority: record.priority,
            due_at,
            url: record.url,
        }
    }
}

pub async fn queue(
    context: &Context,
    site: &Site,
    kind: QueueKind,
    after: Option<String>,
    limit: usize,
) -> Result<Page<QueueItem>> {
    if kind == QueueKind::Submit {
        if site.settings.indexing_api.mode == IndexingMode::Off {
            return Ok(Page {
                items: Vec::new(),
                next: None,
            });
        }
        let page = submit::indexing::queue(context, site, after, limit.min(200)).await?;
        let items = page.items.into_iter().map(|(record, offer)| {
            QueueItem::new(record.clone(), offer.reason(&record), Some(offer.ready_at))
        });
        return Ok(Page {
            items: items.collect(),
            next: page.next,
        });
    }
    let plan = planning::ensure(context, site).await?;
    let mut reader = Reader::new(
        context,
        site,
        &plan,
        after.and_then(|text| serde_json::from_str(&text).ok()),
    );
    let (mut items, mut bytes) = (Vec::new(), 0);
    loop {
        let position = serde_json::to_string(&reader.position)?;
        let Some(entry) = reader.next(&|_| true).await? else {
            return Ok(Page { items, next: None });
        };
        if items.len() == limit || bytes > MAX_REPLY_BYTES {
            return Ok(Page {
                items,
                next: Some(position),
            });
        }
        bytes += entry.record.url.len() + 500;
        let (reason, due_at) = (
            explain(entry.reason, &entry.record, context.now()),
            entry.record.due_at(),
        );
        items.push(QueueItem::new(entry.record, reason, due_at));
    }
}
