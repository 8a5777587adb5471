//! What must hold of each parser on any input. `fuzz/run` searches for exceptions, and the tests replay `cases/`.

mod backup;
mod clock;
mod sitemap;
mod text;

/// Panics if the parser is wrong about the input. True if the parser made something of it.
pub type Property = fn(&[u8]) -> bool;

pub const PARSERS: [(&str, Property); 10] = [
    ("sitemap", sitemap::sitemap),
    ("date", text::date),
    ("robots", text::robots),
    ("directives", text::directives),
    ("multipart", text::multipart),
    ("routes", text::routes),
    ("csv", text::csv),
    ("pasted", text::pasted),
    ("watchlist", text::watchlist),
    ("backup", backup::backup),
];

#[cfg(test)]
mod tests {
    /// Cases named `found-*` once broke a parser. The rest start the fuzzer off, and so must be accepted.
    #[test]
    fn every_kept_case_holds() {
        for (parser, property) in super::PARSERS {
            let folder =
                std::fs::read_dir(format!("{}/cases/{parser}", env!("CARGO_MANIFEST_DIR")))
                    .unwrap();
            let cases: Vec<_> = folder.map(Result::unwrap).collect();
            assert!(!cases.is_empty(), "{parser} has no case");
            for case in cases {
                println!("{}", case.path().display());
                let accepted = property(&std::fs::read(case.path()).unwrap());
                assert!(accepted || case.file_name().to_string_lossy().starts_with("found-"));
            }
        }
    }
}
