//! Finds where two texts part.

use std::{borrow::Cow, fmt, sync::LazyLock};

use bstr::{BStr, ByteSlice};
use regex::bytes::Regex;

/// The first line that two texts do not share. It is empty in a text that has ended.
pub struct Difference<'a> {
    /// From 1.
    pub line: usize,
    actual: &'a BStr,
    expected: &'a BStr,
}

impl<'a> Difference<'a> {
    pub fn between(actual: &'a [u8], expected: &'a [u8]) -> Option<Self> {
        (actual != expected).then(|| {
            let pairs = actual
                .lines_with_terminator()
                .zip(expected.lines_with_terminator());
            let shared = pairs.take_while(|(a, b)| a == b).count();
            let next = |text: &'a [u8]| {
                text.lines_with_terminator()
                    .nth(shared)
                    .unwrap_or_default()
                    .as_bstr()
            };
            Difference {
                line: shared + 1,
                actual: next(actual),
                expected: next(expected),
            }
        })
    }
}

impl fmt::Display for Difference<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "line {} is {:?}, not {:?}",
            self.line, self.actual, self.expected
        )
    }
}

/// MIR names a metadata node that has no number by its address, which differs from one run to the next.
pub fn without_node_addresses(text: &[u8]) -> Cow<'_, [u8]> {
    static NODE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"<0x[0-9a-f]+>").unwrap());
    NODE.replace_all(text, b"<ADDRESS>")
}
