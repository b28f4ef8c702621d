//! The command line against lit and the scripts, whole processes from start to end.

use std::fs;

use anyhow::{Context, Result};
use wavecheck_check::map_in_parallel;

use crate::edits::{FILES, change_a_function};
use crate::measure::{Timing, compare, duration, geometric_mean, percentile, row, time, timed};
use crate::rig::{Rig, Stage};

const REPEATS: usize = 3;

pub fn update_median_tests(rig: &Rig) -> Result<()> {
    let mean = |measure: &dyn Fn(&Stage, &crate::rig::Test) -> Result<Timing>| -> Result<f64> {
        let mut medians = Vec::new();
        for test in rig.median_tests().into_iter().take(FILES) {
            let times: Result<Vec<f64>> = (0..REPEATS)
                .map(|_| Ok(measure(&Stage::of([test])?, test)?.seconds))
                .collect();
            medians.push(percentile(&times?, 50));
        }
        Ok(geometric_mean(&medians))
    };
    let script = mean(&|stage, test| time(&mut rig.script(stage, test, rig.user_bin())))?;
    let ours = rig.each_compiler(|compiler| {
        mean(&|stage, test| {
            time(
                rig.wavecheck(stage, "update", compiler)
                    .arg(stage.path(test)),
            )
        })
    })?;
    compare("`update` of one median test, cold cache", script, ours);
    Ok(())
}

pub fn update_suite(rig: &Rig) -> Result<()> {
    let stage = Stage::of(&rig.tests)?;
    let longest_first: Vec<_> = rig.generated().into_iter().rev().collect();
    let (scripts, results) = timed(|| {
        map_in_parallel(&longest_first, rig.jobs, |test| {
            time(&mut rig.script(&stage, test, rig.user_bin()))
        })
    });
    results.into_iter().collect::<Result<Vec<_>>>()?;
    let ours = rig.each_compiler(|compiler| {
        let stage = Stage::of(&rig.tests)?;
        time(rig.wavecheck(&stage, "update", compiler).arg(stage.root()))
    })?;
    report(rig, "`update` of the suite, cold cache", scripts, &ours);
    Ok(())
}

pub fn check_suite(rig: &Rig) -> Result<()> {
    let lit = time(&mut rig.lit(&Stage::of(&rig.tests)?, rig.user_bin(), rig.jobs)?)?.seconds;
    let [(embedded, embedded_again), (external, external_again)] =
        rig.each_compiler(|compiler| {
            let stage = Stage::of(&rig.tests)?;
            let check = || time(rig.wavecheck(&stage, "check", compiler).arg(stage.root()));
            let cold = check()?;
            let edit = |test: &crate::rig::Test| {
                Some((
                    stage.path(test),
                    change_a_function(test, &test.text, &mut fastrand::Rng::with_seed(rig.seed))?,
                ))
            };
            let (path, (offset, line)) = rig
                .median_tests()
                .into_iter()
                .find_map(edit)
                .context("no test can be edited")?;
            let mut text = fs::read_to_string(&path)?;
            text.insert_str(offset, &line);
            fs::write(path, text)?;
            Ok((cold, check()?.seconds))
        })?;
    report(
        rig,
        "`check` of the suite, cold cache",
        lit,
        &[embedded, external],
    );
    compare(
        "`check` of the suite again, one test edited",
        lit,
        [embedded_again, external_again],
    );
    Ok(())
}

fn report(rig: &Rig, work: &str, baseline: f64, ours: &[Timing; 2]) {
    compare(work, baseline, ours.each_ref().map(|timing| timing.seconds));
    let share = |timing: &Timing| {
        format!(
            "{}, {:.1}%",
            duration(timing.own_seconds),
            100.0 * timing.own_seconds / (timing.seconds * rig.jobs as f64)
        )
    };
    row(
        "– our own processor time in that",
        "",
        ours.each_ref().map(share),
    );
}
