//! The work after a rebuild, with a user's build that need not be of the embedded version.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use wavecheck_check::map_in_parallel;

use crate::measure::{against, duration, row, time, timed};
use crate::rig::{Rig, Stage, version_of};

pub fn update_failing(rig: &Rig) -> Result<()> {
    let (bin, stage) = (&rig.rebuilt, Stage::of(&rig.tests)?);
    let report = stage.root().with_file_name("lit.json");
    let lit = time(rig.lit(&stage, bin, rig.jobs)?.arg("-o").arg(&report))?.seconds;
    let report: serde_json::Value = serde_json::from_slice(&fs::read(report)?)?;
    let results = report["tests"]
        .as_array()
        .context("lit's report lists no tests")?;
    let failed = results.iter().filter(|result| result["code"] == "FAIL");
    let failed = Vec::from_iter(
        failed.filter_map(|result| Some(Path::new(result["name"].as_str()?.split_once(" :: ")?.1))),
    );
    let mut failing = rig.generated();
    failing.retain(|test| failed.contains(&test.name.as_path()));
    failing.reverse();
    let (scripts, results) = timed(|| {
        map_in_parallel(&failing, rig.jobs, |test| {
            time(&mut rig.script(&stage, test, bin))
        })
    });
    results.into_iter().collect::<Result<Vec<_>>>()?;

    let stage = Stage::of(&rig.tests)?;
    let ours = time(
        rig.wavecheck(&stage, "update", bin)
            .arg("--failing")
            .arg(stage.root()),
    )?
    .seconds;
    let work = format!(
        "`update --failing` with LLVM {}, under which {} generated tests fail",
        version_of(&bin.join("llc"), "LLVM version ")?,
        failing.len()
    );
    row(
        &work,
        &duration(lit + scripts),
        [String::new(), against(lit + scripts, ours)],
    );
    Ok(())
}

pub fn check(rig: &Rig) -> Result<()> {
    let (bin, stage) = (&rig.rebuilt, Stage::of(&rig.tests)?);
    let lit = time(&mut rig.lit(&stage, bin, rig.jobs)?)?.seconds;
    let ours = time(rig.wavecheck(&stage, "check", bin).arg(stage.root()))?.seconds;
    let work = format!(
        "`check` of the suite with LLVM {}, cold cache",
        version_of(&bin.join("llc"), "LLVM version ")?
    );
    row(&work, &duration(lit), [String::new(), against(lit, ours)]);
    Ok(())
}
