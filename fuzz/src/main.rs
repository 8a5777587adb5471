//! Hands libFuzzer's inputs to the parser that `PARSER` names. One binary saves linking the SDK for each.

#![expect(
    clippy::disallowed_methods,
    reason = "libFuzzer takes the arguments, so the parser is named in the environment"
)]
#![no_main]

use std::sync::LazyLock;

use indexwatch_fuzz::{PARSERS, Property};

static PROPERTY: LazyLock<Property> = LazyLock::new(|| {
    let wanted = std::env::var("PARSER").unwrap_or_default();
    PARSERS
        .iter()
        .find(|(name, _)| *name == wanted)
        .expect("PARSER names a folder of fuzz/cases")
        .1
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    PROPERTY(bytes);
});
