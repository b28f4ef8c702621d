//! Diagnostics for commands that fail or are not run, placed at the code or flag that is to blame.

use std::ops::Range;

use bstr::ByteSlice;
use wavecheck_output::{Failure, FailureKind, Position};
use wavecheck_runner::{RunOutcome, Stage};
use wavecheck_script::Command;
use wavecheck_testfile::{Item, TestFile, is_name_byte, line_at};

use super::complaint::Complaint;
use super::{ByRun, of_problem};
use crate::{Checked, Diagnostic, Severity, Test};

pub(super) fn diagnose(test: &Test, checked: &Checked, found: &mut ByRun) {
    let explained: Vec<_> = super::checks::to_blame(checked)
        .map(|(matching, _)| matching.run)
        .collect();
    for run in checked
        .outcome
        .runs
        .iter()
        .filter(|run| !explained.contains(&run.index))
    {
        if let Err(problem) = &run.result {
            found.add(run.index, of_problem(problem));
        } else if let Some(stage) = run.failed_stage() {
            found.add(run.index, of_stage(test, run, stage));
        }
    }
}

fn of_stage(test: &Test, run: &RunOutcome, stage: &Stage) -> Diagnostic {
    let tool = &stage.job.tool;
    let error = |code, range, message| Diagnostic::new(Severity::Error, code, range, message);
    if stage.negated && stage.output.status.is_success() {
        return error(
            "command-failed",
            stage.range.clone(),
            format!("`{tool}` succeeds, although `not` expects it to fail"),
        );
    }

    let failure = Complaint::read(&stage.output);
    let command = test.file().script().run(run.index).and_then(|run| {
        run.commands()
            .find(|command| command.range.contains(&stage.range.start))
    });
    let argument = command
        .zip(failure.argument.as_ref())
        .and_then(|(command, argument)| find_argument(command, argument));
    let range = argument
        .or_else(|| find_code(test, stage, &failure))
        .unwrap_or_else(|| stage.range.clone());
    let message = failure.message;
    match failure.kind {
        FailureKind::Syntax => error("syntax-error", range, message),
        FailureKind::Verifier => error("verifier-error", range, message),
        FailureKind::Flag => error("invalid-flag", range, format!("`{tool}`: {message}")),
        FailureKind::Crash => error(
            "compiler-crash",
            range,
            format!("`{tool}` crashed: {message}"),
        ),
        FailureKind::Other
            if failure
                .argument
                .is_some_and(|triple| triple.starts_with("amdgpu")) =>
        {
            let advice = "this triple needs a newer LLVM; choose your own build with `--llvm-bin` or the setting `llvmBin`";
            error("needs-newer-llvm", range, advice.to_owned())
        }
        FailureKind::Other => error(
            "command-failed",
            range,
            format!("`{tool}` failed: {message}"),
        ),
    }
}

fn find_argument(command: &Command, argument: &str) -> Option<Range<usize>> {
    let mut flags = command.flags();
    Some(
        flags
            .find(|flag| {
                flag.name == argument || flag.value.is_some_and(|value| value.contains(argument))
            })?
            .range,
    )
}

fn find_code(test: &Test, stage: &Stage, failure: &Failure) -> Option<Range<usize>> {
    let file = test.file();
    if let Some(Position {
        file: name,
        line,
        column,
        ..
    }) = &failure.position
    {
        // `sed` keeps lines where they are, so their numbers hold in its output too.
        let input = if name == "<stdin>" {
            Some(&stage.job.stdin)
        } else {
            stage.job.source()
        };
        let lines = |text: &[u8]| text.find_iter("\n").count();
        let is_this_test = stage.job.source().is_some()
            || input.is_some_and(|input| lines(input) == lines(file.text()));
        return is_this_test.then(|| word_at(file.text(), *line, *column));
    }
    // A MIR test may have both an IR function and a machine function of that name, and the latter comes last.
    let function = failure.function.as_ref().and_then(|name| {
        file.functions()
            .rfind(|function| *function.name() == *name.as_bytes())
    });
    let scope = function.map_or(file.items(), std::slice::from_ref);
    let quoted = failure
        .quoted
        .iter()
        .find_map(|code| find_quoted(file, scope, code));
    quoted.or_else(|| Some(function?.name_range()))
}

/// The word at a line and column that count from 1.
fn word_at(text: &[u8], line: usize, column: usize) -> Range<usize> {
    let start = text
        .lines_with_terminator()
        .take(line - 1)
        .map(<[u8]>::len)
        .sum();
    let line = line_at(text, start);
    let start = (line.start + column.saturating_sub(1)).min(line.end);
    let rest = text[start..line.end]
        .iter()
        .skip(1)
        .take_while(|&&byte| is_name_byte(byte) || !byte.is_ascii());
    start..(start + 1 + rest.count()).min(line.end)
}

/// LLVM prints code in its own way: with alignments, without names for unused results, with other numbers for
/// metadata. So this finds the one line that starts most like `code`.
fn find_quoted(file: &TestFile, scope: &[Item], code: &str) -> Option<Range<usize>> {
    if let Some(global) = code
        .strip_prefix("ptr ")
        .and_then(|rest| rest.split_once('@'))
    {
        return Some(
            scope
                .iter()
                .find(|item| *item.name() == *global.1.trim_matches('"').as_bytes())?
                .name_range(),
        );
    }
    let text = file.text();
    let lines = scope
        .iter()
        .flat_map(Item::code)
        .map(|line| line.end - text[line.clone()].trim_start().len()..line.end);
    let likeness = |line: &Range<usize>| {
        let common = text[line.clone()]
            .iter()
            .zip(code.as_bytes())
            .take_while(|(a, b)| a == b)
            .count();
        if 2 * common >= code.len().min(line.len()) {
            common
        } else {
            0
        }
    };
    let best = lines.fold(
        None,
        |best: Option<(usize, Range<usize>)>, line| match likeness(&line) {
            score if score > best.as_ref().map_or(3, |(best, _)| *best) => Some((score, line)),
            _ => best,
        },
    );
    best.map(|(_, line)| line)
}
