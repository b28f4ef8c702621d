//! A RUN line does just what an earlier one does.
//!
//! It is usually a copy whose GPU or flags were meant to change, so the test covers less than it seems to. This is a
//! warning.
//!
//! Fix: a quick fix deletes the line. `--fix` does not, as the copy may need correcting instead.

use std::hash::Hash;
use std::mem::discriminant;

use rustc_hash::FxHashMap;
use wavecheck_check::name_runs;
use wavecheck_script::{Argument, Command, Edit, Run, arguments};

use crate::lint::{Finding, Lint, Rule, Subject};
use crate::run_line::whole_lines;

pub(super) const LINT: Lint = Lint {
    code: "duplicate-run",
    rule: Rule::Quick(find),
};

fn find(subject: &Subject) -> Vec<Finding> {
    // What a line with temporary files does depends on the lines before it.
    let stands_alone = |run: &&Run| {
        !run.defined.contains("%t") && !run.text.contains("%if") && run.compiler().is_some()
    };
    let mut seen = FxHashMap::default();
    let mut findings = Vec::new();
    for run in subject.file.script().runs().iter().filter(stands_alone) {
        let first = *seen
            .entry(run.commands().map(meaning).collect::<Vec<_>>())
            .or_insert(run.index);
        if first != run.index {
            let message = format!(
                "this repeats {}; change it to what it was meant to test, or delete it",
                name_runs(&[first])
            );
            let deletion = Edit::delete(whole_lines(subject.text, &run.range));
            findings.push(
                Finding::warning(LINT.code, run.range.clone(), message)
                    .with_fix("Delete this RUN line", [deletion]),
            );
        }
    }
    findings
}

/// The command's words and redirections, without regard to dashes or to the order of flags of different names.
fn meaning(command: &Command) -> impl Hash + Eq {
    let parts = arguments(&command.words).map(|argument| match argument {
        Argument::Option {
            name: "check-prefixes",
            value,
            ..
        } => ("check-prefix", value),
        Argument::Option { name, value, .. } => (name, value),
        Argument::Operand { text, .. } => ("", Some(text)),
    });
    let redirects = command
        .redirects
        .iter()
        .map(|redirect| (discriminant(&redirect.kind), redirect.target.as_str()));
    let mut parts: Vec<_> = parts.collect();
    parts.sort_by_key(|(name, _)| *name);
    (parts, redirects.collect::<Vec<_>>())
}
