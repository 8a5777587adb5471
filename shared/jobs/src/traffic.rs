//! A site's traffic as it is stored: in a few blobs, instead of a write for each URL.

use std::collections::{BTreeSet, HashMap};

use anyhow::Result;
use indexwatch_core::catalogue::SiteTraffic;
use indexwatch_core::traffic::{self, PageTraffic, Traffic};
use indexwatch_core::url::UrlId;
use indexwatch_store::items::{Site, TrafficHeader};

use crate::Context;

const PAGES_PER_BUCKET: usize = 500;
const UNKNOWN_ADDRESSES: &str = "unknown-addresses";

fn bucket_of(id: UrlId, buckets: usize) -> usize {
    usize::from(id.0[0]) * buckets / 256
}

fn blob_name(buckets: usize, bucket: usize) -> String {
    format!("traffic-{buckets}-{bucket}")
}

async fn load_buckets(
    context: &Context,
    site: &Site,
    header: &TrafficHeader,
    wanted: BTreeSet<usize>,
) -> Result<HashMap<UrlId, PageTraffic>> {
    let mut pages = HashMap::new();
    for bucket in wanted
        .into_iter()
        .filter(|bucket| *bucket < header.buckets)
        .collect::<Vec<_>>()
    {
        let bytes = context
            .store
            .blob(&site.keys(), &blob_name(header.buckets, bucket))
            .await?;
        pages.extend(traffic::unpack(&bytes.unwrap_or_default()));
    }
    Ok(pages)
}

pub async fn load(context: &Context, site: &Site) -> Result<Traffic> {
    let header = context.store.get_or_default(&site.keys().traffic()).await?;
    Ok(Traffic {
        extent: header.extent,
        pages: load_buckets(context, site, &header, (0..header.buckets).collect()).await?,
    })
}

/// The traffic of these pages, and perhaps of others. It has no addresses.
pub async fn load_some(context: &Context, site: &Site, pages: &[UrlId]) -> Result<SiteTraffic> {
    let header = context.store.get_or_default(&site.keys().traffic()).await?;
    if header.buckets == 0 {
        return Ok(SiteTraffic::default());
    }
    let buckets = pages
        .iter()
        .map(|id| bucket_of(*id, header.buckets))
        .collect();
    let pages = load_buckets(context, site, &header, buckets).await?;
    Ok(SiteTraffic {
        pages: Some(pages),
        unknown_addresses: Vec::new(),
    })
}

pub(crate) async fn of_site(context: &Context, site: &Site) -> Result<SiteTraffic> {
    let header = context.store.get_or_default(&site.keys().traffic()).await?;
    load_whole(context, site, &header).await
}

pub(crate) async fn load_whole(
    context: &Context,
    site: &Site,
    header: &TrafficHeader,
) -> Result<SiteTraffic> {
    if header.buckets == 0 {
        return Ok(SiteTraffic::default());
    }
    let pages = load_buckets(context, site, header, (0..header.buckets).collect()).await?;
    let listed = context
        .store
        .blob(&site.keys(), UNKNOWN_ADDRESSES)
        .await?
        .unwrap_or_default();
    let unknown_addresses = String::from_utf8_lossy(&listed)
        .lines()
        .map(str::to_owned)
        .collect();
    Ok(SiteTraffic {
        pages: Some(pages),
        unknown_addresses,
    })
}

/// Readers go by `header`, which the caller stores afterwards.
pub(crate) async fn save(
    context: &Context,
    site: &Site,
    traffic: &Traffic,
    unknown_addresses: &[String],
    header: &mut TrafficHeader,
) -> Result<()> {
    let keys = site.keys();
    header.extent = traffic.extent;
    header.buckets = (traffic.pages.len() / PAGES_PER_BUCKET)
        .next_power_of_two()
        .min(256);
    let mut buckets = vec![Vec::new(); header.buckets];
    for (id, page) in &traffic.pages {
        buckets[bucket_of(*id, header.buckets)].push((id, page));
    }
    for (bucket, pages) in buckets.into_iter().enumerate() {
        let bytes = traffic::pack(pages.into_iter());
        context
            .store
            .put_blob(&keys, &blob_name(header.buckets, bucket), &bytes, None)
            .await?;
    }
    let listed = unknown_addresses.join("\n");
    Ok(context
        .store
        .put_blob(&keys, UNKNOWN_ADDRESSES, listed.as_bytes(), None)
        .await?)
}

/// Blobs are named after their number, so a change in that leaves the earlier ones behind.
pub(crate) async fn delete_outgrown(
    context: &Context,
    site: &Site,
    before: &TrafficHeader,
    after: &TrafficHeader,
) -> Result<()> {
    if before.buckets != after.buckets {
        context
            .store
            .delete_blobs(&site.keys(), &format!("traffic-{}-", before.buckets))
            .await?;
    }
    Ok(())
}
