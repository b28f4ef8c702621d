//! Finding lines, and the line most like a given text.

use std::ops::Range;

use memchr::{memchr, memrchr};

/// How far to look for a similar line. Every failure pays for this.
const SIMILARITY_WINDOW: usize = 32 * 1024;

pub(crate) fn start(text: &[u8], at: usize) -> usize {
    memrchr(b'\n', &text[..at]).map_or(0, |newline| newline + 1)
}

pub(crate) fn end(text: &[u8], at: usize) -> usize {
    memchr(b'\n', &text[at..]).map_or(text.len(), |length| at + length)
}

/// The line that holds `at`, without its line ending.
pub(crate) fn around(text: &[u8], at: usize) -> Range<usize> {
    let line = start(text, at)..end(text, at);
    line.start..line.end - usize::from(text[line.clone()].ends_with(b"\r"))
}

/// The start of the line after the one that holds `at`.
pub(crate) fn next(text: &[u8], at: usize) -> Option<usize> {
    memchr(b'\n', &text[at..]).map(|length| at + length + 1)
}

/// The number of line breaks in `text`, up to two. A lone CR is one, and so is LF CR.
pub(crate) fn breaks(mut text: &[u8]) -> usize {
    let mut count = 0;
    while count < 2
        && let Some(at) = text.iter().position(|&byte| byte == b'\n' || byte == b'\r')
    {
        count += 1;
        text = match &text[at..] {
            [b'\r', b'\n', rest @ ..] | [b'\n', b'\r', rest @ ..] => rest,
            other => &other[1..],
        };
    }
    count
}

/// A position in the line of `text[within]` that shares most pairs of adjacent bytes with
/// `wanted`, unless every line is mostly different.
pub(crate) fn most_similar(text: &[u8], within: Range<usize>, wanted: &[u8]) -> Option<usize> {
    let slot = |pair: &[u8]| (usize::from(pair[0]) * 67 + usize::from(pair[1])) % 4096;
    // For each pair in `wanted`: how often it occurs there, and how often in the current line.
    let mut tallies = vec![(0u8, 0u8); 4096];
    for pair in wanted.windows(2) {
        let tally = &mut tallies[slot(pair)].0;
        *tally = tally.saturating_add(1);
    }
    let window = &text[within.start..within.end.min(within.start + SIMILARITY_WINDOW)];
    let (mut best, mut best_percent) = (None, 30);
    let mut position = within.start;
    for line in window.split(|&byte| byte == b'\n') {
        let words = line.trim_ascii();
        let mut shared = 0;
        for pair in words.windows(2) {
            let (available, used) = &mut tallies[slot(pair)];
            if used < available {
                *used += 1;
                shared += 1;
            }
        }
        words.windows(2).for_each(|pair| tallies[slot(pair)].1 = 0);
        // Half is for how alike the two are, and half for how much of a short pattern is in a long line.
        let percent =
            100 * shared / (words.len() + wanted.len()).max(1) + 50 * shared / wanted.len().max(1);
        if percent > best_percent {
            (best, best_percent) = (Some(position), percent);
        }
        position += line.len() + 1;
    }
    best
}
