//! Walks a text line by line without allocating.

use std::ops::Range;

#[derive(Clone, Copy)]
pub(crate) struct Line {
    pub start: usize,
    /// The first byte that is not blank, or `end`.
    pub content: usize,
    /// Before the line ending.
    pub end: usize,
    /// After the line ending.
    pub next: usize,
}

impl Line {
    /// The line that begins at `start`.
    pub fn at(text: &[u8], start: usize) -> Line {
        let (mut end, next) = match memchr::memchr(b'\n', &text[start..]) {
            Some(length) => (start + length, start + length + 1),
            None => (text.len(), text.len()),
        };
        if end > start && text[end - 1] == b'\r' {
            end -= 1;
        }
        let content = skip(&text[..end], start, is_blank);
        Line {
            start,
            content,
            end,
            next,
        }
    }

    pub fn trimmed<'a>(&self, text: &'a [u8]) -> &'a [u8] {
        &text[self.content..self.end]
    }

    pub fn is_blank(&self) -> bool {
        self.content == self.end
    }

    /// Indentation as YAML measures it, in spaces.
    pub fn indent(&self, text: &[u8]) -> usize {
        skip(text, self.start, |byte| byte == b' ') - self.start
    }
}

/// The whole lines that `range` touches.
pub(crate) fn lines(text: &[u8], range: Range<usize>) -> impl Iterator<Item = Line> {
    let end = range.end.min(text.len());
    let mut start = line_start(text, range.start.min(end));
    std::iter::from_fn(move || {
        let line = (start < end).then(|| Line::at(text, start))?;
        start = line.next;
        Some(line)
    })
}

/// The line that holds `offset`, without its line ending.
pub fn line_at(text: &[u8], offset: usize) -> Range<usize> {
    let line = Line::at(text, line_start(text, offset.min(text.len())));
    line.start..line.end
}

/// The ending that new lines get: that of the first line.
pub fn line_ending(text: &[u8]) -> &'static str {
    match &text[line_at(text, 0).end..] {
        [b'\r', b'\n', ..] => "\r\n",
        _ => "\n",
    }
}

fn line_start(text: &[u8], offset: usize) -> usize {
    memchr::memrchr(b'\n', &text[..offset]).map_or(0, |newline| newline + 1)
}

pub(crate) fn is_blank(byte: u8) -> bool {
    byte == b' ' || byte == b'\t'
}

/// The first offset from `from` on whose byte `accept` rejects, or the end.
#[inline]
pub(crate) fn skip(text: &[u8], mut from: usize, accept: impl Fn(u8) -> bool) -> usize {
    while from < text.len() && accept(text[from]) {
        from += 1;
    }
    from
}

/// The start of the run of accepted bytes that ends at `from`.
#[inline]
pub(crate) fn skip_back(text: &[u8], mut from: usize, accept: impl Fn(u8) -> bool) -> usize {
    while from > 0 && accept(text[from - 1]) {
        from -= 1;
    }
    from
}
