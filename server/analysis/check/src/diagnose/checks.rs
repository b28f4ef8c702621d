//! Diagnostics for what FileCheck reports.

use bstr::ByteSlice;
use rustc_hash::FxHashSet;
use wavecheck_filecheck::{CheckFailure, DirectiveKind, Error, ErrorKind};
use wavecheck_generate::Generated;
use wavecheck_runner::Stage;
use wavecheck_script::Edit;

use super::ByRun;
use crate::{Checked, Diagnostic, Matching, Mismatch, Severity, Test, printable};

pub(super) const CHECK_FAILED: &str = "check-failed";

/// The most of one line that a message shows.
const LONGEST_LINE: usize = 400;

pub(super) fn diagnose(
    test: &Test,
    checked: &Checked,
    generated: Option<&Generated>,
    found: &mut ByRun,
) {
    let mut stale_blocks = FxHashSet::default();
    let mut failures: Vec<(&Matching, &CheckFailure)> = Vec::new();
    for (matching, stage) in to_blame(checked) {
        for error in &matching.report.errors {
            found.add(matching.run, of_error(test, matching, stage, error));
        }
        failures.extend(
            matching
                .report
                .failures
                .iter()
                .map(|failure| (matching, failure)),
        );
    }
    failures.sort_by_key(|(_, failure)| failure.directive.range.start);

    for group in failures.chunk_by(|(_, a), (_, b)| a.directive.range == b.directive.range) {
        let directive = &group[0].1.directive;
        let change = generated.and_then(|generated| generated.change_at(directive.range.start));
        let change = change.filter(|change| {
            change
                .stale
                .iter()
                .any(|stale| stale.prefix == directive.prefix)
        });
        // Regenerating mends a whole block at once, so its first failure stands for the rest.
        if change
            .is_some_and(|change| !stale_blocks.insert((change.range.start, &directive.prefix)))
        {
            continue;
        }
        for (matching, failure) in group {
            found.add(
                matching.run,
                of_failure(matching, failure, change.is_none()),
            );
        }
    }
}

/// The matchings that made their RUN line fail. After a compiler fails, FileCheck only repeats the bad news.
pub(super) fn to_blame(checked: &Checked) -> impl Iterator<Item = (&Matching, &Stage)> {
    checked.matchings.iter().filter_map(|matching| {
        let run = checked.outcome.runs.get(matching.run.0)?;
        let stage = run.stages.get(matching.stage)?;
        (std::ptr::eq(run.failed_stage()?, stage) && !stage.negated).then_some((matching, stage))
    })
}

fn of_error(test: &Test, matching: &Matching, stage: &Stage, error: &Error) -> Diagnostic {
    let (code, on_run_line) = match &error.kind {
        ErrorKind::UnusedPrefix(name) => {
            let prefixes = test
                .file()
                .script()
                .run(matching.run)
                .into_iter()
                .flat_map(|run| &run.prefixes);
            (
                "unused-prefix",
                prefixes
                    .filter(|prefix| prefix.name == *name)
                    .map(|prefix| prefix.range.clone())
                    .next(),
            )
        }
        ErrorKind::EmptyInput => ("empty-output", None),
        _ => ("invalid-check", None),
    };
    let range = error
        .range
        .clone()
        .or(on_run_line)
        .unwrap_or_else(|| stage.range.clone());
    Diagnostic::new(Severity::Error, code, range, &error.message)
}

fn of_failure(matching: &Matching, failure: &CheckFailure, is_hand_written: bool) -> Diagnostic {
    let directive = &failure.directive;
    let actual = failure.actual.clone().map(|line| &matching.input[line]);
    let uses = failure
        .values
        .iter()
        .filter(|value| !value.defined)
        .map(|value| format!("{} = {}", value.name, shown(&value.text)));
    let expected = match uses.collect::<Vec<_>>().join(", ") {
        uses if uses.is_empty() => shown(&failure.expected),
        uses => format!("{}  (with {uses})", shown(&failure.expected)),
    };
    let is_exclusion = failure.is_exclusion();
    let expected = if is_exclusion {
        format!("no {expected}")
    } else {
        expected
    };

    let diagnostic = Diagnostic {
        mismatch: Some(Mismatch {
            expected,
            actual: actual.map(shown),
        }),
        ..Diagnostic::new(
            Severity::Error,
            CHECK_FAILED,
            directive.range.clone(),
            failure.message(),
        )
    };
    let can_take_line = directive.plain_text
        && !is_exclusion
        && !matches!(
            directive.kind,
            DirectiveKind::Empty | DirectiveKind::Same | DirectiveKind::Count(_)
        );
    match actual.map(collapsed).filter(|line| {
        is_hand_written
            && can_take_line
            && is_literal(line)
            && *line != collapsed(&failure.expected)
    }) {
        Some(line) => diagnostic.with_fix(
            format!("Check for `{}` instead", shown(&line)),
            vec![Edit::replace(directive.pattern.clone(), line)],
        ),
        None => diagnostic,
    }
}

/// Whether `line`, as a pattern, matches just itself.
fn is_literal(line: &[u8]) -> bool {
    !line.is_empty() && line.is_utf8() && !line.contains_str("{{") && !line.contains_str("[[")
}

/// The line as FileCheck compares it.
fn collapsed(line: &[u8]) -> Vec<u8> {
    bstr::join(
        " ",
        line.split(u8::is_ascii_whitespace)
            .filter(|word| !word.is_empty()),
    )
}

pub(super) fn shown(line: &[u8]) -> String {
    match collapsed(line) {
        line if line.len() > LONGEST_LINE => printable(&line[..LONGEST_LINE]) + "…",
        line => printable(&line),
    }
}
