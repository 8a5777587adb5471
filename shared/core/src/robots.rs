//! robots.txt, by RFC 9309.

use ::url::Url;

/// RFC 9309 asks parsers to read at least this much.
pub const MAX_BYTES: usize = 512 * 1024;

#[derive(Debug, Default)]
struct Group {
    agents: Vec<String>,
    /// Whether the rule allows, and its pattern.
    rules: Vec<(bool, String)>,
}

#[derive(Debug, Default)]
pub struct Robots {
    groups: Vec<Group>,
    sitemaps: Vec<String>,
}

impl Robots {
    pub fn parse(bytes: &[u8]) -> Robots {
        let text = crate::charset::decode(&bytes[..bytes.len().min(MAX_BYTES)]);
        let (mut robots, mut naming_agents) = (Robots::default(), false);
        for line in text.split(['\n', '\r']) {
            let Some((key, value)) = line.split('#').next().and_then(|line| line.split_once(':')) else { continue };
            let (key, value) = (key.trim().to_ascii_lowercase(), value.trim());
            match (key.as_str(), robots.groups.last_mut()) {
                ("sitemap", _) if !value.is_empty() => robots.sitemaps.push(value.to_owned()),
                ("user-agent", Some(group)) if naming_agents => group.agents.push(product_token(value)),
                ("user-agent", _) => {
                    robots.groups.push(Group { agents: vec![product_token(value)], rules: Vec::new() });
                    naming_agents = true;
                }
                ("allow" | "disallow", Some(group)) => {
                    naming_agents = false;
                    group.rules.extend((!value.is_empty()).then(|| (key == "allow", encoded(value))));
                }
                _ => {}
            }
        }
        robots
    }

    /// The sitemaps that it names, resolved against the file's own address.
    pub fn sitemaps(&self, base: &Url) -> Vec<Url> {
        self.sitemaps.iter().filter_map(|loc| crate::url::normalise(base.join(loc).ok()?.as_str())).collect()
    }

    /// The rule that keeps `agent` from `path` (with its query), if one does.
    pub fn blocking_rule(&self, agent: &str, path: &str) -> Option<&str> {
        let named = |group: &Group, name: &str| group.agents.iter().any(|it| it.eq_ignore_ascii_case(name));
        let agent = if self.groups.iter().any(|group| named(group, agent)) { agent } else { "*" };
        let path = encoded(path);
        let rules = self.groups.iter().filter(|group| named(group, agent)).flat_map(|group| &group.rules);
        let (allows, pattern) =
            rules.filter(|rule| matches(&rule.1, &path)).max_by_key(|rule| (rule.1.len(), rule.0))?;
        (!allows && path != "/robots.txt").then_some(pattern)
    }
}

fn product_token(value: &str) -> String {
    let token = value.chars().take_while(|c| c.is_ascii_alphabetic() || matches!(c, '-' | '_' | '*'));
    token.collect()
}

/// One spelling for comparison: unreserved characters bare, and everything outside ASCII as upper-case escapes.
fn encoded(text: &str) -> String {
    let (mut spelled, mut rest) = (String::new(), text.as_bytes());
    while let [first, tail @ ..] = rest {
        let mut byte = [*first];
        let escaped =
            *first == b'%' && tail.get(..2).is_some_and(|digits| hex::decode_to_slice(digits, &mut byte).is_ok());
        let byte = if escaped { byte[0] } else { *first };
        rest = if escaped { &tail[2..] } else { tail };
        if byte.is_ascii_alphanumeric() || b"-._~".contains(&byte) || (!escaped && byte.is_ascii_graphic()) {
            spelled.push(char::from(byte));
        } else {
            spelled += &format!("%{byte:02X}");
        }
    }
    spelled
}

fn matches(pattern: &str, path: &str) -> bool {
    let (pattern, anchored) = pattern.strip_suffix('$').map_or((pattern, false), |pattern| (pattern, true));
    let mut parts = pattern.split('*').peekable();
    let Some(mut rest) = path.strip_prefix(parts.next().unwrap_or_default()) else { return false };
    while let Some(part) = parts.next() {
        if anchored && parts.peek().is_none() {
            return rest.ends_with(part);
        }
        let Some(found) = rest.find(part) else { return false };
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
            ("/%61/b", None),
            ("/x.pdf", Some("/*.pdf$")),
            ("/x.pdf?y", None),
            ("/%c3%bcber", Some("/%C3%BCber")),
            ("/tie", None),
        ] {
            assert_eq!(robots.blocking_rule("Googlebot", path), rule, "{path}");
        }
        assert_eq!(robots.blocking_rule("OAI-SearchBot", "/x"), Some("/"));
        assert_eq!(robots.sitemaps(&"https://a.com/robots.txt".parse().unwrap())[0].as_str(), "https://a.com/map.xml");
    }
}
