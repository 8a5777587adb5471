//! Keeps text from sites and services harmless and short wherever it is shown.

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

/// Slack reads `<…>` as links and mentions, and may link a bare `@name`.
pub fn slack(text: &str) -> String {
    let escaped = plain(text)
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;");
    ["@channel", "@here", "@everyone"]
        .iter()
        .fold(escaped, |text, ping| {
            text.replace(ping, &ping.replace('@', "@\u{200b}"))
        })
}

pub fn markdown(text: &str) -> String {
    let mut escaped = String::new();
    for c in plain(text).chars() {
        if matches!(c, '\\' | '`' | '*' | '[' | ']' | '<' | '>') {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}

/// A leading quote stops spreadsheets from running a cell as a formula.
pub fn spreadsheet_cell(text: &str) -> String {
    let risky =
        text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']);
    if risky {
        format!("'{text}")
    } else {
        text.to_owned()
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hostile_text_stays_text() {
        assert_eq!(plain("a\u{1b}[2Jb\n"), "a [2Jb ");
        assert_eq!(
            slack("<!channel> & @here"),
            "&lt;!channel&gt; &amp; @\u{200b}here"
        );
        assert_eq!(markdown("[x](y)<b>"), r"\[x\](y)\<b\>");
        assert_eq!(spreadsheet_cell(" =1+1"), "' =1+1");
        assert_eq!(clip("größer", 4), "grö…");
        assert_eq!(count(1_234_567, "page"), "1,234,567 pages");
    }
}
