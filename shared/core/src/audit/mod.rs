//! Judges one live page from what was fetched. What stops indexing fails; the rest warns.

mod content;
pub mod directives;
mod not_found;

use ::url::Url;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::page::Page;
use crate::publish::patterns::any_match;
use crate::robots::Robots;
use crate::settings::publish::PageRules;
use crate::text::clip;
use crate::time::Time;
use crate::url::identity::standard_spelling;
use crate::url::{normalise, path, same_page};

pub const GOOGLEBOT: &str = "Googlebot";
/// Each crawler that we imitate: its robots.txt token and its user agent.
pub const CRAWLERS: [(&str, &str); 2] = [
    (
        GOOGLEBOT,
        "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)",
    ),
    (
        "GPTBot",
        "Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko); compatible; GPTBot/1.4; +https://openai.com/gptbot",
    ),
];

crate::named_enum! {
    pub enum Grade {
        Fail = "fail",
        Inconclusive = "inconclusive",
        Warn = "warn",
        Pass = "pass",
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = PageCheck)]
pub struct Check {
    pub id: String,
    pub agent: String,
    pub result: Grade,
    pub detail: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Audit {
    pub url: String,
    /// For Googlebot; null if we could not tell.
    pub indexable: Option<bool>,
    pub checks: Vec<Check>,
}

#[derive(Debug)]
pub struct Response {
    /// Where the redirects ended.
    pub url: Url,
    pub status: u16,
    pub robots_headers: Vec<String>,
    pub link_headers: Vec<String>,
    pub page: Page,
    /// Why the body could not be read, in which case `page` is empty.
    pub unreadable: Option<String>,
}

impl Response {
    /// Where a meta refresh sends visitors, which Google takes for a redirect.
    fn refreshes_to(&self) -> Option<Url> {
        let target = self.page.resolve(&self.url, self.page.refresh_target()?)?;
        Some(target).filter(|target| !same_page(target.as_str(), self.url.as_str()))
    }

    fn findings(&self, agent: &str, rules: &PageRules, now: Time) -> Vec<Finding> {
        let mut findings = vec![
            directives::noindex(self, agent, now),
            directives::canonical(self),
        ];
        if let Some(cause) = &self.unreadable {
            // The headers can still prove a fault, but not its absence.
            findings.retain(|finding| finding.1 == Grade::Fail);
            findings.push((
                "content",
                Grade::Inconclusive,
                format!("could not be read: {cause}"),
            ));
            return findings;
        }
        findings.extend(not_found::soft_404(&self.page));
        findings.extend(content::findings(self, rules));
        findings
    }
}

pub type Fetch = Result<Response, String>;

pub enum RobotsFile {
    Read(Robots),
    /// A 429 or a 5xx, which crawlers take as "keep out".
    Failing(u16),
    /// A 401, 403 or 406. Crawlers take it as "no rules", if they get the same.
    Refused(u16),
    Unreachable(String),
}

/// What the page points at, and what points at it. `None` means that there was nothing to look at.
#[derive(Default)]
pub struct Surroundings {
    /// What is wrong with the OG image, if anything.
    pub image_fault: Option<String>,
    pub links_tried: usize,
    pub broken_links: Vec<String>,
    pub in_sitemap: Option<bool>,
    pub llms_txt: Option<String>,
}

pub struct Evidence {
    pub url: Url,
    /// In the order of [`CRAWLERS`].
    pub as_crawlers: Vec<Fetch>,
    /// Under our own name, if a crawler's was refused.
    pub as_ourselves: Option<Fetch>,
    pub robots: RobotsFile,
    pub surroundings: Option<Surroundings>,
}

type Finding = (&'static str, Grade, String);

fn is_ok(fetch: &Fetch) -> Option<&Response> {
    fetch
        .as_ref()
        .ok()
        .filter(|response| response.status == 200)
}

/// How firewalls turn a crawler's name away.
pub fn is_refusal(fetch: &Fetch) -> bool {
    fetch.as_ref().map_or(true, |response| {
        matches!(response.status, 401 | 403 | 406 | 429 | 503)
    })
}

impl Evidence {
    /// The page as a crawler got it, or as we did if a firewall kept the crawler's name out.
    pub fn copy_for(&self, crawler: usize) -> Option<&Response> {
        let fetch = self.as_crawlers.get(crawler)?;
        is_ok(fetch)
            .or_else(|| is_ok(self.as_ourselves.as_ref().filter(|_| is_refusal(fetch))?))
            .filter(|response| self.is_own(response))
    }

    fn is_own(&self, response: &Response) -> bool {
        same_page(response.url.as_str(), self.url.as_str())
    }

    /// Everything is refused under every name, so it is our address that the site turns away.
    fn is_walled_off(&self) -> bool {
        matches!(
            self.robots,
            RobotsFile::Refused(_) | RobotsFile::Failing(429)
        ) && self
            .as_crawlers
            .iter()
            .chain(&self.as_ourselves)
            .all(is_refusal)
    }

    pub fn judge(&self, rules: &PageRules, now: Time) -> Audit {
        let mut checks = Vec::new();
        let mut add = |agent: &str, findings: Vec<Finding>| {
            checks.extend(findings.into_iter().map(|(id, result, detail)| Check {
                id: id.into(),
                agent: agent.into(),
                result,
                detail: clip(&detail, 400),
            }));
        };
        for (index, (fetch, (agent, _))) in self.as_crawlers.iter().zip(CRAWLERS).enumerate() {
            add(
                agent,
                vec![self.status(fetch, self.copy_for(index)), self.robots(agent)],
            );
            if let Some(response) = self.copy_for(index) {
                add(agent, response.findings(agent, rules, now));
            }
        }
        add("OAI-SearchBot", vec![self.robots("OAI-SearchBot")]);
        if let Some((response, around)) = self.copy_for(0).zip(self.surroundings.as_ref()) {
            add(GOOGLEBOT, surroundings(response, around, rules));
        }
        let worst = checks
            .iter()
            .filter(|check| check.agent == GOOGLEBOT && check.id != "sitemap")
            .map(|check| check.result)
            .min();
        let unreachable =
            self.as_crawlers.first().is_none_or(Result::is_err) && self.copy_for(0).is_none();
        let indexable = (!unreachable && worst != Some(Grade::Inconclusive))
            .then_some(worst != Some(Grade::Fail));
        Audit {
            url: self.url.to_string(),
            indexable,
            checks,
        }
    }

    fn status(&self, fetch: &Fetch, copy: Option<&Response>) -> Finding {
        if let Some(target) = copy.and_then(Response::refreshes_to) {
            return (
                "status",
                Grade::Fail,
                format!("redirects to {target} by a meta refresh or a Refresh header"),
            );
        }
        let (grade, detail) = match fetch {
            Ok(response) if self.is_walled_off() => (
                Grade::Inconclusive,
                format!(
                    "answers {} under every name, as robots.txt does; a firewall may refuse our address and not Google's",
                    response.status
                ),
            ),
            Ok(response) if !self.is_own(response) => (Grade::Fail, format!("redirects to {}", response.url)),
            Ok(response) if response.status == 200 => (Grade::Pass, "answers 200".into()),
            _ if copy.is_some() => (
                Grade::Inconclusive,
                "a firewall refuses the crawler's name from our address; the real one may get through".into(),
            ),
            Ok(response) if response.status == 429 => {
                (Grade::Inconclusive, "answers 429, so we were too quick for it".into())
            }
            Ok(response) => (Grade::Fail, format!("answers {}", response.status)),
            Err(cause) => (Grade::Fail, format!("could not be fetched: {cause}")),
        };
        ("status", grade, detail)
    }

    fn robots(&self, agent: &str) -> Finding {
        let (grade, detail) = match &self.robots {
            RobotsFile::Read(robots) => {
                match robots.blocking_rule(agent, path(self.url.as_str())) {
                    Some(rule) => (
                        Grade::Fail,
                        format!("robots.txt blocks {agent} (Disallow: {rule})"),
                    ),
                    None => (Grade::Pass, "robots.txt allows it".into()),
                }
            }
            RobotsFile::Refused(status) | RobotsFile::Failing(status) if self.is_walled_off() => (
                Grade::Inconclusive,
                format!("robots.txt answers {status} to us"),
            ),
            RobotsFile::Refused(status) => (
                Grade::Pass,
                format!("robots.txt answers {status}, which sets no rules"),
            ),
            RobotsFile::Failing(status) => (
                Grade::Fail,
                format!("robots.txt answers {status}, which keeps crawlers off the whole site"),
            ),
            RobotsFile::Unreachable(cause) => (
                Grade::Inconclusive,
                format!("robots.txt could not be read: {cause}"),
            ),
        };
        ("robots", grade, detail)
    }
}

fn warn_if(id: &'static str, fault: Option<String>, sound: impl Into<String>) -> Finding {
    fault.map_or((id, Grade::Pass, sound.into()), |fault| {
        (id, Grade::Warn, fault)
    })
}

fn surroundings(response: &Response, around: &Surroundings, rules: &PageRules) -> Vec<Finding> {
    let image_fault = response
        .page
        .meta("og:image")
        .map_or(Some("has no OG image".into()), |_| {
            around.image_fault.clone()
        });
    let broken = (!around.broken_links.is_empty())
        .then(|| format!("has broken links: {}", around.broken_links.join(", ")));
    let mut findings = vec![
        warn_if("og_image", image_fault, "its OG image loads"),
        warn_if(
            "links",
            broken,
            format!("{} internal links resolve", around.links_tried),
        ),
    ];
    let listing = |id, place: &str, listed: bool, exceptions: &[String]| match any_match(
        exceptions,
        response.url.path(),
    ) {
        true if !listed => (id, Grade::Pass, format!("left out of {place} on purpose")),
        _ => warn_if(
            id,
            (!listed).then(|| format!("is not listed in {place}")),
            format!("listed in {place}"),
        ),
    };
    findings.push(match around.in_sitemap {
        Some(listed) => listing("sitemap", "the sitemap", listed, &rules.not_in_sitemap),
        None => (
            "sitemap",
            Grade::Inconclusive,
            "the sitemaps could not all be read".into(),
        ),
    });
    findings.extend(around.llms_txt.as_ref().map(|text| {
        listing(
            "llms_txt",
            "llms.txt",
            llms_txt_lists(text, &response.url),
            &rules.not_in_llms_txt,
        )
    }));
    findings
}

/// Its links may be relative, and may point at a Markdown twin of the page.
fn llms_txt_lists(text: &str, url: &Url) -> bool {
    let bare = |url: &Url| {
        let path = [".md", ".html", "/index", "/"]
            .iter()
            .fold(url.path(), |path, ending| {
                path.strip_suffix(ending).unwrap_or(path)
            });
        (
            url.host_str()
                .unwrap_or_default()
                .trim_start_matches("www.")
                .to_owned(),
            standard_spelling(path).into_owned(),
        )
    };
    let linked = text.split("](").skip(1).filter_map(|rest| {
        url.join("/")
            .ok()?
            .join(rest.split([')', ' ']).next()?)
            .ok()
    });
    let spelled_out = text
        .split(|c: char| c.is_whitespace() || "()<>\"".contains(c))
        .filter(|word| word.starts_with("http"))
        .filter_map(normalise);
    linked
        .chain(spelled_out)
        .any(|link| bare(&link) == bare(url))
}

impl Audit {
    pub fn has_failure(&self) -> bool {
        self.checks.iter().any(|check| check.result == Grade::Fail)
    }

    /// The checks that did not pass, worst first, each told once.
    pub fn faults(&self) -> Vec<Check> {
        let mut faults: Vec<Check> = Vec::new();
        for check in self
            .checks
            .iter()
            .filter(|check| check.result != Grade::Pass)
        {
            if faults.iter().all(|known| known.detail != check.detail) {
                faults.push(check.clone());
            }
        }
        faults.sort_by_key(|check| (check.result, check.agent != GOOGLEBOT));
        faults
    }
}
