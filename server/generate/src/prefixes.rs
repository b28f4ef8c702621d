//! Decides which of its prefixes each RUN line's checks for one function go under.

use crate::{dialect::Dialect, output::Found, run::Run};

/// What the RUN lines that enable one prefix make of one function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Agreement<Body> {
    /// None of them has it in its output.
    Absent,
    Conflict,
    Agreed(Body),
}

/// The checks that a section has been given.
#[derive(Clone, Debug, Default, Hash)]
pub(crate) struct Coverage {
    /// The prefixes written, as indices into the generator's prefixes.
    pub written: Vec<usize>,
    /// The runs that produce the function but get no checks for it, as indices into the generator's runs.
    pub unchecked: Vec<usize>,
    /// The runs that rightly get no checks, as they print nothing for a statement that other runs do check.
    pub silent: Vec<usize>,
}

/// The agreement for each of `prefix_count` prefixes. `bodies` has one entry for each run.
///
/// `merge` tells whether a run's body can share checks with what the runs before it agreed on, and may
/// generalize that to make it so.
pub(crate) fn agreements<Body: Clone>(
    runs: &[Run],
    prefix_count: usize,
    bodies: &[Option<Body>],
    mut merge: impl FnMut(&mut Body, &Body) -> bool,
) -> Vec<Agreement<Body>> {
    let mut agreements = vec![Agreement::Absent; prefix_count];
    let mut seen = vec![false; prefix_count];
    for (run, body) in runs.iter().zip(bodies) {
        for &prefix in &run.prefixes {
            let first = !std::mem::replace(&mut seen[prefix], true);
            let Some(body) = body else { continue };
            let shares = match &mut agreements[prefix] {
                Agreement::Agreed(agreed) => merge(agreed, body),
                _ => false,
            };
            if first {
                agreements[prefix] = Agreement::Agreed(body.clone());
            } else if !shares {
                agreements[prefix] = Agreement::Conflict;
            }
        }
    }
    agreements
}

/// The agreements where only equal bodies can share checks. `found` and `bodies` have one entry for each run.
pub(crate) fn of_equal_bodies<'a, Body: Eq>(
    runs: &[Run],
    prefix_count: usize,
    found: &[Found],
    bodies: &'a [Option<Body>],
) -> Vec<Agreement<&'a Body>> {
    let bodies: Vec<Option<&Body>> = bodies.iter().map(Option::as_ref).collect();
    let mut agreements = agreements(runs, prefix_count, &bodies, |agreed, body| agreed == body);
    let ambiguous = runs
        .iter()
        .zip(found)
        .filter(|(_, found)| matches!(found, Found::Ambiguous));
    for &prefix in ambiguous.flat_map(|(run, _)| &run.prefixes) {
        agreements[prefix] = Agreement::Conflict;
    }
    agreements
}

/// Whether checks under `prefix` would give some run a second set, which cannot match after its first.
/// The scripts overlook this when prefixes overlap, as `SI,SAFE` and `VI,SAFE` and `VI,FAST` do.
pub(crate) fn would_double(runs: &[Run], written: &[usize], prefix: usize) -> bool {
    let mut readers = runs.iter().filter(|run| run.prefixes.contains(&prefix));
    !written.contains(&prefix)
        && readers.any(|run| run.prefixes.iter().any(|other| written.contains(other)))
}

/// Calls `write(run, prefix, body)` for the first usable prefix of each run, unless an earlier run
/// has written that prefix. When `write` returns false, the run's next prefix is written as well.
pub(crate) fn cover<Body>(
    runs: &[Run],
    dialect: Dialect,
    agreements: &[Agreement<Body>],
    mut write: impl FnMut(&Run, usize, &Body) -> bool,
) -> Coverage {
    let lacks_function = |run: &Run| {
        run.prefixes
            .iter()
            .any(|&prefix| matches!(agreements[prefix], Agreement::Absent))
    };
    let mut barred = vec![false; agreements.len()];
    for &prefix in runs
        .iter()
        .filter(|run| lacks_function(run))
        .flat_map(|run| &run.prefixes)
    {
        barred[prefix] = true;
    }
    let mut written = Vec::new();
    for run in runs {
        for &prefix in &run.prefixes {
            if written.contains(&prefix) {
                break;
            }
            let is_barred = barred[prefix]
                || dialect.avoids_double_checks && would_double(runs, &written, prefix);
            if let (Agreement::Agreed(body), false) = (&agreements[prefix], is_barred) {
                written.push(prefix);
                if write(run, prefix, body) {
                    break;
                }
            }
        }
    }
    let is_unchecked = |run: &Run| {
        !lacks_function(run) && !run.prefixes.iter().any(|prefix| written.contains(prefix))
    };
    let unchecked = (0..runs.len())
        .filter(|&index| is_unchecked(&runs[index]))
        .collect();
    Coverage {
        written,
        unchecked,
        silent: Vec::new(),
    }
}
