//! Checks a user's settings and puts them in their one spelling.

use ::url::Url;
use serde_json::Value;

use super::{IndexingMode, Settings, from_json};
use crate::property::MAX_PROPERTIES;
use crate::text::clip;
use crate::url::normalise;

const MAX_SETTINGS_BYTES: usize = 200_000;

pub fn check_name(what: &str, name: &str) -> Result<(), String> {
    let allowed = name
        .bytes()
        .all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-');
    if allowed && (1..=63).contains(&name.len()) && !name.starts_with('-') {
        return Ok(());
    }
    Err(format!(
        "{what} \"{}\" must be 1 to 63 lower-case letters, digits or dashes, and not start with a dash",
        clip(name, 80)
    ))
}

pub fn slug(text: &str) -> String {
    let lower = text.to_ascii_lowercase();
    let words: Vec<_> = lower
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect();
    words.join("-").chars().take(63).collect()
}

/// A site's address as people type it: a bare domain means https.
pub fn site_url(text: &str) -> Result<Url, String> {
    let text = text.trim();
    let bare = text.strip_prefix("sc-domain:").unwrap_or(text);
    let url = if text.contains("://") {
        normalise(text)
    } else {
        normalise(&format!("https://{bare}"))
    };
    let plausible = |url: &Url| {
        let host = url.host_str().unwrap_or_default();
        let named = host.trim_matches('.').contains(['.', ':'])
            || host == "localhost"
            || text.contains("://");
        // The URL standard reads a lone number, such as a row count, as an IPv4 address.
        let typed = !matches!(url.host(), Some(::url::Host::Ipv4(_))) || text.contains(host);
        named
            && typed
            && url.username().is_empty()
            && url.password().is_none()
            && url.as_str().len() < 400
    };
    let shown = if text.contains('@') {
        "an address with a user name".into()
    } else {
        format!("\"{}\"", clip(text, 80))
    };
    url.filter(plausible)
        .ok_or_else(|| format!("{shown} is not a site address; write it like https://example.com/"))
}

impl Settings {
    pub fn read(value: Value) -> Result<Settings, String> {
        if !value.is_object() || value.to_string().len() > MAX_SETTINGS_BYTES {
            return Err("a site is a JSON object with a `url`, of at most 200 KB".into());
        }
        let reserve_given = value["inspection"].get("manual_reserve").is_some();
        let mut settings: Settings = from_json(value)?;
        let inspection = &mut settings.inspection;
        if !reserve_given && inspection.manual_reserve >= inspection.daily_limit {
            inspection.manual_reserve = inspection.daily_limit / 20;
        }
        settings.tidy_addresses()?;
        settings.check_numbers()?;
        settings.check_channels()?;
        settings.publish.check()?;
        Ok(settings)
    }

    fn tidy_addresses(&mut self) -> Result<(), String> {
        let url = site_url(&self.url).map_err(|error| format!("`url`: {error}"))?;
        self.url = url.to_string();
        if self.id.is_empty() {
            self.id = slug(self.url.split_once("://").map_or("", |(_, rest)| rest));
        }
        check_name("the site id", &self.id)?;
        for host in &mut self.hosts {
            let url = site_url(host)
                .map_err(|_| format!("`hosts`: \"{}\" is not a host name", clip(host, 80)))?;
            *host = url.authority().to_owned();
        }
        for (field, addresses) in [
            ("sitemaps", &mut self.sitemaps),
            ("indexnow.key_locations", &mut self.indexnow.key_locations),
        ] {
            for address in addresses {
                let whole = url
                    .join(address.trim())
                    .ok()
                    .filter(|_| !address.trim().is_empty());
                let whole = whole
                    .and_then(|it| normalise(it.as_str()))
                    .filter(|it| it.password().is_none());
                *address = whole
                    .ok_or(format!(
                        "`{field}` takes http or https addresses, without passwords"
                    ))?
                    .into();
            }
        }
        for property in self
            .properties
            .iter_mut()
            .filter(|it| it.strip_prefix("sc-domain:").is_none_or(str::is_empty))
        {
            let hint = "`properties` are written as in Search Console: sc-domain:example.com or https://example.com/";
            let prefix = String::from(normalise(property).ok_or(hint)?);
            *property = if prefix.ends_with('/') {
                prefix
            } else {
                prefix + "/"
            };
        }
        self.properties.dedup();
        Ok(())
    }

    fn check_numbers(&self) -> Result<(), String> {
        let inspection = self.inspection;
        let ranges = [
            ("max_urls", self.max_urls, 1, 5_000_000),
            (
                "inspection.daily_limit",
                inspection.daily_limit.into(),
                0,
                10_000_000,
            ),
            (
                "inspection.manual_reserve",
                inspection.manual_reserve.into(),
                0,
                inspection.daily_limit.into(),
            ),
            (
                "inspection.per_minute",
                inspection.per_minute.into(),
                1,
                10_000_000,
            ),
            (
                "inspection.concurrency",
                inspection.concurrency.into(),
                1,
                500,
            ),
            (
                "indexing_api.daily_limit",
                self.indexing_api.daily_limit.into(),
                0,
                10_000_000,
            ),
            (
                "properties (their number)",
                self.properties.len() as u64,
                0,
                MAX_PROPERTIES as u64,
            ),
        ];
        match ranges
            .into_iter()
            .find(|(_, value, low, high)| value < low || value > high)
        {
            Some((field, value, low, high)) => Err(format!(
                "`{field}` is {value}; it must be from {low} to {high}"
            )),
            None => Ok(()),
        }
    }

    fn check_channels(&self) -> Result<(), String> {
        if self.indexing_api.mode == IndexingMode::All && !self.indexing_api.acknowledge_risk {
            return Err("Google's policy allows the Indexing API only for pages with JobPosting or BroadcastEvent markup, \
                and it may revoke access for other use. Choose `eligible`, or set `indexing_api.acknowledge_risk` to true."
                .into());
        }
        if self
            .indexnow
            .key
            .as_deref()
            .is_some_and(|key| !Settings::is_indexnow_key(key))
        {
            return Err("`indexnow.key` must be 8 to 128 letters, digits or dashes".into());
        }
        self.credentials()
            .into_iter()
            .try_for_each(|(field, name, _)| check_name(&format!("`{field}`"), name))
    }

    pub fn is_indexnow_key(key: &str) -> bool {
        (8..=128).contains(&key.len())
            && key
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    }

    /// Each credential that the site names: the field, the name, and the kinds that would do.
    pub fn credentials(&self) -> Vec<(&'static str, &str, &'static [&'static str])> {
        let named: [(_, _, &[_]); 5] = [
            ("credential", self.credential.as_ref(), &["google"]),
            ("alerts.webhook", self.alerts.webhook.as_ref(), &["webhook"]),
            (
                "alerts.slack.credential",
                self.alerts.slack.as_ref().map(|it| &it.credential),
                &["slack", "webhook"],
            ),
            (
                "publish.github.credential",
                self.publish
                    .github
                    .as_ref()
                    .and_then(|it| it.credential.as_ref()),
                &["github"],
            ),
            (
                "publish.slack.credential",
                self.publish.slack.as_ref().map(|it| &it.credential),
                &["slack"],
            ),
        ];
        named
            .into_iter()
            .filter_map(|(field, name, kinds)| Some((field, name?.as_str(), kinds)))
            .collect()
    }

    pub fn warnings(&self) -> Vec<String> {
        let limits = [
            ("inspection.daily_limit", self.inspection.daily_limit, 2000),
            ("inspection.per_minute", self.inspection.per_minute, 600),
            (
                "indexing_api.daily_limit",
                self.indexing_api.daily_limit,
                200,
            ),
        ];
        let above = limits
            .into_iter()
            .filter(|(_, value, default)| value > default);
        above
            .map(|(field, _, default)| {
                format!("`{field}` is above Google's default of {default}; expect refusals unless Google has raised it")
            })
            .collect()
    }
}
