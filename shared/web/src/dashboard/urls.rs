//! The list of URLs, one URL's page, and what can be done to them.

use askama::Template;
use axum::http::HeaderMap;
use axum::response::{IntoResponse, Response};
use indexwatch_core::url::filter::{Filter, View};
use indexwatch_core::url::{Monitoring, Overrides, Tier, UrlId};
use indexwatch_core::verdict::Status;
use indexwatch_jobs::manage::urls;
use indexwatch_jobs::report::{self, CheckView, UrlDetail, UrlView};
use indexwatch_store::items::Progress;

use super::form::{Form, go_to, unknown_action};
use super::frame::{Frame, Shown, When, html, message};
use crate::caller::{Name, Visit};
use crate::error::{ApiError, Result};
use crate::paging::Listing;

/// A narrow search reads this many short pages before it shows what it has.
const SCANS: usize = 5;

#[derive(Template)]
#[template(path = "urls.html")]
struct UrlList {
    frame: Frame,
    filter: Filter,
    items: Vec<UrlView>,
    export: String,
    next: Option<String>,
}

impl UrlList {
    const READY: [View; 5] = [
        View::RecentlyDropped,
        View::CanonicalOverruled,
        View::NeverCrawled,
        View::Stale,
        View::CrawlRisk,
    ];

    fn is<T: PartialEq>(&self, chosen: &Option<T>, option: &T) -> bool {
        chosen.as_ref() == Some(option)
    }
}

pub async fn list(
    Visit { context, site, .. }: Visit,
    frame: Frame,
    listing: Listing<Filter>,
) -> Result<Response> {
    let (mut items, mut after) = (Vec::new(), listing.after.clone());
    for _ in 0..SCANS {
        let page = report::urls(
            &context,
            &site,
            &listing.filter,
            after,
            listing.limit - items.len(),
        )
        .await?;
        items.extend(page.items);
        after = page.next;
        if after.is_none() || items.len() == listing.limit || context.out_of_time() {
            break;
        }
    }
    items.sort_by(|one, other| other.clicks.cmp(&one.clicks).then(one.url.cmp(&other.url)));
    let export = format!(
        "/sites/{}/export.csv?{}",
        site.id(),
        listing.link(None).split_once('?').unwrap_or_default().1
    );
    Ok(html(&UrlList {
        frame: frame.on(&site, "/urls"),
        next: listing.next_link(after),
        filter: listing.filter,
        items,
        export,
    }))
}

#[derive(Template)]
#[template(path = "url.html", blocks = ["facts"])]
struct UrlPage {
    frame: Frame,
    page: UrlDetail,
    /// The facts go to htmx on their own, to replace those on the page.
    swap: bool,
}

pub async fn show(
    Visit { context, site, .. }: Visit,
    frame: Frame,
    Name(id): Name,
) -> Result<Response> {
    let page = report::url_detail(&context, &site, &urls::get(&context, &site, &id).await?).await?;
    Ok(html(&UrlPage {
        frame: frame.on(&site, "/urls"),
        page,
        swap: false,
    }))
}

pub async fn act(visit: Visit, frame: Frame, form: Form) -> Result<Response> {
    let Visit { context, site, .. } = &visit;
    let ids: Vec<UrlId> = form
        .all("id")
        .iter()
        .map(|id| id.parse())
        .collect::<std::result::Result<_, _>>()
        .map_err(ApiError::invalid)?;
    if !(1..=1000).contains(&ids.len()) {
        return Err(ApiError::invalid("Tick the URLs first."));
    }
    let none = Overrides::default();
    let overrides = match form.action() {
        "check" => {
            let addresses: Vec<String> = context
                .store
                .urls(&site.keys(), &ids)
                .await?
                .into_values()
                .map(|record| record.url)
                .collect();
            let check = urls::request_check(context, site, &addresses).await?;
            return if form.htmx {
                progress(&visit, frame, &check.id, true).await
            } else {
                Ok(go_to(
                    false,
                    &format!("/sites/{}/checks/{}", site.id(), check.id),
                ))
            };
        }
        "prioritise" => Overrides {
            priority: Some(Some(form.number("priority")?.unwrap_or(50))),
            ..none
        },
        "top" => Overrides {
            priority: Some(Some(100)),
            ..none
        },
        "clear" => Overrides {
            priority: Some(None),
            ..none
        },
        "archive" => Overrides {
            tier: Some(Some(Tier::Archive)),
            ..none
        },
        "retire" => Overrides {
            monitoring: Some(Some(Monitoring::Retired)),
            ..none
        },
        "reset" => Overrides {
            priority: Some(None),
            tier: Some(None),
            monitoring: Some(None),
        },
        "watch" => Overrides {
            monitoring: Some(Some(Monitoring::Active)),
            ..none
        },
        _ => return Err(unknown_action()),
    };
    urls::set_overrides(context, site, &ids, overrides).await?;
    Ok(form.reload())
}

#[derive(Template)]
#[template(path = "check.html", blocks = ["progress"])]
struct CheckPage {
    frame: Frame,
    check: CheckView,
    done: bool,
}

pub async fn check_progress(
    visit: Visit,
    frame: Frame,
    Name(id): Name,
    headers: HeaderMap,
) -> Result<Response> {
    visit.caller.require_admin()?;
    progress(&visit, frame, &id, headers.contains_key("hx-request")).await
}

async fn progress(
    Visit { context, site, .. }: &Visit,
    frame: Frame,
    id: &str,
    htmx: bool,
) -> Result<Response> {
    let check = report::check(context, site, id).await?;
    let page = CheckPage {
        frame: frame.on(site, "/urls"),
        done: check.state == Progress::Done,
        check,
    };
    match &page.check.items[..] {
        _ if !htmx => Ok(html(&page)),
        [one] if page.done => {
            let detail =
                report::url_detail(context, site, &urls::get(context, site, &one.url.id).await?)
                    .await?;
            let result = page.as_progress().to_string();
            let facts = UrlPage {
                frame: page.frame,
                page: detail,
                swap: true,
            };
            Ok(axum::response::Html(format!("{result}{}", facts.as_facts())).into_response())
        }
        _ => Ok(html(&page.as_progress())),
    }
}

pub async fn metadata(
    Visit {
        context,
        caller,
        site,
    }: Visit,
    Name(id): Name,
    headers: HeaderMap,
) -> Result<Response> {
    caller.require_admin()?;
    let said = match urls::metadata(&context, &site, &urls::get(&context, &site, &id).await?).await? {
        Some(metadata) => format!("The Indexing API remembers: {metadata}"),
        None => {
            "The Indexing API has no record of it. Most projects get this answer even after a successful notice.".into()
        }
    };
    Ok(message(
        headers.contains_key("hx-request"),
        vec![said],
        true,
    ))
}
