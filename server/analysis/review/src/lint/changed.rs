//! Confines findings to the lines that differ from an earlier version of the test.

use std::ops::Range;
use std::time::{Duration, Instant};

use bstr::ByteSlice;
use rustc_hash::FxHashSet;
use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};
use wavecheck_check::Severity;
use wavecheck_testfile::{TestFile, line_at};

use super::Finding;

/// After this long the comparison settles for a coarser answer, which only calls more lines changed.
const PATIENCE: Duration = Duration::from_secs(1);

#[derive(Clone, Debug)]
pub struct Since {
    pub earlier: TestFile,
    /// Warnings are reported wherever they are.
    pub spares_warnings: bool,
}

impl Since {
    pub(super) fn confine(&self, file: &TestFile, findings: &mut Vec<Finding>) {
        let is_spared = |finding: &Finding| {
            self.spares_warnings && finding.diagnostic.severity != Severity::Hint
        };
        if findings.iter().all(is_spared) {
            return;
        }
        let changed = changed_lines(&self.earlier, file);
        // A RUN line is one thing, however many lines it is continued over.
        let line_of = |range: &Range<usize>| {
            let runs = file.script().runs();
            let run = runs.get(runs.partition_point(|run| run.range.end < range.start));
            let range = run
                .map(|run| &run.range)
                .filter(|run| run.start <= range.start)
                .unwrap_or(range);
            line_at(file.text(), range.start).start
                ..line_at(file.text(), range.end.saturating_sub(1).max(range.start)).end
        };
        let is_changed = |range: &Range<usize>| {
            let lines = line_of(range);
            changed
                .get(changed.partition_point(|&start| start < lines.start))
                .is_some_and(|&start| start <= lines.end)
        };
        findings.retain_mut(|finding| {
            if is_spared(finding) {
                return true;
            }
            let (kept, dropped): (Vec<_>, Vec<_>) = finding.places().cloned().partition(is_changed);
            let Some(first) = kept.first() else {
                return false;
            };
            // An edit elsewhere, such as a new `REQUIRES:` line, belongs to the whole finding and stays.
            let dropped: FxHashSet<usize> =
                dropped.iter().map(|place| line_of(place).start).collect();
            finding.retain_edits(|edit| {
                !dropped.contains(&line_of(&edit.range).start) || edit.text.ends_with(b"\n")
            });
            finding.diagnostic.range = first.clone();
            finding
                .diagnostic
                .related
                .retain(|(place, _)| place != first && is_changed(place));
            true
        });
    }
}

/// Where each line of `new` starts that is new or differs, in order.
fn changed_lines(old: &TestFile, new: &TestFile) -> Vec<usize> {
    // Most items of a large test are as they were, and leaving them out keeps an edit cheap.
    let lines_not_in = |file: &TestFile, other: &TestFile| -> Vec<Range<usize>> {
        let known: FxHashSet<&[u8]> = parts(other).map(|part| &other.text()[part]).collect();
        let own = parts(file).filter(|part| !known.contains(&file.text()[part.clone()]));
        own.flat_map(|part| {
            file.text()[part.clone()]
                .lines_with_terminator()
                .scan(part.start, |start, line| {
                    *start += line.len();
                    Some(*start - line.len()..*start - line.len() + line.trim_end().len())
                })
        })
        .collect()
    };
    let (before, after) = (lines_not_in(old, new), lines_not_in(new, old));
    let operations = capture_diff_slices_deadline(
        Algorithm::Patience,
        &before
            .iter()
            .map(|line| &old.text()[line.clone()])
            .collect::<Vec<_>>(),
        &after
            .iter()
            .map(|line| &new.text()[line.clone()])
            .collect::<Vec<_>>(),
        Some(Instant::now() + PATIENCE),
    );
    let changes = operations
        .iter()
        .filter(|operation| operation.tag() != DiffTag::Equal);
    changes
        .flat_map(|change| &after[change.new_range()])
        .map(|line| line.start)
        .collect()
}

/// Each item with the comments above it, and then what follows the last.
fn parts(file: &TestFile) -> impl Iterator<Item = Range<usize>> {
    let ends = file
        .items()
        .iter()
        .map(|item| item.range().end)
        .chain([file.text().len()]);
    ends.scan(0, |start, end| Some(std::mem::replace(start, end)..end))
}
