//! Reads the owner's reply under a Request-indexing list. A page that is wrongly marked is never requested, so a reply
//! counts only if every word of it is understood.

use std::collections::BTreeSet;

use crate::url::{path, readable};

const DONE: &str = "done finished completed complete requested submitted";
/// What may stand beside "done" without changing its meaning.
const FILLERS: &str = "a all already also and are been both everything have i i've is it it's its just list links morning \
    now of ok okay pages that that's the them these they they're this those today today's url urls was we we've were \
    with yep yes yeah only";
const THANKS: &str = "thanks thank thx cheers";
const EXCEPTIONS: &str = "except but apart minus";
const FAILURES: &str = "failed failing fails error errors errored";

#[derive(Debug, PartialEq)]
pub enum Reply {
    /// The places on the list, from 0, of the pages that have been requested.
    Done(BTreeSet<usize>),
    /// It corrects an earlier "done".
    Failed(BTreeSet<usize>),
    /// It speaks of being done, but not plainly.
    Unclear,
    Chatter,
}

#[derive(Debug, PartialEq)]
enum Token {
    Word(String),
    /// Counted from 1.
    Number(usize),
    /// A listed page, by its place.
    Page(usize),
    /// An address that is not on the list.
    Stranger,
}

impl Token {
    fn is_among(&self, words: &str) -> bool {
        matches!(self, Token::Word(word) if words.split(' ').any(|known| known == word))
    }

    fn is_name(&self) -> bool {
        !matches!(self, Token::Word(_))
    }

    fn is_plain(&self) -> bool {
        self.is_among(DONE) || self.is_among(FILLERS)
    }
}

pub fn read(text: &str, listed: &[String]) -> Reply {
    let mut tokens = tokens(text, listed);
    if !tokens.iter().any(|token| token.is_among(DONE)) {
        return correction(&tokens, listed.len()).map_or(Reply::Chatter, Reply::Failed);
    }
    // "Thanks" may have a name after it.
    if let Some(place) = tokens.iter().position(|token| token.is_among(THANKS)) {
        let is_last_but_one = place + 2 == tokens.len();
        if is_last_but_one && !tokens[place + 1].is_name() && !tokens[place + 1].is_plain() {
            tokens.pop();
        }
        tokens.remove(place);
    }
    // In "all 10 done" the number is a count.
    let count = [Token::Word("all".into()), Token::Number(listed.len())];
    if let Some(place) = tokens.windows(2).position(|pair| pair == count) {
        tokens.remove(place + 1);
    }
    requested(&tokens, listed.len()).map_or(Reply::Unclear, Reply::Done)
}

/// Such as "oops, 3 failed". Listing a page again costs little, so this need not be as plain as "done".
fn correction(tokens: &[Token], listed: usize) -> Option<BTreeSet<usize>> {
    if !tokens.iter().any(|token| token.is_among(FAILURES)) {
        return None;
    }
    places(tokens, listed)
}

fn requested(tokens: &[Token], listed: usize) -> Option<BTreeSet<usize>> {
    if tokens.iter().any(|token| token.is_among("?")) {
        return None;
    }
    let head_length = tokens.iter().take_while(|token| token.is_plain()).count();
    let (head, tail) = tokens.split_at(head_length);
    let all_but = |failed: BTreeSet<usize>| (0..listed).filter(|it| !failed.contains(it)).collect();
    if !head.iter().any(|token| token.is_among(DONE)) {
        return named_first(head, tail, listed);
    }
    let Some(first) = tail.first() else {
        return Some((0..listed).collect());
    };
    if first.is_name() && head.last()?.is_among("with only") {
        let is_naming = |token: &&Token| token.is_name() || token.is_among("and");
        let length = tail.iter().take_while(is_naming).count();
        let (named, after) = tail.split_at(length);
        // In "done with 1, 2 failed" the last that is named belongs to what follows.
        let next_word = after.iter().find(|token| !token.is_among("the"));
        if next_word.is_some_and(|word| !word.is_among("rest others remaining")) {
            return None;
        }
        return places(named, listed);
    }
    let is_exception = |token: &Token| token.is_among(EXCEPTIONS) || token.is_among(FAILURES);
    // In "done: 1, 2. Failed: 3" only the names after the word are failures, and nothing is said of the rest.
    let from_exception: Vec<&Token> = tail
        .iter()
        .skip_while(|token| !is_exception(token))
        .collect();
    let ends_with_failure =
        !from_exception.is_empty() && !from_exception.iter().any(|token| token.is_name());
    let names_failures = is_exception(first) || (first.is_name() && ends_with_failure);
    // The list's own instructions ask for the addresses that failed, straight after "done".
    let is_addresses = tail.iter().all(|token| matches!(token, Token::Page(_)));
    // In "but only 3" the page that is named is the one that was done.
    let is_reversed = tail
        .iter()
        .any(|token| token.is_among("only just rest others"));
    if (names_failures && !is_reversed) || is_addresses {
        return places(tail, listed).map(all_but);
    }
    None
}

/// Such as "1, 2 and 4 are done". One number alone may be a count.
fn named_first(head: &[Token], tail: &[Token], listed: usize) -> Option<BTreeSet<usize>> {
    if !tail.iter().all(|token| token.is_name() || token.is_plain()) {
        return None;
    }
    let names: Vec<&Token> = tail.iter().filter(|token| token.is_name()).collect();
    let is_count =
        matches!(names[..], [Token::Number(_)]) || tail.iter().any(|it| it.is_among("of"));
    let follows_done = tail
        .iter()
        .skip_while(|token| !token.is_among(DONE))
        .any(Token::is_name);
    if is_count || follows_done || head.iter().any(|token| token.is_among("all")) {
        return None;
    }
    places(tail, listed)
}

/// `None` if nothing is named, or something that is not on the list.
fn places(tokens: &[Token], listed: usize) -> Option<BTreeSet<usize>> {
    let mut places = BTreeSet::new();
    for token in tokens {
        match token {
            Token::Word(_) => continue,
            Token::Page(place) => places.insert(*place),
            Token::Number(number) if (1..=listed).contains(number) => places.insert(number - 1),
            Token::Number(_) | Token::Stranger => return None,
        };
    }
    if places.is_empty() {
        None
    } else {
        Some(places)
    }
}

fn tokens(text: &str, listed: &[String]) -> Vec<Token> {
    let text = text.replace("&amp;", "&").replace('’', "'");
    let mut tokens = Vec::new();
    for piece in text.split(|c: char| c.is_whitespace() || "<>,;".contains(c)) {
        // Slack gives a link as `<address|label>`, an emoji as `:name:` and a mention as `<@id>`.
        let piece = piece.split('|').next().unwrap_or_default();
        if piece.starts_with('@') || (piece.starts_with(':') && piece.ends_with(':')) {
            continue;
        }
        let word = piece.trim_matches(|c: char| !c.is_alphanumeric() && c != '/');
        if word.contains('/') {
            tokens.push(place_of(word, listed).map_or(Token::Stranger, Token::Page));
        } else if let Some(numbers) = numbers(word, listed.len()) {
            tokens.extend(numbers.map(Token::Number));
        } else if !word.is_empty() {
            tokens.push(Token::Word(word.to_lowercase()));
        }
        if piece.ends_with('?') {
            tokens.push(Token::Word("?".into()));
        }
    }
    tokens
}

/// "3" or "3-5".
fn numbers(word: &str, listed: usize) -> Option<std::ops::RangeInclusive<usize>> {
    let (first, last) = word.split_once(['-', '–']).unwrap_or((word, word));
    let first: usize = first.parse().ok()?;
    let last: usize = last.parse().ok()?;
    // One past the list's end is enough to show that it is not about this list.
    Some(first..=last.min(listed + 1).max(first))
}

fn place_of(word: &str, listed: &[String]) -> Option<usize> {
    let word = readable(word);
    let is_it =
        |spelling: &str| readable(spelling).trim_end_matches('/') == word.trim_end_matches('/');
    listed.iter().position(|url| is_it(url) || is_it(path(url)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read_under_three(text: &str) -> Reply {
        let listed = ["x", "x-2", "y?a&b"].map(|path| format!("https://a.com/{path}"));
        read(text, &listed)
    }

    #[test]
    fn a_plain_reply_marks_exactly_what_it_says() {
        for (text, done) in [
            ("Done!", &[0, 1, 2][..]),
            ("All done, thanks Sam :tada:", &[0, 1, 2]),
            ("<@U1> I’ve requested them all ✅", &[0, 1, 2]),
            ("all 3 done", &[0, 1, 2]),
            (
                "done, failed: <https://a.com/x-2|a.com/x-2>, /y?a&amp;b",
                &[0],
            ),
            ("done, except `/x` and 3", &[1]),
            ("Done, but <https://a.com/x> failed", &[1, 2]),
            ("done. 2 failed, quota exceeded", &[0, 2]),
            ("done except 2-3", &[0]),
            ("done <https://a.com/x>", &[1, 2]),
            ("done with /x, the rest tomorrow", &[0]),
            ("1 and 3 are done", &[0, 2]),
        ] {
            let expected = Reply::Done(done.iter().copied().collect());
            assert_eq!(read_under_three(text), expected, "{text}");
        }
    }

    #[test]
    fn anything_less_marks_nothing() {
        for text in [
            "I'll get it done tomorrow",
            "not done yet",
            "I haven't done it",
            "will be done tomorrow",
            "done?",
            "is this done ?",
            "half done",
            "done for today",
            "done soon",
            "Well done team",
            "getting it done",
            "done except the last two",
            "done, but only 1",
            "done except 7",
            "done except /z",
            "2 done",
            "2 of 3 done",
            "done 2",
            "Done: 1. Failed: 2",
            "all 2 done",
            "done with 1, 2 failed",
            "done with 1, 2 tomorrow",
        ] {
            assert_eq!(read_under_three(text), Reply::Unclear, "{text}");
        }
        assert_eq!(read_under_three("abandoned"), Reply::Chatter);
    }

    #[test]
    fn a_failure_can_be_told_afterwards() {
        assert_eq!(
            read_under_three("oops, 3 failed"),
            Reply::Failed([2].into())
        );
        assert_eq!(read_under_three("the build failed"), Reply::Chatter);
    }
}
