//! Brings what the plan reads up to date: the catalogue, and the automatic segments found in it.

use anyhow::Result;
use indexwatch_core::segment::{Survey, Surveyed};
use indexwatch_core::tally::LOGGED_ROWS;
use indexwatch_core::url::digest;
use indexwatch_store::Range;
use indexwatch_store::items::Site;

use crate::{Context, catalogue};

/// False if time ran out; the next call goes on from there. The caller holds the plan's lease.
pub async fn update(context: &Context, site: &Site) -> Result<bool> {
    let tally = context.store.tally(&site.keys()).await?;
    if !catalogue::build_if_due(context, site, tally.get(LOGGED_ROWS)).await? {
        return Ok(false);
    }
    find_segments(context, site, tally.records()).await
}

async fn find_segments(context: &Context, site: &Site, records: u64) -> Result<bool> {
    let keys = site.keys();
    let known = context
        .store
        .get_or_default(&keys.automatic_segments())
        .await?;
    let files = context.store.list(&keys.files(), Range::all()).await?.items;
    let file_ids: String = files.iter().map(|(id, _)| id.as_str()).collect();
    let surveyed = Surveyed {
        records,
        files: digest(file_ids.as_bytes()),
    };
    if known.surveyed == surveyed {
        return Ok(true);
    }
    let names = files
        .iter()
        .map(|(id, file)| (id.as_str(), file.url.as_str()));
    let mut survey = Survey::new(&site.settings.url, known, names);
    let streamed = catalogue::for_each_row(context, site, |row| {
        if row.facts.is_active() {
            survey.add(&row.url, row.sitemap.as_deref());
        }
    });
    if !streamed.await?.is_whole {
        return Ok(false);
    }
    let mut found = survey.finish();
    found.surveyed = surveyed;
    context
        .store
        .replace(&keys.automatic_segments(), &found)
        .await?;
    Ok(true)
}
