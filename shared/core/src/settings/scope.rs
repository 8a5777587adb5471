//! Which URLs belong to a site.

use ::url::{Host, Url};

use super::site::Settings;
use crate::property::in_domain;

/// The site's hosts, each with its www or apex twin, and any port that they name.
#[derive(Clone, Debug)]
pub struct Scope {
    hosts: Vec<(String, Option<u16>)>,
}

impl Settings {
    pub fn scope(&self) -> Scope {
        Scope::new(&self.url, &self.hosts)
    }
}

impl Scope {
    pub fn new(site_url: &str, further_hosts: &[String]) -> Scope {
        let further = further_hosts.iter().map(|host| format!("https://{host}"));
        let mut hosts = Vec::new();
        for url in [site_url.to_owned()]
            .into_iter()
            .chain(further)
            .filter_map(|url| Url::parse(&url).ok())
        {
            hosts.extend(url.host_str().map(|host| (host.to_owned(), url.port())));
            if let Some(Host::Domain(host)) = url.host() {
                hosts.push((
                    host.strip_prefix("www.")
                        .map_or(format!("www.{host}"), str::to_owned),
                    url.port(),
                ));
            }
        }
        Scope { hosts }
    }

    /// Whether the property could cover any page of the site.
    pub fn is_touched_by(&self, property: &str) -> bool {
        match property.strip_prefix("sc-domain:") {
            Some(domain) => self.hosts.iter().any(|(host, _)| in_domain(host, domain)),
            None => Url::parse(property).is_ok_and(|prefix| self.contains(&prefix)),
        }
    }

    pub fn contains(&self, url: &Url) -> bool {
        url.username().is_empty()
            && url.password().is_none()
            && self
                .hosts
                .iter()
                .any(|(host, port)| url.host_str() == Some(host) && url.port() == *port)
    }
}
