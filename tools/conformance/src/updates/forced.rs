//! `wavecheck update --force` writes the bytes that LLVM's scripts write.

use anyhow::Result;

use super::{
    GeneratedTest, IR_SCRIPT, Workspace, damage::Damage, difference, figure_of_differences,
};
use crate::{figure::Figure, suite::Suite};

/// A test to update, and what its script makes of it.
type Pair = (GeneratedTest, GeneratedTest);

pub fn measure(suite: &Suite) -> Result<Vec<Figure>> {
    let tests = GeneratedTest::all(suite)?;
    let workspace = Workspace::new(suite)?;
    let intact = pairs(&tests, workspace.expected(suite, &tests)?);
    let mut figures = compare(suite, &workspace, "as they are", &intact)?;

    let removal = if suite.checkout.is_some() {
        Damage::Removed
    } else {
        Damage::NextRemoved
    };
    for damage in [removal, Damage::MadeWrong] {
        let damaged = intact
            .iter()
            .map(|(test, expected)| (damage.apply(test, suite.seed), expected.clone()));
        if let Some(checkout) = &suite.checkout {
            let tests: Vec<GeneratedTest> = damaged.map(|(test, _)| test).collect();
            let damaged = pairs(&tests, workspace.run_scripts(suite, checkout, &tests)?);
            figures.extend(compare(suite, &workspace, damage.description(), &damaged)?);
        } else {
            let (ir, others): (Vec<Pair>, Vec<Pair>) =
                damaged.partition(|(test, _)| test.script == IR_SCRIPT);
            let note = format!(
                "NOT MEASURED: {} IR tests, whose variable names depend on the old checks; name a checkout with --llvm-project",
                ir.len()
            );
            let measured = compare(suite, &workspace, damage.description(), &others)?;
            figures.extend(
                measured
                    .into_iter()
                    .map(|figure| figure.with_notes((!ir.is_empty()).then(|| note.clone()))),
            );
        }
    }
    Ok(figures)
}

/// Without the tests at which the script stops.
fn pairs(tests: &[GeneratedTest], expected: Vec<Option<GeneratedTest>>) -> Vec<Pair> {
    tests
        .iter()
        .zip(expected)
        .filter_map(|(test, expected)| Some((test.clone(), expected?)))
        .collect()
}

fn compare(
    suite: &Suite,
    workspace: &Workspace,
    state: &str,
    pairs: &[Pair],
) -> Result<Vec<Figure>> {
    let tests: Vec<GeneratedTest> = pairs.iter().map(|(test, _)| test.clone()).collect();
    let mut figures = Vec::new();
    for compiler in suite.compilers()? {
        let updated = workspace.update(suite, compiler, &["--force"], &tests)?;
        let differences = updated
            .iter()
            .zip(pairs)
            .map(|(ours, (test, theirs))| (test, difference(ours, theirs)));
        let title = format!("tests, {state}, get the script's bytes with {compiler}");
        figures.push(figure_of_differences(suite, title, differences)?);
    }
    Ok(figures)
}
