//! Grades the evidence: the page's status and robots.txt for each crawler, and then the page itself.

use ::url::Url;

use super::checks::{Audit, CRAWLERS, Check, GOOGLEBOT, Grade, Observation};
use super::evidence::{Evidence, Fetch, Response, RobotsFile, Unreachable, is_ok, is_refusal};
use super::surroundings::surroundings;
use super::{content, directives, not_found};
use crate::settings::publish::PageRules;
use crate::text::clip;
use crate::time::Time;
use crate::url::{path, same_page};

impl Response {
    /// Where a meta refresh sends visitors, which Google takes for a redirect.
    pub(crate) fn refreshes_to(&self) -> Option<Url> {
        let target = self.page.resolve(&self.url, self.page.refresh_target()?)?;
        Some(target).filter(|target| !same_page(target.as_str(), self.url.as_str()))
    }

    fn observations(&self, agent: &str, rules: &PageRules, now: Time) -> Vec<Observation> {
        let mut observations = vec![
            directives::noindex(self, agent, now),
            directives::canonical(self),
        ];
        if let Some(cause) = &self.unreadable {
            // The headers can still prove a fault, but not its absence.
            observations.retain(|observation| observation.grade == Grade::Fail);
            observations.push(Observation::new(
                "content",
                Grade::Inconclusive,
                format!("could not be read: {cause}"),
            ));
            return observations;
        }
        observations.extend(not_found::soft_404(&self.page));
        observations.extend(content::observations(self, rules));
        observations
    }
}

impl Evidence {
    pub fn googlebot_copy(&self) -> Option<&Response> {
        // Googlebot is the first of `CRAWLERS`.
        self.copy_for(0)
    }

    /// The page as a crawler got it, or as we did if a firewall kept the crawler's name out.
    fn copy_for(&self, crawler: usize) -> Option<&Response> {
        let fetch = self.as_crawlers.get(crawler)?;
        let copy = match &self.as_ourselves {
            Some(as_ourselves) if is_refusal(fetch) => is_ok(as_ourselves),
            _ => is_ok(fetch),
        };
        copy.filter(|response| self.is_own(response))
    }

    fn is_own(&self, response: &Response) -> bool {
        same_page(response.url.as_str(), self.url.as_str())
    }

    /// Everything is refused to every user agent, so it is our address that the site turns away.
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
        let mut add = |agent: &str, observations: Vec<Observation>| {
            checks.extend(
                observations
                    .into_iter()
                    .map(|Observation { id, grade, detail }| Check {
                        id: id.into(),
                        agent: agent.into(),
                        result: grade,
                        detail: clip(&detail, 400),
                    }),
            );
        };
        for (index, (fetch, (agent, _))) in self.as_crawlers.iter().zip(CRAWLERS).enumerate() {
            add(
                agent,
                vec![self.status(fetch, self.copy_for(index)), self.robots(agent)],
            );
            if let Some(response) = self.copy_for(index) {
                add(agent, response.observations(agent, rules, now));
            }
        }
        // The page is not fetched under this name, so only robots.txt can speak for it.
        add("OAI-SearchBot", vec![self.robots("OAI-SearchBot")]);
        if let Some((response, around)) = self.googlebot_copy().zip(self.surroundings.as_ref()) {
            add(GOOGLEBOT, surroundings(response, around, rules));
        }
        // Grades sort worst first. A page can be indexed without being in a sitemap, so that check does not count.
        let worst = checks
            .iter()
            .filter(|check| check.agent == GOOGLEBOT && check.id != "sitemap")
            .map(|check| check.result)
            .min();
        let unreachable =
            self.as_crawlers.first().is_none_or(Result::is_err) && self.googlebot_copy().is_none();
        let indexable = if unreachable || worst == Some(Grade::Inconclusive) {
            None
        } else {
            Some(worst != Some(Grade::Fail))
        };
        Audit {
            url: self.url.to_string(),
            indexable,
            checks,
        }
    }

    fn status(&self, fetch: &Fetch, copy: Option<&Response>) -> Observation {
        if let Some(target) = copy.and_then(Response::refreshes_to) {
            return Observation::new(
                "status",
                Grade::Fail,
                format!("redirects to {target} by a meta refresh or a Refresh header"),
            );
        }
        let (grade, detail) = match fetch {
            Ok(response) if self.is_walled_off() => (
                Grade::Inconclusive,
                format!(
                    "answers {} to every user agent, as robots.txt does; a firewall may refuse our address and not Google's",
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
            Err(Unreachable { cause }) => (Grade::Fail, format!("could not be fetched: {cause}")),
        };
        Observation::new("status", grade, detail)
    }

    fn robots(&self, agent: &str) -> Observation {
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
        Observation::new("robots", grade, detail)
    }
}
