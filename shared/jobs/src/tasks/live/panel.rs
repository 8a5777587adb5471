//! Reads and stores the panel, and draws it again each day.

use std::collections::BTreeSet;

use anyhow::Result;
use indexwatch_core::catalogue::Entry;
use indexwatch_core::fetching::{Panel, PanelDraw};
use indexwatch_core::live::LiveChanges;
use indexwatch_core::segment::digest_of_named;
use indexwatch_core::url::UrlId;
use indexwatch_store::items::{LiveState, PanelHeader, Site};

use super::memory::PANEL_BLOB;
use crate::task::Turn;
use crate::{Context, catalogue, segments, traffic};

pub struct Loaded {
    pub panel: Panel,
    stored: Panel,
}

impl Loaded {
    pub async fn store(self, context: &Context, site: &Site) -> Result<()> {
        if self.panel != self.stored {
            context
                .store
                .put_blob(
                    &site.keys(),
                    PANEL_BLOB,
                    &serde_json::to_vec(&self.panel)?,
                    None,
                )
                .await?;
        }
        Ok(())
    }
}

pub async fn load(
    turn: Turn<'_>,
    state: &mut LiveState,
    changes: &mut LiveChanges,
    may_draw: bool,
) -> Result<Loaded> {
    let Turn { context, site, .. } = turn;
    let bytes = context.store.blob(&site.keys(), PANEL_BLOB).await?;
    let stored: Panel = bytes
        .and_then(|bytes| serde_json::from_slice(&bytes).ok())
        .unwrap_or_default();
    let mut loaded = Loaded {
        panel: stored.clone(),
        stored,
    };
    if !may_draw {
        return Ok(loaded);
    }
    let header = PanelHeader {
        day: Some(context.today()),
        urls: context.store.tally(&site.keys()).await?.total(),
        named_segments: digest_of_named(&site.settings.segments),
    };
    let last = &state.panel;
    // Drawing reads the whole catalogue, so the timer does not follow each new page.
    let has_other_pages = header.urls.abs_diff(last.urls)
        > if turn.is_requested() {
            0
        } else {
            last.urls / 10
        };
    let is_lost = loaded.panel.segments.is_empty() && state.rounds == 0;
    if header.day == last.day
        && header.named_segments == last.named_segments
        && !has_other_pages
        && !is_lost
    {
        return Ok(loaded);
    }
    if let Some(panel) = draw(context, site, &loaded.stored, state, changes).await? {
        loaded.panel = panel;
        state.panel = header;
    }
    Ok(loaded)
}

/// `None` if time ran out.
async fn draw(
    context: &Context,
    site: &Site,
    last: &Panel,
    state: &mut LiveState,
    changes: &mut LiveChanges,
) -> Result<Option<Panel>> {
    let segments = segments::load(context, site).await?;
    let traffic = traffic::of_site(context, site).await?;
    let mut draw = PanelDraw::new(changes);
    let streamed = catalogue::for_each_row(context, site, |row| {
        draw.add(&row.url, &Entry::passing(row, &segments, &traffic));
    });
    if !streamed.await?.is_whole {
        return Ok(None);
    }
    let origins = draw.origins();
    let panel = draw.finish(last);
    state.hosts.retain(|origin, _| origins.contains(origin));
    for origin in origins {
        state.hosts.entry(origin).or_default();
    }
    // A changed page stays in the panel for as long as it is watched.
    let kept: BTreeSet<UrlId> = panel
        .segments
        .iter()
        .flatten()
        .map(|page| page.id())
        .collect();
    changes.pages.retain(|id, _| kept.contains(id));
    changes.unchanged.retain(|id| kept.contains(id));
    Ok(Some(panel))
}
