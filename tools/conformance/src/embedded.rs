//! The embedded compiler prints and exits as `llc` and `opt` do.

use std::{borrow::Cow, sync::LazyLock};

use anyhow::Result;
use bstr::ByteSlice;
use rayon::prelude::*;
use regex::bytes::Regex;
use wavecheck_runner::{Output, Priority, Runner, Ticket};

use crate::{
    difference::{Difference, without_node_addresses},
    figure::{Case, Figure},
    pipelines,
    suite::{Suite, Test},
};

pub fn measure(suite: &Suite) -> Result<Vec<Figure>> {
    let embedded = suite.embedded_runner()?;
    let cases: Vec<Vec<Case>> = suite
        .tests
        .par_iter()
        .map(|test| compare(suite, &embedded, test))
        .collect::<Result<_>>()?;
    let title =
        "llc and opt commands give the same exit status, standard output and files when embedded";
    Ok(vec![Figure::new(title, cases.into_iter().flatten())])
}

fn compare(suite: &Suite, embedded: &Runner, test: &Test) -> Result<Vec<Case>> {
    let ticket = Ticket::new(Priority::Foreground);
    let mut cases = Vec::new();
    let ran = pipelines::run(suite, test)?;
    for run in ran.outcome.runs {
        let place = |difference: String| {
            format!("{}, RUN line {}: {difference}", test.name, run.index.0 + 1)
        };
        if let Err(problem) = &run.result {
            cases.push(Err(place(format!("not run with LLVM's tools: {problem}"))));
        }
        for stage in run.stages.iter().filter(|stage| stage.job.is_compiler()) {
            let ours = pipelines::compile(embedded, &ran.file, &stage.job, &ticket)
                .map_err(|error| error.to_string());
            cases.push(
                ours.and_then(|ours| same(&stage.output, &ours, stage.job.merge_stderr))
                    .map_err(place),
            );
        }
    }
    Ok(cases)
}

pub fn same(real: &Output, ours: &Output, has_stderr: bool) -> Case {
    if real.status != ours.status {
        return Err(format!(
            "{}, but the tool ends with {}",
            ours.status, real.status
        ));
    }
    if real.files != ours.files {
        return Err("the files written differ".into());
    }
    let (real, ours) = (comparable(real, has_stderr), comparable(ours, has_stderr));
    Difference::between(&ours, &real).map_or(Ok(()), |difference| Err(difference.to_string()))
}

/// What differs from one run to the next is masked: the addresses of metadata nodes in MIR and, in the messages
/// that `2>&1` adds, other addresses and the stack trace.
fn comparable(output: &Output, has_stderr: bool) -> Cow<'_, [u8]> {
    static ADDRESS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?-u)\b0x[0-9a-f]{12}\b").unwrap());
    if !has_stderr {
        return without_node_addresses(&output.stdout);
    }
    let end = output
        .stdout
        .find("PLEASE submit a bug report")
        .unwrap_or(output.stdout.len());
    ADDRESS.replace_all(&output.stdout[..end], b"ADDRESS")
}
