//! A machine with 64 processors, simulated: each RUN line's recorded time is replayed by an `llc` that only sleeps.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use anyhow::Result;
use tempfile::TempDir;

use crate::measure::{duration, row, time};
use crate::rig::{Rig, Stage, Test};

const JOBS: usize = 64;

/// Starting processes and matching checks take real processors, of which there may be far fewer.
const SLOWDOWN: f64 = 10.0;

const LLC: &str = r#"#!/bin/sh
case "$1" in
--version) echo 'LLVM version 23.0.0'; echo '  Default target: x86_64-unknown-linux-gnu' ;;
*) sleep "${1#-seconds=}"; echo done ;;
esac
"#;

pub fn many_processors(rig: &Rig) -> Result<()> {
    let (stage, mut replays, mut times) = (Stage::of(&rig.tests)?, Vec::new(), Vec::new());
    for test in &rig.tests {
        let Some(lines) = rig.time_run_lines(&stage, test)? else {
            continue;
        };
        let lines = Vec::from_iter(lines.into_iter().map(|seconds| seconds * SLOWDOWN));
        let runs = lines
            .iter()
            .map(|seconds| format!("; RUN: llc -seconds={seconds:.6} < %s | FileCheck %s\n"));
        // The size stays, since the order of the tests goes by it.
        let padding = "; padding\n".repeat(test.text.len() / 10);
        replays.push(Test {
            name: format!("{}.ll", replays.len()).into(),
            text: runs.collect::<String>()
                + &format!(
                    "; CHECK: done\n{padding}@t{} = global i8 0\n",
                    replays.len()
                ),
            generator: None,
        });
        times.extend(lines);
    }
    let bin = TempDir::new()?;
    fs::write(bin.path().join("llc"), LLC)?;
    fs::set_permissions(bin.path().join("llc"), fs::Permissions::from_mode(0o755))?;
    // lit's configuration looks for all three.
    for tool in ["FileCheck", "count", "not"] {
        symlink(rig.user_bin().join(tool), bin.path().join(tool))?;
    }

    let stage = Stage::of(&replays)?;
    let lit = time(&mut rig.lit(&stage, bin.path(), JOBS)?)?;
    let ours = time(
        rig.wavecheck(&stage, "check", bin.path())
            .arg(format!("-j{JOBS}"))
            .arg(stage.root()),
    )?;
    anyhow::ensure!(
        lit.succeeded && ours.succeeded,
        "the replayed tests do not pass"
    );
    let bound = times
        .iter()
        .copied()
        .fold(times.iter().sum::<f64>() / JOBS as f64, f64::max);
    let over = |seconds: f64| {
        format!(
            "{}, {:.0}% over",
            duration(seconds),
            100.0 * (seconds / bound - 1.0)
        )
    };
    let work = format!(
        "simulation: `check -j {JOBS}` of {} tests, against a bound of {}",
        replays.len(),
        duration(bound)
    );
    row(
        &work,
        &over(lit.seconds),
        [String::new(), over(ours.seconds)],
    );
    Ok(())
}
