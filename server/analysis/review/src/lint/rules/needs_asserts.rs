//! A RUN line has `-debug-only` or `-debug`, and the test lacks `REQUIRES: asserts`.
//!
//! A build without assertions has no such flag, so the test fails there. This is a warning.
//!
//! Fix: adds the line. It is safe, but `--fix` applies it only with a compiler that has assertions: with any other, the
//! verdict would change to unsupported.

use wavecheck_script::{Condition, Edit};
use wavecheck_testfile::{line_at, line_ending};

use crate::lint::{Finding, Lint, Rule, Subject};
use crate::run_line::commands;

pub(super) const LINT: Lint = Lint {
    code: "needs-asserts",
    rule: Rule::Quick(find),
};

fn find(subject: &Subject) -> Vec<Finding> {
    let script = subject.file.script();
    let mentions = |conditions: &[Condition]| {
        conditions
            .iter()
            .any(|condition| condition.text().contains("asserts"))
    };
    if mentions(script.requires()) || mentions(script.unsupported()) || mentions(script.xfail()) {
        return Vec::new();
    }
    let unguarded = commands(subject.file, &["llc", "opt"])
        .filter(|(run, _)| !(run.text.contains("%if") && run.text.contains("asserts")));
    let mut flags =
        unguarded.filter_map(|(_, command)| command.flag("debug-only").or(command.flag("debug")));
    let Some(first) = flags.next() else {
        return Vec::new();
    };
    let marker = subject.file.language().comment_marker();
    let top = line_at(subject.text, script.runs()[0].range.start).start;
    let line = Edit::insert(
        top,
        format!("{marker} REQUIRES: asserts{}", line_ending(subject.text)),
    );
    let message = format!(
        "only a build with assertions has `-{}`; add `REQUIRES: asserts`",
        first.name
    );
    vec![
        Finding::warning(LINT.code, first.range, message)
            .also_at(flags.map(|flag| flag.range))
            .with_safe_fix("Add `REQUIRES: asserts`", [line]),
    ]
}
