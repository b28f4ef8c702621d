//! A `.ll` test runs `llc` with `-verify-machineinstrs`.
//!
//! Builds with expensive checks verify every test anyway, and the flag slows all others down. It is right in `.mir`
//! tests, and where the verifier is meant to object. This is a hint. It is given only while the test compiles, since
//! otherwise the flag may be what shows the fault.
//!
//! Fix: a quick fix removes it from every RUN line. `--fix` never deletes flags.

use wavecheck_script::Edit;
use wavecheck_testfile::Language;

use crate::lint::proof::{Prover, Unproved};
use crate::lint::{Finding, Lint, Rule, Subject};
use crate::run_line::commands;

pub(super) const LINT: Lint = Lint {
    code: "verify-machineinstrs",
    rule: Rule::Proof(prove),
};

fn prove(subject: &Subject, prover: &Prover) -> Result<Vec<Finding>, Unproved> {
    if subject.file.language() == Language::Mir || !subject.file.script().xfail().is_empty() {
        return Ok(Vec::new());
    }
    let succeeding = commands(subject.file, &["llc"]).filter(|(_, llc)| !llc.is_negated());
    let flags = succeeding
        .flat_map(|(_, llc)| llc.flags())
        .filter(|flag| flag.name == LINT.code && !flag.is_off());
    let places: Vec<_> = flags.map(|flag| flag.range).collect();
    if !places.is_empty() {
        prover.compiled()?;
    }
    let hint = Finding::hint(
        LINT.code,
        places.clone(),
        "`-verify-machineinstrs` is unwanted in a `.ll` test, unless the verifier is what it tests",
    );
    let deletions = places
        .into_iter()
        .map(|place| Edit::delete_word(subject.text, place));
    Ok(Vec::from_iter(hint.map(|hint| {
        hint.with_fix("Remove `-verify-machineinstrs`", deletions)
    })))
}
