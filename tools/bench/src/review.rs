//! `wavecheck diff` on a large change, beside git's own diff of it.

use std::fs;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::measure::{duration, percentile, row, time};
use crate::rig::{Rig, Stage};

const TESTS: usize = 500;
const LINES: usize = 100_000;

pub fn diff(rig: &Rig) -> Result<()> {
    let is_instruction = |line: &str| {
        let pattern = line
            .split_once("-NEXT:")
            .map_or("", |(_, pattern)| pattern.trim_start());
        ["v_", "s_", "[[", "$"]
            .iter()
            .any(|start| pattern.starts_with(start))
    };
    let mut tests = rig.generated();
    tests.retain(|test| test.text.lines().any(is_instruction));
    let mut rng = fastrand::Rng::with_seed(rig.seed);
    rng.shuffle(&mut tests);
    tests.truncate(TESTS);

    let stage = Stage::of(tests.iter().copied())?;
    let git = |arguments: &[&str]| {
        let mut git = Command::new("git");
        git.args([
            "-c",
            "user.name=bench",
            "-c",
            "user.email=bench@example.org",
        ]);
        time(git.args(arguments).current_dir(stage.root()))
    };
    for arguments in [&["init"][..], &["add", "."], &["commit", "-m", "before"]] {
        ensure!(git(arguments)?.succeeded, "`git {}` failed", arguments[0]);
    }

    // Lines spread evenly leave few functions as they were, which is the slowest case.
    let candidates = tests
        .iter()
        .flat_map(|test| test.text.lines())
        .filter(|line| is_instruction(line))
        .count();
    let (mut edited, mut bytes) = (0, 0);
    for test in &tests {
        let mut is_first = true;
        let lines = test.text.lines().map(|line| {
            let is_edited = is_instruction(line)
                && (std::mem::take(&mut is_first) || rng.usize(..candidates) < LINES);
            edited += usize::from(is_edited);
            format!("{line}{}\n", if is_edited { " clamp" } else { "" })
        });
        fs::write(stage.path(test), lines.collect::<String>())?;
        bytes += test.text.len();
    }

    let median = |measure: &dyn Fn() -> Result<f64>| {
        let times: Result<Vec<f64>> = (0..3).map(|_| measure()).collect();
        times.map(|times| duration(percentile(&times, 50)))
    };
    let ours = || {
        Ok(time(
            rig.wavecheck(&stage, "diff", &rig.compilers[0])
                .arg(stage.root()),
        )?
        .seconds)
    };
    row(
        &format!(
            "`diff` of {} tests, {} MB, with {edited} lines edited",
            tests.len(),
            bytes >> 20
        ),
        &median(&|| Ok(git(&["diff"])?.seconds))?,
        [median(&ours)?, "the same".to_owned()],
    );
    Ok(())
}
