//! A fork of a resident tool prints and exits as a fresh process does.

use anyhow::Result;
use rayon::prelude::*;
use wavecheck_runner::{Cache, Config, Priority, Runner, Ticket};

use crate::{
    embedded::same,
    figure::{Case, Figure},
    pipelines,
    suite::{Suite, Test},
};

pub fn measure(suite: &Suite) -> Result<Vec<Figure>> {
    let config = Config {
        cache: Cache::in_memory(),
        keeps_tools_resident: false,
        ..suite.runner.config().clone()
    };
    let fresh = Runner::new(suite.runner.toolchain().clone(), config);
    let cases: Vec<Vec<Case>> = (suite.tests.par_iter())
        .map(|test| compare(suite, &fresh, test))
        .collect::<Result<_>>()?;
    let title = "commands give the same exit status, streams and files from a resident tool";
    Ok(vec![Figure::new(title, cases.into_iter().flatten())])
}

fn compare(suite: &Suite, fresh: &Runner, test: &Test) -> Result<Vec<Case>> {
    let ticket = Ticket::new(Priority::Foreground);
    let ran = pipelines::run(suite, test)?;
    let stages = ran.outcome.runs.iter().flat_map(|run| &run.stages);
    // FileCheck and the builtins have no origin.
    let cases = stages
        .filter(|stage| stage.job.origin.test.is_some())
        .map(|stage| {
            let real = match stage.job.is_compiler() {
                true => pipelines::compile(fresh, &ran.file, &stage.job, &ticket),
                false => fresh.run(&stage.job, &ticket),
            };
            let compared = real
                .map_err(|error| error.to_string())
                .and_then(|mut real| {
                    let mut ours = stage.output.clone();
                    same(&real, &ours, stage.job.merge_stderr)?;
                    (real.stdout, ours.stdout) = (real.stderr.clone(), ours.stderr.clone());
                    same(&real, &ours, true)
                });
            compared.map_err(|difference| format!("{}, `{}`: {difference}", test.name, stage.job))
        });
    Ok(cases.collect())
}
