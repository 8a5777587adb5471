//! Text as it comes in and as it is shown: decoded, harmless and short, with its numbers written for people.

use encoding_rs::{Encoding, UTF_8};

/// Text by its byte-order mark, or else as UTF-8. What cannot be decoded becomes U+FFFD.
pub fn decode(bytes: &[u8]) -> String {
    UTF_8.decode(bytes).0.into_owned()
}

pub fn is_undecodable(text: &str) -> bool {
    text.contains(char::REPLACEMENT_CHARACTER)
}

/// The encoding that a label names. Real UTF-16 has a byte-order mark, so that label alone means UTF-8.
pub fn encoding_named(label: &[u8]) -> Option<&'static Encoding> {
    Encoding::for_label(label).map(Encoding::output_encoding)
}

/// The encoding that a `Content-Type` value declares.
pub fn declared_encoding(content_type: &str) -> Option<&'static Encoding> {
    let media_type: mime::Mime = content_type.trim().parse().ok()?;
    encoding_named(media_type.get_param(mime::CHARSET)?.as_str().as_bytes())
}

/// Replaces control and direction-changing characters, which could repaint a terminal or forge a line.
pub fn plain(text: &str) -> String {
    let unsafe_char =
        |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.chars()
        .map(|c| if unsafe_char(c) { ' ' } else { c })
        .collect()
}

/// One plain line of at most `limit` characters.
pub fn clip(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some(_) => {
            plain(
                &text
                    .chars()
                    .take(limit.saturating_sub(1))
                    .collect::<String>(),
            ) + "…"
        }
        None => plain(text),
    }
}

pub fn thousands(number: u64) -> String {
    let digits = number.to_string();
    let mut grouped = String::new();
    for (index, digit) in digits.chars().enumerate() {
        if index > 0 && (digits.len() - index).is_multiple_of(3) {
            grouped.push(',');
        }
        grouped.push(digit);
    }
    grouped
}

/// "1 page", "2,000 pages".
pub fn count(number: u64, noun: &str) -> String {
    format!(
        "{} {noun}{}",
        thousands(number),
        if number == 1 { "" } else { "s" }
    )
}

/// A share from 0 to 1 in percent, to a tenth. It is never rounded up to all, or down to none.
pub fn in_percent(share: f64) -> f64 {
    let rounded = (share * 1000.0).round() / 10.0;
    if share > 0.0 && share < 1.0 {
        return rounded.clamp(0.1, 99.9);
    }
    rounded
}

/// "93.5%".
pub fn percent(share: f64) -> String {
    format!("{:.1}%", in_percent(share))
}

/// A length of time in the largest unit of which it has two: "5 minutes", "3 hours", "2 days".
pub fn span(length: chrono::TimeDelta) -> String {
    match length.num_minutes().unsigned_abs() {
        minutes @ ..120 => count(minutes.max(1), "minute"),
        minutes @ ..2880 => count(minutes / 60, "hour"),
        minutes => count(minutes / 1440, "day"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hostile_text_stays_text() {
        assert_eq!(plain("a\u{1b}[2Jb\n"), "a [2Jb ");

        assert_eq!(clip("größer", 4), "grö…");
        assert_eq!(count(1_234_567, "page"), "1,234,567 pages");
    }

    #[test]
    fn one_page_of_many_is_not_rounded_away() {
        assert_eq!(
            [0.0, 0.0001, 0.9352, 0.9999, 1.0].map(percent),
            ["0.0%", "0.1%", "93.5%", "99.9%", "100.0%"]
        );
    }
}
