//! Reads one sitemap file and records what it lists, or why it failed.

use std::time::Duration;

use anyhow::Result;
use chrono::TimeDelta;
use indexwatch_core::sitemap::file::{Fault, File, FileState, file_id};
use indexwatch_core::sitemap::tree::{MAX_FILES, Reached};
use indexwatch_core::sitemap::{Entry, Kind, Sitemap};
use indexwatch_core::url::{digest, normalise};
use indexwatch_store::items::Site;
use url::Url;

use super::import::Imported;
use super::patience;
use super::reading::Reading;
use super::round::{Round, RoundId};
use crate::Context;
use crate::download::{Download, TIME_LIMIT, Validators, download_if_prompt};
use crate::sitemap_lists::Lists;

const PASSED_OVER: &str =
    "it was not read, since other files of the site kept us waiting too long; mend those first";

pub enum Report {
    /// `lost` is how long it kept the reader waiting, if that was for nothing.
    First {
        lost: TimeDelta,
    },
    /// Another delivery of the same message got there first.
    Repeated,
    OutOfTime,
}

/// `lost_so_far` is the time that failing files have already cost this refresh.
pub async fn read(
    context: &Context,
    site: &Site,
    round: &RoundId,
    reached: &Reached,
    lost_so_far: TimeDelta,
) -> Result<Report> {
    let stored = context
        .store
        .get(&site.keys().files().key(file_id(&reached.url)))
        .await?;
    if stored
        .as_ref()
        .is_some_and(|file| file.refresh == round.text())
    {
        return Ok(Report::Repeated);
    }
    // A download that our own deadline cut short would pass for the site's failure.
    if context.out_of_time() {
        return Ok(Report::OutOfTime);
    }
    let was_sound = stored.as_ref().is_some_and(|file| file.failure.is_none());
    let new = || File {
        url: reached.url.clone(),
        has_baseline: reached.news,
        children_are_news: reached.news,
        ..File::default()
    };
    let mut file = File {
        guess: reached.guess,
        ..stored.clone().unwrap_or_else(new)
    };
    if round.round == Round::First {
        file.lists.late_removal_candidates = None;
    }
    if site.state.clock_is_wrong {
        file.forget_age_of_failure();
    }
    let hosts_changed = !file.read_under.is_empty() && file.read_under != hosts_of(site);
    let lists = Lists::of(context, site, &file);
    let mut reading = Reading {
        context,
        site,
        round: round.round,
        lists,
        stored,
        file,
        hosts_changed,
    };

    let lost = match patience::reply_timeout(was_sound, lost_so_far) {
        Some(patience) => reading.fetch(patience).await?,
        None => {
            reading
                .file
                .fail(PASSED_OVER.into(), Fault::Unreadable, context.now());
            Some(TimeDelta::zero())
        }
    };
    let Some(lost) = lost else {
        return Ok(Report::OutOfTime);
    };
    reading.file.refresh = round.text();
    reading.file.read_at = Some(context.now());
    if reading.file.failure.is_some() {
        reading.file.awaits_room = false;
    }
    if reading.file.state() == FileState::Gone {
        reading
            .lists
            .mark_all_for_removal(&mut reading.file)
            .await?;
        reading.file.lists.children = None;
        if reading.file.entries > 0 {
            reading.file.entries_given_up = std::mem::take(&mut reading.file.entries);
        }
        reading.file.foreign = 0;
    }
    let first = reading
        .lists
        .replace(reading.stored.as_ref(), Some(&reading.file))
        .await?;
    Ok(if first {
        Report::First { lost }
    } else {
        Report::Repeated
    })
}

fn hosts_of(site: &Site) -> String {
    digest(format!("{} {:?}", site.settings.url, site.settings.hosts).as_bytes())[..8].to_owned()
}

impl Reading<'_> {
    /// Returns the time that a slow failure cost, or `None` if our own time ran out.
    async fn fetch(&mut self, patience: Duration) -> Result<Option<TimeDelta>> {
        let context = self.context;
        let mut known = Validators::default();
        if !self.hosts_changed {
            known = Validators {
                etag: self.file.etag.clone(),
                last_modified: self.file.last_modified.clone(),
            };
        }
        let url = Url::parse(&self.file.url)?;
        let started = context.now();
        let outcome = download_if_prompt(
            &context.clients.fetcher,
            &url,
            &known,
            context.time_limit(TIME_LIMIT),
            patience,
        )
        .await;
        let now = context.now();
        let has_arrived = matches!(outcome, Download::Read(..));
        match outcome {
            Download::Unchanged => self.note_unchanged(),
            Download::Missing(cause) => self.file.fail(cause, Fault::Missing, now),
            Download::Blank(cause) => self.file.fail(cause, Fault::Empty, now),
            Download::Failed(cause) => self.file.fail(cause, Fault::Unreadable, now),
            Download::Read(sitemap, validators) => {
                self.file.etag = validators.etag;
                self.file.last_modified = validators.last_modified;
                if !self.accept(sitemap).await? {
                    return Ok(None);
                }
                if self.file.failure.is_none() {
                    self.file.read_under = hosts_of(self.site);
                }
            }
        }
        let Some(failing) = &mut self.file.failing else {
            return Ok(Some(TimeDelta::zero()));
        };
        // The clock may have jumped meanwhile, and no download takes longer than its limit.
        let waited = (now - started).min(TimeDelta::seconds(TIME_LIMIT.as_secs() as i64));
        failing.slow = !has_arrived && waited >= patience::SLOW;
        Ok(Some(if failing.slow {
            waited
        } else {
            TimeDelta::zero()
        }))
    }

    /// False if time ran out; what was imported stays, and the next attempt goes on from there.
    async fn accept(&mut self, sitemap: Sitemap) -> Result<bool> {
        let now = self.context.now();
        let Sitemap {
            kind,
            entries,
            warnings,
            damage,
            has_undecodable,
            news,
        } = sitemap;
        let partial = damage.is_some() || has_undecodable;
        let was_news = self.file.rolling && self.file.kind == Some(Kind::Urlset);
        let ever_listed = self.file.changed_at.is_some();
        self.file.kind = Some(kind);
        self.file.warnings = warnings;
        self.file.read_in_part = partial;
        // A news sitemap is empty whenever two days pass without news.
        if entries.is_empty() && !partial && !(was_news || (news && !ever_listed)) {
            self.file.has_baseline |= !ever_listed;
            self.file.fail(
                "it lists no URLs; check the job that writes it".into(),
                Fault::Empty,
                now,
            );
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
            (Imported::Refused(cause), _) => self.file.fail(cause, Fault::Unreadable, now),
            (Imported::Done, Some(damage)) => self.file.fail(
                format!("{damage}; check the job that writes it"),
                Fault::Unreadable,
                now,
            ),
            (Imported::Done, None) => {
                self.file.failure = None;
                self.file.failing = None;
                self.file.has_baseline |= !self.file.awaits_room;
            }
        }
        Ok(true)
    }

    async fn accept_index(&mut self, entries: Vec<Entry>, partial: bool) -> Result<Imported> {
        if entries.len() > MAX_FILES {
            return Ok(Imported::Refused(
                "it names over 5,000 files; list the ones to watch in `sitemaps`".into(),
            ));
        }
        let mut children: Vec<String> = entries
            .iter()
            .filter_map(|entry| normalise(&entry.loc))
            .map(String::from)
            .collect();
        if partial {
            children.extend(self.lists.children(&self.file).await?);
        } else {
            self.lists.mark_all_for_removal(&mut self.file).await?;
        }
        children.sort();
        children.dedup();
        let name = self
            .lists
            .save(&self.file, children.join("\n").as_bytes())
            .await?;
        if name != self.file.lists.children {
            self.note_change(true);
        }
        self.file.lists.children = name;
        self.file.foreign = 0;
        self.file.awaits_room = false;
        Ok(Imported::Done)
    }
}
