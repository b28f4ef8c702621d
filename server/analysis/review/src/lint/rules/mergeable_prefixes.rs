//! RUN lines of a generated test give equal output, and yet each has its own copy of the checks.
//!
//! A shared prefix makes the test shorter, and shows where targets really differ. This is a hint, given when the lines
//! agree on every function or when sharing saves a quarter of the test. An editor offers smaller merges on any RUN line.
//! None is offered while the test fails.
//!
//! Fix: a quick fix adds the prefix, removes those that it replaces, and regenerates. `--fix` does not.

use std::collections::BTreeMap;

use wavecheck_check::{count, name_runs};
use wavecheck_generate::Generator;

use crate::Refactor;
use crate::lint::proof::{Prover, Unproved};
use crate::lint::{Finding, Lint, Rule, Subject};
use crate::prefixes::merge;

pub(super) const LINT: Lint = Lint {
    code: "mergeable-prefixes",
    rule: Rule::Proof(prove),
};

fn prove(subject: &Subject, prover: &Prover) -> Result<Vec<Finding>, Unproved> {
    if subject.file.prefixes().len() < 2 {
        return Ok(Vec::new());
    }
    let checks: BTreeMap<&[u8], usize> = subject.survey.enabled().into_iter().collect();
    let first_line = &subject.text[wavecheck_testfile::line_at(subject.text, 0)];
    if !Generator::of_notes(subject.text).is_ok_and(|generators| !generators.is_empty()) {
        return Ok(Vec::new());
    }
    let best = prover.remembered((LINT.code, checks, first_line), || {
        prover.compiled()?;
        merge::notable(subject.test, subject.ticket).map_err(|_| Unproved)
    })?;
    // Merging regenerates the whole test, which would accept whatever makes it fail.
    if best.is_some() && prover.compiled()?.verdict().is_failure() {
        return Ok(Vec::new());
    }
    let report = |merge: merge::Merge| {
        let runs = merge.runs();
        let extent = if merge.is_total {
            "every function"
        } else {
            "many functions"
        };
        let message = format!(
            "{} give equal output for {extent}; a shared prefix would save {}",
            name_runs(&runs),
            count(merge.saved, "line")
        );
        let places = runs.iter().filter_map(|&run| {
            Some(
                subject
                    .file
                    .script()
                    .run(run)?
                    .prefixes
                    .last()?
                    .range
                    .clone(),
            )
        });
        Some(Finding {
            refactor: Some((merge.title(), Refactor::MergePrefixes)),
            ..Finding::hint(LINT.code, places, message)?
        })
    };
    Ok(best.and_then(report).into_iter().collect())
}
