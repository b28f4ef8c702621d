//! Tells the checks that a generator has written from those that a person has.

use std::cell::LazyCell;

use bstr::ByteSlice;
use rustc_hash::FxHashSet;

use crate::{
    check::{Check, Place, Suffix, is_code},
    draft::Section,
    generator::Generator,
    input::Input,
    line::Line,
};

/// A line of the old test.
#[derive(Clone, Copy)]
pub(crate) struct OldLine<'a> {
    pub line: Line<'a>,
    /// Present if the generator owns its prefix.
    pub check: Option<Check<'a>>,
    pub is_hand_written: bool,
}

impl<'a> OldLine<'a> {
    pub fn generated(&self) -> Option<Check<'a>> {
        self.check.filter(|_| !self.is_hand_written)
    }
}

/// Reads `lines`, which are the section's, now or after an update. The RUN lines of the
/// `without_functions` prefixes print no function, so the generator wrote none of their checks.
pub(crate) fn read<'a>(
    input: &Input,
    generator: Generator,
    section: &Section,
    lines: impl Iterator<Item = Line<'a>>,
    without_functions: &[usize],
) -> Vec<OldLine<'a>> {
    let line = |line: Line<'a>| OldLine {
        line,
        check: input.check(line.text),
        is_hand_written: false,
    };
    let mut lines: Vec<OldLine> = lines.map(line).collect();
    let drafted: LazyCell<FxHashSet<&[u8]>, _> = LazyCell::new(|| {
        let lines = section.new.iter().flat_map(|new| new.lines());
        lines
            .filter_map(|line| Some(input.check(line)?.pattern))
            .collect()
    });
    for comments in lines.split_mut(|old| is_code(old.line.text)) {
        let places = places(comments, input.prefixes.len(), section.function.is_some());
        for (old, place) in comments.iter_mut().zip(places) {
            old.is_hand_written = old.check.is_some_and(|check| {
                without_functions.contains(&check.prefix)
                    || !(generator.row().could_write)(input, &check, place)
            });
        }
        // The -NEXT lines after a hand-written check are hand-written too. The exception is a generated check
        // that someone has edited: then some of the lines after it are still in the draft.
        for first in 0..comments.len() {
            let followers = followers(comments, first);
            if !followers.iter().any(|&at| {
                comments[at]
                    .check
                    .is_some_and(|check| drafted.contains(check.pattern))
            }) {
                followers
                    .into_iter()
                    .for_each(|at| comments[at].is_hand_written = true);
            }
        }
    }
    lines
}

/// If the line at `first` is a hand-written check that may match anywhere, the -NEXT, -SAME and similar checks that follow it.
fn followers(comments: &[OldLine], first: usize) -> Vec<usize> {
    let floats =
        |check: &Check| matches!(check.suffix, Suffix::Plain | Suffix::Dag | Suffix::Label);
    let Some(leader) = comments[first]
        .check
        .filter(|check| comments[first].is_hand_written && floats(check))
    else {
        return Vec::new();
    };
    let below = comments.iter().enumerate().skip(first + 1);
    let own = below.filter_map(|(at, old)| {
        Some((at, old.check.filter(|check| check.prefix == leader.prefix)?))
    });
    own.take_while(|(_, check)| !floats(check))
        .map(|(at, _)| at)
        .collect()
}

/// The place of each line in a run of comments.
fn places(comments: &[OldLine], prefix_count: usize, in_function: bool) -> Vec<Place> {
    let start = Place {
        in_function,
        ..Place::default()
    };
    let mut states = vec![start; prefix_count];
    let mut fenced = false;
    let mut places = Vec::with_capacity(comments.len());
    for old in comments {
        fenced |= old.line.text.trim_ascii_start() == b";.";
        places.push(old.check.map_or(start, |check| {
            let state = &mut states[check.prefix];
            if check.suffix == Suffix::Label {
                *state = Place {
                    in_block: true,
                    follows_next: false,
                    follows_fixed_stack: false,
                    ..*state
                };
            }
            let place = Place { fenced, ..*state };
            state.previous = Some(check.suffix);
            state.follows_next |= check.suffix == Suffix::Next;
            if check.suffix == Suffix::Plain {
                state.follows_fixed_stack = check.pattern == b"fixedStack:";
            }
            place
        }));
    }
    let mut next_below = vec![false; prefix_count];
    for (old, place) in comments.iter().zip(&mut places).rev() {
        if let Some(check) = old.check {
            let below = &mut next_below[check.prefix];
            place.precedes_next = *below;
            *below = check.suffix == Suffix::Next || *below && check.suffix != Suffix::Label;
        }
    }
    places
}
