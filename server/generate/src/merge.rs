//! Resolves the merge conflicts that regeneration makes moot: those that lie only in generated checks, and those
//! that come of each side adding functions in the same place.

use std::{collections::BTreeSet, ops::Range};

use bstr::{BString, ByteSlice};
use rustc_hash::FxHashSet;
use wavecheck_script::{Edit, OffsetMap, apply, compose};
use wavecheck_testfile::{Item, ItemKind, TestFile};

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
    /// The common ancestor's lines, which git writes in the styles `diff3` and `zdiff3`.
    base: Range<usize>,
}

/// How to keep the functions that only one side has.
pub struct BothSides {
    /// After these the test is to be regenerated, as they take our side in generated checks.
    pub edits: Vec<Edit>,
    pub functions: Vec<BString>,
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

/// `None` unless the sides differ in nothing but generated checks and whole definitions that only one of them has.
///
/// git trims what the ends of two new functions have in common, and pairs their equal lines, so the conflicts seldom
/// hold whole functions. This compares the two complete tests instead.
pub fn keep_both_sides(file: &TestFile) -> Option<BothSides> {
    let text = file.text();
    let conflicts = conflicts(text);
    if conflicts.is_empty() || conflicts.iter().any(|conflict| conflict.sides.is_none()) {
        return None;
    }
    let [ours, theirs] = [0, 1].map(|side| Side::new(file, &conflicts, side));
    let (our_own, their_own) = (ours.own_items(&theirs), theirs.own_items(&ours));
    let own = our_own.iter().chain(&their_own).map(|(item, _)| item);
    let mut functions: Vec<BString> = Vec::new();
    for function in own.filter(|item| item.is_function()) {
        let name = BString::from(&*function.name());
        functions.extend((!functions.contains(&name)).then_some(name));
    }
    // A function that the ancestor had was deleted or renamed by a side that lacks it.
    let ancestor: Vec<Edit> = (conflicts.iter())
        .map(|it| Edit::replace(it.whole.clone(), &text[it.base.clone()]))
        .collect();
    let ancestor = TestFile::parse(apply(text, &ancestor).into(), file.language());
    let is_on_both_sides = |function: &Item| {
        let has = |side: &Side| side.file.functions().any(|it| it.name() == function.name());
        has(&ours) && has(&theirs)
    };
    let has_ancestor = conflicts.iter().all(|conflict| conflict.base.start > 0);
    if functions.is_empty()
        || has_ancestor && !ancestor.functions().all(is_on_both_sides)
        || ours.shared_lines(&our_own) != theirs.shared_lines(&their_own)
    {
        return None;
    }

    // Each of theirs goes below ours, above the first item that both have below it.
    let (our_text, mut insertions) = (ours.file.text(), Vec::<Edit>::new());
    let shared_before = |side: &Side, own: &[(&Item, Range<usize>)], item: &Item| {
        let start = item.range().start;
        (side.file.items()).partition_point(|it| it.range().start < start)
            - own.partition_point(|(it, _)| it.range().start < start)
    };
    for (item, lines) in &their_own {
        let place = shared_before(&theirs, &their_own, item);
        let is_above = |it: &&Item| {
            let is_own = our_own.iter().any(|(own, _)| own.range() == it.range());
            shared_before(&ours, &our_own, it) < place + usize::from(is_own)
        };
        let above = ours.file.items().iter().take_while(is_above).last();
        let at = above.map_or(lines.start, |above| above.range().end);
        if !our_text.get(..at)?.ends_with(b"\n") {
            return None;
        }
        let lines = &theirs.file.text()[lines.clone()];
        match insertions.last_mut().filter(|last| last.range.start == at) {
            Some(last) => last.text.extend(lines),
            None => insertions.push(Edit::insert(at, lines)),
        }
    }
    let edits = compose(&ours.edits, our_text, &insertions);
    Some(BothSides { edits, functions })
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
        let mut ancestor = 0..0;
        let sides = close.filter(|_| !is_nested).and_then(|close| {
            let middle = marker(open.end..close.start, "=======")?;
            let base = marker(open.end..middle.start, "|||||||");
            ancestor = base.map_or(0..0, |base| base.end..middle.start);
            Some([
                open.end..base.unwrap_or(middle).start,
                middle.end..close.start,
            ])
        });
        conflicts.push(Marked {
            whole: open.start..from,
            sides,
            base: ancestor,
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
        self.written_in(start..start + edit.text.len()).collect()
    }

    /// The named items that `other` lacks, each with its lines: those from the end of the item above it, but for
    /// any paragraphs that both sides have before the conflict.
    fn own_items(&self, other: &Side) -> Vec<(&Item, Range<usize>)> {
        let identity = |item: &Item| (item.kind(), item.name().into_owned());
        let others: FxHashSet<_> = other.file.items().iter().map(identity).collect();
        let (text, mut above, mut own) = (self.file.text(), 0, Vec::new());
        for item in self.file.items() {
            let (start, range) = (
                std::mem::replace(&mut above, item.range().end),
                item.range(),
            );
            let is_module_wide = matches!(item.kind(), ItemKind::Target | ItemKind::Other);
            if item.name().is_empty() || is_module_wide || others.contains(&identity(item)) {
                continue;
            }
            let mut conflicts = self.edits.iter().map(|edit| {
                let start = self.offsets.forward(edit.range.start);
                start..start + edit.text.len()
            });
            let conflict = conflicts.find(|conflict| conflict.end > start);
            let shared = start..conflict.map_or(start, |it| it.start.clamp(start, range.start));
            let blank = lines(text, shared).filter(|line| line.text.trim().is_empty());
            own.push((item, blank.last().map_or(start, |it| it.start)..range.end));
        }
        own
    }

    /// What is written by hand outside the `own` items, without blank lines.
    fn shared_lines(&self, own: &[(&Item, Range<usize>)]) -> Vec<&[u8]> {
        let starts = [0].into_iter().chain(own.iter().map(|(_, it)| it.end));
        let ends = (own.iter().map(|(_, it)| it.start)).chain([self.file.text().len()]);
        let lines = starts
            .zip(ends)
            .flat_map(|(start, end)| self.written_in(start..end));
        lines.filter(|line| !line.trim().is_empty()).collect()
    }

    fn written_in(&self, range: Range<usize>) -> impl Iterator<Item = &[u8]> {
        let is_separator = |line: &[u8]| {
            !self.generated.is_empty() && matches!(line.trim_ascii_start(), b";" | b";.")
        };
        lines(self.file.text(), range)
            .filter(move |line| !self.generated.contains(&line.start) && !is_separator(line.text))
            .map(|line| line.text)
    }
}
