//! From an edit to its diagnostics over LSP, against running the test's RUN lines.

use std::fs;

use anyhow::Result;
use fastrand::Rng;
use wavecheck_lsp_client::uri_of;

use crate::edits::{EDITS, FILES, PAUSE, change_a_function};
use crate::measure::{compare, geometric_mean, percentile, timed};
use crate::rig::{Rig, Stage, Test};

const FEWEST_FUNCTIONS: usize = 30;

pub fn in_hand_written_tests(rig: &Rig) -> Result<()> {
    measure(rig, "a hand-written test", |test| {
        test.generator.is_none() && test.text.contains("RUN: llc")
    })
}

pub fn in_opt_tests(rig: &Rig) -> Result<()> {
    measure(rig, "an `opt` test", |test| {
        test.text.contains("RUN: opt") && !test.text.contains("RUN: llc")
    })
}

fn measure(rig: &Rig, what: &str, is_wanted: impl Fn(&Test) -> bool) -> Result<()> {
    let mut tests = Vec::from_iter(rig.tests.iter().filter(|test| is_wanted(test)));
    tests.retain(|test| test.file().functions().count() >= FEWEST_FUNCTIONS);
    Rng::with_seed(rig.seed).shuffle(&mut tests);
    let (mut baselines, mut ours) = (Vec::new(), [Vec::new(), Vec::new()]);
    for test in tests {
        let stage = Stage::of([test])?;
        // The first pass loads the tools from the disk.
        let Some(lines) = rig
            .time_run_lines(&stage, test)?
            .and(rig.time_run_lines(&stage, test)?)
        else {
            continue;
        };
        let [Some(embedded), Some(external)] = rig.each_compiler(|compiler| {
            let stage = Stage::of([test])?;
            let (mut client, uri) = (rig.server(&stage, compiler), uri_of(&stage.path(test)));
            client.open(&uri, &fs::read_to_string(stage.path(test))?);
            client.diagnostics(&uri);
            let mut random = Rng::with_seed(rig.seed);
            let times = (0..EDITS).map(|_| {
                let (offset, line) =
                    change_a_function(test, &client.buffer(&uri).text, &mut random)?;
                std::thread::sleep(PAUSE);
                let (seconds, _) = timed(|| {
                    client.edit(&uri, offset..offset, &line);
                    client.diagnostics(&uri)
                });
                Some(seconds)
            });
            Ok(times
                .collect::<Option<Vec<_>>>()
                .map(|times| percentile(&times, 50)))
        })?
        else {
            continue;
        };
        let baseline = lines.iter().sum();
        if rig.verbose {
            compare(
                &format!("– {}", test.name.display()),
                baseline,
                [embedded, external],
            );
        }
        baselines.push(baseline);
        ours[0].push(embedded);
        ours[1].push(external);
        if baselines.len() == FILES {
            break;
        }
    }
    let work = format!(
        "an edit until its diagnostics, in {what} of {FEWEST_FUNCTIONS} functions or more ({} files)",
        baselines.len()
    );
    compare(
        &work,
        geometric_mean(&baselines),
        ours.map(|times| geometric_mean(&times)),
    );
    Ok(())
}
