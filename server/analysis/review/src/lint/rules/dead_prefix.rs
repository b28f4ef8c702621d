//! Directives have a prefix that no RUN line enables.
//!
//! They read as checks and never fire. Usually their RUN line was removed, renamed or switched off. Each prefix is one
//! warning, and an editor dims its lines.
//!
//! Fix: a quick fix deletes them. `--fix` does not, as the missing RUN line may be the fault.

use wavecheck_check::count;

use crate::lint::disabled::{intended_prefix, is_check};
use crate::lint::{Finding, Lint, Rule, Subject};
use crate::run_line::removal_of_directives;

pub(super) const LINT: Lint = Lint {
    code: "dead-prefix",
    rule: Rule::Quick(find),
};

fn find(subject: &Subject) -> Vec<Finding> {
    // Without any FileCheck command, `nothing-checked` says it all.
    if subject.file.prefixes().is_empty() {
        return Vec::new();
    }
    let disabled = subject.survey.disabled().into_iter();
    let dead = disabled.filter(|(prefix, blocks)| {
        is_check(subject, prefix, blocks) && intended_prefix(subject, prefix, blocks).is_none()
    });
    dead.map(|(prefix, blocks)| {
        let lines = count(blocks.iter().map(|block| block.lines).sum(), "directive");
        let message = format!("no RUN line enables {prefix}, so FileCheck ignores its {lines}; enable the prefix or delete them");
        let ranges = || blocks.iter().map(|block| block.range.clone());
        Finding::warning(LINT.code, blocks[0].range.clone(), message)
            .also_at(ranges())
            .dimmed()
            .with_fix(format!("Delete the {prefix} directives"), ranges().map(|range| removal_of_directives(subject.text, range)))
    })
    .collect()
}
