//! Values as pages write them for people.

use askama::filters::{Html, Safe, escape};
use indexwatch_core::record::submission::Channel;
use indexwatch_core::status::Status;
use indexwatch_core::text::{count, percent, thousands};
use indexwatch_core::time::{Time, rfc3339};
use indexwatch_core::url::readable;

pub trait Shown {
    fn shown(&self) -> String;
}

macro_rules! shown_with_thousands {
    ($($number:ty),+) => {$(
        impl Shown for $number {
            fn shown(&self) -> String {
                thousands(*self as u64)
            }
        }
    )+};
}

shown_with_thousands!(u8, u32, u64, usize);

/// A share.
impl Shown for f64 {
    fn shown(&self) -> String {
        percent(*self)
    }
}

impl Shown for String {
    fn shown(&self) -> String {
        self.clone()
    }
}

impl<T: Shown> Shown for Option<T> {
    fn shown(&self) -> String {
        self.as_ref().map_or("–".into(), T::shown)
    }
}

/// With a capital and a full stop.
pub fn sentence(text: &str) -> String {
    let mut letters = text.trim_end_matches('.').chars();
    let first = letters.next().into_iter().flat_map(char::to_uppercase);
    first.chain(letters).chain(['.']).collect()
}

/// The first fifty, and a count of the rest.
pub fn some_of(names: &[String]) -> String {
    const NAMED: usize = 50;
    if names.len() <= NAMED {
        return names.join(", ");
    }
    format!(
        "{} and {} more",
        names[..NAMED].join(", "),
        thousands((names.len() - NAMED) as u64)
    )
}

pub trait Counted {
    /// "1 click", "2,000 clicks".
    fn of(&self, noun: &str) -> String;
}

impl Counted for u64 {
    fn of(&self, noun: &str) -> String {
        count(*self, noun)
    }
}

/// Markup that `app.js` rewrites in the reader's own time zone.
pub trait When {
    /// As "3 hours ago" while it is near.
    fn when(&self) -> Safe<String>;
    /// Always as a date and a time.
    fn exactly(&self) -> Safe<String>;
}

fn time_markup(time: Option<Time>, class: &str) -> Safe<String> {
    let Some(time) = time else {
        return Safe("–".into());
    };
    let text = time.format("%-d %b %Y, %H:%M UTC");
    Safe(format!(
        "<time class=\"{class}\" datetime=\"{}\">{text}</time>",
        rfc3339(time)
    ))
}

impl<T: Copy + Into<Option<Time>>> When for T {
    fn when(&self) -> Safe<String> {
        time_markup((*self).into(), "relative")
    }

    fn exactly(&self) -> Safe<String> {
        time_markup((*self).into(), "exact")
    }
}

/// Messages are written once, for terminals and programs too.
pub trait Prose {
    /// With commands as code, addresses decoded, and times and our own names in words.
    fn prose(&self) -> Safe<String>;
}

impl Prose for str {
    fn prose(&self) -> Safe<String> {
        let mut markup = String::new();
        let is_paired = self.matches('`').count().is_multiple_of(2);
        for (place, part) in self.split(|letter| is_paired && letter == '`').enumerate() {
            if place % 2 == 1 {
                markup += &format!("<code>{}</code>", escaped(part));
            } else {
                markup.extend(part.split_inclusive(' ').map(word_markup));
            }
        }
        Safe(markup)
    }
}

fn word_markup(text: &str) -> String {
    let word = text.trim_end_matches([' ', '.', ',', ';', ':', ')']);
    let markup = match word {
        "indexing_api" => escaped(Channel::IndexingApi.label()),
        "indexnow" => escaped(Channel::Indexnow.label()),
        "not_indexed" => Status::NotIndexed.label().to_lowercase(),
        _ if word.starts_with("http") => escaped(&readable(word)),
        _ => match word.parse::<Time>() {
            Ok(time) => time.exactly().0,
            Err(_) => escaped(word),
        },
    };
    markup + &text[word.len()..]
}

fn escaped(text: &str) -> String {
    let Ok(escaped) = escape(text, Html);
    escaped.to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_is_put_in_words_and_stays_text() {
        let message = "<b> indexing_api: https://a.test/%E6%97%A5%3Ci%3E at 2026-06-02T17:00:00Z. Run `x <y>`.";
        assert_eq!(
            message.prose().0,
            "&#60;b&#62; Google&#39;s Indexing API: https://a.test/日&#60;i&#62; at <time class=\"exact\" \
             datetime=\"2026-06-02T17:00:00Z\">2 Jun 2026, 17:00 UTC</time>. Run <code>x &#60;y&#62;</code>."
        );
    }
}
