//! Search Console: inspection with its quotas, properties, sitemaps and analytics.

use chrono::{Days, NaiveDate, SecondsFormat, TimeDelta};
use serde_json::{Value, json};

use crate::http::{Incoming, text};
use crate::{Coverage, Known, Reply, Service, World};

const READ: &[&str] = &["webmasters.readonly", "webmasters"];
const LAG_DAYS: u64 = 2;

pub(crate) fn covers(property: &str, url: &str) -> bool {
    match (property.strip_prefix("sc-domain:"), url::Url::parse(url)) {
        (Some(domain), Ok(url)) => url
            .host_str()
            .is_some_and(|host| host == domain || host.ends_with(&format!(".{domain}"))),
        _ => url.starts_with(property),
    }
}

fn index_status(url: &str, known: &Known) -> Value {
    let (verdict, words, fetch) = match known.coverage {
        Coverage::Indexed => ("PASS", "Submitted and indexed", "SUCCESSFUL"),
        Coverage::Crawled => ("NEUTRAL", "Crawled - currently not indexed", "SUCCESSFUL"),
        Coverage::Discovered => ("NEUTRAL", "Discovered - currently not indexed", ""),
        Coverage::Unknown => ("NEUTRAL", "URL is unknown to Google", ""),
        Coverage::Redirect => ("NEUTRAL", "Page with redirect", "SUCCESSFUL"),
        Coverage::Duplicate => (
            "NEUTRAL",
            "Duplicate, Google chose different canonical than user",
            "SUCCESSFUL",
        ),
        Coverage::Noindex => ("NEUTRAL", "Excluded by ‘noindex’ tag", "SUCCESSFUL"),
        Coverage::NotFound => ("NEUTRAL", "Not found (404)", "NOT_FOUND"),
        Coverage::Soft404 => ("NEUTRAL", "Soft 404", "SOFT_404"),
        Coverage::ServerError => ("FAIL", "Server error (5xx)", "SERVER_ERROR"),
        Coverage::IndexedButBlocked => (
            "PASS",
            "Indexed, though blocked by robots.txt",
            "BLOCKED_ROBOTS_TXT",
        ),
        Coverage::IndexedWithoutContent => ("PASS", "Page indexed without content", "SUCCESSFUL"),
        Coverage::RobotsTxt => ("NEUTRAL", "Blocked by robots.txt", "BLOCKED_ROBOTS_TXT"),
        Coverage::RemovalRequest => ("NEUTRAL", "Blocked by page removal tool", "SUCCESSFUL"),
        Coverage::Alternate => (
            "NEUTRAL",
            "Alternate page with proper canonical tag",
            "SUCCESSFUL",
        ),
        Coverage::DuplicateNoCanonical => (
            "NEUTRAL",
            "Duplicate without user-selected canonical",
            "SUCCESSFUL",
        ),
        Coverage::RedirectError => ("FAIL", "Redirect error", "REDIRECT_ERROR"),
        Coverage::Unauthorized => (
            "NEUTRAL",
            "Blocked due to unauthorized request (401)",
            "ACCESS_DENIED",
        ),
        Coverage::Forbidden => (
            "NEUTRAL",
            "Blocked due to access forbidden (403)",
            "ACCESS_FORBIDDEN",
        ),
        Coverage::Other4xx => ("NEUTRAL", "Blocked due to other 4xx issue", "BLOCKED_4XX"),
    };
    let mut status = json!({
        "verdict": verdict, "coverageState": words, "robotsTxtState": "ROBOTS_TXT_STATE_UNSPECIFIED",
        "indexingState": "INDEXING_STATE_UNSPECIFIED", "pageFetchState": "PAGE_FETCH_STATE_UNSPECIFIED",
    });
    if !fetch.is_empty() {
        status["pageFetchState"] = fetch.into();
        status["robotsTxtState"] = if fetch == "BLOCKED_ROBOTS_TXT" {
            "DISALLOWED"
        } else {
            "ALLOWED"
        }
        .into();
        status["crawledAs"] = "MOBILE".into();
        status["indexingState"] = if known.coverage == Coverage::Noindex {
            "BLOCKED_BY_META_TAG"
        } else {
            "INDEXING_ALLOWED"
        }
        .into();
        status["lastCrawlTime"] = known
            .crawled_at
            .unwrap_or_default()
            .to_rfc3339_opts(SecondsFormat::Secs, true)
            .into();
        match known.coverage {
            Coverage::Alternate => status["userCanonical"] = known.canonical.as_deref().into(),
            Coverage::DuplicateNoCanonical => {}
            _ => status["userCanonical"] = url.into(),
        }
    }
    if let Some(canonical) = known.canonical.as_deref() {
        status["googleCanonical"] = canonical.into();
    } else if known.coverage.is_indexed() {
        status["googleCanonical"] = url.into();
    }
    status
}

/// Empty lists are left out of replies.
fn list(name: &str, items: Vec<Value>) -> Reply {
    Reply::json(
        200,
        if items.is_empty() {
            json!({})
        } else {
            json!({ name: items })
        },
    )
}

impl World {
    /// Google crawls the URL now, and comes to this view of it.
    pub fn crawl(&mut self, url: &str, coverage: Coverage) {
        let now = self.now();
        let today = self.pacific_day();
        let known = self.index.entry(url.to_owned()).or_default();
        known.silent_from = if coverage.is_indexed() {
            None
        } else {
            known.silent_from.or(Some(today))
        };
        known.coverage = coverage;
        known.crawled_at = Some(now);
    }

    fn level(&self, property: &str, email: &str) -> Option<&str> {
        self.properties
            .get(property)?
            .get(email)
            .map(String::as_str)
    }

    fn may_write(&self, property: &str, email: &str) -> bool {
        matches!(
            self.level(property, email),
            Some("siteOwner" | "siteFullUser")
        )
    }

    pub(crate) fn inspect(&mut self, request: &Incoming) -> Reply {
        let body = request.json();
        let property = text(&body["siteUrl"]);
        let url = text(&body["inspectionUrl"]);
        // Failed calls count too: nobody knows that they do not.
        let used = self
            .inspections
            .entry((property.to_owned(), self.pacific_day()))
            .or_default();
        *used += 1;
        let over_day = *used > self.inspections_a_day;
        self.logged(request, Service::Inspect, (property, url), |world| {
            let (email, _) = world.caller(request, READ)?;
            if !world.may_write(property, &email) || !covers(property, url) {
                return Err(Reply::google(403, "PERMISSION_DENIED", "You do not own this site, or the inspected URL is not part of this property."));
            }
            let minute_ago = world.now() - TimeDelta::seconds(60);
            let recent = world.calls.iter().rev().take_while(|call| call.at > minute_ago).filter(|call| call.service == Service::Inspect && call.scope == property);
            if over_day || (world.inspections_a_minute < usize::MAX && recent.count() >= world.inspections_a_minute) {
                return Err(Reply::google(429, "RESOURCE_EXHAUSTED", &format!("Quota exceeded for {property}.")));
            }
            let known = world.index.get(url).cloned().unwrap_or(Known { coverage: Coverage::Unknown, ..Known::default() });
            let link = format!("https://search.google.com/search-console/inspect?resource_id={property}&id={:022x}&utm_medium=link&utm_source=api", fastrand::u64(..));
            let mut result = json!({
                "inspectionResultLink": link,
                "indexStatusResult": index_status(url, &known),
                "mobileUsabilityResult": {"verdict": "VERDICT_UNSPECIFIED"},
            });
            if known.has_broken_markup {
                let issue = json!({"issueMessage": "Missing field \"price\"", "severity": "ERROR"});
                let item = json!({"richResultType": "Product snippets", "items": [{"name": "Unnamed item", "issues": [issue]}]});
                result["richResultsResult"] = json!({"verdict": "FAIL", "detectedItems": [item]});
            }
            Ok(Reply::json(200, json!({"inspectionResult": result})))
        })
    }

    pub(crate) fn webmasters(&mut self, request: &Incoming, method: &str, path: &[&str]) -> Reply {
        let (service, scopes): (_, &[&str]) = match (method, path) {
            ("GET", [] | [_]) => (Service::Sites, READ),
            ("GET", [_, "sitemaps"]) => (Service::Sitemaps, READ),
            ("PUT", [_, "sitemaps", _]) => (Service::SubmitSitemap, &["webmasters"]),
            ("POST", [_, "searchAnalytics", "query"]) => (Service::Analytics, READ),
            _ => return Reply::html(404),
        };
        let property = path.first().copied().unwrap_or_default();
        self.logged(request, service, (property, path.get(2).copied().unwrap_or_default()), |world| {
            let (email, _) = world.caller(request, scopes)?;
            let entry = |name: &str| Some(json!({"siteUrl": name, "permissionLevel": world.level(name, &email)?}));
            let allowed = world.may_write(property, &email)
                || (service != Service::SubmitSitemap && world.level(property, &email) == Some("siteRestrictedUser"));
            match service {
                Service::Sites if path.is_empty() => {
                    Ok(list("siteEntry", world.properties.keys().filter_map(|name| entry(name)).collect()))
                }
                Service::Sites => entry(property).map(|entry| Reply::json(200, entry)).ok_or(Reply::google(
                    404,
                    "NOT_FOUND",
                    &format!("'{property}' is not a verified Search Console site in this account."),
                )),
                _ if !allowed => Err(Reply::google(
                    403,
                    "PERMISSION_DENIED",
                    &format!("User does not have sufficient permission for site '{property}'."),
                )),
                Service::Sitemaps => {
                    let known = world.known_sitemaps.iter().filter(|url| covers(property, url));
                    Ok(list(
                        "sitemap",
                        known
                            .map(|path| json!({"path": path, "isPending": false, "errors": "0", "warnings": "0"}))
                            .collect(),
                    ))
                }
                Service::Analytics => world.analytics(property, &request.json()),
                _ if request.header("content-length").is_empty() => Err(Reply::html(411)),
                _ => Ok(Reply { status: 204, ..Reply::default() }),
            }
        })
    }

    fn analytics(&self, property: &str, query: &Value) -> Result<Reply, Reply> {
        let invalid = || {
            Reply::google(
                400,
                "INVALID_ARGUMENT",
                "Request contains an invalid argument.",
            )
        };
        let date = |name: &str| {
            text(&query[name])
                .parse::<NaiveDate>()
                .map_err(|_| invalid())
        };
        let first = date("startDate")?;
        let last = date("endDate")?.min(self.pacific_day() - Days::new(LAG_DAYS));
        let limit = Some(query["rowLimit"].as_u64().unwrap_or(1000))
            .filter(|limit| (1..=25_000).contains(limit))
            .ok_or_else(invalid)?;
        let clicks = |known: &Known| {
            let end = known
                .silent_from
                .and_then(|day| day.pred_opt())
                .map_or(last, |day| day.min(last));
            ((end - first).num_days() + 1).max(0) as u32 * known.daily_clicks
        };
        let mut rows: Vec<(&String, u32)> = self
            .index
            .iter()
            .filter(|(url, _)| covers(property, url))
            .map(|(url, known)| (url, clicks(known)))
            .filter(|row| row.1 > 0)
            .collect();
        rows.sort_by_key(|row| std::cmp::Reverse(row.1));
        let page = rows
            .into_iter()
            .take(50_000)
            .skip(query["startRow"].as_u64().unwrap_or(0) as usize)
            .take(limit as usize);
        Ok(list("rows", page.map(|(url, clicks)| json!({"keys": [url], "clicks": f64::from(clicks), "impressions": f64::from(clicks * 30)})).collect()))
    }
}
