//! Brings an older release's tests to the triples and the output of the compiler that is measured.

use std::{fs, path::Path, process::Command};

use anyhow::Result;

use crate::{
    figure::Figure,
    suite::{Compiler, Suite, output},
    updates::{self, Workspace},
};

/// Replaces the suite's tests with copies that `lint --fix` has moved, with the LLVM in `main_bin`, and that
/// `update` has regenerated. Returns the figures on that update, which alone has stale checks to work on.
pub fn migrate(suite: &mut Suite, main_bin: &Path) -> Result<Vec<Figure>> {
    let original = texts(suite)?;
    suite.move_to(Workspace::new(suite)?.keep());
    let run = |command: &mut Command| {
        let names = suite.tests.iter().map(|test| &test.name);
        // Findings and tests that cannot be regenerated remain; the files tell what was done.
        output(command.current_dir(&suite.root).args(names), &[0, 1, 2])?;
        texts(suite)
    };
    let moved = run(Command::new(&suite.wavecheck)
        .args([
            "lint",
            "--fix",
            "--no-cache",
            "--only",
            "deprecated-triple",
            "--llvm-bin",
        ])
        .arg(fs::canonicalize(main_bin)?))?;
    let figures = updates::default::measure(suite)?;
    let regenerated = run(&mut suite.wavecheck("update", Compiler::External))?;

    let changed =
        |old: &[_], new: &[_]| old.iter().zip(new).filter(|(old, new)| old != new).count();
    let (moved, regenerated) = (changed(&original, &moved), changed(&moved, &regenerated));
    anyhow::ensure!(
        moved > 0,
        "`lint --fix` moved no triple; does the LLVM in {} deprecate any?",
        main_bin.display()
    );
    println!("{moved} tests were moved to its triples, and {regenerated} then regenerated");
    Ok(figures)
}

fn texts(suite: &Suite) -> Result<Vec<bytes::Bytes>> {
    suite.tests.iter().map(|test| test.read()).collect()
}
