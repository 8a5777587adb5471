//! Share links. Each serves one report or one list, as a viewer of its site would see it, and takes no parameter.

use indexwatch_api::paging::{Page, PageRequest};
use indexwatch_api::shares::{NewShare, Share, SharedContent};
use indexwatch_api::url_query::{ExportOptions, UrlQuery};
use indexwatch_clients::credential::random_secret;
use indexwatch_core::people::{Role, Subject};
use indexwatch_core::settings::check_name;
use indexwatch_core::text::count;
use indexwatch_store::Range;
use indexwatch_store::items::{GrantedSite, ShareLink, Shared, Token};

use crate::actor::Scoped;
use crate::paging::{oldest_first, page_of};
use crate::signer::hash;
use crate::{
    Actor, Error, Result, Service, SiteAccess, catalogue, reports, same_secret, segments, urls,
};

const MAX_SHARES: usize = 200;
const MAX_FILTER_BYTES: usize = 4000;
/// Google Sheets refuses a larger file.
const MAX_CSV_BYTES: usize = 2_000_000;

fn view(link: ShareLink) -> Share {
    let (report, filter) = match link.subject {
        Shared::Report(id) => (Some(id), None),
        Shared::Filter(filter) => (None, Some(filter)),
    };
    Share {
        name: link.name,
        report,
        filter,
        created_at: link.created_at,
        by: link.by,
        path: None,
        warnings: Vec::new(),
    }
}

/// By name.
pub async fn list(access: &SiteAccess, request: &PageRequest) -> Result<Page<Share>> {
    let Scoped { context, site } = access.as_admin()?;
    let stored = context
        .store
        .list(&site.keys().shares(), oldest_first(request))
        .await?;
    Ok(page_of(stored, view))
}

/// Only this reply holds the link.
pub async fn create(access: &SiteAccess, new: NewShare) -> Result<Share> {
    let Scoped { context, site } = access.as_admin()?;
    let name = new.name;
    check_name("the link's name", &name).map_err(|error| Error::at("name", error))?;
    let subject = match (new.report, new.filter) {
        (Some(id), None) => Shared::Report(id),
        (None, Some(filter)) if filter.len() > MAX_FILTER_BYTES => {
            return Err(Error::at(
                "filter",
                "`filter` is over 4,000 bytes; shorten it",
            ));
        }
        (None, Some(filter)) => Shared::Filter(filter),
        _ => return Err(Error::invalid("give either `report` or `filter`")),
    };
    let mut warnings = Vec::new();
    match content(access, &subject).await? {
        SharedContent::TooLarge(sentence) => warnings.push(sentence),
        SharedContent::Csv(csv) if !has_rows(&csv) => warnings
            .push("The list is empty at present. If it should not be, check its filter.".into()),
        _ => {}
    }
    let shares = site.keys().shares();
    if context.store.values(&shares, Range::all()).await?.len() >= MAX_SHARES {
        return Err(Error::conflict("the site has 200 links; revoke an old one"));
    }
    let secret = random_secret().map_err(Error::internal)?;
    let link = ShareLink {
        name: name.clone(),
        hash: hash(&secret),
        subject,
        created_at: context.now(),
        by: access.actor().name().to_owned(),
    };
    let key = shares.key(&name);
    let add = context.store.update(&key, |stored| {
        *stored.get_or_insert_with(|| link.clone()) == link
    });
    if !add.await? {
        return Err(Error::Conflict(format!(
            "a link named {name} exists; revoke it first, or choose another name"
        )));
    }
    access.record(Subject::Reports, "Made a share link").await?;
    Ok(Share {
        path: Some(format!("/shared/{}/{secret}", site.id())),
        warnings,
        ..view(link)
    })
}

pub async fn revoke(access: &SiteAccess, name: &str) -> Result<()> {
    let Scoped { context, site } = access.as_admin()?;
    let no_such_link = || Error::NotFound("the site has no link of that name".into());
    check_name("", name).map_err(|_| no_such_link())?;
    let revoked = context
        .store
        .update(&site.keys().shares().key(name), Option::take)
        .await?;
    revoked.ok_or_else(no_such_link)?;
    access
        .record(Subject::Reports, "Revoked a share link")
        .await
}

/// A wrong secret and an unknown site get the same answer.
pub async fn open(service: &Service, site_id: &str, secret: &str) -> Result<SharedContent> {
    let unknown = || {
        Error::NotFound("This link is not known. It may have been revoked, or copied in part; ask whoever sent it.".into())
    };
    let context = service.context();
    check_name("", site_id).map_err(|_| unknown())?;
    let site = context.site(site_id).await?.ok_or_else(unknown)?;
    let links = context
        .store
        .values(&site.keys().shares(), Range::all())
        .await?;
    let hash = hash(secret);
    let link = links
        .into_iter()
        .find(|link| same_secret(&link.hash, &hash))
        .ok_or_else(unknown)?;
    let viewer = Token {
        name: link.name,
        hash: link.hash,
        sites: vec![GrantedSite {
            id: site_id.to_owned(),
            uid: site.uid,
        }],
        created_at: link.created_at,
        role: Role::Viewer,
        updated_by: None,
    };
    let access = Actor::new(context, Some(viewer)).site(site_id).await?;
    match content(&access, &link.subject).await {
        // The cause would name the site's other lists.
        Err(Error::Invalid(_)) => Err(Error::NotFound(
            "The segment or watchlist behind this link no longer exists; ask whoever sent it for a new link.".into(),
        )),
        outcome => outcome,
    }
}

async fn content(access: &SiteAccess, subject: &Shared) -> Result<SharedContent> {
    match subject {
        Shared::Report(id) => Ok(SharedContent::Report(reports::file(access, id).await?)),
        Shared::Filter(filter) => whole_list(access, &urls::read_filter(filter)?).await,
    }
}

/// A spreadsheet cannot follow pages, and a list that was cut short would pass for the whole.
async fn whole_list(access: &SiteAccess, query: &UrlQuery) -> Result<SharedContent> {
    let mut csv = String::new();
    let mut after = None;
    loop {
        let page = urls::export(access, query, &ExportOptions::default(), after).await?;
        csv += &page.text;
        if csv.len() > MAX_CSV_BYTES {
            let total = urls::list(access, query, &PageRequest::first(1))
                .await?
                .total;
            return Ok(SharedContent::TooLarge(format!(
                "This list of {} is too large for a link, which serves at most 2 MB. Share a narrower filter, or export the list from the dashboard.",
                count(total, "URL")
            )));
        }
        after = page.next;
        if after.is_none() {
            break;
        }
    }
    if !has_rows(&csv) && has_lost_its_source(access, query).await? {
        return Err(Error::invalid(
            "`filter`: its segment has no pages, or its watchlist has been removed; choose another",
        ));
    }
    Ok(SharedContent::Csv(csv))
}

fn has_rows(csv: &str) -> bool {
    csv.lines().nth(1).is_some()
}

/// An empty list reads as "all mended". It must not come from a segment whose pages another has taken.
async fn has_lost_its_source(access: &SiteAccess, query: &UrlQuery) -> Result<bool> {
    let Scoped { context, site } = access.as_reader();
    let filter = catalogue::filter(context, site, query).await?;
    if filter.on_lists.iter().any(|wanted| wanted.list.is_none()) {
        return Ok(true);
    }
    let mut in_use = segments::views(context, site).await?;
    in_use.retain(|segment| segment.total > 0);
    if let Some(name) = &filter.segment
        && !in_use.iter().any(|segment| segment.name == *name)
    {
        return Ok(true);
    }
    Ok(filter.finding.is_some_and(|id| {
        !id.trouble.is_of_whole_site() && !in_use.iter().any(|segment| id.covers(&segment.name))
    }))
}
