//! Checks a user's settings and puts them in their one spelling.

use ::url::Url;

use super::error::InvalidSettings;
use super::site::{IndexingMode, Settings};
use crate::property::MAX_PROPERTIES;
use crate::segment::check_segments;
use crate::text::{clip, plain};
use crate::url::normalise;

pub const MAX_NAME_CHARACTERS: usize = 100;
const MAX_RECIPIENTS: usize = 20;

/// A bare address. One with a name, quotes or a comment is refused, so that none can carry more into a header.
fn is_mail_address(text: &str) -> bool {
    let is_special = |c: char| c.is_whitespace() || c.is_control() || "<>()[]\",;".contains(c);
    !text.contains(is_special) && email_address::EmailAddress::is_valid(text)
}

pub fn check_name(what: &str, name: &str) -> Result<(), InvalidSettings> {
    let allowed = name
        .bytes()
        .all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-');
    if allowed && (1..=63).contains(&name.len()) && !name.starts_with('-') {
        return Ok(());
    }
    Err(InvalidSettings::Name {
        what: what.to_owned(),
        name: clip(name, 80),
    })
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
pub fn site_url(text: &str) -> Result<Url, InvalidSettings> {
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
        .ok_or(InvalidSettings::SiteAddress { shown })
}

fn tidy_recipients(field: &'static str, to: &[String]) -> Result<Vec<String>, InvalidSettings> {
    if !(1..=MAX_RECIPIENTS).contains(&to.len()) {
        return Err(InvalidSettings::RecipientCount { field });
    }
    let mut distinct: Vec<String> = Vec::new();
    for address in to.iter().map(|address| address.trim()) {
        if !is_mail_address(address) {
            return Err(InvalidSettings::Recipient {
                field,
                address: clip(address, 80),
            });
        }
        if !distinct.iter().any(|it| it.eq_ignore_ascii_case(address)) {
            distinct.push(address.to_owned());
        }
    }
    Ok(distinct)
}

impl Settings {
    /// The settings in their one spelling, with an id if they had none.
    pub fn validated(mut self) -> Result<Settings, InvalidSettings> {
        self.tidy_addresses()?;
        self.tidy_name()?;
        if let Some(email) = &mut self.alerts.email {
            email.to = tidy_recipients("alerts.email.to", &email.to)?;
        }
        if let Some(reports) = &mut self.reports {
            reports.to = tidy_recipients("reports.to", &reports.to)?;
        }
        self.check_numbers()?;
        self.check_channels()?;
        self.publish.check()?;
        for segment in &self.segments {
            check_name("a segment's name", &segment.name)?;
        }
        check_segments(&self.segments).map_err(InvalidSettings::Segment)?;
        Ok(self)
    }

    fn tidy_name(&mut self) -> Result<(), InvalidSettings> {
        let name = plain(&self.name.take().unwrap_or_default());
        let name = name.trim();
        if name.chars().count() > MAX_NAME_CHARACTERS {
            return Err(InvalidSettings::LongName);
        }
        if !name.is_empty() {
            self.name = Some(name.to_owned());
        }
        Ok(())
    }

    fn tidy_addresses(&mut self) -> Result<(), InvalidSettings> {
        let url = site_url(&self.url).map_err(|error| InvalidSettings::Url(Box::new(error)))?;
        self.url = url.to_string();
        if self.id.is_empty() {
            self.id = slug(self.url.split_once("://").map_or("", |(_, rest)| rest));
        }
        check_name("the site id", &self.id)?;
        for host in &mut self.hosts {
            let url = site_url(host).map_err(|_| InvalidSettings::Host(clip(host, 80)))?;
            *host = url.authority().to_owned();
        }
        for (field, addresses) in [
            ("sitemaps", &mut self.sitemaps),
            ("indexnow.key_locations", &mut self.indexnow.key_locations),
        ] {
            for address in addresses {
                if address.trim().is_empty() {
                    return Err(InvalidSettings::Address { field });
                }
                let whole = url
                    .join(address.trim())
                    .ok()
                    .and_then(|joined| normalise(joined.as_str()));
                let whole = whole.filter(|whole| whole.password().is_none());
                *address = whole.ok_or(InvalidSettings::Address { field })?.into();
            }
        }
        for property in self
            .properties
            .iter_mut()
            .filter(|it| it.strip_prefix("sc-domain:").is_none_or(str::is_empty))
        {
            let prefix = String::from(normalise(property).ok_or(InvalidSettings::Property)?);
            *property = if prefix.ends_with('/') {
                prefix
            } else {
                prefix + "/"
            };
        }
        self.properties.dedup();
        if self.properties.len() > MAX_PROPERTIES {
            return Err(InvalidSettings::PropertyCount);
        }
        Ok(())
    }

    fn check_numbers(&self) -> Result<(), InvalidSettings> {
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
                "live_checks.pages_per_hour",
                self.live_checks.pages_per_hour.into(),
                0,
                10_000,
            ),
            (
                "live_checks.list_pages_per_hour",
                self.live_checks.list_pages_per_hour.unwrap_or(0).into(),
                0,
                100_000,
            ),
            (
                "publish.deploy_wait_minutes",
                self.publish.deploy_wait_minutes.into(),
                0,
                1440,
            ),
            (
                "publish.limits.requests_per_day",
                self.publish.limits.requests_per_day.into(),
                0,
                100,
            ),
        ];
        match ranges
            .into_iter()
            .find(|(_, value, low, high)| value < low || value > high)
        {
            Some((field, value, low, high)) => Err(InvalidSettings::OutOfRange {
                field,
                value,
                low,
                high,
            }),
            None => Ok(()),
        }
    }

    fn check_channels(&self) -> Result<(), InvalidSettings> {
        if self.indexing_api.mode == IndexingMode::All && !self.indexing_api.acknowledge_risk {
            return Err(InvalidSettings::RiskNotAcknowledged);
        }
        if !(0.0..=0.5).contains(&self.indexing_api.holdout) {
            return Err(InvalidSettings::Holdout);
        }
        if self
            .indexnow
            .key
            .as_deref()
            .is_some_and(|key| !Settings::is_indexnow_key(key))
        {
            return Err(InvalidSettings::IndexNowKey);
        }
        for used in self.credentials() {
            check_name(&format!("`{}`", used.purpose.field()), used.name)?;
        }
        Ok(())
    }

    pub fn is_indexnow_key(key: &str) -> bool {
        (8..=128).contains(&key.len())
            && key
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    }
}
