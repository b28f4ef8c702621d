//! Text as FileCheck sees it, where CRLF is LF and a run of blanks is one space.

use std::ops::Range;

/// Mapping a position walks from the nearest checkpoint, so this bounds its cost.
const CHECKPOINT_BYTES: usize = 1024;

pub(crate) fn is_blank(byte: u8) -> bool {
    byte == b' ' || byte == b'\t'
}

/// Appends the canonical form of `raw`, which must not begin or end inside a run of blanks.
pub(crate) fn append(raw: &[u8], strict_whitespace: bool, out: &mut Vec<u8>) {
    let mut from = 0;
    for at in memchr::memchr_iter(b'\r', raw) {
        if raw.get(at + 1) == Some(&b'\n') {
            append_blanks(&raw[from..at], strict_whitespace, out);
            from = at + 1;
        }
    }
    append_blanks(&raw[from..], strict_whitespace, out);
}

fn append_blanks(raw: &[u8], strict_whitespace: bool, out: &mut Vec<u8>) {
    let start = out.len();
    out.extend_from_slice(raw);
    if strict_whitespace {
        return;
    }
    // Blanks come too irregularly for a branch predictor, so every byte is written.
    let target = &mut out[start..];
    let (mut length, mut after_blank) = (0, false);
    for &byte in raw {
        let blank = is_blank(byte);
        target[length] = if blank { b' ' } else { byte };
        length += usize::from(!(blank & after_blank));
        after_blank = blank;
    }
    out.truncate(start + length);
}

/// A canonical text that can map its positions to and from the original.
pub(crate) struct Canonical<'a> {
    raw: &'a [u8],
    strict_whitespace: bool,
    pub text: Vec<u8>,
    /// Pairs of an original and a canonical position, ascending.
    checkpoints: Vec<(usize, usize)>,
}

impl<'a> Canonical<'a> {
    pub fn new(raw: &'a [u8], strict_whitespace: bool) -> Self {
        let mut text = Vec::with_capacity(raw.len());
        let mut checkpoints = vec![(0, 0)];
        let mut start = 0;
        while start < raw.len() {
            let mut end = raw.len().min(start + CHECKPOINT_BYTES);
            while raw
                .get(end)
                .is_some_and(|&byte| is_blank(byte) || byte == b'\n')
            {
                end += 1;
            }
            append(&raw[start..end], strict_whitespace, &mut text);
            checkpoints.push((end, text.len()));
            start = end;
        }
        Canonical {
            raw,
            strict_whitespace,
            text,
            checkpoints,
        }
    }

    pub fn original(&self, range: Range<usize>) -> Range<usize> {
        let map = |position| self.walk(|(_, canonical)| canonical >= position).0;
        map(range.start)..map(range.end)
    }

    pub fn position_of(&self, original: usize) -> usize {
        self.walk(|(raw, _)| raw >= original).1
    }

    /// The first pair of corresponding positions for which `reached` holds.
    fn walk(&self, reached: impl Fn((usize, usize)) -> bool) -> (usize, usize) {
        let after = self.checkpoints.partition_point(|&pair| !reached(pair));
        let (mut raw, mut canonical) = self.checkpoints[after.saturating_sub(1)];
        while !reached((raw, canonical)) {
            raw += match &self.raw[raw..] {
                [b'\r', b'\n', ..] => 2,
                rest @ [b' ' | b'\t', ..] if !self.strict_whitespace => {
                    rest.iter().take_while(|&&byte| is_blank(byte)).count()
                }
                _ => 1,
            };
            canonical += 1;
        }
        (raw, canonical)
    }
}
