//! What may become of one section: the script's lines with nothing lost, or a reason to leave it.

use std::sync::Arc;

use bstr::{BString, ByteSlice};
use rustc_hash::FxHashMap;
use wavecheck_memo::Digest;
use wavecheck_testfile::line_ending;

use super::{
    authorship::{self, OldLine},
    misreading::misread_word,
    restore::restore,
};
use crate::{
    check::{Check, Suffix},
    draft::Section,
    edits,
    generator::Generator,
    input::Input,
    line::lines,
    outcome::Change,
};

pub(crate) struct Revision {
    /// Its ranges count from the section's start.
    pub change: Change,
    /// The hand-written checks among the new lines.
    pub hand_written: Vec<BString>,
    /// The runs, as indices into the generator's, that would lose their checks.
    pub runs_losing_checks: Vec<usize>,
    /// A word in one of the new checks that would be read as a directive of its own.
    pub misread: Option<String>,
    /// A hand-written check that would pass for a generated one among the new lines, and so be deleted next time.
    pub looks_generated: Option<BString>,
}

impl Revision {
    /// The `new` lines as they are, whatever that loses.
    pub fn plain(input: &Input, old: &[u8], new: &[u8]) -> Revision {
        let edits = if old == new {
            Vec::new()
        } else {
            edits::of_lines(old, new, line_ending(input.text).as_bytes())
        };
        Revision {
            change: Change::new(old, edits, input.prefixes),
            hand_written: Vec::new(),
            runs_losing_checks: Vec::new(),
            misread: None,
            looks_generated: None,
        }
    }

    /// The `new` lines with the hand-written checks of the section put back.
    pub fn guarded(
        input: &Input,
        generator: Generator,
        section: &Section,
        new: &[u8],
        without_functions: &[usize],
    ) -> Arc<Revision> {
        let context = (
            without_functions,
            &section.coverage,
            section.function.is_some(),
            line_ending(input.text).as_bytes(),
        );
        let key = input
            .key_of(section.old.clone())
            .and(Digest::of_bytes(new))
            .and(Digest::of(&context));
        input.memo.get(key, || {
            let old = &input.text[section.old.clone()];

            let before = input.lines(section.old.clone());
            let before = authorship::read(input, generator, section, before, without_functions);
            let hand_written: Vec<BString> = before
                .iter()
                .filter(|old| old.is_hand_written)
                .map(|old| old.line.text.into())
                .collect();
            let restored = (!hand_written.is_empty()).then(|| restore(input, &before, new));
            let looks_generated = restored.as_deref().and_then(|restored| {
                let after = lines(restored, 0..restored.len());
                let after = authorship::read(input, generator, section, after, without_functions);
                first_lost(&hand_written, &after, &restore(input, &after, new))
            });
            let generated: Vec<Check> = before.iter().filter_map(|old| old.generated()).collect();
            let runs_losing_checks = (0..input.runs.len())
                .filter(|&run| loses_checks(input, section, run, &generated, new))
                .collect();
            Revision {
                hand_written,
                runs_losing_checks,
                looks_generated,
                misread: misread_word(input, old, new),
                ..Revision::plain(input, old, restored.as_deref().unwrap_or(new))
            }
        })
    }
}

/// The first of the `hand_written` lines that occurs less often in `next` than in `after`.
fn first_lost(hand_written: &[BString], after: &[OldLine], next: &[u8]) -> Option<BString> {
    let mut surplus: FxHashMap<&[u8], isize> = hand_written
        .iter()
        .map(|line| (line.as_slice(), 0))
        .collect();
    let counted = after.iter().map(|old| (old.line.text, 1));
    for (line, step) in counted.chain(next.lines().map(|line| (line, -1))) {
        surplus.entry(line).and_modify(|count| *count += step);
    }
    let is_lost = |line: &&BString| surplus[line.as_slice()] > 0;
    hand_written.iter().find(is_lost).cloned()
}

fn loses_checks(input: &Input, section: &Section, run: usize, old: &[Check], new: &[u8]) -> bool {
    let prefixes = &input.runs[run].prefixes;
    let is_own = |check: &Check| prefixes.contains(&check.prefix);
    if section.function.is_some() {
        return !section
            .coverage
            .written
            .iter()
            .any(|prefix| prefixes.contains(prefix))
            && !section.coverage.silent.contains(&run)
            && old.iter().any(is_own);
    }
    // Checks at the end of a test are those of many functions, each under a label.
    let is_label = |check: &Check| is_own(check) && check.suffix == Suffix::Label;
    section.coverage.unchecked.contains(&run)
        && new
            .lines()
            .filter_map(|line| input.check(line))
            .filter(is_label)
            .count()
            < old.iter().copied().filter(is_label).count()
}
