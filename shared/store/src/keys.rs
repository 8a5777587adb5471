//! Where everything lives. All keys are built here, and they are a stored shape.

use chrono::TimeDelta;
use indexwatch_core::estimate::Draws;
use indexwatch_core::event::Event;
use indexwatch_core::finding::{Finding, News};
use indexwatch_core::live::LiveChanges;
use indexwatch_core::people::{Change, Note};
use indexwatch_core::publish::Published;
use indexwatch_core::publish::followed::FollowedPage;
use indexwatch_core::publish::matching::UnmatchedFile;
use indexwatch_core::quota::{Ledger, QuotaKind};
use indexwatch_core::record::UrlRecord;
use indexwatch_core::record::history::HistoryEntry;
use indexwatch_core::record::submission::Submission;
use indexwatch_core::segment::AutomaticSegments;
use indexwatch_core::sitemap::file::File;
use indexwatch_core::tally::Tally;
use indexwatch_core::time::Time;
use indexwatch_core::url::{SHARDS, UrlId, digest};

use indexwatch_core::watchlist::Watchlist;

use crate::items::*;
use crate::{Key, Partition, Write};

const KEEP_LOGS: TimeDelta = TimeDelta::days(400);
const KEEP_WORK: TimeDelta = TimeDelta::days(30);

/// Well past the 30 days for which a message is tried, so that one that expires can still be counted.
const KEEP_MESSAGES: TimeDelta = TimeDelta::days(120);

pub fn sites() -> Partition<Site> {
    Partition::new("site").irreplaceable()
}

/// Copies of unreadable items that belong to no site.
pub fn unowned_unreadable() -> Partition<Unreadable> {
    Partition::new("unreadable")
}

pub fn unreadable(found: &Unreadable) -> Key<Unreadable> {
    let partition = found
        .owner()
        .map_or(unowned_unreadable(), |uid| SiteKeys::new(uid).unreadable());
    partition.key(digest(
        format!("{} {} {}", found.pk, found.sk, found.text).as_bytes(),
    ))
}

/// Whether the partition holds a ledger whose day's limit is within reach.
pub(crate) fn is_daily_ledger(pk: &str) -> bool {
    [QuotaKind::Inspection, QuotaKind::Indexing]
        .iter()
        .any(|kind| pk.starts_with(&format!("quota#{kind}#")))
}

/// Deleted sites whose data has yet to go, by uid, with the time of deletion.
pub fn tombstones() -> Partition<Time> {
    Partition::new("tombstone")
}

pub fn credentials() -> Partition<CredentialInfo> {
    Partition::new("credential")
}

pub fn tokens() -> Partition<Token> {
    Partition::new("token")
}

/// For one sign-in and one destination.
pub fn shared_loss(credential: &str, destination: &str) -> Key<SharedLoss> {
    Partition::new("shared_loss").key(digest(format!("{credential} {destination}").as_bytes()))
}

/// Keyed as Google keys its allowances, so that all sites of a property or project share one.
pub fn ledger(kind: QuotaKind, scope: &str) -> Key<Ledger> {
    Partition::new(format!("quota#{kind}#{}", digest(scope.as_bytes())))
        .irreplaceable()
        .key("ledger")
}

/// How the sort keys of events and submissions start.
pub fn stamp(time: Time) -> String {
    format!("{:012}", time.timestamp())
}

/// How a [`timed_id`] starts.
pub fn id_stamp(time: Time) -> String {
    time.format("%Y%m%d%H%M%S").to_string()
}

/// An id that sorts by time.
pub fn timed_id(now: Time) -> String {
    format!("{}-{:08x}", id_stamp(now), fastrand::u32(..))
}

fn content_key(at: Time, value: &impl serde::Serialize) -> String {
    format!(
        "{}#{}",
        stamp(at),
        &digest(&serde_json::to_vec(value).unwrap_or_default())[..12]
    )
}

/// The keys of one site. They start with its uid, so a site added again under an old id starts clean.
#[derive(Clone, Debug)]
pub struct SiteKeys(String);

/// Declares a site's partitions once, so that deleting a site cannot miss one.
macro_rules! partitions {
    ($($(#[$doc:meta])* $name:ident = $stored_name:literal: $shape:ty,)+) => {
        impl SiteKeys {
            $($(#[$doc])* pub fn $name(&self) -> Partition<$shape> { self.partition($stored_name) })+

            pub fn every_partition(&self) -> Vec<Partition<()>> {
                let sharded = (0..SHARDS).flat_map(|shard| [self.urls(shard).pk, self.history(shard).pk]);
                sharded.chain([$(self.$name().pk,)+ self.singles().pk]).map(Partition::new).collect()
            }
        }
    };
}

partitions! {
    /// By URL shard.
    totals = "totals": Tally,
    folders = "folders": Tally,
    /// Format 1's counters by sitemap file. An upgrade clears them.
    file_totals = "file_totals": (),
    /// The rows that have changed since the catalogue was built, by time.
    catalogue_log = "changes": (),
    files = "files": File,
    /// The ids of records that are not stored in their standard spelling, by page id.
    aliases = "aliases": UrlId,
    unreadable = "unreadable": Unreadable,
    blobs = "blobs": (),
    tasks = "tasks": TaskState,
    runs = "runs": Run,
    checks = "checks": Check,
    events = "events": Event,
    /// What the notify job has yet to see.
    pending_alerts = "untold": AlertItem,
    /// Events that wait to be told together, by segment, kind and URL.
    held_alerts = "held": Event,
    /// By the message that carries them.
    messages = "messages": AlertItem,
    /// By id.
    findings = "findings": Finding,
    /// By name.
    watchlists = "watchlists": Watchlist,
    /// Joins by time, and then leavings.
    list_changes = "list_changes": ListChange,
    outboxes = "outboxes": Outbox,
    /// By segment; format 1's are by folder.
    incidents = "incidents": Incident,
    submissions = "submissions": Submission,
    /// Changes that IndexNow has yet to hear of, by URL id.
    unsent = "unsent": Unsent,
    /// By day.
    snapshots = "snapshots": Snapshot,
    /// By day.
    segment_snapshots = "segment_snapshots": SegmentSnapshot,
    /// Pages that the pipeline has yet to report, by URL id.
    pending = "pending": Published,
    /// The changelog, by day.
    published = "published": Published,
    /// By URL id.
    last_published = "touches": LastPublished,
    /// Each page's progress from its merge to the index, by URL id.
    followed = "requests": FollowedPage,
    /// Changed files whose pages have not been found, by the digest of their names.
    unmatched_files = "unmatched": UnmatchedFile,
    /// Reports, by day.
    publish_reports = "evenings": PublishReport,
    publish_runs = "publish_runs": PublishRun,
    /// By id, and so by day.
    notes = "notes": Note,
    /// What people have done, by time.
    changes = "edits": Change,
    /// By id, and so by the period's last day.
    client_reports = "reports": ClientReport,
    /// By the report's id.
    report_pages = "report_pages": ReportPage,
    /// By name.
    shares = "shares": ShareLink,
}

impl Site {
    pub fn keys(&self) -> SiteKeys {
        SiteKeys::new(&self.uid)
    }
}

impl SiteKeys {
    pub fn new(uid: &str) -> Self {
        Self(uid.to_owned())
    }

    pub fn uid(&self) -> &str {
        &self.0
    }

    fn partition<T>(&self, name: &str) -> Partition<T> {
        Partition::new(format!("{}#{name}", self.0))
    }

    fn singles(&self) -> Partition<()> {
        self.partition("single")
    }

    fn single<T>(&self, name: &str) -> Key<T> {
        Partition::new(self.singles().pk).key(name)
    }

    pub fn plan(&self) -> Key<PlanHeader> {
        self.single("plan")
    }

    /// Held while URLs are added.
    pub fn admission(&self) -> Key<Lease> {
        self.single("admission")
    }

    pub fn traffic(&self) -> Key<TrafficHeader> {
        self.single("traffic")
    }

    pub fn pipeline(&self) -> Key<Pipeline> {
        self.single("pipeline")
    }

    pub fn publish_run(&self, id: &str, now: Time) -> Key<PublishRun> {
        self.publish_runs().key(id).expiring(now + KEEP_WORK)
    }

    pub fn catalogue(&self) -> Key<CatalogueHeader> {
        self.single("catalogue")
    }

    pub fn catalogue_build(&self) -> Key<CatalogueBuild> {
        self.single("catalogue_build")
    }

    pub fn automatic_segments(&self) -> Key<AutomaticSegments> {
        self.single("segments")
    }

    pub fn segment_draws(&self) -> Key<SegmentDraws> {
        self.single("segment_draws")
    }

    pub fn reviewed(&self) -> Key<Reviewed> {
        self.single("reviewed")
    }

    /// Holds the token of the latest recount.
    pub(crate) fn recount(&self) -> Key<u64> {
        self.single("recount")
    }

    pub fn live_state(&self) -> Key<LiveState> {
        self.single("live")
    }

    pub fn live_changes(&self) -> Key<LiveChanges> {
        self.single("live_changes")
    }

    pub fn draws(&self) -> Key<Draws> {
        self.single("draws")
    }

    pub fn urls(&self, shard: u8) -> Partition<UrlRecord> {
        self.partition(&format!("u{shard:x}"))
    }

    pub fn url(&self, id: UrlId) -> Key<UrlRecord> {
        self.urls(id.shard()).key(id)
    }

    /// Sort keys start with the URL's id.
    pub fn history(&self, shard: u8) -> Partition<HistoryEntry> {
        self.partition(&format!("h{shard:x}"))
    }

    pub fn history_entry(&self, id: UrlId, entry: &HistoryEntry) -> Key<HistoryEntry> {
        self.history(id.shard())
            .key(format!("{id}#{}", content_key(entry.at, entry)))
    }

    pub fn run(&self, id: &str, now: Time) -> Key<Run> {
        self.runs().key(id).expiring(now + KEEP_WORK)
    }

    pub fn check(&self, id: &str, now: Time) -> Key<Check> {
        self.checks().key(id).expiring(now + KEEP_WORK)
    }

    pub fn event(&self, event: &Event) -> Key<Event> {
        self.events()
            .key(event_key(event))
            .expiring(event.at + KEEP_LOGS)
    }

    pub fn change(&self, change: &Change) -> Key<Change> {
        self.changes()
            .key(&change.id)
            .expiring(change.at + KEEP_LOGS)
    }

    /// Logs an event and hands it to the notify job.
    pub fn raise(&self, event: &Event) -> [Write; 2] {
        [
            self.event(event).put(event),
            self.pending_alerts()
                .key(event_key(event))
                .put(&AlertItem::Event(event.clone())),
        ]
    }

    /// Hands news of a finding to the notify job. It sorts before all events, and urgent news first.
    pub fn announce(&self, news: News) -> Write {
        let rank = if news.is_urgent() { "!0" } else { "!1" };
        let key = self
            .pending_alerts()
            .key(format!("{rank}#{}#{}", stamp(news.at), news.id));
        key.put(&AlertItem::Finding(Box::new(news)))
    }

    pub fn add_to_message(&self, message: &str, item: &AlertItem, now: Time) -> Write {
        let key = self.messages().key(format!("{message}#{}", item.id()));
        key.expiring(now + KEEP_MESSAGES).put(item)
    }

    pub fn submission(&self, submission: &Submission) -> Key<Submission> {
        self.submissions()
            .key(content_key(submission.at, submission))
            .expiring(submission.at + KEEP_LOGS)
    }

    pub fn queue_list_change(&self, change: &ListChange, now: Time) -> Write {
        let order = match change {
            ListChange::Join { .. } => "join",
            ListChange::Leave { .. } => "leave",
        };
        self.list_changes()
            .key(format!("{order}#{}", timed_id(now)))
            .put(change)
    }

    pub fn unsent_change(&self, id: UrlId, now: Time) -> Key<Unsent> {
        self.unsent().key(id).expiring(now + KEEP_WORK)
    }
}

fn event_key(event: &Event) -> String {
    format!("{}#{}", stamp(event.at), event.id)
}
