//! Resolves the merge conflicts that regeneration makes moot: those that lie only in generated checks.

use std::{collections::BTreeSet, ops::Range};

use wavecheck_script::{Edit, OffsetMap, apply};
use wavecheck_testfile::TestFile;

use crate::{
    line::{lines, lines_with},
    options::Options,
    plan::Plan,
};

/// One conflict as git writes it.
struct Marked {
    /// With the markers.
    whole: Range<usize>,
    /// Ours and theirs. `None` if a marker is missing.
    sides: Option<[Range<usize>; 2]>,
}

/// Edits that take our side of every conflict, after which the test is to be regenerated; none if
/// there is no conflict. If the sides of any differ in more than generated checks, their ranges.
pub fn resolve_conflicts(file: &TestFile) -> Result<Vec<Edit>, Vec<Range<usize>>> {
    let text = file.text();
    let conflicts = conflicts(text);
    if conflicts.is_empty() {
        return Ok(Vec::new());
    }
    let [ours, theirs] = [0, 1].map(|side| Side::new(file, &conflicts, side));
    let is_real = |&index: &usize| {
        conflicts[index].sides.is_none()
            || ours.written_by_hand(index) != theirs.written_by_hand(index)
    };
    let real: Vec<_> = (0..conflicts.len())
        .filter(is_real)
        .map(|index| conflicts[index].whole.clone())
        .collect();
    if real.is_empty() {
        Ok(ours.edits)
    } else {
        Err(real)
    }
}

fn conflicts(text: &[u8]) -> Vec<Marked> {
    let marker = |range, marker| {
        let is_marker = |rest: &[u8]| matches!(rest, [] | [b' ', ..]);
        lines_with(text, range, marker).find(|line| {
            line.text
                .strip_prefix(marker.as_bytes())
                .is_some_and(is_marker)
        })
    };
    let mut conflicts = Vec::new();
    let mut from = 0;
    while let Some(open) = marker(from..text.len(), "<<<<<<<") {
        let close = marker(open.end..text.len(), ">>>>>>>");
        from = close.map_or(text.len(), |close| close.end);
        let is_nested = marker(open.end..from, "<<<<<<<").is_some();
        let sides = close.filter(|_| !is_nested).and_then(|close| {
            let middle = marker(open.end..close.start, "=======")?;
            let base = marker(open.end..middle.start, "|||||||");
            Some([
                open.end..base.unwrap_or(middle).start,
                middle.end..close.start,
            ])
        });
        conflicts.push(Marked {
            whole: open.start..from,
            sides,
        });
    }
    conflicts
}

/// The test with one side taken in every conflict.
struct Side {
    /// One for each conflict.
    edits: Vec<Edit>,
    offsets: OffsetMap,
    file: TestFile,
    generated: BTreeSet<usize>,
}

impl Side {
    fn new(file: &TestFile, conflicts: &[Marked], side: usize) -> Side {
        let text = file.text();
        let take = |conflict: &Marked| {
            let kept = conflict
                .sides
                .as_ref()
                .map_or(conflict.whole.clone(), |sides| sides[side].clone());
            Edit::replace(conflict.whole.clone(), &text[kept])
        };
        let edits: Vec<Edit> = conflicts.iter().map(take).collect();
        let file = TestFile::parse(apply(text, &edits).into(), file.language());
        let generated = Plan::new(&file, &Options::default())
            .map(|plan| plan.generated_lines())
            .unwrap_or_default();
        Side {
            offsets: OffsetMap::new(&edits),
            edits,
            file,
            generated,
        }
    }

    /// This side's lines in one conflict, without generated checks and their separators.
    fn written_by_hand(&self, conflict: usize) -> Vec<&[u8]> {
        let edit = &self.edits[conflict];
        let start = self.offsets.forward(edit.range.start);
        let is_separator = |line: &[u8]| {
            !self.generated.is_empty() && matches!(line.trim_ascii_start(), b";" | b";.")
        };
        let lines = lines(self.file.text(), start..start + edit.text.len());
        lines
            .filter(|line| !self.generated.contains(&line.start) && !is_separator(line.text))
            .map(|line| line.text)
            .collect()
    }
}
