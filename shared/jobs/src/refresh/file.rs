//! Reads one sitemap file and records what it lists, or why it failed.

use anyhow::Result;
use indexwatch_core::sitemap::file::{File, MAX_FILES, Reached, Standing, file_id};
use indexwatch_core::sitemap::listing::Listing;
use indexwatch_core::sitemap::{Entry, Kind, Sitemap};
use indexwatch_core::text::{clip, count};
use indexwatch_core::url::{UrlId, digest, normalise};
use indexwatch_store::items::Site;
use url::Url;

use super::download::{Download, TIME_LIMIT, Validators, download};
use super::import::{Import, Imported};
use super::lists::Lists;
use crate::Context;

pub enum Report {
    First,
    /// Another delivery of the same message got there first.
    Repeated,
    OutOfTime,
}

struct Reading<'a> {
    context: &'a Context,
    site: &'a Site,
    refresh: &'a str,
    lists: Lists<'a>,
    /// The item as it is in the table.
    stored: Option<File>,
    file: File,
    /// Different hosts change which entries are the site's, though the file has not changed.
    hosts_changed: bool,
}

pub async fn read(context: &Context, site: &Site, refresh: &str, reached: &Reached) -> Result<Report> {
    let stored = context.store.get(&site.keys().files().key(file_id(&reached.url))).await?;
    if stored.as_ref().is_some_and(|file| file.refresh == refresh) {
        return Ok(Report::Repeated);
    }
    // A download that our own deadline cut short would pass for the site's failure.
    if context.out_of_time() {
        return Ok(Report::OutOfTime);
    }
    let new = || File {
        url: reached.url.clone(),
        has_baseline: reached.news,
        children_are_news: reached.news,
        ..File::default()
    };
    let file = File { guess: reached.guess, ..stored.clone().unwrap_or_else(new) };
    let hosts = digest(format!("{} {:?}", site.settings.url, site.settings.hosts).as_bytes())[..8].to_owned();
    let hosts_changed = !file.read_under.is_empty() && file.read_under != hosts;
    let known = if hosts_changed {
        Validators::default()
    } else {
        Validators { etag: file.etag.clone(), last_modified: file.last_modified.clone() }
    };
    let mut reading =
        Reading { context, site, refresh, lists: Lists::of(context, site, &file), stored, file, hosts_changed };
    match download(&context.clients.fetcher, &Url::parse(&reached.url)?, &known, context.time_limit(TIME_LIMIT)).await {
        Download::Unchanged => {}
        Download::Missing(cause) => reading.file.fail(cause, true, false, context.now()),
        Download::Blank(cause) => reading.file.fail(cause, true, true, context.now()),
        Download::Failed(cause) => reading.file.fail(cause, false, false, context.now()),
        Download::Read(sitemap, validators) => {
            (reading.file.etag, reading.file.last_modified) = (validators.etag, validators.last_modified);
            if !reading.accept(sitemap).await? {
                return Ok(Report::OutOfTime);
            }
            if reading.file.failure.is_none() {
                reading.file.read_under = hosts;
            }
        }
    }
    (reading.file.refresh, reading.file.read_at) = (refresh.to_owned(), Some(context.now()));
    if reading.file.standing() == Standing::Gone {
        reading.forget_pages().await?;
        (reading.file.lists.children, reading.file.entries, reading.file.foreign) = (None, 0, 0);
    }
    let first = reading.lists.replace(reading.stored.as_ref(), Some(&reading.file)).await?;
    Ok(if first { Report::First } else { Report::Repeated })
}

impl Reading<'_> {
    /// False if time ran out; what was imported stays, and the next attempt goes on from there.
    async fn accept(&mut self, sitemap: Sitemap) -> Result<bool> {
        let now = self.context.now();
        let Sitemap { kind, entries, warnings, damage, has_undecodable, news } = sitemap;
        let partial = damage.is_some() || has_undecodable;
        let was_news = self.file.rolling && self.file.kind == Some(Kind::Urlset);
        let ever_listed = self.file.changed_at.is_some();
        (self.file.kind, self.file.warnings) = (Some(kind), warnings);
        // A news sitemap is empty whenever two days pass without news.
        if entries.is_empty() && !partial && !(was_news || (news && !ever_listed)) {
            self.file.has_baseline |= !ever_listed;
            self.file.fail("it lists no URLs; check the job that writes it".into(), true, true, now);
            return Ok(true);
        }
        if !entries.is_empty() {
            self.file.rolling = kind == Kind::Feed || news;
        }
        self.file.entries = entries.len() as u64;
        let outcome = match kind {
            Kind::Index => self.accept_index(entries, partial).await?,
            _ => self.accept_pages(entries, partial).await?,
        };
        match (outcome, damage) {
            (Imported::OutOfTime, _) => return Ok(false),
            (Imported::Refused(cause), _) => self.file.fail(cause, false, false, now),
            (Imported::Done, Some(damage)) => {
                self.file.fail(format!("{damage}; check the job that writes it"), false, false, now)
            }
            (Imported::Done, None) => (self.file.failure, self.file.has_baseline) = (None, true),
        }
        Ok(true)
    }

    async fn accept_index(&mut self, entries: Vec<Entry>, partial: bool) -> Result<Imported> {
        if entries.len() > MAX_FILES {
            return Ok(Imported::Refused("it names over 5,000 files; list the ones to watch in `sitemaps`".into()));
        }
        let mut children: Vec<String> =
            entries.iter().filter_map(|entry| normalise(&entry.loc)).map(String::from).collect();
        if partial {
            children.extend(self.lists.children(&self.file).await?);
        } else {
            self.forget_pages().await?;
        }
        children.sort();
        children.dedup();
        let name = self.lists.save(&self.file, children.join("\n").as_bytes()).await?;
        if name != self.file.lists.children {
            self.note_change(true);
        }
        (self.file.lists.children, self.file.foreign) = (name, 0);
        Ok(Imported::Done)
    }

    async fn accept_pages(&mut self, entries: Vec<Entry>, partial: bool) -> Result<Imported> {
        let pages = self.own_pages(entries);
        if pages.is_empty() && self.file.foreign > 0 && self.file.lists.ids.is_some() && !self.hosts_changed {
            return Ok(Imported::Refused(
                "all its URLs are now on another host; check the generator's base address".into(),
            ));
        }
        let mut listing = Listing::new(pages.iter().map(|(id, entry)| (*id, entry.lastmod)).collect());
        self.file.lists.children = self.file.lists.children.take().filter(|_| partial);
        let names =
            |listing: &Listing| (Lists::name_of(&UrlId::pack(&listing.ids())), Lists::name_of(&listing.encode_dates()));
        if names(&listing) == (self.file.lists.ids.clone(), self.file.lists.dates.clone()) {
            return Ok(Imported::Done);
        }
        let before = self.lists.listing(&self.file).await?;
        if partial {
            listing = listing.keeping(&before);
        }
        let difference = listing.since(&before);
        let news = self.file.has_baseline && !self.hosts_changed;
        let import = Import::new(self.context, self.site, &self.file.url, &pages, &difference, news).await?;
        if let Some(cause) = import.over_limit().await? {
            return Ok(Imported::Refused(cause));
        }
        let had_doubts = self.file.lists.doubts.is_some();
        self.doubt_until_listed(&difference.joined).await?;
        match import.apply().await? {
            Imported::Done => {}
            unfinished => return Ok(unfinished),
        }
        if import.stamped {
            self.file.warnings.insert(
                0,
                "most lastmod dates moved at once, as when a build stamps them; none counts as a change".into(),
            );
        }
        // The new listing accounts for what has just joined, so only older doubts and departures remain.
        if !had_doubts {
            self.file.lists.doubts = None;
        }
        if !difference.left.is_empty() {
            self.file.lost_urls_in = self.refresh.to_owned();
        }
        if !self.file.rolling {
            self.file.lists.doubts = self.lists.save_with_doubts(&self.file, &difference.left).await?;
        }
        let known = self.stored.clone().unwrap_or_default();
        self.file.lists.ids = self.lists.save(&known, &UrlId::pack(&listing.ids())).await?;
        self.file.lists.dates = self.lists.save(&known, &listing.encode_dates()).await?;
        self.note_change(
            !difference.joined.is_empty()
                || !difference.left.is_empty()
                || (!difference.moved.is_empty() && !import.stamped),
        );
        Ok(Imported::Done)
    }

    /// Normalised and in the order of their ids. Entries on other hosts are only counted.
    fn own_pages(&mut self, entries: Vec<Entry>) -> Vec<(UrlId, Entry)> {
        let (scope, mut pages) = (self.site.settings.scope(), Vec::with_capacity(entries.len()));
        (self.file.foreign, self.file.foreign_example) = (0, None);
        for entry in entries {
            match normalise(&entry.loc).filter(|url| scope.contains(url)) {
                Some(url) => pages.push((UrlId::of(url.as_str()), Entry { loc: url.into(), ..entry })),
                None => {
                    self.file.foreign += 1;
                    self.file.foreign_example.get_or_insert_with(|| clip(&entry.loc, 120));
                }
            }
        }
        if let Some(example) = &self.file.foreign_example {
            let warning = format!(
                "{} outside the site's hosts, such as {example}; add the host to `hosts` to watch them",
                count(self.file.foreign, "URL")
            );
            self.file.warnings.insert(0, warning);
        }
        pages.sort_by_key(|page| page.0);
        pages.dedup_by_key(|page| page.0);
        pages
    }

    /// Notes the URLs about to be written, so that a crash cannot leave one that no list accounts for.
    async fn doubt_until_listed(&mut self, joined: &[UrlId]) -> Result<()> {
        if joined.is_empty() || self.file.rolling {
            return Ok(());
        }
        self.file.lists.doubts = self.lists.save_with_doubts(&self.file, joined).await?;
        let new = || File { url: self.file.url.clone(), has_baseline: self.file.has_baseline, ..File::default() };
        let mut intent = self.stored.clone().unwrap_or_else(new);
        intent.lists.doubts = self.file.lists.doubts.clone();
        anyhow::ensure!(
            self.lists.replace(self.stored.as_ref(), Some(&intent)).await?,
            "{} is being read twice at once",
            intent.url
        );
        self.stored = Some(intent);
        Ok(())
    }

    /// The file lists no pages any more.
    async fn forget_pages(&mut self) -> Result<()> {
        if self.file.lists.ids.is_some() {
            let listed = self.lists.ids(&self.file.lists.ids).await?;
            self.file.lists.doubts = self.lists.save_with_doubts(&self.file, &listed).await?;
            (self.file.lists.ids, self.file.lists.dates) = (None, None);
        }
        Ok(())
    }

    fn note_change(&mut self, real: bool) {
        self.file.resubmit |= real && self.file.has_baseline && self.site.settings.resubmit_sitemaps;
        self.file.changed_at = Some(self.context.now());
    }
}
