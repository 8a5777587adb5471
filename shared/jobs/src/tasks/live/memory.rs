//! Where live checks keep what they have seen, which no later fetch could bring back.

use anyhow::Result;
use indexwatch_core::live::LiveChanges;
use indexwatch_core::url::digest;
use indexwatch_store::items::{HostState, LiveState, Site};

use crate::Context;
use crate::findings::{self, blocked_blob};

pub(super) const PANEL_BLOB: &str = "live-panel";
const RULES_BLOB: &str = "robots-";

pub(super) fn rules_blob(origin: &str) -> String {
    format!("{RULES_BLOB}{}", digest(origin.as_bytes()))
}

/// The names of the panel, of each host's rules, and of the list of blocked pages.
pub fn blob_names(state: &LiveState, changes: &LiveChanges) -> Vec<String> {
    let mut names = vec![PANEL_BLOB.to_owned()];
    names.extend(state.hosts.keys().map(|origin| rules_blob(origin)));
    names.extend(
        changes
            .robots_change
            .iter()
            .map(|change| blocked_blob(&change.list)),
    );
    names
}

pub fn is_blob_name(name: &str) -> bool {
    let digest = name
        .strip_prefix(RULES_BLOB)
        .or(name.strip_prefix(&blocked_blob("")));
    match digest {
        Some(digest) => digest.len() == 32 && digest.bytes().all(|byte| byte.is_ascii_hexdigit()),
        None => name == PANEL_BLOB,
    }
}

/// For a site whose blobs have been restored. Its next turn draws the panel again, and keeps the baselines.
pub async fn restore(
    context: &Context,
    site: &Site,
    origins: Vec<String>,
    mut changes: LiveChanges,
) -> Result<()> {
    let keys = site.keys();
    if let Some(change) = &changes.robots_change {
        let list = context
            .store
            .blob(&keys, &blocked_blob(&change.list))
            .await?;
        // robots.txt changed again while the backup was being read.
        if list.is_none_or(|bytes| digest(&bytes) != change.list) {
            changes.robots_change = None;
        }
    }
    let mut state = LiveState::default();
    for origin in origins {
        state.hosts.insert(origin, HostState::default());
    }
    context.store.put(&keys.live_state(), &state).await?;
    findings::commit_live_changes(context, site, &changes).await
}
