//! What the fuzz targets share: the format of their inputs, and the rule for ranges.

use std::ops::Range;

use bstr::ByteSlice;
use wavecheck_testfile::Language;

/// Cuts an input at its first `====` lines, so that seeds and findings read as text. Missing parts are empty.
pub fn parts<const N: usize>(input: &[u8]) -> [&[u8]; N] {
    let mut parts = input.splitn_str(N, "====\n");
    std::array::from_fn(|_| parts.next().unwrap_or_default())
}

/// An input has no file name, so its first comment tells.
pub fn language_of(test: &[u8]) -> Language {
    if test.starts_with(b"#") {
        Language::Mir
    } else {
        Language::Ir
    }
}

/// Callers slice the text with every range that they are given.
#[track_caller]
pub fn assert_within(range: &Range<usize>, text: &[u8]) {
    assert!(
        text.get(range.clone()).is_some(),
        "{range:?} is not within {} bytes",
        text.len()
    );
}
