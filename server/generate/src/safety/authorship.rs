//! Tells the checks that a generator has written from those that a person has.

use std::ops::Range;

use crate::{
    asm,
    check::{Check, Place, Suffix, is_code},
    input::{Input, Line},
    ir, mir,
    note::Generator,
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

/// Reads the lines in `range`. The generator could write no check under one of the `barren` prefixes.
pub(crate) fn read<'a>(
    input: &Input<'a>,
    generator: Generator,
    range: Range<usize>,
    in_function: bool,
    barren: &[usize],
) -> Vec<OldLine<'a>> {
    let line = |line: Line<'a>| OldLine {
        line,
        check: input.check(line.text),
        is_hand_written: false,
    };
    let mut lines: Vec<OldLine> = input.lines(range).map(line).collect();
    for comments in lines.split_mut(|old| is_code(old.line.text)) {
        let places = places(comments, input.prefixes.len(), in_function);
        // What follows on from a hand-written match is hand-written too.
        let mut follows_own_match = vec![false; input.prefixes.len()];
        for (old, place) in comments.iter_mut().zip(places) {
            let Some(check) = &old.check else { continue };
            let fits = !matches!(check.suffix, Suffix::Not | Suffix::Dag)
                && !barren.contains(&check.prefix)
                && match generator {
                    Generator::Asm => asm::could_write(input, check, place),
                    Generator::Mir => mir::could_write(check, place),
                    Generator::Ir => ir::could_write(input, check, place),
                };
            let inherited = &mut follows_own_match[check.prefix];
            match check.suffix {
                Suffix::Plain | Suffix::Dag => {
                    *inherited = !fits && place.previous != Some(Suffix::Label)
                }
                Suffix::Label => *inherited = !fits && !in_function,
                _ => {}
            }
            old.is_hand_written = !fits || *inherited;
        }
    }
    lines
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
                    ..*state
                };
            }
            let place = Place { fenced, ..*state };
            state.previous = Some(check.suffix);
            state.follows_next |= check.suffix == Suffix::Next;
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
