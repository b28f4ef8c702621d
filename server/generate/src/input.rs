//! All that a generator works from: the test's lines, its flags, and each run's output.

use std::ops::Range;

use bytes::Bytes;
use wavecheck_memo::Digest;
use wavecheck_testfile::Language;

use crate::{
    args::UtcArgs,
    check::Check,
    dialect::Dialect,
    line::{Line, lines},
    memo::Memo,
    run::Run,
};

pub(crate) struct Input<'a> {
    pub text: &'a Bytes,
    /// The part of `text` between the notes at the top and the list of unused prefixes.
    pub range: Range<usize>,
    pub language: Language,
    pub dialect: Dialect,
    /// The flags at the top of the test.
    pub args: &'a UtcArgs,
    /// Each line of flags below the note, by its start, with all the flags that hold from there on.
    pub regions: &'a [(usize, UtcArgs)],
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
    /// A digest of all of the above but `text`, `outputs` and offsets, for keys in `memo`.
    pub key: Digest,
}

impl<'a> Input<'a> {
    /// The lines in `range` that the script reads. Where `args_at(line.start).disabled`, it copies them.
    pub fn lines(&self, range: Range<usize>) -> impl Iterator<Item = Line<'a>> + use<'a> {
        let discarded = self.discarded;
        lines(self.text, range).filter(move |line| !discarded.contains(&line.start))
    }

    pub fn args_at(&self, offset: usize) -> &'a UtcArgs {
        args_at(self.args, self.regions, offset)
    }

    /// The check on this line, if the generator owns its prefix.
    pub fn check<'line>(&self, line: &'line [u8]) -> Option<Check<'line>> {
        Check::parse(line, self.prefixes, !self.dialect.reads_suffixed_prefixes)
    }

    /// A key for work on the lines in `range`, wherever they lie in the test.
    pub fn key_of(&self, range: Range<usize>) -> Digest {
        let region = Digest::of(&regions_begun(self.regions, range.start));
        self.key
            .and(region)
            .and(Digest::of_bytes(&self.text[range]))
    }
}

/// The flags that hold at `offset`, given those at the `top` of the test.
pub(crate) fn args_at<'a>(
    top: &'a UtcArgs,
    regions: &'a [(usize, UtcArgs)],
    offset: usize,
) -> &'a UtcArgs {
    regions[..regions_begun(regions, offset)]
        .last()
        .map_or(top, |(_, args)| args)
}

fn regions_begun(regions: &[(usize, UtcArgs)], offset: usize) -> usize {
    regions.partition_point(|(start, _)| *start <= offset)
}
