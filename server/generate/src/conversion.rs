//! Removes a hand-written test's checks to make way for generated ones, and puts back those that are not replaced.

use std::{collections::BTreeMap, ops::Range};

use bstr::ByteSlice;
use bytes::Bytes;
use rustc_hash::FxHashMap;
use wavecheck_filecheck::{DirectiveKind, Match};
use wavecheck_script::{Edit, OffsetMap};
use wavecheck_testfile::{Directive, Suffix, TestFile, line_ending};

use crate::{
    check::comment_text,
    edits,
    line::{line_at, lines},
    memo::Memo,
    outcome::{LeftAlone, Reason},
    safety::FileCheckRun,
};

/// Deletes each directive of these prefixes, with its line or the comment in which it ends a line of code.
pub(crate) fn removal_of_checks(file: &TestFile, prefixes: &[String]) -> Vec<Edit> {
    let text = file.text();
    let mut edits: Vec<Edit> = Vec::new();
    for directive in file.directives(0..text.len()) {
        let prefix = &text[directive.prefix.clone()];
        if !prefixes.iter().any(|own| own.as_bytes() == prefix) {
            continue;
        }
        let line = line_at(text, directive.range.start);
        if comment_text(line.text).is_none() {
            let before = &text[line.start..directive.range.start];
            let code = before[..before
                .rfind_byteset(";#")
                .or(before.rfind("//"))
                .unwrap_or(before.len())]
                .trim_ascii_end();
            edits.push(Edit::delete(line.start + code.len()..line.range().end));
            continue;
        }
        let adjoining = edits.pop_if(|edit| edit.range.end == line.start);
        let start = adjoining.map_or(line.start, |edit| edit.range.start);
        // A blank line that only set these checks apart would double the one above them.
        let follows_blank = start > 0 && line_at(text, start - 1).text.is_empty();
        let blank = lines(text, line.end..text.len())
            .next()
            .filter(|next| follows_blank && next.text.is_empty());
        edits.push(Edit::delete(start..blank.unwrap_or(line).end));
    }
    edits
}

/// A hand-written test, and the means to match its checks.
pub(crate) struct Conversion<'a> {
    pub file: &'a TestFile,
    /// Those whose checks were removed.
    pub prefixes: &'a [String],
    pub runs: Vec<&'a FileCheckRun>,
    /// One for each of the plan's requests.
    pub outputs: &'a [Bytes],
    pub memo: &'a Memo,
    /// The test's filters drop lines within functions, and hand-written checks of those go too.
    pub is_filtered: bool,
}

/// A hand-written check of something that no generated check covers, such as metadata.
pub(crate) struct Kept {
    /// The directive, in the hand-written test.
    range: Range<usize>,
    /// It did not match there.
    failed: bool,
    /// Puts it into the generated test.
    pub insertion: Edit,
}

/// Where in the generated test a check may stand, so as to match after the generated checks above it and before those below.
type Gap = Range<usize>;

impl Conversion<'_> {
    /// The checks to put back into `generated`, in order.
    pub fn kept_checks(&self, generated: &TestFile) -> Result<Vec<Kept>, LeftAlone> {
        let (old, new) = (self.file.text(), generated.text());
        let mut gaps: BTreeMap<usize, (Directive, Gap, bool)> = BTreeMap::new();
        for run in &self.runs {
            let output = run.output(old, self.outputs);
            let is_positive = |found: &Match| found.directive.kind != DirectiveKind::Not;
            // Offsets in llvm-mc's messages depend on the numbers of the test's lines, so matches are compared by line.
            let [old_ends, new_ends]: [Vec<usize>; 2] = [&output, &run.output(new, self.outputs)]
                .map(|output| memchr::memchr_iter(b'\n', output).collect());
            let number = |ends: &[usize], offset| ends.partition_point(|&end| end < offset);
            let last_byte =
                |found: &Match| found.input.end.saturating_sub(1).max(found.input.start);
            let mut covered = run.matches(new, self.outputs, self.memo);
            covered.retain(is_positive);
            let matches = run.matches(old, self.outputs, self.memo);
            let matches: FxHashMap<usize, &Match> = matches
                .iter()
                .map(|found| (found.directive.range.start, found))
                .collect();
            let enabled = &self.file.script().runs()[run.run.0].prefixes;
            let is_removed = |directive: &Directive| {
                let prefix = old[directive.prefix.clone()].to_str_lossy();
                self.prefixes.iter().any(|own| *own == prefix)
                    && enabled.iter().any(|own| own.name == prefix)
            };

            // The number of generated checks that match up to the last hand-written one, and whether that is kept.
            let (mut above, mut follows_kept) = (0, false);
            for directive in self.file.directives(0..old.len()).filter(is_removed) {
                let found = matches.get(&directive.range.start);
                let place =
                    found.filter(|found| is_positive(found) && directive.suffix != Suffix::Empty);
                let is_kept = match place {
                    Some(found) => {
                        let (line, at) = (
                            line_at(&output, last_byte(found)),
                            number(&old_ends, last_byte(found)),
                        );
                        above = covered
                            .partition_point(|other| number(&new_ends, other.input.start) <= at);
                        let is_covered =
                            above > 0 && number(&new_ends, last_byte(&covered[above - 1])) >= at;
                        // The MIR generator leaves out these headings, which only mark where a body starts.
                        let is_heading = ["body:", "bb."]
                            .iter()
                            .any(|heading| line.text.trim_ascii_start().starts_with_str(heading));
                        follows_kept = !is_covered && !is_heading;
                        follows_kept
                    }
                    // What a check without a match is about can only be told from its text and its neighbour.
                    None if directive.suffix == Suffix::Label => {
                        follows_kept = false;
                        false
                    }
                    None => {
                        follows_kept || is_about_no_instruction(&old[directive.pattern.clone()])
                    }
                };
                if !is_kept {
                    continue;
                }
                let item = |found: &Match| {
                    let line = line_at(new, found.directive.range.start);
                    generated
                        .function_at(line.start)
                        .map_or(line.start..line.end, |function| function.range())
                };
                let start = above
                    .checked_sub(1)
                    .map_or(0, |index| item(&covered[index]).end);
                let end = covered
                    .get(above)
                    .map_or(new.len(), |found| item(found).start);
                let end = match place {
                    _ if start <= end => end,
                    None => start,
                    Some(_) if !self.is_filtered => {
                        return Err(self.left_alone(&directive.range, Reason::NotReplaced));
                    }
                    Some(_) => continue,
                };
                gaps.entry(directive.range.start).or_insert((
                    directive,
                    start..end,
                    found.is_none(),
                ));
            }
        }

        let offsets = OffsetMap::new(&edits::between(old, new));
        let keep = |(directive, gap, failed): (Directive, Gap, bool)| {
            let stood_at = offsets.forward(line_at(old, directive.range.start).start);
            let stays = (gap.start..=gap.end).contains(&stood_at)
                && generated
                    .function_at(stood_at)
                    .is_none_or(|function| function.range().start == stood_at);
            // Above the first function stand the note and the RUN lines.
            let at = if stays {
                stood_at
            } else if gap.start == 0 {
                gap.end
            } else {
                gap.start
            };
            let marker = generated.language().comment_marker();
            let line = [
                marker.as_bytes(),
                b" ",
                &old[directive.range.clone()],
                line_ending(old).as_bytes(),
            ];
            Kept {
                range: directive.range,
                failed,
                insertion: Edit::insert(at, line.concat()),
            }
        };
        Ok(gaps.into_values().map(keep).collect())
    }

    /// Makes sure that `converted` has all of the `kept` checks, and fails at none that matched before.
    pub fn verify(&self, kept: &[Kept], converted: &Bytes) -> Result<(), LeftAlone> {
        let text_of = |kept: &Kept| &self.file.text()[kept.range.clone()];
        let mut present: FxHashMap<&[u8], usize> = FxHashMap::default();
        for comment in converted.lines().filter_map(comment_text) {
            *present.entry(comment.trim_ascii_end()).or_default() += 1;
        }
        for kept in kept {
            let count = present.entry(text_of(kept)).or_default();
            *count = count
                .checked_sub(1)
                .ok_or_else(|| self.left_alone(&kept.range, Reason::LooksGenerated))?;
        }
        for run in &self.runs {
            let report = run.check(converted, self.outputs, self.memo);
            let errors = report
                .errors
                .iter()
                .filter_map(|error| Some((error.range.clone()?, error.message.clone())));
            let failures = report
                .failures
                .iter()
                .map(|failure| (failure.directive.range.clone(), failure.message()));
            for (range, message) in errors.chain(failures) {
                let line = line_at(converted, range.start).text;
                let same = kept.iter().find(|kept| line.ends_with(text_of(kept)));
                let failed_before = same.map_or_else(
                    || kept.iter().any(|kept| kept.failed) || self.file.text().contains_str(line),
                    |kept| kept.failed,
                );
                if let (false, Some(kept)) = (failed_before, same.or(kept.first())) {
                    return Err(self.left_alone(&kept.range, Reason::HandWritten { message }));
                }
            }
        }
        Ok(())
    }

    fn left_alone(&self, directive: &Range<usize>, reason: Reason) -> LeftAlone {
        LeftAlone {
            function: None,
            range: line_at(self.file.text(), directive.start).range(),
            reason,
        }
    }
}

/// Whether a pattern reads like an assembler directive, a comment, a field of metadata or a definition in IR.
fn is_about_no_instruction(pattern: &[u8]) -> bool {
    let is_label = |word: &[u8]| word.starts_with(b".LBB") || word.starts_with(b"; %bb.");
    let starts = [".", ";", "!", "@", "attributes ", "declare "];
    let is_field = pattern.split_once_str(": ").is_some_and(|(key, _)| {
        key != b"name"
            && key
                .iter()
                .all(|byte| byte.is_ascii_alphanumeric() || *byte == b'_')
    });
    !is_label(pattern) && (is_field || starts.iter().any(|start| pattern.starts_with_str(start)))
}
