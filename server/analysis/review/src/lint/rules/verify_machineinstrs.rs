//! A `.ll` test runs `llc` with `-verify-machineinstrs`.
//!
//! Builds with expensive checks verify every test anyway, and the flag slows all others down. It is right in `.mir`
//! tests, and where the verifier is meant to object. This is a hint.
//!
//! Fix: a quick fix removes it from every RUN line. `--fix` never deletes flags.

use wavecheck_testfile::Language;

use crate::lint::{Finding, Lint, Rule, Subject};
use crate::run_line::{commands, removal};

pub(super) const LINT: Lint = Lint {
    code: "verify-machineinstrs",
    rule: Rule::Quick(find),
};

fn find(subject: &Subject) -> Vec<Finding> {
    if subject.file.language() == Language::Mir || !subject.file.script().xfail().is_empty() {
        return Vec::new();
    }
    let succeeding = commands(subject.file, &["llc"]).filter(|(_, llc)| !llc.is_negated());
    let flags = succeeding
        .flat_map(|(_, llc)| llc.flags())
        .filter(|flag| flag.name == LINT.code && !flag.is_off());
    let places: Vec<_> = flags.map(|flag| flag.range).collect();
    let hint = Finding::hint(
        LINT.code,
        places.clone(),
        "`-verify-machineinstrs` is unwanted in a `.ll` test, unless the verifier is what it tests",
    );
    let deletions = places.into_iter().map(|place| removal(subject.text, place));
    hint.map(|hint| hint.with_fix("Remove `-verify-machineinstrs`", deletions))
        .into_iter()
        .collect()
}
