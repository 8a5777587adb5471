//! The words in addresses and sitemap names that say nothing of a template, and those that do.

/// The two-letter codes of languages and countries that sites are commonly split by. Codes that are
/// more often words, such as `tv`, `go` or `ai`, are left out.
const LOCALES: [&str; 97] = [
    "ae", "af", "ar", "at", "au", "az", "be", "bg", "bn", "br", "bs", "ca", "ch", "cl", "cn", "co",
    "cs", "cy", "cz", "da", "de", "dk", "ee", "eg", "el", "en", "es", "et", "eu", "fa", "fi", "fr",
    "ga", "gb", "gl", "gr", "he", "hi", "hk", "hr", "hu", "hy", "id", "ie", "il", "in", "is", "it",
    "ja", "jp", "ka", "kk", "ko", "kr", "lt", "lu", "lv", "mk", "ms", "mt", "mx", "my", "nb", "ng",
    "nl", "nn", "no", "nz", "pe", "ph", "pl", "pt", "ro", "rs", "ru", "sa", "se", "sg", "si", "sk",
    "sl", "sq", "sr", "sv", "sw", "ta", "th", "tl", "tr", "tw", "ua", "uk", "us", "vi", "vn", "za",
    "zh",
];

/// Folders that name a kind of page, as opposed to a topic.
const TEMPLATE_WORDS: [&str; 34] = [
    "article",
    "articles",
    "author",
    "authors",
    "blog",
    "blogs",
    "brand",
    "brands",
    "c",
    "categories",
    "category",
    "collection",
    "collections",
    "docs",
    "dp",
    "events",
    "guides",
    "item",
    "items",
    "job",
    "jobs",
    "news",
    "p",
    "page",
    "pages",
    "post",
    "posts",
    "product",
    "products",
    "reviews",
    "search",
    "tag",
    "tags",
    "videos",
];

const SITEMAP_WORDS: [&str; 9] = [
    "gz", "index", "map", "php", "site", "sitemap", "sitemaps", "txt", "xml",
];

fn is_listed_locale(code: &str) -> bool {
    let &[first, second] = code.as_bytes() else {
        return false;
    };
    let lower = [first.to_ascii_lowercase(), second.to_ascii_lowercase()];
    LOCALES
        .binary_search_by(|listed| listed.as_bytes().cmp(&lower))
        .is_ok()
}

/// `en`, `pt-BR`, `de_ch`, `zh-hans` or `es-419`.
pub fn is_locale(part: &str) -> bool {
    if part.len() > "zh-hans-cn".len() {
        return false;
    }
    let mut pieces = part.split(['-', '_']);
    let is_region = |piece: &str| {
        let is_code = piece.len() == 2 && piece.bytes().all(|byte| byte.is_ascii_alphabetic());
        is_code
            || ["hans", "hant", "latn", "419", "int"]
                .iter()
                .any(|known| piece.eq_ignore_ascii_case(known))
    };
    pieces.next().is_some_and(is_listed_locale) && pieces.all(is_region)
}

/// A date, a number or a hash: `2024`, `2024-05-12`, `v2`, `sku123456` or a UUID.
pub fn is_number(part: &str) -> bool {
    let digits = part.bytes().filter(u8::is_ascii_digit).count();
    let letters = part.bytes().filter(u8::is_ascii_alphabetic).count();
    // An escaped word is mostly digits too.
    if digits == 0 || part.contains('%') {
        return false;
    }
    let is_hash = part.len() >= 8
        && part
            .bytes()
            .all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
    digits >= letters || is_hash
}

pub fn is_template_word(part: &str) -> bool {
    TEMPLATE_WORDS.binary_search(&part).is_ok()
}

/// What a sitemap's name says that it lists: "product" for `/en/product-sitemap2.xml`. It may be empty.
pub fn subject_of(sitemap_url: &str) -> String {
    let path = crate::url::path(sitemap_url)
        .split('?')
        .next()
        .unwrap_or_default()
        .to_ascii_lowercase();
    let mut words = Vec::new();
    for piece in path.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '%') {
        let word = piece.trim_matches(|letter: char| letter.is_ascii_digit());
        let is_word =
            (3..=30).contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_alphabetic());
        if is_word && !SITEMAP_WORDS.contains(&word) && !words.contains(&word) {
            words.push(word);
        }
    }
    words.truncate(4);
    words.join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lists_are_sorted_for_their_search() {
        assert!(LOCALES.is_sorted() && TEMPLATE_WORDS.is_sorted());
    }

    #[test]
    fn a_sitemaps_subject_leaves_out_numbers_and_languages() {
        for (name, subject) in [
            ("post-sitemap2.xml", "post"),
            ("sitemaps/de/sitemap_products_1.xml.gz?from=1", "products"),
            ("wp-sitemap-posts-page-1.xml", "posts page"),
            ("sitemap-en-12.xml", ""),
        ] {
            assert_eq!(subject_of(&format!("https://a.test/{name}")), subject);
        }
    }
}
