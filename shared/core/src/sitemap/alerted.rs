//! Which troubles with a site's sitemaps have been told, so that each file's is told once, however it comes and goes.

use std::collections::BTreeMap;

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

use crate::event::{Event, EventKind};
use crate::text::count;
use crate::time::Time;

/// A file that fails again within this time has never really recovered.
const SETTLED_AFTER: TimeDelta = TimeDelta::hours(48);
/// They are kept in the site's item. With this many failing, one more is no news.
const MAX_REMEMBERED: usize = 200;

#[derive(Clone, Debug)]
pub struct Trouble {
    /// A file's id, or a word for what is wrong with the whole site.
    pub key: String,
    pub message: String,
}

/// What one refresh has found.
#[derive(Clone, Debug, Default)]
pub struct Troubles {
    pub standing: Vec<Trouble>,
    /// All of `standing` in one message.
    pub summary: String,
    /// Files that are taken to be gone.
    pub given_up: Vec<Trouble>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Alerted {
    /// Each trouble that has been told, with the time since when it has not been seen.
    troubles: BTreeMap<String, Option<Time>>,
    /// When the end of all of them was last told.
    ended_at: Option<Time>,
    /// They came back soon after that, so their next end is told only once it has lasted.
    relapsed: bool,
}

impl Alerted {
    /// For a problem that was told before this was kept.
    pub fn assume_told(&mut self, troubles: &Troubles) {
        if self.troubles.is_empty() {
            let keys = troubles
                .standing
                .iter()
                .chain(&troubles.given_up)
                .map(|trouble| trouble.key.as_str());
            let keys = keys.chain(["earlier"]).take(MAX_REMEMBERED);
            self.troubles = keys.map(|key| (key.to_owned(), None)).collect();
        }
    }

    /// Brings it into line with a refresh, and returns what is to be told.
    pub fn review(&mut self, troubles: &Troubles, now: Time) -> Vec<Event> {
        let failed = |detail: String| Event::new(EventKind::SitemapFailed, None, detail, now);
        let was_open = !self.troubles.is_empty();
        let mut events = Vec::new();

        let given_up: Vec<&Trouble> = troubles
            .given_up
            .iter()
            .filter(|file| self.troubles.remove(&file.key).is_some())
            .collect();
        events.extend(first_of(&given_up).map(failed));
        let new = self.note(&troubles.standing, now);
        if was_open {
            events.extend(first_of(&new).map(failed));
        } else if !new.is_empty() {
            self.relapsed = self
                .ended_at
                .is_some_and(|ended| (now - ended).abs() < SETTLED_AFTER);
            events.push(failed(troubles.summary.clone()));
        }

        self.troubles.retain(|_, sound_since| {
            sound_since.is_none_or(|since| (now - since).abs() < SETTLED_AFTER)
        });
        let has_ended =
            troubles.standing.is_empty() && (!self.relapsed || self.troubles.is_empty());
        if was_open && has_ended {
            *self = Alerted {
                ended_at: Some(now),
                ..Alerted::default()
            };
            // A file that was given up is not back.
            if given_up.is_empty() {
                let detail = "Each sitemap that failed is read again, or is no longer listed";
                events.push(Event::new(EventKind::SitemapBack, None, detail.into(), now));
            }
        }
        events
    }

    /// Returns those that have not been told.
    fn note<'a>(&mut self, standing: &'a [Trouble], now: Time) -> Vec<&'a Trouble> {
        for (key, sound_since) in &mut self.troubles {
            if standing.iter().any(|trouble| trouble.key == *key) {
                *sound_since = None;
            } else {
                sound_since.get_or_insert(now);
            }
        }
        let mut new = Vec::new();
        for trouble in standing {
            if self.troubles.len() < MAX_REMEMBERED
                && self.troubles.insert(trouble.key.clone(), None).is_none()
            {
                new.push(trouble);
            }
        }
        new
    }
}

/// One message for them all.
pub fn first_of(troubles: &[&Trouble]) -> Option<String> {
    match troubles {
        [] => None,
        [only] => Some(only.message.clone()),
        [first, rest @ ..] => Some(format!(
            "{} The same goes for {}.",
            first.message,
            count(rest.len() as u64, "more file")
        )),
    }
}
