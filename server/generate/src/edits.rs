//! Reduces old and new lines to minimal edits, and tells which prefixes those touch.

use std::ops::Range;

use bstr::{BString, ByteSlice};
use imara_diff::{Algorithm, Diff, InternedInput};
use wavecheck_script::{Edit, apply};
use wavecheck_testfile::{TestFile, line_ending};

use crate::{
    check::{Check, Suffix},
    line::{line_at, lines},
    outcome::{Change, Stale},
};

/// The runs of items that differ, as ranges in `old` and in `new`.
pub(crate) fn hunks<T: Copy + Eq + std::hash::Hash>(
    old: &[T],
    new: &[T],
) -> Vec<(Range<usize>, Range<usize>)> {
    let mut input = InternedInput::default();
    input.update_before(old.iter().map(|item| Some(*item)));
    input.update_after(new.iter().map(|item| Some(*item)));
    let mut diff = Diff::compute(Algorithm::Myers, &input);
    diff.postprocess_no_heuristic(&input);
    let widened = |range: Range<u32>| range.start as usize..range.end as usize;
    diff.hunks()
        .map(|hunk| (widened(hunk.before), widened(hunk.after)))
        .collect()
}

/// Edits that give `old` the lines of `new`. A line that stays keeps its ending; others get `ending`.
pub(crate) fn of_lines(old: &[u8], new: &[u8], ending: &[u8]) -> Vec<Edit> {
    fn split(text: &[u8]) -> Vec<(&[u8], bool)> {
        text.lines()
            .zip(text.lines_with_terminator())
            .map(|(line, whole)| (line, whole.ends_with(b"\n")))
            .collect()
    }
    let starts: Vec<usize> = lines(old, 0..old.len())
        .map(|line| line.start)
        .chain([old.len()])
        .collect();
    let new = split(new);
    let edit = |(before, after): (Range<usize>, Range<usize>)| {
        let mut text = Vec::new();
        for &(line, ends) in &new[after] {
            text.extend_from_slice(line);
            text.extend_from_slice(if ends { ending } else { b"" });
        }
        Edit::replace(starts[before.start]..starts[before.end], text)
    };
    hunks(&split(old), &new).into_iter().map(edit).collect()
}

pub(crate) fn between(old: &[u8], new: &[u8]) -> Vec<Edit> {
    of_lines(old, new, line_ending(old).as_bytes())
}

fn shifted(range: &Range<usize>, offset: usize) -> Range<usize> {
    range.start + offset..range.end + offset
}

impl Change {
    /// The change that `edits` make to `old`, with ranges that count from the start of `old`.
    pub(crate) fn new(old: &[u8], edits: Vec<Edit>, prefixes: &[String]) -> Change {
        let stale = if edits.is_empty() {
            Vec::new()
        } else {
            stale(old, &edits, prefixes)
        };
        Change {
            function: None,
            range: 0..old.len(),
            edits,
            stale,
        }
    }

    /// The same for a text in which `old` starts at `offset`.
    pub(crate) fn at(mut self, offset: usize, function: Option<BString>) -> Change {
        let edits = self.edits.iter_mut().map(|edit| &mut edit.range);
        for range in edits
            .chain(self.stale.iter_mut().map(|stale| &mut stale.range))
            .chain([&mut self.range])
        {
            *range = shifted(range, offset);
        }
        Change { function, ..self }
    }
}

fn stale(old: &[u8], edits: &[Edit], prefixes: &[String]) -> Vec<Stale> {
    let parse = |line| Check::parse(line, prefixes, false);
    let new = apply(old, edits);
    let [before, after] = [old, &new].map(|text| {
        let mut checks: Vec<Vec<(Suffix, &[u8])>> = vec![Vec::new(); prefixes.len()];
        for check in text.lines().filter_map(parse) {
            checks[check.prefix].push((check.suffix, check.pattern));
        }
        checks
    });
    let mut places = vec![None; prefixes.len()];
    for edit in edits {
        let above = line_at(old, edit.range.start.saturating_sub(1));
        let removed = lines(old, edit.range.clone()).map(|line| (line.text, line));
        for (text, place) in removed.chain(edit.text.lines().map(|text| (text, above))) {
            if let Some(check) = parse(text) {
                places[check.prefix].get_or_insert(place.range());
            }
        }
    }
    let patterns = |checks: &[(Suffix, &[u8])]| {
        checks
            .iter()
            .map(|(_, pattern)| BString::from(*pattern))
            .collect()
    };
    let changed = places
        .into_iter()
        .enumerate()
        .filter(|(prefix, _)| before[*prefix] != after[*prefix]);
    changed
        .filter_map(|(prefix, place)| {
            Some(Stale {
                prefix: prefixes[prefix].clone(),
                range: place?,
                old: patterns(&before[prefix]),
                new: patterns(&after[prefix]),
            })
        })
        .collect()
}

/// Groups edits to a whole test, which are in order, by the function in which they start.
pub(crate) fn by_function(file: &TestFile, edits: Vec<Edit>, prefixes: &[String]) -> Vec<Change> {
    let text = file.text();
    let function = |edit: &Edit| {
        let statement = || file.statement_at(edit.range.start.checked_sub(1)?);
        (file.function_at(edit.range.start).or_else(statement))
            .filter(|item| item.range().start < edit.range.start)
    };
    let start = |edit: &Edit| function(edit).map(|item| item.range().start);
    let mut covered = 0;
    let change = |group: &[Edit]| {
        let item = function(&group[0]);
        let edited = group[0].range.start..group[group.len() - 1].range.end;
        let whole = item.map_or(edited.clone(), |item| item.range());
        let range = whole.start.max(covered).min(edited.start)..whole.end.max(edited.end);
        covered = range.end;
        Change::new(
            &text[range.clone()],
            group
                .iter()
                .map(|edit| edit.relative_to(range.start))
                .collect(),
            prefixes,
        )
        .at(range.start, item.map(|item| item.name().as_ref().into()))
    };
    edits
        .chunk_by(|a, b| start(a).is_some() && start(a) == start(b))
        .map(change)
        .collect()
}
