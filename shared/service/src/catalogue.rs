//! Puts a request's question to a site's catalogue.

use indexwatch_api::url_query::UrlQuery;
use indexwatch_core::catalogue::{Catalogue, Filter, OnList, Row, Selection};
use indexwatch_core::finding::Trouble;
use indexwatch_core::record::UrlRecord;
use indexwatch_core::text::clip;
use indexwatch_core::url::{UrlId, normalise};
use indexwatch_core::watchlist::ListId;
use indexwatch_jobs::catalogue::{self, Loaded};
use indexwatch_jobs::{Context, findings, segments, traffic, watchlists};
use indexwatch_store::items::Site;

use crate::{Error, Result};

pub async fn ask<T>(
    context: &Context,
    site: &Site,
    question: impl FnOnce(&Loaded) -> T,
) -> Result<T> {
    let answer = catalogue::query(context, site, question).await?;
    answer.ok_or(Error::Busy(
        "the site's URLs are still being read; ask again, and the reading goes on from where it is",
    ))
}

/// The query's filter, with what is stored of its finding and its watchlist.
pub async fn filter(context: &Context, site: &Site, query: &UrlQuery) -> Result<Filter> {
    let mut filter = query.filter().map_err(Error::invalid)?;
    let on_list = query.on_list().map_err(Error::invalid)?;
    if let Some(name) = &query.watchlist {
        let list = Some(list_named(context, site, name.trim()).await?);
        filter.on_lists.push(OnList { list, ..on_list });
    }
    let Some(id) = filter.finding.clone() else {
        return Ok(filter);
    };
    let (list, miss) = match id.trouble {
        Trouble::Watchlist(miss) => {
            let lists = watchlists::all(context, site).await?;
            (
                lists
                    .iter()
                    .find(|list| id.covers(&list.name))
                    .map(|list| list.id),
                miss,
            )
        }
        Trouble::Left(miss) => (Some(ListId::LEAVERS), miss),
        Trouble::LiveChange(_) | Trouble::RobotsFailing => {
            filter.live = findings::live_changes(context, site).await?;
            return Ok(filter);
        }
        _ => return Ok(filter),
    };
    filter.finding = None;
    filter.on_lists.push(OnList {
        list,
        outcomes: Vec::new(),
        miss: Some(miss),
    });
    Ok(filter)
}

async fn list_named(context: &Context, site: &Site, name: &str) -> Result<ListId> {
    let lists = watchlists::all(context, site).await?;
    if let Some(list) = lists.iter().find(|list| list.name == name) {
        return Ok(list.id);
    }
    let names: Vec<&str> = lists.iter().map(|list| list.name.as_str()).collect();
    let known = if names.is_empty() {
        "none at all".to_owned()
    } else {
        names.join(", ")
    };
    Err(Error::Invalid(format!(
        "`watchlist`: the site has none called \"{}\"; it has {known}",
        clip(name, 80)
    )))
}

/// Asks about the URLs that a query picks.
pub async fn select<T>(
    context: &Context,
    site: &Site,
    query: &UrlQuery,
    question: impl FnOnce(&Catalogue, Selection) -> T,
) -> Result<T> {
    let filter = filter(context, site, query).await?;
    let answer = |catalogue: &Catalogue| {
        let selection = catalogue
            .select(&filter, context.today())
            .map_err(Error::invalid)?;
        Ok(question(catalogue, selection))
    };
    match &query.url {
        Some(url) => answer(&of_one_page(context, site, url, &filter).await?),
        None => ask(context, site, |loaded| answer(&loaded.catalogue)).await?,
    }
}

/// One address is looked up, so that finding it does not wait for a million rows to be read.
async fn of_one_page(
    context: &Context,
    site: &Site,
    url: &str,
    filter: &Filter,
) -> Result<Catalogue> {
    let keys = site.keys();
    let mut record = None;
    if let Some(url) = normalise(url) {
        // A page can have a record in two spellings, of which one is watched.
        let as_spelt = context
            .store
            .get(&keys.url(UrlId::of(url.as_str())))
            .await?;
        let watched = context.store.page(&keys, url.as_str()).await?;
        let is_wanted = |record: &UrlRecord| {
            filter.admits_monitoring(record.monitoring)
                && (filter.on_lists.is_empty() || !record.lists.is_empty())
        };
        record = as_spelt.into_iter().chain(watched).find(is_wanted);
    }
    let pages = Vec::from_iter(record.as_ref().map(|record| record.page_id()));
    let traffic = traffic::load_some(context, site, &pages).await?;
    let mut catalogue = Catalogue::new(segments::load(context, site).await?, traffic);
    if let Some(record) = record {
        catalogue.apply(&Row::of(&record, 0));
    }
    Ok(catalogue)
}
