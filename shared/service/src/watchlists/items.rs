//! Checks a list's items, however they have come. One bad item refuses them all.

use std::collections::HashMap;
use std::fmt;

use indexwatch_core::settings::Scope;
use indexwatch_core::text::{clip, count, is_undecodable};
use indexwatch_core::url::{UrlId, normalise, same_page};
use indexwatch_core::watchlist::{Expectation, Item, MAX_ITEMS};
use url::Url;

const FAULTS_NAMED: usize = 5;
/// Search Console inspects no longer address.
const MAX_ADDRESS_BYTES: usize = 2048;

/// What a site and a list ask of an item.
pub struct Rules {
    pub site_url: String,
    pub scope: Scope,
    pub expect: Expectation,
    pub any_target: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Place {
    Line(u64),
    Item(usize),
    /// Of a sitemap, counted from 1.
    Entry(usize),
}

impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Place::Line(line) => write!(formatter, "line {line}"),
            Place::Item(index) => write!(formatter, "`items[{index}]`"),
            Place::Entry(number) => write!(formatter, "entry {number}"),
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum InvalidItem {
    #[error("it has no address")]
    NoAddress,
    #[error("it is not UTF-8 text; save the file as CSV UTF-8")]
    NotText,
    #[error("\"{0}\" is neither a whole http or https address nor a path that starts with /")]
    NotAnAddress(String),
    #[error("it has a pattern with `*`; list each address, or make the list from a filter")]
    Pattern,
    #[error("an address is over 2,048 characters")]
    TooLong,
    #[error("{0} is not on a host of the site; correct it, or add its host to `hosts`")]
    ForeignHost(String),
    #[error("it has no target; give one, or allow any target")]
    NoTarget,
    #[error("it has a target, which only a list that expects `redirect` takes")]
    UnwantedTarget,
    #[error("it redirects to itself; take out the pages that do not move")]
    OwnTarget,
    #[error("{0} has the same address with another target")]
    TwoTargets(Place),
    #[error("a quote is not closed, so it runs into the next; close it")]
    OpenQuote,
    #[error(
        "it has more cells than the header; put quotes around an address that has the separator in it"
    )]
    TooManyCells,
}

#[derive(Debug, thiserror::Error)]
pub enum InvalidItems {
    #[error("a list holds at most 200,000 URLs; split it into several")]
    TooMany,
    #[error("nothing was stored. {0}")]
    Faulty(String),
}

/// Gathers items as they are read. A repeated one counts once.
pub struct Checker<'a> {
    rules: &'a Rules,
    items: Vec<Item>,
    /// By page id: where it was first given, and its place in `items`.
    seen: HashMap<UrlId, (Place, usize)>,
    named_faults: Vec<String>,
    faults: u64,
}

impl<'a> Checker<'a> {
    pub fn new(rules: &'a Rules) -> Self {
        Self {
            rules,
            items: Vec::new(),
            seen: HashMap::new(),
            named_faults: Vec::new(),
            faults: 0,
        }
    }

    /// An empty `target` is none.
    pub fn add(&mut self, place: Place, url: &str, target: &str) -> Result<(), InvalidItems> {
        if let Err(fault) = self
            .rules
            .item(url, target)
            .and_then(|item| self.keep(place, item))
        {
            self.refuse(place, fault);
        }
        if self.items.len() as u64 + self.faults > MAX_ITEMS {
            return Err(InvalidItems::TooMany);
        }
        Ok(())
    }

    pub fn refuse(&mut self, place: Place, fault: InvalidItem) {
        self.faults += 1;
        if self.named_faults.len() < FAULTS_NAMED {
            self.named_faults.push(format!("On {place}, {fault}."));
        }
    }

    fn keep(&mut self, place: Place, item: Item) -> Result<(), InvalidItem> {
        let page = UrlId::of_page(&item.url);
        let Some(&(first, index)) = self.seen.get(&page) else {
            self.seen.insert(page, (place, self.items.len()));
            self.items.push(item);
            return Ok(());
        };
        let target_of = |item: &Item| item.target.as_deref().map(UrlId::of_page);
        if target_of(&self.items[index]) != target_of(&item) {
            return Err(InvalidItem::TwoTargets(first));
        }
        Ok(())
    }

    pub fn finish(self) -> Result<Vec<Item>, InvalidItems> {
        if self.faults == 0 {
            return Ok(self.items);
        }
        let mut text = self.named_faults.join(" ");
        if self.faults > self.named_faults.len() as u64 {
            text = format!(
                "{} must be mended, and these are the first. {text}",
                count(self.faults, "row")
            );
        }
        Err(InvalidItems::Faulty(text))
    }
}

impl Rules {
    fn item(&self, url: &str, target: &str) -> Result<Item, InvalidItem> {
        let url = self.address(url.trim())?;
        if !self.scope.contains(&url) {
            return Err(InvalidItem::ForeignHost(clip(url.as_str(), 80)));
        }
        let target = match (target.trim(), self.expect) {
            ("", Expectation::Redirect) if !self.any_target => return Err(InvalidItem::NoTarget),
            ("", _) => None,
            (target, Expectation::Redirect) => Some(String::from(self.address(target)?)),
            _ => return Err(InvalidItem::UnwantedTarget),
        };
        if target
            .as_ref()
            .is_some_and(|target| same_page(target, url.as_str()))
        {
            return Err(InvalidItem::OwnTarget);
        }
        Ok(Item {
            url: url.into(),
            target,
        })
    }

    /// Spreadsheets often have only the path, or the address without its scheme.
    fn address(&self, text: &str) -> Result<Url, InvalidItem> {
        if text.is_empty() {
            return Err(InvalidItem::NoAddress);
        }
        if is_undecodable(text) {
            return Err(InvalidItem::NotText);
        }
        if text.ends_with("/*") || text.contains("/*/") || text.contains("(.*)") {
            return Err(InvalidItem::Pattern);
        }
        let site = normalise(&self.site_url);
        let url = if text.starts_with('/') {
            site.and_then(|site| normalise(site.join(text).ok()?.as_str()))
        } else if text.contains("://") {
            normalise(text)
        } else {
            let whole = site.and_then(|site| normalise(&format!("{}://{text}", site.scheme())));
            whole.filter(|url| self.scope.contains(url))
        };
        // Two addresses in one cell would pass for one with an odd path.
        let has_two = text
            .split_whitespace()
            .skip(1)
            .any(|word| word.starts_with('/') || word.contains("://"));
        match url {
            Some(url) if url.as_str().len() > MAX_ADDRESS_BYTES => Err(InvalidItem::TooLong),
            Some(url) if !has_two => Ok(url),
            _ => Err(InvalidItem::NotAnAddress(clip(text, 60))),
        }
    }
}
