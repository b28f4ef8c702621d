//! Changing, dropping, swapping and adding lines of checks and of compiler output.

use bstr::ByteSlice;
use fastrand::Rng;
use wavecheck_filecheck::{MatchMemo, Options, matches};

use crate::pipelines::Call;

const SUFFIXES: [&str; 8] = [
    "", "-NEXT", "-SAME", "-DAG", "-NOT", "-LABEL", "-EMPTY", "-COUNT-2",
];
const CHARACTERS: &[u8] = b"0123456789vsxX_ \t,:%[]{}()*|$";

/// The call with one of its texts mutated, and what was done.
pub fn mutate(call: &Call, options: &Options, memo: &MatchMemo, rng: &mut Rng) -> (Call, String) {
    let mut mutated = call.clone();
    let in_checks = rng.bool();
    let text = if in_checks {
        &mut mutated.checks
    } else {
        &mut mutated.input
    };

    // Most lines concern no directive of this run, so most mutations aim at one that does.
    let found = matches(
        options,
        &call.checks,
        &call.input,
        0..call.checks.len(),
        memo,
    );
    let aim = rng.choice(&found).filter(|_| rng.usize(..10) > 0);
    let offset = match aim {
        Some(found) if in_checks => found.directive.range.start,
        Some(found) => found.input.start,
        None => rng.usize(..=text.len()),
    };
    let mut lines: Vec<&[u8]> = text.split_str("\n").collect();
    let line = text[..offset].find_iter("\n").count();
    let near = rng.usize(line.saturating_sub(3)..lines.len().min(line + 4));
    let other = if rng.usize(..4) == 0 {
        rng.usize(..lines.len())
    } else {
        near
    };
    let mut changed = lines[line].to_vec();

    let action = match (rng.usize(..7), aim.filter(|_| in_checks)) {
        (0, _) => {
            lines.remove(line);
            "dropped".into()
        }
        (1, _) => {
            lines.swap(line, other);
            format!("swapped with line {}", other + 1)
        }
        (2, _) => {
            lines.insert(other, lines[line]);
            format!("copied before line {}", other + 1)
        }
        (3, None) => {
            lines.insert(line, if rng.bool() { b"" } else { b"\ts_nop 0" });
            format!("put after a new line {:?}", lines[line].as_bstr())
        }
        (choice, directive) => {
            match directive
                .filter(|_| choice < 5)
                .map(|found| &found.directive)
            {
                Some(directive) => {
                    let name = format!(
                        "{}{}:",
                        directive.prefix,
                        SUFFIXES[rng.usize(..SUFFIXES.len())]
                    );
                    changed = [name.as_bytes(), &call.checks[directive.pattern.clone()]].concat();
                }
                None => change_characters(&mut changed, rng),
            }
            lines[line] = &changed;
            format!("changed to {:?}", changed.as_bstr())
        }
    };
    *text = lines.join(&b'\n').into();
    (
        mutated,
        format!(
            "line {} of the {} {action}",
            line + 1,
            if in_checks { "checks" } else { "output" }
        ),
    )
}

fn change_characters(line: &mut Vec<u8>, rng: &mut Rng) {
    let at = rng.usize(..=line.len());
    let character = CHARACTERS[rng.usize(..CHARACTERS.len())];
    match rng.usize(..5) {
        0 => line.truncate(at),
        1 if at < line.len() => _ = line.remove(at),
        2 | 3 if at < line.len() => line[at] = character,
        _ => line.insert(at, character),
    }
}
