//! robots.txt as Googlebot reads it: RFC 9309, with Google's leniencies. It is matched as bytes, never decoded.

use std::collections::BTreeSet;
use std::fmt::Write;

use serde::{Deserialize, Serialize};

use ::url::Url;

/// RFC 9309 asks parsers to read at least this much.
pub const MAX_BYTES: usize = 512 * 1024;
/// Googlebot cuts a longer line here, and still applies it.
const MAX_LINE_BYTES: usize = 16_663;
const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

#[derive(Clone, Copy, PartialEq)]
enum Key {
    UserAgent,
    Allow,
    Disallow,
    Sitemap,
}

/// Googlebot takes any key that starts with one of these.
const SPELLINGS: [(Key, &[&str]); 4] = [
    (Key::UserAgent, &["user-agent", "useragent", "user agent"]),
    (Key::Allow, &["allow"]),
    (
        Key::Disallow,
        &[
            "disallow",
            "dissallow",
            "dissalow",
            "disalow",
            "diasllow",
            "disallaw",
        ],
    ),
    (Key::Sitemap, &["sitemap", "site-map"]),
];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Rule {
    allows: bool,
    pattern: String,
}

/// The rules that hold for one crawler. Their order, and the rest of the file, make no difference to it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Rules(BTreeSet<Rule>);

#[derive(Debug, Default)]
struct Group {
    agents: Vec<String>,
    rules: Vec<Rule>,
}

#[derive(Debug, Default)]
pub struct Robots {
    groups: Vec<Group>,
    sitemaps: Vec<String>,
}

impl Robots {
    pub fn parse(bytes: &[u8]) -> Robots {
        let bytes = &bytes[..bytes.len().min(MAX_BYTES)];
        // Even the start of a mark is skipped.
        let marked = bytes
            .iter()
            .zip(BYTE_ORDER_MARK)
            .take_while(|(byte, mark)| byte == mark)
            .count();
        let mut robots = Robots::default();
        let mut naming_agents = false;
        for line in bytes[marked..].split(|byte| matches!(byte, b'\n' | b'\r')) {
            let Some((key, value)) = directive(line) else {
                continue;
            };
            match (key, robots.groups.last_mut()) {
                (Key::Sitemap, _) if value.is_empty() => {}
                (Key::Sitemap, _) => robots.sitemaps.push(escape_high_bytes(value)),
                (Key::UserAgent, Some(group)) if naming_agents => {
                    group.agents.push(product_token(value))
                }
                (Key::UserAgent, _) => {
                    robots.groups.push(Group {
                        agents: vec![product_token(value)],
                        rules: Vec::new(),
                    });
                    naming_agents = true;
                }
                (Key::Allow | Key::Disallow, Some(group)) => {
                    naming_agents = false;
                    group.add(key == Key::Allow, comparable(value));
                }
                (Key::Allow | Key::Disallow, None) => {}
            }
        }
        robots
    }

    /// The sitemaps that it names, resolved against the file's own address.
    pub fn sitemaps(&self, base: &Url) -> Vec<Url> {
        self.sitemaps
            .iter()
            .filter_map(|loc| crate::url::normalise(base.join(loc).ok()?.as_str()))
            .collect()
    }

    /// The rule that keeps `agent` from `path` (with its query), if one does.
    pub fn blocking_rule(&self, agent: &str, path: &str) -> Option<&str> {
        blocking_rule(self.rules_of(agent), path)
    }

    pub fn rules_for(&self, agent: &str) -> Rules {
        Rules(self.rules_of(agent).cloned().collect())
    }

    fn rules_of<'a>(&'a self, agent: &str) -> impl Iterator<Item = &'a Rule> + use<'a> {
        let is_named = self.groups.iter().any(|group| group.names(agent));
        let agent = if is_named { agent } else { "*" }.to_owned();
        let groups = self.groups.iter().filter(move |group| group.names(&agent));
        groups.flat_map(|group| &group.rules)
    }
}

impl Rules {
    pub fn blocks(&self, path: &str) -> bool {
        blocking_rule(self.0.iter(), path).is_some()
    }

    /// Blocks at least all that these rules block and `before` did not. It is far quicker to try on every page.
    pub fn tightened_since(&self, before: &Rules) -> Rules {
        let added = self.0.difference(&before.0).filter(|rule| !rule.allows);
        let lifted = before.0.difference(&self.0).filter(|rule| rule.allows);
        let as_disallow = |rule: &Rule| Rule {
            allows: false,
            pattern: rule.pattern.clone(),
        };
        Rules(added.chain(lifted).map(as_disallow).collect())
    }

    /// The lines that were added or removed, with `+` or `-` before them. Those that can block a page come first.
    pub fn lines_changed_since(&self, before: &Rules) -> Vec<String> {
        let added = self
            .0
            .difference(&before.0)
            .map(|rule| (rule.allows, '+', rule));
        let removed = before
            .0
            .difference(&self.0)
            .map(|rule| (!rule.allows, '-', rule));
        let mut changes: Vec<_> = added.chain(removed).collect();
        changes.sort();
        let line = |(_, sign, rule): (bool, char, &Rule)| {
            format!(
                "{sign} {}: {}",
                if rule.allows { "Allow" } else { "Disallow" },
                rule.pattern
            )
        };
        changes.into_iter().map(line).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

fn blocking_rule<'a>(rules: impl Iterator<Item = &'a Rule>, path: &str) -> Option<&'a str> {
    let path = comparable(path.as_bytes());
    let matching = rules.filter(|rule| matches(&rule.pattern, &path));
    let strongest = matching.max_by_key(|rule| (rule.pattern.len(), rule.allows))?;
    if strongest.allows || path == "/robots.txt" {
        return None;
    }
    Some(&strongest.pattern)
}

impl Group {
    fn names(&self, agent: &str) -> bool {
        self.agents
            .iter()
            .any(|named| named.eq_ignore_ascii_case(agent))
    }

    fn add(&mut self, allows: bool, pattern: String) {
        if pattern.is_empty() {
            return;
        }
        // Allowing a folder's index page allows the folder's own address too.
        if allows
            && let Some((folder, file)) = pattern.rsplit_once('/')
            && file.starts_with("index.htm")
        {
            self.rules.push(Rule {
                allows,
                pattern: format!("{folder}/$"),
            });
        }
        self.rules.push(Rule { allows, pattern });
    }
}

fn directive(line: &[u8]) -> Option<(Key, &[u8])> {
    let line = &line[..line.len().min(MAX_LINE_BYTES)];
    let line = line.split(|byte| *byte == b'#').next()?.trim_ascii();
    let (name, value) = match memchr::memchr(b':', line) {
        Some(colon) => (&line[..colon], line[colon + 1..].trim_ascii()),
        None => two_words(line)?,
    };
    let starts_name = |spelling: &&str| {
        name.get(..spelling.len())
            .is_some_and(|start| start.eq_ignore_ascii_case(spelling.as_bytes()))
    };
    let (key, _) = SPELLINGS
        .iter()
        .find(|(_, spellings)| spellings.iter().any(starts_name))?;
    Some((*key, value))
}

/// A line of exactly two words needs no colon.
fn two_words(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let mut words = line
        .split(|byte| matches!(byte, b' ' | b'\t'))
        .filter(|word| !word.is_empty());
    match (words.next(), words.next(), words.next()) {
        (Some(name), Some(value), None) => Some((name, value)),
        _ => None,
    }
}

fn product_token(value: &[u8]) -> String {
    if value.split(u8::is_ascii_whitespace).next() == Some(b"*") {
        return "*".into();
    }
    let token = value
        .iter()
        .take_while(|byte| byte.is_ascii_alphabetic() || matches!(byte, b'-' | b'_'));
    token.map(|byte| char::from(*byte)).collect()
}

fn escape_high_bytes(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for &byte in bytes {
        if byte.is_ascii() {
            text.push(char::from(byte));
        } else {
            _ = write!(text, "%{byte:02X}");
        }
    }
    text
}

/// Bytes outside ASCII as escapes, and escapes in upper case. None is undone, so `/%62` is not `/b`.
fn comparable(bytes: &[u8]) -> String {
    let mut bytes = bytes.to_vec();
    for start in 0..bytes.len() {
        if let [b'%', high, low, ..] = &mut bytes[start..]
            && high.is_ascii_hexdigit()
            && low.is_ascii_hexdigit()
        {
            high.make_ascii_uppercase();
            low.make_ascii_uppercase();
        }
    }
    escape_high_bytes(&bytes)
}

fn matches(pattern: &str, path: &str) -> bool {
    let (pattern, anchored) = pattern
        .strip_suffix('$')
        .map_or((pattern, false), |pattern| (pattern, true));
    let mut parts = pattern.split('*').peekable();
    let Some(mut rest) = path.strip_prefix(parts.next().unwrap_or_default()) else {
        return false;
    };
    while let Some(part) = parts.next() {
        if anchored && parts.peek().is_none() {
            return rest.ends_with(part);
        }
        let Some(found) = rest.find(part) else {
            return false;
        };
        rest = &rest[found + part.len()..];
    }
    !anchored || rest.is_empty()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_rule_of_the_agents_own_groups_wins() {
        let robots = Robots::parse(
            "Disallow: /early\rUser-agent: *\nDisallow: /\n\nuser-agent: GPTBot\nSITEMAP: /map.xml\nUser-Agent: googlebot/2.1\n\
             Disallow: /a # note\nAllow: /a/b\nDisallow: /*.pdf$\nUser-agent: Googlebot\nDisallow: /über\nDisallow: /tie\nAllow: /tie"
                .as_bytes(),
        );
        for (path, rule) in [
            ("/early", None),
            ("/a/c", Some("/a")),
            ("/a/b", None),
            ("/x.pdf", Some("/*.pdf$")),
            ("/x.pdf?y", None),
            ("/%c3%bcber", Some("/%C3%BCber")),
            ("/tie", None),
        ] {
            assert_eq!(robots.blocking_rule("Googlebot", path), rule, "{path}");
        }
        assert_eq!(robots.blocking_rule("OAI-SearchBot", "/x"), Some("/"));
        assert_eq!(
            robots.sitemaps(&"https://a.com/robots.txt".parse().unwrap())[0].as_str(),
            "https://a.com/map.xml"
        );
    }

    #[test]
    fn googlebots_leniencies_apply() {
        let long_line = format!("User-agent: *\nDisallow: /{}", "a".repeat(20_000));
        let long_path = format!("/{}b", "a".repeat(17_000));
        let cases: [(&[u8], &str, bool); 17] = [
            (b"User-agent: *\nDisallow /shop", "/shop/a", true),
            (b"User-agent *\nDisallow\t/shop", "/shop/a", true),
            (b"User-agent: *\nDisallow /shop now", "/shop/a", false),
            (b"User-agent: *\nDissallow: /shop", "/shop/a", true),
            (b"Useragent: *\nDisallowed: /shop", "/shop/a", true),
            (b"User agent: *\nDisalow: /shop", "/shop/a", true),
            (b"User-agent: * Googlebot-Image\nDisallow: /", "/a", true),
            (b"User-agent: Googlebot*\nDisallow: /", "/a", true),
            (b"User-agent: *bot\nDisallow: /", "/a", false),
            (
                b"User-agent: *\nDisallow: /\nAllow: /a/index.html",
                "/a/",
                false,
            ),
            (
                b"User-agent: *\nDisallow: /\nAllow: /a/index.html",
                "/a/b",
                true,
            ),
            (b"\xef\xbbUser-agent: *\nDisallow: /", "/a", true),
            (b"User-agent: *\nDisallow: /%62", "/b", false),
            (b"User-agent: *\nDisallow: /caf\xe9", "/caf%e9", true),
            (b"User-agent: *\nDisallow: /caf\xe9", "/caf%C3%A9", false),
            (
                b"User-agent: *\nDisallow: /\nUser-agent: Googlebot\nDisallow:",
                "/a",
                false,
            ),
            (long_line.as_bytes(), &long_path, true),
        ];
        for (file, path, blocked) in cases {
            let rule = Robots::parse(file)
                .blocking_rule("Googlebot", path)
                .map(str::len);
            assert_eq!(
                rule.is_some(),
                blocked,
                "{:.80}",
                String::from_utf8_lossy(file)
            );
        }
        let home = "https://a.com/robots.txt".parse().unwrap();
        assert_eq!(
            Robots::parse(b"Site-map: /%ed.xml").sitemaps(&home)[0].path(),
            "/%ed.xml"
        );
    }
}
