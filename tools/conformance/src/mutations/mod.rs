//! On checks and outputs that are made wrong, the verdict and the first failing directive are
//! FileCheck's. Nearly all real tests pass, so without this failure would hardly be tested.

mod mutate;
mod trial;

use anyhow::{Result, bail};
use fastrand::Rng;
use rayon::prelude::*;

use crate::{
    figure::{Figure, Unavailable},
    pipelines,
    suite::{Suite, Test},
};
use trial::{Judge, Trial};

pub fn measure(suite: &Suite) -> Result<Vec<Figure>> {
    let mut rng = Rng::with_seed(suite.seed);
    let mut tests: Vec<&Test> = suite.tests.iter().collect();
    rng.shuffle(&mut tests);
    let mut trials = Vec::new();
    // Some tests never call FileCheck. Their share goes to the others in a further round.
    while trials.len() < suite.mutations {
        if tests.is_empty() {
            bail!(Unavailable("none of the tests runs FileCheck".into()));
        }
        let missing = suite.mutations - trials.len();
        let share = |index| missing / tests.len() + usize::from(index < missing % tests.len());
        let round: Vec<_> = tests
            .iter()
            .enumerate()
            .map(|(index, &test)| (test, share(index), rng.fork()))
            .collect();
        let results: Vec<Option<Vec<Trial>>> = round
            .into_par_iter()
            .map(|(test, count, rng)| mutate_test(suite, test, count, rng))
            .collect::<Result<_>>()?;
        tests = tests
            .into_iter()
            .zip(&results)
            .filter_map(|(test, result)| result.as_ref().map(|_| test))
            .collect();
        trials.extend(results.into_iter().flatten().flatten());
    }
    let count = |code| {
        trials
            .iter()
            .filter(|trial| trial.exit_code == code)
            .count()
    };
    let mix = format!(
        "FileCheck passes {}, fails {} and rejects {} of them",
        count(0),
        count(1),
        count(2)
    );
    let cases = trials.into_iter().map(|trial| trial.case);
    Ok(vec![
        Figure::new(
            "mutations get FileCheck's exit status and first failing directive",
            cases,
        )
        .with_notes([mix]),
    ])
}

/// `None` if the test never calls FileCheck.
fn mutate_test(
    suite: &Suite,
    test: &Test,
    count: usize,
    mut rng: Rng,
) -> Result<Option<Vec<Trial>>> {
    if count == 0 {
        return Ok(Some(Vec::new()));
    }
    let calls = pipelines::run(suite, test)?.calls;
    if calls.is_empty() {
        return Ok(None);
    }
    let scratch = suite.scratch()?;
    let judge = Judge::new(
        suite.llvm_bin.join("FileCheck"),
        suite.version.major,
        scratch.path(),
    );
    let trial = |_| judge.try_mutation(&test.name, &calls[rng.usize(..calls.len())], &mut rng);
    (0..count).map(trial).collect::<Result<_>>().map(Some)
}
