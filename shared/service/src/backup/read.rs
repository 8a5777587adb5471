//! Reads the store out as backup records, a page at a time.

use indexwatch_api::paging::{self, PageRequest};
use indexwatch_core::quota::QuotaKind;
use indexwatch_core::sitemap::file::File;
use indexwatch_core::url::SHARDS;
use indexwatch_jobs::Context;
use indexwatch_jobs::sitemap_lists::Lists;
use indexwatch_store::items::Site;
use indexwatch_store::{Kept, Page, Partition, Range, keys};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::live;
use super::record::Record;
use crate::paging::json_length;
use crate::{Actor, Result};

const PAGE_BYTES: usize = 3_000_000;
const MAX_UNOWNED_COPIES: usize = 20;
const IDS_PER_RECORD: usize = 5000;

#[derive(Clone, Copy)]
enum Section {
    Site,
    Sitemaps,
    Urls,
    History(u8),
    Events,
    Submissions,
    Snapshots,
    SegmentSnapshots,
    Findings,
    LiveChecks,
    Watchlists,
    ListChanges,
    Notes,
    Changes,
    ClientReports,
    ShareLinks,
    Pending,
    Published,
    Touches,
    Requests,
    UnmatchedFiles,
    Reports,
    Unreadable,
    End,
}

fn sections() -> Vec<Section> {
    let before = [Section::Site, Section::Sitemaps, Section::Urls]
        .into_iter()
        .chain((0..SHARDS).map(Section::History));
    let publishing = [
        Section::Pending,
        Section::Published,
        Section::Touches,
        Section::Requests,
        Section::UnmatchedFiles,
        Section::Reports,
    ];
    before
        .chain([
            Section::Events,
            Section::Submissions,
            Section::Snapshots,
            Section::SegmentSnapshots,
            Section::Findings,
            Section::LiveChecks,
            Section::Watchlists,
            Section::ListChanges,
            Section::Notes,
            Section::Changes,
            Section::ClientReports,
            Section::ShareLinks,
        ])
        .chain(publishing)
        .chain([Section::Unreadable, Section::End])
        .collect()
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Place {
    site: String,
    section: usize,
    after: Option<String>,
}

/// An item that cannot be read is only copied as text. Setting it aside is left to the jobs, since that writes.
pub async fn page(actor: &Actor, request: &PageRequest) -> Result<paging::Page<Record>> {
    let context = actor.as_admin()?.noting_unreadable_apart();
    let Page { mut items, next } =
        read_page(&context, request.after.clone(), request.limit).await?;
    items.extend(
        context
            .store
            .unreadable()
            .into_iter()
            .map(|item| Record::Unreadable { item }),
    );
    Ok(paging::Page { items, next })
}

async fn read_page(
    context: &Context,
    cursor: Option<String>,
    limit: usize,
) -> Result<Page<Record>> {
    let mut items = Vec::new();
    if cursor.is_none() {
        let credentials = context
            .store
            .values(&keys::credentials(), Range::all())
            .await?;
        items.extend(
            credentials
                .into_iter()
                .map(|credential| Record::Credential { credential }),
        );
    }
    let mut place: Place = cursor
        .and_then(|text| serde_json::from_str(&text).ok())
        .unwrap_or_default();
    let mut bytes = 0;
    let mut step = limit;
    for site in context.sites().await? {
        if site.id() < place.site.as_str() || !is_backed_up(&site) {
            continue;
        }
        if site.id() != place.site {
            place = Place {
                site: site.id().to_owned(),
                ..Place::default()
            };
        }
        while let Some(&section) = sections().get(place.section) {
            if items.len() >= limit || bytes > PAGE_BYTES / 2 {
                return Ok(Page {
                    items,
                    next: Some(serde_json::to_string(&place)?),
                });
            }
            let page = read(
                context,
                &site,
                section,
                place.after.clone(),
                step.min(limit - items.len()),
            )
            .await?;
            let length = json_length(&page.items);
            if length > PAGE_BYTES && step > 1 {
                step = step.div_ceil(4);
                continue;
            }

            bytes += length;
            items.extend(page.items);
            place.section += usize::from(page.next.is_none());
            place.after = page.next;
        }
    }
    let sites = context.sites().await?;
    for mut token in context.store.values(&keys::tokens(), Range::all()).await? {
        // A restore matches sites by id, and must not hand the token a newer site of the same name.
        token.sites.retain(|granted| {
            sites
                .iter()
                .any(|site| site.uid == granted.uid && is_backed_up(site))
        });
        items.push(Record::Token { token });
    }
    let unowned = context
        .store
        .values(
            &keys::unowned_unreadable(),
            Range::first(MAX_UNOWNED_COPIES),
        )
        .await?;
    let unreadable = sites
        .into_iter()
        .filter_map(|site| site.state.unreadable)
        .chain(unowned);
    items.extend(unreadable.map(|item| Record::Unreadable { item }));
    Ok(Page { items, next: None })
}

async fn read(
    context: &Context,
    site: &Site,
    section: Section,
    after: Option<String>,
    limit: usize,
) -> Result<Page<Record>> {
    async fn each<T: DeserializeOwned>(
        context: &Context,
        partition: Partition<T>,
        range: Range,
        record: impl Fn(String, T) -> Option<Record>,
    ) -> Result<Page<Record>> {
        let page = context.store.list(&partition, range).await?;
        Ok(Page {
            items: page
                .items
                .into_iter()
                .filter_map(|(key, value)| record(key, value))
                .collect(),
            next: page.next,
        })
    }
    let keys = site.keys();
    let range = Range::first(limit).after(after.clone());
    let id = || site.id().to_owned();
    match section {
        Section::Site => Ok(Page {
            items: site_records(context, site).await?,
            next: None,
        }),
        Section::Sitemaps => sitemap_records(context, site, after).await,
        Section::Urls => {
            let page = context.store.scan_whole_urls(&keys, after, limit).await?;
            Ok(Page {
                items: page
                    .items
                    .into_iter()
                    .map(|record| Record::Url {
                        site: id(),
                        record: Box::new(record),
                    })
                    .collect(),
                next: page.next,
            })
        }
        Section::History(shard) => {
            each(context, keys.history(shard), range, |key, entry| {
                Some(Record::History {
                    site: id(),
                    id: key.get(..32)?.parse().ok()?,
                    entry,
                })
            })
            .await
        }
        Section::Events => {
            each(context, keys.events(), range, |_, event| {
                Some(Record::Event { site: id(), event })
            })
            .await
        }
        Section::Submissions => {
            each(context, keys.submissions(), range, |_, submission| {
                Some(Record::Submission {
                    site: id(),
                    submission,
                })
            })
            .await
        }
        Section::Snapshots => {
            each(context, keys.snapshots(), range, |_, snapshot| {
                Some(Record::Snapshot {
                    site: id(),
                    snapshot,
                })
            })
            .await
        }
        Section::SegmentSnapshots => {
            each(context, keys.segment_snapshots(), range, |_, snapshot| {
                Some(Record::SegmentSnapshot {
                    site: id(),
                    snapshot,
                })
            })
            .await
        }
        Section::Findings => {
            each(context, keys.findings(), range, |_, finding| {
                Some(Record::Finding {
                    site: id(),
                    finding: Box::new(finding),
                })
            })
            .await
        }
        Section::LiveChecks => live::read(context, site, after).await,
        Section::Watchlists => {
            each(context, keys.watchlists(), range, |_, list| {
                Some(Record::Watchlist {
                    site: id(),
                    list: Box::new(list),
                })
            })
            .await
        }
        Section::ListChanges => {
            each(context, keys.list_changes(), range, |key, change| {
                Some(Record::ListChange {
                    site: id(),
                    key,
                    change,
                })
            })
            .await
        }
        Section::Notes => {
            each(context, keys.notes(), range, |_, note| {
                Some(Record::Note { site: id(), note })
            })
            .await
        }
        Section::ClientReports => client_report(context, site, after).await,
        Section::ShareLinks => {
            each(context, keys.shares(), range, |_, link| {
                Some(Record::ShareLink { site: id(), link })
            })
            .await
        }
        Section::Changes => {
            each(context, keys.changes(), range, |_, change| {
                Some(Record::Change { site: id(), change })
            })
            .await
        }
        Section::Pending => {
            each(context, keys.pending(), range, |_, page| {
                Some(Record::Published {
                    site: id(),
                    key: None,
                    page: Box::new(page),
                })
            })
            .await
        }
        Section::Published => {
            each(context, keys.published(), range, |key, page| {
                Some(Record::Published {
                    site: id(),
                    key: Some(key),
                    page: Box::new(page),
                })
            })
            .await
        }
        Section::Touches => {
            each(context, keys.last_published(), range, |key, touch| {
                Some(Record::LastPublished {
                    site: id(),
                    id: key.parse().ok()?,
                    touch,
                })
            })
            .await
        }
        Section::Requests => {
            each(context, keys.followed(), range, |_, page| {
                Some(Record::Followed {
                    site: id(),
                    page: Box::new(page),
                })
            })
            .await
        }
        Section::UnmatchedFiles => {
            each(context, keys.unmatched_files(), range, |_, file| {
                Some(Record::UnmatchedFile {
                    site: id(),
                    file: Box::new(file),
                })
            })
            .await
        }
        Section::Reports => {
            each(context, keys.publish_reports(), range, |key, report| {
                Some(Record::Report {
                    site: id(),
                    key,
                    report: Box::new(report),
                })
            })
            .await
        }
        Section::Unreadable => {
            each(context, keys.unreadable(), range, |_, item| {
                Some(Record::Unreadable { item })
            })
            .await
        }
        Section::End => Ok(Page {
            items: vec![Record::SiteEnd { site: id() }],
            next: None,
        }),
    }
}

fn is_backed_up(site: &Site) -> bool {
    !site.state.restoring && site.state.unreadable.is_none()
}

async fn site_records(context: &Context, site: &Site) -> Result<Vec<Record>> {
    let whole = context
        .store
        .get(&keys::sites().whole().key(site.id()))
        .await?;
    let unknown = whole
        .map(|whole| whole.unknown.of("settings"))
        .unwrap_or_default();
    let mut records = vec![Record::Site {
        settings: Box::new(Kept {
            value: site.settings.clone(),
            unknown,
        }),
        created_at: site.created_at,
        sources: site.state.sources.clone(),
        first_inspected_on: site.state.first_inspected_on,
        unreported_from: site.state.unreported_from,
        draws: context.store.get_or_default(&site.keys().draws()).await?,
    }];
    records.extend(
        context
            .store
            .get(&site.keys().pipeline())
            .await?
            .map(|pipeline| Record::Pipeline {
                site: site.id().to_owned(),
                pipeline,
            }),
    );
    if let Some(automatic) = context.store.get(&site.keys().automatic_segments()).await? {
        let draws = context
            .store
            .get_or_default(&site.keys().segment_draws())
            .await?;
        records.push(Record::Segments {
            site: site.id().to_owned(),
            automatic,
            draws,
        });
    }
    let properties = site
        .property_names()
        .into_iter()
        .chain(site.state.lost.clone())
        .map(|name| (QuotaKind::Inspection, name));
    for (kind, scope) in properties
        .chain(
            site.state
                .project
                .clone()
                .map(|project| (QuotaKind::Indexing, project)),
        )
        .collect::<Vec<_>>()
    {
        let ledger = match context.store.get(&keys::ledger(kind, &scope)).await {
            Err(indexwatch_store::Error::Damaged(_)) => None,
            other => other?,
        };
        records.extend(ledger.map(|ledger| Record::Quota {
            kind,
            scope,
            ledger,
        }));
    }
    Ok(records)
}

/// One file, or one stretch of its list. The place is the file's id and how much of the list is done.
async fn sitemap_records(
    context: &Context,
    site: &Site,
    after: Option<String>,
) -> Result<Page<Record>> {
    let (last_file, done): (Option<String>, usize) = after
        .and_then(|text| serde_json::from_str(&text).ok())
        .unwrap_or_default();
    let mut page = context
        .store
        .list(
            &site.keys().files(),
            Range::first(1).after(last_file.clone()),
        )
        .await?;
    let Some((id, file)) = page.items.pop() else {
        // An unreadable item leaves its page empty, and is not the end.
        let next = page
            .next
            .map(|id| serde_json::to_string(&(id, 0)))
            .transpose()?;
        return Ok(Page {
            items: Vec::new(),
            next,
        });
    };
    let lists = Lists::of(context, site, &file);
    let listed = if file.rolling {
        Vec::new()
    } else {
        [
            lists.ids_unless_lost(&file.lists.ids).await?,
            lists
                .ids_unless_lost(&file.lists.removal_candidates)
                .await?,
        ]
        .concat()
    };
    let bare = File {
        lists: Default::default(),
        etag: None,
        last_modified: None,
        refresh: String::new(),
        ..file.clone()
    };
    let mut items = Vec::new();
    if done == 0 {
        items.push(Record::Sitemap {
            site: site.id().to_owned(),
            file: Box::new(bare),
        });
    }
    let ids: Vec<_> = listed
        .iter()
        .copied()
        .skip(done)
        .take(IDS_PER_RECORD)
        .collect();
    if !ids.is_empty() {
        items.push(Record::Listed {
            site: site.id().to_owned(),
            sitemap: file.url.clone(),
            ids,
        });
    }
    let next = if done + IDS_PER_RECORD < listed.len() {
        (last_file, done + IDS_PER_RECORD)
    } else {
        (Some(id), 0)
    };
    Ok(Page {
        items,
        next: Some(serde_json::to_string(&next)?),
    })
}

/// One at a time, since each has its page with it.
async fn client_report(
    context: &Context,
    site: &Site,
    after: Option<String>,
) -> Result<Page<Record>> {
    let keys = site.keys();
    let found = context
        .store
        .list(&keys.client_reports(), Range::first(1).after(after))
        .await?;
    let mut items = Vec::new();
    for (id, report) in found.items {
        if let Some(page) = context.store.get(&keys.report_pages().key(id)).await? {
            items.push(Record::ClientReport {
                site: site.id().to_owned(),
                report: Box::new(report),
                page,
            });
        }
    }
    Ok(Page {
        items,
        next: found.next,
    })
}
