//! Pages that Google shows and that we do not watch, and the way to start watching them.

use std::collections::{BTreeMap, HashSet};

use indexwatch_api::paging::{CountedPage, PageRequest};
use indexwatch_api::unlisted::{UnlistedPage, WatchRequest, Watched};
use indexwatch_core::people::Subject;
use indexwatch_core::record::history::HistoryEntry;
use indexwatch_core::record::{DueReason, Origin, Urgency, UrlRecord};
use indexwatch_core::text::count;
use indexwatch_core::url::UrlId;
use indexwatch_jobs::admission;

use crate::actor::Scoped;
use crate::paging::{MAX_REPLY_BYTES, number_in};
use crate::sites::check_restored;
use crate::urls::{busy_importing, check_room, own_url};
use crate::{Error, Result, SiteAccess, catalogue};

const ADDED_AT_ONCE: usize = 500;

/// Most clicks first.
pub async fn list(access: &SiteAccess, request: &PageRequest) -> Result<CountedPage<UnlistedPage>> {
    let Scoped { context, site } = access.as_reader();
    let skipped = number_in(request);
    catalogue::ask(context, site, |loaded| {
        let all = loaded.unlisted();
        let mut items = Vec::new();
        let mut bytes = 0;
        for page in all.iter().skip(skipped).take(request.limit) {
            bytes += page.url.len();
            if bytes > MAX_REPLY_BYTES {
                break;
            }
            items.push(UnlistedPage {
                url: page.url.clone(),
                clicks: page.traffic.clicks,
                impressions: page.traffic.impressions,
            });
        }
        let end = skipped + items.len();
        CountedPage {
            items,
            total: all.len() as u64,
            skipped: skipped as u64,
            previous: if skipped > 0 {
                Some(skipped.saturating_sub(request.limit).to_string())
            } else {
                None
            },
            next: if end < all.len() {
                Some(end.to_string())
            } else {
                None
            },
        }
    })
    .await
}

/// They join the plan like any new URL, so this spends no quota at once. Addresses that are not
/// among the unlisted pages are passed over.
pub async fn watch(access: &SiteAccess, request: WatchRequest) -> Result<Watched> {
    let Scoped { context, site } = access.as_editor()?;
    if request.all != request.urls.is_empty() {
        return Err(Error::Invalid(
            "give either `urls`, or `\"all\": true`".into(),
        ));
    }
    check_restored(site)?;
    let mut named = HashSet::new();
    for text in &request.urls {
        named.insert(UrlId::of_page(own_url(site, text)?.as_str()));
    }
    let mut urls: Vec<String> = catalogue::ask(context, site, |loaded| {
        loaded
            .unlisted()
            .iter()
            .map(|page| page.url.clone())
            .collect()
    })
    .await?;
    urls.retain(|url| request.all || named.contains(&UrlId::of_page(url)));
    check_room(context, site, urls.len()).await?;
    let mut done = 0;
    for some in urls.chunks(ADDED_AT_ONCE) {
        if done > 0 && context.out_of_time() {
            break;
        }
        admission::in_turn(context, site, add(access, some))
            .await?
            .ok_or_else(busy_importing)??;
        done += some.len();
    }
    if done > 0 {
        let detail = format!("Began to watch {}", count(done as u64, "unlisted page"));
        access.record(Subject::Urls, detail).await?;
    }
    Ok(Watched {
        watched: done as u64,
        left: (urls.len() - done) as u64,
    })
}

async fn add(access: &SiteAccess, urls: &[String]) -> Result<()> {
    let Scoped { context, site } = access.as_editor()?;
    check_room(context, site, urls.len()).await?;
    let keys = site.keys();
    let now = context.now();
    let pages: Vec<UrlId> = urls.iter().map(|url| UrlId::of_page(url)).collect();
    let known = context.store.pages(&keys, &pages).await?;
    let mut addresses = BTreeMap::new();
    for (page, url) in pages.iter().zip(urls) {
        addresses.insert(known.get(page).map_or(UrlId::of(url), UrlRecord::id), url);
    }
    let ids: Vec<UrlId> = addresses.keys().copied().collect();
    context
        .store
        .edit_urls(&keys, &ids, now, |id, record, effects| {
            let record =
                record.get_or_insert_with(|| UrlRecord::new(addresses[&id], Origin::Check, now));
            if !record.is_active() {
                record.watch_without_sitemap();
                record.make_due(DueReason::Revived, now, Urgency::Planned);
                effects.history.push(HistoryEntry::edited(
                    now,
                    "Watched again by hand, since Google still shows it",
                    access.actor().name(),
                ));
            }
        })
        .await?;
    Ok(())
}
