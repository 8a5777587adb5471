//! Which URLs belong to a site.

use ::url::{Host, Url};

use super::Settings;

/// The site's hosts, each with its www or apex twin, and any port that they name.
#[derive(Clone, Debug)]
pub struct Scope {
    hosts: Vec<(String, Option<u16>)>,
}

impl Settings {
    pub fn scope(&self) -> Scope {
        let further = self.hosts.iter().map(|host| format!("https://{host}"));
        let mut hosts = Vec::new();
        for url in [self.url.clone()]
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
}

impl Scope {
    pub fn hosts(&self) -> impl Iterator<Item = &str> {
        self.hosts.iter().map(|(host, _)| host.as_str())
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
