//! All that a generator works from: the test's lines, its settings, and each run's output.

use std::ops::Range;

use bytes::Bytes;

use crate::{
    check::Check,
    memo::{Key, Memo},
    release::Release,
    runs::Run,
    settings::Settings,
};

pub(crate) struct Input<'a> {
    pub text: &'a Bytes,
    /// The part of `text` between the notes at the top and the list of unused prefixes.
    pub range: Range<usize>,
    pub is_mir: bool,
    /// Write the script's bytes, even where they do harm.
    pub force: bool,
    pub release: Release,
    /// The settings at the top of the test.
    pub settings: &'a Settings,
    /// Each `UTC_ARGS:` line below the note, by its start, with the settings that hold from there on.
    pub regions: &'a [(usize, Settings)],
    /// The starts of lines within `range` that the script discards, such as an old note.
    pub discarded: &'a [usize],
    /// Every prefix of `runs`, once. Elsewhere a prefix is an index into this.
    pub prefixes: &'a [String],
    /// The prefixes of RUN lines that have none of `prefixes`, and so search the generator's lines too.
    pub foreign_prefixes: &'a [String],
    pub runs: &'a [Run],
    /// One for each of `runs`.
    pub outputs: &'a [Bytes],
    pub memo: &'a Memo,
    /// Stands for all of the above but `text`, `outputs` and offsets.
    pub key: Key,
}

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

impl<'a> Input<'a> {
    /// The lines in `range` that the script reads. Where `settings_at(line.start).disabled`, it copies them.
    pub fn lines(&self, range: Range<usize>) -> impl Iterator<Item = Line<'a>> + use<'a> {
        let discarded = self.discarded;
        lines(self.text, range).filter(move |line| !discarded.contains(&line.start))
    }

    pub fn settings_at(&self, offset: usize) -> &'a Settings {
        let passed = self.regions.partition_point(|(start, _)| *start <= offset);
        self.regions[..passed]
            .last()
            .map_or(self.settings, |(_, settings)| settings)
    }

    /// The check on this line, if the generator owns its prefix.
    pub fn check<'line>(&self, line: &'line [u8]) -> Option<Check<'line>> {
        Check::parse(line, self.prefixes, self.force)
    }

    /// A key for work on the lines in `range`, wherever they lie in the test.
    pub fn key_of(&self, range: Range<usize>) -> Key {
        let region = self
            .regions
            .partition_point(|(start, _)| *start <= range.start);
        let key = self.key.and(Key::of(&self.text[range]));
        if region == 0 {
            key
        } else {
            key.and(Key::of(&region.to_le_bytes()))
        }
    }
}
