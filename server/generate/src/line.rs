//! Reads and writes lines as the scripts do.

use std::ops::Range;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Line<'a> {
    /// Without its ending and trailing white space, which the scripts remove from every line.
    pub text: &'a [u8],
    pub start: usize,
    /// The start of the next line.
    pub end: usize,
}

impl Line<'_> {
    /// Where `text` lies.
    pub fn range(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }
}

/// The lines in `range`, which starts a line of `text`.
pub(crate) fn lines(text: &[u8], range: Range<usize>) -> impl Iterator<Item = Line<'_>> {
    let mut start = range.start;
    std::iter::from_fn(move || {
        let rest = text.get(start..range.end).filter(|rest| !rest.is_empty())?;
        let length = memchr::memchr(b'\n', rest).map_or(rest.len(), |at| at + 1);
        let line = Line {
            text: rest[..length].trim_ascii_end(),
            start,
            end: start + length,
        };
        start = line.end;
        Some(line)
    })
}

/// The line that holds the byte at `offset`.
pub(crate) fn line_at(text: &[u8], offset: usize) -> Line<'_> {
    let start = memchr::memrchr(b'\n', &text[..offset]).map_or(0, |at| at + 1);
    lines(text, start..text.len()).next().unwrap_or(Line {
        text: b"",
        start,
        end: start,
    })
}

/// The lines in `range` that contain `needle`, found without visiting the others.
pub(crate) fn lines_with<'a>(
    text: &'a [u8],
    range: Range<usize>,
    needle: &'a str,
) -> impl Iterator<Item = Line<'a>> {
    let finder = memchr::memmem::Finder::new(needle);
    let mut from = range.start;
    std::iter::from_fn(move || {
        let line = line_at(text, from + finder.find(text.get(from..range.end)?)?);
        from = line.end;
        Some(line)
    })
}

pub(crate) fn push_line(text: &mut Vec<u8>, parts: &[&[u8]]) {
    for part in parts {
        text.extend_from_slice(part);
    }
    text.push(b'\n');
}
