//! A test has RUN lines for GlobalISel, and others that name no instruction selector.
//!
//! Those others would stop testing SelectionDAG if the default changed. This is a hint.
//!
//! Fix: adds `-global-isel=0`. It is safe.

use wavecheck_testfile::Language;

use crate::lint::{Finding, Lint, Rule, Subject};
use crate::run_line::{addition, compilers, selects_instructions};

pub(super) const LINT: Lint = Lint {
    code: "implicit-global-isel",
    rule: Rule::Quick(find),
};

fn find(subject: &Subject) -> Vec<Finding> {
    let selecting = || compilers(subject.file).filter(|(.., llc)| selects_instructions(llc));
    if subject.file.language() == Language::Mir
        || !selecting().any(|(.., llc)| llc.uses_global_isel())
    {
        return Vec::new();
    }
    let implicit = || selecting().filter(|(.., llc)| llc.selector.is_none());
    let places = implicit().filter_map(|(_, llc, _)| Some(llc.tool()?.range.clone()));
    let hint = Finding::hint(
        LINT.code,
        places,
        "other RUN lines use GlobalISel, so those for SelectionDAG should say `-global-isel=0`",
    );
    let edits = implicit().filter_map(|(run, llc, _)| addition(run, llc, "-global-isel=0"));
    hint.map(|hint| hint.with_safe_fix("Add `-global-isel=0`", edits))
        .into_iter()
        .collect()
}
