//! The pages that a person should push with Search Console's "Request indexing" button.

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

use super::page::Class;
use crate::record::UrlRecord;
use crate::status::Status;
use crate::time::{Day, Time};
use crate::url::path;

/// A request that Google has ignored for this long may be made again.
const REQUEST_LASTS: TimeDelta = TimeDelta::days(14);

/// A page that may need a request.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Candidate {
    pub url: String,
    pub class: Class,
    /// Its tier, if it is tracked; 3 if it names none.
    pub tracked: Option<u8>,
    pub changed_at: Option<Time>,
    pub since: Day,
    pub requested: Option<Requested>,
    /// The key of its line in the changelog.
    pub entry: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Requested {
    pub by: String,
    pub at: Time,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RequestItem {
    pub url: String,
    pub reason: String,
    /// Opens the page's result in Search Console, where the button is.
    pub link: String,
    pub requested: Option<Requested>,
}

#[derive(Debug, PartialEq)]
pub enum Need {
    /// Its rank, lowest first, and the reason.
    Request(u8, String),
    /// There is no inspection to go by yet.
    Unknown,
    None(&'static str),
}

impl Candidate {
    pub fn need(&self, record: Option<&UrlRecord>, today: Day, now: Time) -> Need {
        let Some(record) = record.filter(|record| record.is_active()) else {
            return Need::None("no longer watched");
        };
        if record.checked_at.is_none() || record.checked_at < self.changed_at {
            return Need::Unknown;
        }
        let unindexed = record.status() != Status::Indexed;
        let outdated = self.changed_at.is_some() && record.crawled_at() < self.changed_at;
        let state = if unindexed {
            record.coverage().unwrap_or("not indexed")
        } else {
            "last crawled before the change"
        };
        let (rank, why) = match self.requested.as_ref().map(|requested| requested.at) {
            _ if !unindexed && !outdated => {
                return Need::None("indexed, and crawled since the change");
            }
            Some(at)
                if record.crawled_at() > Some(at) || (self.class == Class::New && !unindexed) =>
            {
                return Need::None("crawled since the request");
            }
            Some(at) if now - at > REQUEST_LASTS => return Need::None("requested two weeks ago"),
            _ if self.since < today => (0, "carried over"),
            _ if self.class == Class::New && unindexed => (1, "new"),
            _ if outdated && self.class == Class::Refresh => (2, "refreshed"),
            _ if outdated && self.tracked.is_some() => (2, "tracked and changed"),
            _ if unindexed && self.tracked <= Some(2) && self.tracked.is_some() => (3, "tracked"),
            _ => (4, "changed"),
        };
        Need::Request(rank, format!("{why}: {state}"))
    }
}

/// Reads the owner's reply in the thread. `None` unless it says "done"; else the listed URLs that it names as failed.
pub fn read_reply<'a>(text: &str, listed: &'a [String]) -> Option<Vec<&'a String>> {
    let text = text.replace("&amp;", "&");
    let words: Vec<&str> = text
        .split(|c: char| c.is_whitespace() || "<>|".contains(c))
        .map(|word| word.trim_matches(|c| ".,;:!*_()`\"“”#".contains(c)))
        .filter(|word| !word.is_empty())
        .collect();
    let place = words
        .iter()
        .position(|word| word.eq_ignore_ascii_case("done"))?;
    let hedges = ["not", "nearly", "almost", "when", "once", "be", "half"];
    if words[..place].iter().any(|word| {
        hedges.contains(&word.to_lowercase().as_str())
            || word.ends_with("n't")
            || word.ends_with("n’t")
    }) {
        return None;
    }
    let mentions = |name: &str| {
        !name.is_empty() && words.iter().any(|word| word.trim_end_matches('/') == name)
    };
    let spelt_out = |url: &str| {
        mentions(url.trim_end_matches('/')) || mentions(path(url).trim_end_matches('/'))
    };
    let (named, others): (Vec<_>, Vec<_>) = (1_usize..)
        .zip(listed)
        .partition(|(number, url)| spelt_out(url.as_str()) || mentions(&number.to_string()));
    let says = |any: &[&str]| {
        words
            .iter()
            .any(|word| any.iter().any(|it| word.to_lowercase().starts_with(it)))
    };
    let failed = match () {
        // "Done with this one" names what is done, and "all 10 done" names nothing.
        () if says(&[
            "fail", "except", "but", "error", "not", "couldn", "didn", "minus", "apart",
        ]) =>
        {
            named
        }
        () if says(&["with", "only", "rest"]) && !says(&["all"]) && !named.is_empty() => others,
        () => named
            .into_iter()
            .filter(|(_, url)| spelt_out(url.as_str()))
            .collect(),
    };
    Some(failed.into_iter().map(|(_, url)| url).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn done_leaves_out_exactly_the_urls_that_it_names() {
        let listed = [
            "https://a.com/x".to_owned(),
            "https://a.com/x-2".to_owned(),
            "https://a.com/y?a&b".to_owned(),
        ];
        assert_eq!(read_reply("Done!", &listed), Some(vec![]));
        assert_eq!(
            read_reply(
                "done, failed: <https://a.com/x-2|a.com/x-2>, /y?a&amp;b",
                &listed
            ),
            Some(vec![&listed[1], &listed[2]])
        );
        assert_eq!(
            read_reply("done, except `/x` and 3", &listed),
            Some(vec![&listed[0], &listed[2]])
        );
        assert_eq!(
            read_reply("done with /x, the rest tomorrow", &listed),
            Some(vec![&listed[1], &listed[2]])
        );
        assert_eq!(read_reply("all 3 done", &listed), Some(vec![]));
        assert_eq!(
            read_reply(
                "all 2 done",
                &["https://a.com/x".to_owned(), "https://a.com/".to_owned()]
            ),
            Some(vec![])
        );
        for text in [
            "not done yet",
            "I haven't done it",
            "will be done tomorrow",
            "abandoned",
            "done?",
        ] {
            assert_eq!(read_reply(text, &listed), None, "{text}");
        }
    }
}
