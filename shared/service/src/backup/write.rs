//! Writes backup records into the store. A site that is half restored can be restored again from its start.

use std::collections::{BTreeMap, HashMap};

use indexwatch_api::backup::RestoreBatch;
use indexwatch_core::record::UrlRecord;
use indexwatch_core::sitemap::file::{File, file_id};
use indexwatch_core::url::UrlId;
use indexwatch_jobs::Context;
use indexwatch_jobs::sitemap_lists::Lists;
use indexwatch_jobs::tasks::live::memory;
use indexwatch_store::items::{GrantedSite, Site, Token};
use indexwatch_store::{Kept, Write, keys};

use super::live;
use super::record::Record;
use crate::{Actor, Error, Result, sites};

struct Restorer<'a> {
    context: &'a Context,
    sites: HashMap<String, Site>,
    urls: BTreeMap<String, BTreeMap<UrlId, Kept<UrlRecord>>>,
    writes: Vec<Write>,
}

pub async fn restore(actor: &Actor, batch: RestoreBatch) -> Result<()> {
    let context = actor.as_admin()?;
    let mut records = Vec::new();
    for (index, value) in batch.records.into_iter().enumerate() {
        records.push(
            Record::read(value)
                .map_err(|cause| Error::Invalid(format!("`records[{index}]`: {cause}")))?,
        );
    }
    let sites: HashMap<_, _> = context
        .sites()
        .await?
        .into_iter()
        .map(|site| (site.id().to_owned(), site))
        .collect();
    for record in &records {
        if let Record::Site { settings, .. } = record
            && sites
                .get(&settings.value.id)
                .is_some_and(|site| !site.state.restoring)
        {
            return Err(Error::Conflict(format!(
                "the site {} exists already; remove it first, or restore elsewhere",
                settings.value.id
            )));
        }
    }
    let mut restorer = Restorer {
        context,
        sites,
        urls: BTreeMap::new(),
        writes: Vec::new(),
    };
    for record in records {
        restorer.add(record).await?;
    }
    restorer.flush().await
}

impl Restorer<'_> {
    fn site(&self, id: &str) -> Result<&Site> {
        let site = self.sites.get(id).filter(|site| site.state.restoring);
        site.ok_or_else(|| {
            Error::Conflict(
                "a record belongs to a site that is not being restored; send the backup from its start".into(),
            )
        })
    }

    async fn site_with_lists(&self, id: &str) -> Result<Site> {
        let note = self
            .context
            .update_state(self.site(id)?, |state| state.has_had_watchlists = true);
        Ok(note.await?)
    }

    async fn add(&mut self, record: Record) -> Result<()> {
        let context = self.context;
        let store = &self.context.store;
        match record {
            Record::Credential { .. } | Record::Unreadable { .. } => {}
            Record::Site {
                settings,
                created_at,
                sources,
                first_inspected_on,
                unreported_from,
                draws,
            } => {
                if let Some(half_restored) = self.sites.get(&settings.value.id) {
                    sites::bury(context, half_restored).await?;
                }
                let mut site = Site {
                    created_at,
                    ..sites::new_site(context, settings.value)
                };
                // The backup may be of an older format, so the first refresh goes over its records.
                site.state.format = 0;
                site.state.restoring = true;
                site.state.sources = sources;
                site.state.first_inspected_on = first_inspected_on;
                site.state.unreported_from = unreported_from;
                sites::insert(context, &site).await?;
                let whole = Kept {
                    value: site.clone(),
                    unknown: settings.unknown.under("settings"),
                };
                store
                    .put(&keys::sites().whole().key(site.id()), &whole)
                    .await?;
                self.writes.push(site.keys().draws().put(&draws));
                self.sites.insert(site.id().to_owned(), site);
            }
            Record::Quota {
                kind,
                scope,
                mut ledger,
            } => {
                // A later date would block every call until it came. The calls were made, so they count as today's.
                ledger.day = ledger.day.min(context.today());
                store
                    .modify(&keys::ledger(kind, &scope), |stored| {
                        stored.raise_to(&ledger)
                    })
                    .await?
            }
            Record::Sitemap { site, mut file } => {
                file.resubmitted_at = file.resubmitted_at.min(Some(context.now()));
                store
                    .put(
                        &self.site(&site)?.keys().files().key(file_id(&file.url)),
                        &File {
                            lists: Default::default(),
                            ..*file
                        },
                    )
                    .await?;
            }
            Record::Listed { site, sitemap, ids } => {
                self.mark_for_removal(self.site(&site)?, &sitemap, &ids)
                    .await?
            }
            Record::Url { site, mut record } => {
                self.site(&site)?;
                record.value.upgrade();
                record.value.rewind_to(context.now());
                self.urls
                    .entry(site)
                    .or_default()
                    .insert(record.value.id(), *record);
            }
            Record::History { site, id, entry } => self.writes.push(
                self.site(&site)?
                    .keys()
                    .history_entry(id, &entry)
                    .put(&entry),
            ),
            Record::Event { site, event } => self
                .writes
                .push(self.site(&site)?.keys().event(&event).put(&event)),
            Record::ClientReport { site, report, page } => {
                let keys = self.site(&site)?.keys();
                self.writes
                    .push(keys.report_pages().key(&report.id).put(&page));
                self.writes
                    .push(keys.client_reports().key(&report.id).put(&report));
            }
            Record::ShareLink { site, link } => self
                .writes
                .push(self.site(&site)?.keys().shares().key(&link.name).put(&link)),
            Record::Note { site, note } => self
                .writes
                .push(self.site(&site)?.keys().notes().key(&note.id).put(&note)),
            Record::Change { site, change } => self
                .writes
                .push(self.site(&site)?.keys().change(&change).put(&change)),
            Record::Submission { site, submission } => self.writes.push(
                self.site(&site)?
                    .keys()
                    .submission(&submission)
                    .put(&submission),
            ),
            // It was taken under a clock that ran ahead.
            Record::Snapshot { snapshot, .. } if snapshot.day > context.today() => {}
            Record::Snapshot { site, snapshot } => self.writes.push(
                self.site(&site)?
                    .keys()
                    .snapshots()
                    .key(snapshot.day)
                    .put(&snapshot),
            ),
            Record::SegmentSnapshot { snapshot, .. } if snapshot.day > context.today() => {}
            Record::SegmentSnapshot { site, snapshot } => {
                let key = self
                    .site(&site)?
                    .keys()
                    .segment_snapshots()
                    .key(snapshot.day);
                self.writes.push(key.put(&snapshot));
            }
            Record::Segments {
                site,
                automatic,
                draws,
            } => {
                let keys = self.site(&site)?.keys();
                self.writes.push(keys.automatic_segments().put(&automatic));
                self.writes.push(keys.segment_draws().put(&draws));
            }
            Record::Finding { site, finding } => {
                let key = self
                    .site(&site)?
                    .keys()
                    .findings()
                    .key(finding.subject.id());
                self.writes.push(key.put(&finding));
            }
            Record::LivePart { site, part } => {
                live::restore_part(context, self.site(&site)?, part).await?
            }
            Record::LiveChanges {
                site,
                origins,
                changes,
            } => memory::restore(context, self.site(&site)?, origins, *changes).await?,
            Record::Watchlist { site, list } => {
                let key = self
                    .site_with_lists(&site)
                    .await?
                    .keys()
                    .watchlists()
                    .key(&list.name);
                self.writes.push(key.put(&list));
            }
            Record::ListChange { site, key, change } => {
                let key = self
                    .site_with_lists(&site)
                    .await?
                    .keys()
                    .list_changes()
                    .key(key);
                self.writes.push(key.put(&change));
            }
            Record::Pipeline { site, mut pipeline } => {
                // A window that starts in the future would hide every change until then.
                pipeline.github_since = pipeline.github_since.min(Some(context.now()));
                pipeline.sitemaps_since = pipeline.sitemaps_since.min(Some(context.now()));
                self.writes
                    .push(self.site(&site)?.keys().pipeline().put(&pipeline))
            }
            Record::Published {
                site,
                key: Some(key),
                page,
            } => self
                .writes
                .push(self.site(&site)?.keys().published().key(key).put(&page)),
            Record::Published {
                site,
                key: None,
                page,
            } => self.writes.push(
                self.site(&site)?
                    .keys()
                    .pending()
                    .key(UrlId::of(&page.url))
                    .put(&page),
            ),
            Record::LastPublished { site, id, touch } => self.writes.push(
                self.site(&site)?
                    .keys()
                    .last_published()
                    .key(id)
                    .put(&touch),
            ),
            Record::Followed { site, page } => {
                let key = self.site(&site)?.keys().followed().key(page.id());
                self.writes.push(key.put(&page));
            }
            Record::UnmatchedFile { site, file } => {
                let key = self
                    .site(&site)?
                    .keys()
                    .unmatched_files()
                    .key(file.file.id());
                self.writes.push(key.put(&file));
            }
            Record::Report { site, key, report } => self.writes.push(
                self.site(&site)?
                    .keys()
                    .publish_reports()
                    .key(key)
                    .put(&report),
            ),
            Record::SiteEnd { site } => {
                self.flush().await?;
                let whole = context
                    .update_state(self.site(&site)?, |state| {
                        state.restoring = false;
                        state.refresh_wanted = true;
                        state.list_fetches_asked += 1;
                    })
                    .await?;
                self.sites.insert(site, whole);
            }
            Record::Token { token } => {
                let sites = token
                    .sites
                    .iter()
                    .filter_map(|GrantedSite { id, .. }| {
                        Some(GrantedSite {
                            id: id.clone(),
                            uid: self.sites.get(id)?.uid.clone(),
                        })
                    })
                    .collect();
                let token = Token { sites, ..token };
                store
                    .update(&keys::tokens().key(&token.name), |stored| {
                        *stored = stored
                            .take()
                            .filter(|it| it.hash != token.hash)
                            .or(Some(token.clone()))
                    })
                    .await?;
            }
        }
        Ok(())
    }

    /// The next refresh then removes those that the site no longer lists.
    async fn mark_for_removal(&self, site: &Site, sitemap: &str, ids: &[UrlId]) -> Result<()> {
        let Some(file) = self
            .context
            .store
            .get(&site.keys().files().key(file_id(sitemap)))
            .await?
        else {
            return Ok(());
        };
        let lists = Lists::of(self.context, site, &file);
        let mut marked = file.clone();
        marked.lists.removal_candidates = lists.save_removal_candidates(&file, ids).await?;
        Ok(lists.replace(Some(&file), Some(&marked)).await.map(drop)?)
    }

    async fn flush(&mut self) -> Result<()> {
        for (site, records) in std::mem::take(&mut self.urls) {
            let keys = self.site(&site)?.keys();
            let ids = records.keys().copied().collect::<Vec<_>>();
            let write = self.context.store.edit_urls(
                &keys,
                &ids,
                self.context.now(),
                |id, record, effects| {
                    let Kept { value, unknown } = records[&id].clone();
                    *record = Some(value);
                    effects.unknown_fields = Some(unknown);
                },
            );
            write.await?;
        }
        Ok(self
            .context
            .store
            .write_all(std::mem::take(&mut self.writes))
            .await?)
    }
}
