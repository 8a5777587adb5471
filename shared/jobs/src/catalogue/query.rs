//! Keeps a site's catalogue in memory up to date for those who query it. It writes nothing.

use std::collections::HashSet;

use anyhow::Result;
use indexwatch_core::catalogue::Catalogue;
use indexwatch_core::segment::Segments;
use indexwatch_core::tally::LOGGED;
use indexwatch_store::catalogue::RowPages;
use indexwatch_store::items::{CatalogueHeader, Site};

use crate::catalogue_cache::{Answers, Loaded, SegmentSources};
use crate::{Context, traffic};

/// Most requests find only an entry or two that are new.
const FIRST_LOG_PAGE: usize = 8;
const LONGEST_LOG_PAGE: usize = 500;

/// Asks the catalogue as it is now. `None` if time ran out while it was being read: what has been
/// read is kept, so asking again gets further.
pub async fn query<T>(
    context: &Context,
    site: &Site,
    ask: impl FnOnce(&Loaded) -> T,
) -> Result<Option<T>> {
    let keys = site.keys();
    let tally = context.store.tally(&keys).await?;
    let slot = context.catalogues.slot(&site.uid, tally.records());
    let mut slot = slot.lock().await;
    let mut header = context.store.catalogue_header(&keys).await?;
    loop {
        // The old copy goes before the new one is read, since two might not fit.
        slot.take_if(|loaded| loaded.header != header);
        let loaded = match &mut *slot {
            Some(loaded) => loaded,
            empty => empty.insert(start(context, site, header).await?),
        };
        relabel(context, site, loaded).await?;
        if !read_pages(context, site, loaded).await? {
            return Ok(None);
        }
        if loaded.accounted_for == Some(tally.get(LOGGED)) {
            return Ok(Some(ask(loaded)));
        }
        let is_log_read = read_log(context, site, loaded, tally.get(LOGGED)).await?;
        // A build that has ended meanwhile may have deleted entries before we came to them.
        header = context.store.catalogue_header(&keys).await?;
        if is_log_read && loaded.header == header {
            return Ok(Some(ask(loaded)));
        }
        if context.out_of_time() {
            return Ok(None);
        }
    }
}

async fn segment_sources(context: &Context, site: &Site) -> Result<SegmentSources> {
    let mut automatic = context
        .store
        .get_or_default(&site.keys().automatic_segments())
        .await?;
    // It changes with every new URL, and moves none.
    automatic.surveyed = Default::default();
    Ok(SegmentSources {
        site_url: site.settings.url.clone(),
        named: site.settings.segments.clone(),
        automatic,
    })
}

fn segments_from(sources: &SegmentSources) -> Segments {
    Segments::new(&sources.site_url, &sources.named, &sources.automatic)
}

async fn start(context: &Context, site: &Site, header: Option<CatalogueHeader>) -> Result<Loaded> {
    let segment_sources = segment_sources(context, site).await?;
    let traffic_header = context.store.get_or_default(&site.keys().traffic()).await?;
    let traffic = traffic::load_whole(context, site, &traffic_header).await?;
    Ok(Loaded {
        catalogue: Catalogue::new(segments_from(&segment_sources), traffic),
        pages: RowPages::new(header.clone()),
        header,
        segment_sources,
        traffic_header,
        applied: HashSet::new(),
        accounted_for: None,
        answers: Answers::default(),
    })
}

/// Segments and traffic are not in the rows, so a change to either costs no write for each URL.
async fn relabel(context: &Context, site: &Site, loaded: &mut Loaded) -> Result<()> {
    let sources = segment_sources(context, site).await?;
    if sources != loaded.segment_sources {
        loaded.catalogue.set_segments(segments_from(&sources));
        loaded.segment_sources = sources;
        loaded.answers = Answers::default();
    }
    let header = context.store.get_or_default(&site.keys().traffic()).await?;
    if header != loaded.traffic_header {
        loaded
            .catalogue
            .set_traffic(traffic::load_whole(context, site, &header).await?);
        loaded.traffic_header = header;
        loaded.answers = Answers::default();
    }
    Ok(())
}

/// False if time ran out.
async fn read_pages(context: &Context, site: &Site, loaded: &mut Loaded) -> Result<bool> {
    while !loaded.pages.is_done() {
        let rows = loaded.pages.next(&context.store, &site.keys()).await?;
        loaded.apply(&rows);
        if !loaded.pages.is_done() && context.out_of_time() {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Reads back from the newest entry until as many are accounted for as have been `logged`, so an
/// entry that a wrong clock has put further back is still found. False if more is left to read.
async fn read_log(
    context: &Context,
    site: &Site,
    loaded: &mut Loaded,
    logged: u64,
) -> Result<bool> {
    let mut limit = if loaded.accounted_for.is_some() {
        FIRST_LOG_PAGE
    } else {
        LONGEST_LOG_PAGE
    };
    let mut after = None;
    loop {
        let page = context
            .store
            .catalogue_log(&site.keys(), after, limit)
            .await?;
        let mut has_met_known = false;
        for entry in page.items {
            if !loaded.applied.insert(entry.key.clone()) {
                has_met_known = true;
                continue;
            }
            loaded.accounted_for = loaded.accounted_for.map(|entries| entries + 1);
            match entry.rows() {
                Some(rows) => loaded.apply(&rows),
                None => loaded.pages = RowPages::new(None),
            }
        }
        if page.next.is_none() {
            loaded.accounted_for = Some(logged);
            return Ok(loaded.pages.is_done());
        }
        if has_met_known && loaded.accounted_for >= Some(logged) {
            return Ok(loaded.pages.is_done());
        }
        if context.out_of_time() {
            return Ok(false);
        }
        after = page.next;
        limit = (limit * 4).min(LONGEST_LOG_PAGE);
    }
}
