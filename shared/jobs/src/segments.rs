//! Reads a site's segments, and the random sample that their estimates come from.

use anyhow::Result;
use indexwatch_core::estimate::Draws;
use indexwatch_core::segment::{Segments, digest_of_named};
use indexwatch_store::items::Site;

use crate::Context;

pub async fn load(context: &Context, site: &Site) -> Result<Segments> {
    let automatic = context
        .store
        .get_or_default(&site.keys().automatic_segments())
        .await?;
    Ok(Segments::new(
        &site.settings.url,
        &site.settings.segments,
        &automatic,
    ))
}

pub async fn draws(context: &Context, site: &Site) -> Result<Draws> {
    let stored = context
        .store
        .get_or_default(&site.keys().segment_draws())
        .await?;
    Ok(stored.under(&digest_of_named(&site.settings.segments)))
}
