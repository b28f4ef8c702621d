//! Says why a section gets no checks, in terms of its function and the test's RUN lines.

use std::ops::Range;

use bstr::ByteSlice;
use wavecheck_script::RunIndex;

use crate::{
    check::is_code,
    draft::Section,
    input::Input,
    line::{line_at, lines_with},
    outcome::{Conflict, LeftAlone, Reason},
};

fn indices(input: &Input, runs: &[usize]) -> Vec<RunIndex> {
    let mut indices: Vec<RunIndex> = runs.iter().map(|&run| input.runs[run].index).collect();
    indices.sort();
    indices
}

/// The runs, and all that share a prefix with one of them.
fn with_rivals(input: &Input, runs: &[usize]) -> Vec<RunIndex> {
    let is_contested = |prefix: &usize| {
        runs.iter()
            .any(|&run| input.runs[run].prefixes.contains(prefix))
    };
    let rivals: Vec<usize> = (0..input.runs.len())
        .filter(|&run| input.runs[run].prefixes.iter().any(is_contested))
        .collect();
    indices(input, &rivals)
}

pub(super) fn conflict(input: &Input, section: &Section) -> Option<Conflict> {
    let unchecked = &section.coverage.unchecked;
    let function = section
        .function
        .as_ref()
        .filter(|_| !unchecked.is_empty())?
        .clone();
    Some(Conflict {
        function,
        range: heading(input, section),
        unchecked: indices(input, unchecked),
        runs: with_rivals(input, unchecked),
    })
}

/// Why these runs would lose their checks.
pub(super) fn loss(input: &Input, section: &Section, runs: &[usize]) -> Reason {
    let conflicting: Vec<usize> = runs
        .iter()
        .copied()
        .filter(|run| section.coverage.unchecked.contains(run))
        .collect();
    let prints_it = |run: usize| {
        section
            .function
            .as_ref()
            .is_some_and(|name| input.outputs[run].contains_str(name))
    };
    if !conflicting.is_empty() {
        Reason::PrefixConflict {
            runs: with_rivals(input, &conflicting),
        }
    } else if runs.iter().copied().all(prints_it) {
        Reason::ChecksWouldBeLost {
            runs: indices(input, runs),
        }
    } else {
        Reason::NotInOutput {
            runs: indices(input, runs),
        }
    }
}

/// The line that names the section's function, or else its first.
fn heading(input: &Input, section: &Section) -> Range<usize> {
    let name = section.function.as_ref().map(|name| name.to_str_lossy());
    let named = name.and_then(|name| {
        lines_with(input.text, section.old.clone(), &name)
            .find(|line| is_code(line.text))
            .map(|line| line.range())
    });
    named.unwrap_or_else(|| line_at(input.text, section.old.start).range())
}

pub(super) fn left_alone(input: &Input, section: &Section, reason: Reason) -> LeftAlone {
    LeftAlone {
        function: section.function.clone(),
        range: heading(input, section),
        reason,
    }
}
