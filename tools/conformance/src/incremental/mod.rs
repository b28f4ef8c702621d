//! Incremental output against whole-file output, for every function and RUN line and after seeded edits.

mod compare;
mod edits;

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, Result};
use bstr::ByteSlice;
use rayon::prelude::*;
use wavecheck_incremental::{Incremental, WholeReason};
use wavecheck_runner::{Config, Key, Limits, Runner};
use wavecheck_testfile::{Language, TestFile};

use crate::figure::{Case, Figure, Unavailable};
use crate::suite::{Suite, Test};
use compare::{Tally, Trial};

const EDITS_PER_COMMAND: usize = 3;
/// Ends the endless loops that some edits cause.
const TIME_LIMIT: Duration = Duration::from_secs(60);

pub fn measure(suite: &Suite) -> Result<Vec<Figure>> {
    // Most jobs are tiny, and a warm worker does one several times faster than a new process.
    let compiler = match suite.embedded_runner() {
        Err(error) if error.is::<Unavailable>() => suite.runner.clone(),
        embedded => embedded?,
    };
    // No slice is asked for again, so none goes to the shared cache.
    let limits = Limits {
        time: TIME_LIMIT,
        ..Limits::default()
    };
    let runner = Runner::new(
        compiler.toolchain().clone(),
        Config {
            limits,
            ..Config::default()
        },
    );
    let tallies: Vec<(bool, Tally)> = (suite.tests.par_iter())
        .map(|test| measure_test(&runner, test, suite.seed).with_context(|| test.name.clone()))
        .collect::<Result<_>>()?;

    let all = || tallies.iter().map(|(_, tally)| tally);
    let cases = |of: fn(&Tally) -> &Vec<Case>| all().flat_map(of).cloned();
    let sum = |of: fn(&Tally) -> usize| all().map(of).sum::<usize>();
    let generated = (tallies.iter().filter(|(is_generated, _)| *is_generated))
        .flat_map(|(_, tally)| &tally.routes);
    Ok(vec![
        Figure::new(
            format!(
                "commands give the same output without comments ({})",
                runner.toolchain()
            ),
            cases(|it| &it.commands),
        )
        .with_notes([format!(
            "{} commands and edits had no output to compare with",
            sum(|it| it.skipped)
        )]),
        Figure::new(
            "slices of a function give the whole file's output",
            cases(|it| &it.functions),
        )
        .with_notes(fast_path(generated)),
        Figure::new(
            "seeded edits give the whole file's output",
            cases(|it| &it.edits),
        )
        .with_notes([format!(
            "{} were not compiled whole",
            sum(|it| it.spliced_edits)
        )]),
    ])
}

/// Also tells whether the test's checks are generated from llc's output.
fn measure_test(runner: &Runner, test: &Test, seed: u64) -> Result<(bool, Tally)> {
    let file = TestFile::parse(test.read()?, Language::of_path(&test.path));
    let mut rng = fastrand::Rng::with_seed(u64::from_le_bytes(
        Key::of(&(seed, &test.name)).0.as_chunks().0[0],
    ));
    let mut tally = Tally::default();
    for command in &compare::commands(runner, &test.path, &file)? {
        let trial = Trial {
            runner,
            name: &test.name,
            command,
            incremental: Incremental::default(),
            tally: &mut tally,
        };
        trial.run(&file, EDITS_PER_COMMAND, &mut rng)?;
    }
    let notes = [
        "by utils/update_llc_test_checks",
        "by utils/update_mir_test_checks",
    ];
    Ok((
        notes.iter().any(|note| file.text().contains_str(note)),
        tally,
    ))
}

fn fast_path<'a>(routes: impl Iterator<Item = &'a Option<WholeReason>>) -> Vec<String> {
    let mut counts: BTreeMap<String, usize> = BTreeMap::new();
    for route in routes {
        let fate = match route {
            None => "take the fast path".to_owned(),
            Some(reason) => format!("are compiled whole because {reason}"),
        };
        *counts.entry(fate).or_default() += 1;
    }
    let total: usize = counts.values().sum();
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    let shares = (counts.iter())
        .map(|(fate, count)| format!("  {:.1}% {fate}", 100.0 * *count as f64 / total as f64));
    let heading =
        format!("of {total} pairs of a function and a RUN line in generated llc and MIR tests,");
    [heading].into_iter().chain(shares).collect()
}
