//! Puts the hand-written checks that a script would delete back among its lines.

use std::ops::Range;

use bstr::ByteSlice;

use super::authorship::OldLine;
use crate::{
    check::{Check, Suffix},
    edits::hunks,
    escape::wildcards,
    input::Input,
    line::push_line,
};

/// The `new` lines, with every hand-written one of the `old`.
///
/// A check that someone has edited takes the place of the line that it was made from. Any other
/// goes back to where it stood. Whether the result passes is for the self-check to say.
pub(super) fn restore(input: &Input, old: &[OldLine], new: &[u8]) -> Vec<u8> {
    let mut lines: Vec<&[u8]> = new.lines().collect();
    let hunks = hunks(
        &old.iter().map(|old| old.line.text).collect::<Vec<_>>(),
        &lines,
    );
    let mut added: Vec<&[u8]> = hunks
        .iter()
        .flat_map(|(_, after)| &lines[after.clone()])
        .copied()
        .collect();
    let mut insertions: Vec<(usize, &[u8])> = Vec::new();
    for (before, after) in hunks {
        let mut free = after.start;
        for index in before.clone() {
            let (Some(check), true) = (old[index].check, old[index].is_hand_written) else {
                continue;
            };
            let text = old[index].line.text;
            if let Some(moved) = added.iter().position(|line| *line == text) {
                added.swap_remove(moved);
                continue;
            }
            let is_own = |line: &OldLine| {
                line.generated()
                    .is_some_and(|other| other.prefix == check.prefix)
            };
            let within_block = old[index..]
                .iter()
                .find(|line| !line.is_hand_written)
                .is_some_and(is_own);
            let aligned = (after.start + index - before.start).clamp(free, after.end);
            let candidates = own_checks(input, &lines, free..after.end, check.prefix);
            if let Some(at) = origin(&check, &candidates, aligned, within_block) {
                lines[at] = text;
                free = at + 1;
                continue;
            }
            free = if within_block {
                aligned
            } else {
                candidates.last().map_or(after.end, |(at, _)| at + 1)
            };
            let separator = old[before.start..index]
                .last()
                .map(|above| above.line.text)
                .filter(|above| above.trim_ascii_start() == b";");
            insertions.extend(separator.into_iter().chain([text]).map(|line| (free, line)));
        }
    }

    let mut text = Vec::with_capacity(new.len());
    let mut insertions = insertions.into_iter().peekable();
    for index in 0..=lines.len() {
        while let Some((_, line)) = insertions.next_if(|(at, _)| *at == index) {
            push_line(&mut text, &[line]);
        }
        if let Some(line) = lines.get(index) {
            push_line(&mut text, &[line]);
        }
    }
    text
}

fn own_checks<'a>(
    input: &Input,
    lines: &[&'a [u8]],
    range: Range<usize>,
    prefix: usize,
) -> Vec<(usize, Check<'a>)> {
    range
        .filter_map(|at| {
            Some((
                at,
                input
                    .check(lines[at])
                    .filter(|check| check.prefix == prefix)?,
            ))
        })
        .collect()
}

/// The generated check, nearest to `aligned`, of which `edited` is a variant.
fn origin(
    edited: &Check,
    candidates: &[(usize, Check)],
    aligned: usize,
    within_block: bool,
) -> Option<usize> {
    let can_replace = |candidate: &Check| match edited.suffix {
        Suffix::Not => false,
        Suffix::Plain | Suffix::Dag | Suffix::Next => {
            matches!(candidate.suffix, Suffix::Plain | Suffix::Next)
        }
        suffix => candidate.suffix == suffix,
    };
    let nearest = |alike: bool| {
        let usable = candidates.iter().filter(|(_, check)| {
            can_replace(check) && (!alike || resembles(edited.pattern, check.pattern))
        });
        usable
            .map(|(at, _)| *at)
            .min_by_key(|at| at.abs_diff(aligned))
    };
    // Between lines that are all checked there is no room for one more.
    let needs_a_line =
        within_block && matches!(edited.suffix, Suffix::Next | Suffix::Label | Suffix::Same);
    nearest(true).or_else(|| nearest(false).filter(|_| needs_a_line))
}

/// Whether the words outside the wildcards of `edited` occur in `generated`, in order.
fn resembles(edited: &[u8], generated: &[u8]) -> bool {
    let mut literal = edited.to_vec();
    for wildcard in wildcards(edited) {
        literal = literal.replacen(wildcard, " ", 1);
    }
    literal
        .fields()
        .try_fold(generated, |rest, word| {
            Some(&rest[rest.find(word)? + word.len()..])
        })
        .is_some()
}
