//! Reads each host's robots.txt, and works out which watched pages a change to it blocks.

use anyhow::Result;
use chrono::TimeDelta;
use indexwatch_core::audit::GOOGLEBOT;
use indexwatch_core::cause::Cause;
use indexwatch_core::live::{FailingRobots, LiveChanges, RobotsChange};
use indexwatch_core::robots::{self, Robots, Rules};
use indexwatch_core::text::clip;
use indexwatch_core::url::{digest, normalise, origin, path};
use indexwatch_store::items::{HostState, LiveState, Site};

use super::guest::{Guest, HostRules, LONGEST_PAUSE, is_challenge};
use super::memory::rules_blob;
use crate::{Context, catalogue};

/// Our name in robots.txt.
const PRODUCT_TOKEN: &str = "indexwatch";
const FAILING_TOO_LONG: TimeDelta = TimeDelta::minutes(29);
const LINES_KEPT: usize = 10;

enum Reading {
    Rules(HostRules),
    Failing(u16),
    Refused(u16),
    Unreachable(String),
}

struct Answer {
    reading: Reading,
    /// The host has asked us to stay away.
    must_leave: bool,
}

impl Answer {
    fn unreachable(cause: String) -> Answer {
        Answer {
            reading: Reading::Unreachable(cause),
            must_leave: false,
        }
    }

    fn is_worth_another_try(&self) -> bool {
        matches!(self.reading, Reading::Failing(_) | Reading::Unreachable(_)) && !self.must_leave
    }
}

/// Rules that have been read, and have yet to be stored.
pub struct NewRules {
    origin: String,
    bytes: Vec<u8>,
}

struct Reader<'a> {
    context: &'a Context,
    site: &'a Site,
    guest: &'a mut Guest,
    changes: &'a mut LiveChanges,
    new_rules: Vec<NewRules>,
}

/// Lets the guest onto each host whose rules are known.
pub async fn read_all(
    context: &Context,
    site: &Site,
    guest: &mut Guest,
    state: &mut LiveState,
    changes: &mut LiveChanges,
) -> Result<Vec<NewRules>> {
    changes
        .failing_robots
        .retain(|origin, _| state.hosts.contains_key(origin));
    let mut reader = Reader {
        context,
        site,
        guest,
        changes,
        new_rules: Vec::new(),
    };
    for (origin, host) in &mut state.hosts {
        let now = context.now();
        // A pause that is longer than any we take was set under a clock that ran ahead.
        host.retry_at
            .take_if(|until| *until <= now || *until > now + LONGEST_PAUSE);
        if host.retry_at.is_some() {
            reader
                .guest
                .note_refusal(format!("{origin} has asked us to stay away for a while"));
        } else if !reader.guest.context.out_of_time() {
            reader.read(origin, host).await?;
        }
    }
    Ok(reader.new_rules)
}

pub async fn store(context: &Context, site: &Site, new_rules: Vec<NewRules>) -> Result<()> {
    for NewRules { origin, bytes } in new_rules {
        context
            .store
            .put_blob(&site.keys(), &rules_blob(&origin), &bytes, None)
            .await?;
    }
    Ok(())
}

/// Lets the guest onto a host, if its robots.txt can be read. It looks for no change.
pub async fn visit(context: &Context, guest: &mut Guest, origin: &str) {
    let answer = fetch_with_retry(context, guest, origin).await;
    match answer.reading {
        Reading::Rules(rules) => guest.admit(origin, rules),
        Reading::Refused(_) if !answer.must_leave => guest.admit(origin, HostRules::default()),
        Reading::Refused(status) | Reading::Failing(status) => {
            guest.note_refusal(format!("{origin}/robots.txt answers {status}"))
        }
        Reading::Unreachable(cause) => guest.note_refusal(format!(
            "{origin}/robots.txt could not be fetched ({cause})"
        )),
    }
}

async fn fetch_with_retry(context: &Context, guest: &mut Guest, origin: &str) -> Answer {
    let answer = fetch(context, guest, origin).await;
    if answer.is_worth_another_try() {
        return fetch(context, guest, origin).await;
    }
    answer
}

async fn fetch(context: &Context, guest: &mut Guest, origin: &str) -> Answer {
    let Some(address) = normalise(&format!("{origin}/robots.txt")) else {
        return Answer::unreachable("its address is malformed".into());
    };
    let reply = match context
        .clients
        .fetcher
        .get(&address, &[], robots::MAX_BYTES)
        .await
    {
        Ok(reply) => reply,
        Err(cause) => return Answer::unreachable(cause.to_string()),
    };
    let must_leave = guest.heed(origin, &reply);
    let reading = match (reply.status, &reply.body) {
        (status, _) if is_challenge(&reply) => Reading::Refused(status),
        (200..=299, Ok(body)) => {
            let robots = Robots::parse(body);
            Reading::Rules(HostRules {
                ours: robots.rules_for(PRODUCT_TOKEN),
                googles: robots.rules_for(GOOGLEBOT),
            })
        }
        (200..=299, Err(cause)) => Reading::Unreachable(cause.to_string()),
        (status @ (401 | 403 | 406 | 429), _) => Reading::Refused(status),
        (status @ 500.., _) => Reading::Failing(status),
        _ => Reading::Rules(HostRules::default()),
    };
    Answer {
        reading,
        must_leave,
    }
}

impl Reader<'_> {
    async fn read(&mut self, origin: &str, host: &mut HostState) -> Result<()> {
        let Answer {
            reading,
            must_leave,
        } = fetch_with_retry(self.context, self.guest, origin).await;
        self.follow_failure(origin, host, &reading);
        let rules = match reading {
            Reading::Rules(rules) => Some(self.follow_rules(origin, host, rules).await?),
            // Many hosts answer 403 for a file that they do not have, and crawlers then take it to allow all.
            Reading::Refused(_) if host.rules.is_none() && !must_leave => {
                Some(HostRules::default())
            }
            Reading::Refused(status) => {
                self.guest
                    .note_refusal(format!("{origin}/robots.txt answers {status}"));
                self.stored_rules(origin).await?
            }
            Reading::Unreachable(cause) => {
                self.guest.note_refusal(format!(
                    "{origin}/robots.txt could not be fetched ({cause})"
                ));
                None
            }
            Reading::Failing(_) => self.stored_rules(origin).await?,
        };
        if !must_leave && let Some(rules) = rules {
            self.guest.admit(origin, rules);
        }
        Ok(())
    }

    fn follow_failure(&mut self, origin: &str, host: &mut HostState, reading: &Reading) {
        let now = self.context.now();
        match *reading {
            Reading::Failing(status) => {
                let since = host.failing_since.map_or(now, |since| since.min(now));
                host.failing_since = Some(since);
                if now - since >= FAILING_TOO_LONG {
                    self.changes
                        .failing_robots
                        .entry(origin.to_owned())
                        .or_insert(FailingRobots { since, status });
                }
            }
            Reading::Rules(_) | Reading::Refused(_) => {
                host.failing_since = None;
                self.changes.failing_robots.remove(origin);
            }
            Reading::Unreachable(_) => {}
        }
    }

    async fn stored_rules(&self, origin: &str) -> Result<Option<HostRules>> {
        let bytes = self
            .context
            .store
            .blob(&self.site.keys(), &rules_blob(origin))
            .await?;
        Ok(bytes.and_then(|bytes| serde_json::from_slice(&bytes).ok()))
    }

    /// Returns the rules, which are taken as the host's own only once all that follows from them is known.
    async fn follow_rules(
        &mut self,
        origin: &str,
        host: &mut HostState,
        rules: HostRules,
    ) -> Result<HostRules> {
        let bytes = serde_json::to_vec(&rules)?;
        let rules_digest = Some(digest(&bytes));
        if host.rules == rules_digest {
            return Ok(rules);
        }
        if let Some(before) = self.stored_rules(origin).await?
            && before.googles != rules.googles
        {
            let second = fetch(self.context, self.guest, origin).await;
            let is_confirmed = matches!(second.reading, Reading::Rules(again) if again == rules);
            if !is_confirmed
                || !self
                    .try_every_page(origin, &before.googles, &rules.googles)
                    .await?
            {
                return Ok(rules);
            }
        }
        host.rules = rules_digest;
        self.new_rules.push(NewRules {
            origin: origin.to_owned(),
            bytes,
        });
        Ok(rules)
    }

    /// False if time ran out.
    async fn try_every_page(&mut self, host: &str, before: &Rules, after: &Rules) -> Result<bool> {
        let tightened = after.tightened_since(before);
        let changes = &mut *self.changes;
        if tightened.is_empty() && changes.blocked.is_empty() {
            return Ok(true);
        }
        let mut blocked = Vec::new();
        let mut has_grown = false;
        // A file that was missing for a moment, as in a deploy, comes back with its old rules.
        let had_no_rules = *before == Rules::default();
        let streamed = catalogue::for_each_row(self.context, self.site, |row| {
            if !row.facts.is_active() {
                return;
            }
            let path = path(&row.url);
            let is_here = origin(&row.url) == host;
            let is_old_block = had_no_rules
                && matches!(
                    row.facts.cause,
                    Cause::RobotsTxt | Cause::IndexedBlockedByRobots
                );
            if !changes.blocked.is_empty() && changes.blocks(row.id()) {
                if !is_here || after.blocks(path) {
                    blocked.push(row.id());
                }
            } else if is_here
                && !is_old_block
                && tightened.blocks(path)
                && after.blocks(path)
                && !before.blocks(path)
            {
                blocked.push(row.id());
                has_grown = true;
            }
        });
        if !streamed.await?.is_whole {
            return Ok(false);
        }
        blocked.sort();
        if blocked.is_empty() {
            changes.robots_change = None;
        } else if has_grown {
            let since = self.context.now();
            let change = changes.robots_change.get_or_insert(RobotsChange {
                since,
                lines: Vec::new(),
                list: String::new(),
            });
            let lines = after.lines_changed_since(before);
            change.lines.splice(
                ..0,
                lines.iter().take(LINES_KEPT).map(|line| clip(line, 120)),
            );
            change.lines.truncate(LINES_KEPT);
        }
        changes.blocked = blocked;
        Ok(true)
    }
}
