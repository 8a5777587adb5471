//! The normal form of an address, and its parts.

use std::borrow::Cow;

use ::url::Url;

pub const MAX_LOC_BYTES: usize = 8192;

/// An absolute http or https address, without its fragment.
pub fn normalise(text: &str) -> Option<Url> {
    let mut url = Url::parse(text.trim())
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"))?;
    url.set_fragment(None);
    if url.as_str().len() > 3 * MAX_LOC_BYTES {
        return None;
    }
    Some(url)
}

/// The top folder of a normalised URL, such as `https://example.com/blog/`, or else its root.
pub fn folder(url: &str) -> &str {
    let url = url.split('?').next().unwrap_or(url);
    let mut slashes = url.match_indices('/').map(|(index, _)| index).skip(2);
    let root = slashes.next();
    // The cap keeps a folder usable as a sort key.
    slashes
        .next()
        .filter(|&end| end < 400)
        .or(root)
        .map_or(url, |end| &url[..=end])
}

/// The path and query of a normalised URL.
pub fn path(url: &str) -> &str {
    url.match_indices('/')
        .nth(2)
        .map_or(url, |(index, _)| &url[index..])
}

/// The scheme, host and port of a normalised URL, without a final slash.
pub fn origin(url: &str) -> &str {
    &url[..url.len() - path(url).len()]
}

/// An address as people read it: with its escapes decoded, unless that would hide or garble it.
pub fn readable(url: &str) -> Cow<'_, str> {
    let Ok(decoded) = percent_encoding::percent_decode_str(url).decode_utf8() else {
        return Cow::Borrowed(url);
    };
    if decoded.len() != url.len() && crate::text::plain(&decoded) != decoded {
        return Cow::Borrowed(url);
    }
    decoded
}

/// The top folder that all of these share, or else the root of the first.
pub fn shared_folder<'a>(urls: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let mut urls = urls.into_iter();
    let first = urls.next()?;
    if urls.all(|url| folder(url) == folder(first)) {
        return Some(folder(first));
    }
    first.get(..=origin(first).len())
}
