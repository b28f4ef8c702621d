//! `wavecheck update --force` passes the scripts' own tests for AMDGPU and for IR.

use std::{fs, path::Path, process::Command};

use anyhow::Result;
use bstr::ByteSlice;
use wavecheck_script::{Expectation, Script};

use crate::{
    figure::{Case, Figure},
    suite::{Compiler, Suite, Test, find_tests},
};

pub fn measure(suite: &Suite) -> Result<Vec<Figure>> {
    let root = suite.tests_of_tool("llvm/test/tools", "UpdateTestChecks")?;
    let mut tests = find_tests(&root, &["test"])?;
    tests.retain(|test| {
        test.name.starts_with("update_test_checks/")
            || test.name.starts_with("update_llc_test_checks/amdgpu")
    });

    let mut figures = Vec::new();
    for compiler in suite.compilers()? {
        let runner = match compiler {
            Compiler::External => suite.runner.clone(),
            Compiler::Embedded => suite.embedded_runner()?,
        };
        let features = runner.toolchain().description()?.features.clone();
        let (mut cases, mut notes) = (Vec::new(), Vec::new());
        for test in &tests {
            let script = Script::parse(&fs::read(&test.path)?);
            match script.expectation(&features) {
                Ok(Expectation::Requires(_) | Expectation::Unsupported(_)) => notes.push(format!(
                    "{} needs a feature that the compiler lacks",
                    test.name
                )),
                _ => match run(suite, compiler, test, &script)? {
                    Some(case) => cases.push(case),
                    None => notes.push(format!(
                        "{} is for a target that is not embedded",
                        test.name
                    )),
                },
            }
        }
        figures.push(
            Figure::new(
                format!("of the scripts' own tests pass with {compiler}"),
                cases,
            )
            .with_notes(notes),
        );
    }
    Ok(figures)
}

/// Runs the test's lines in a shell, where a function named `update` stands in for every script.
/// `None` if the compiler lacks the test's target.
fn run(suite: &Suite, compiler: Compiler, test: &Test, script: &Script) -> Result<Option<Case>> {
    let scratch = suite.scratch()?;
    let update = suite.wavecheck("update", compiler);
    for run in script.runs() {
        let substitutions = [
            ("%update_llc_test_checks", "update"),
            ("%update_test_checks", "update"),
            ("%S", "\"$S\""),
            ("%T", "."),
            ("%t", "./t"),
        ];
        let line = substitutions
            .iter()
            .fold(run.text.to_string(), |line, (name, value)| {
                line.replace(name, value)
            });
        // The scripts' lit configuration passes this version to all of them.
        let commands = format!(
            "command=(\"$@\"); update() {{ \"${{command[@]}}\" --force --version=1 \"$@\"; }}; {line}"
        );
        let mut shell = Command::new("bash");
        shell
            .args(["-c", &commands, "bash"])
            .arg(update.get_program())
            .args(update.get_args());
        shell.envs(
            update
                .get_envs()
                .filter_map(|(name, value)| Some((name, value?))),
        );
        shell
            .env("S", test.path.parent().unwrap_or(Path::new(".")))
            .current_dir(&scratch);
        let output = shell.output()?;
        if !output.status.success() {
            if output.stdout.contains_str("does not include the target") {
                return Ok(None);
            }
            let message = output.stderr.lines().next().unwrap_or_default().as_bstr();
            return Ok(Some(Err(format!(
                "{}: RUN line {} fails. {message}",
                test.name,
                run.index.0 + 1
            ))));
        }
    }
    Ok(Some(Ok(())))
}
