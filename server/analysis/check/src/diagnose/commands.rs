//! Diagnostics for commands that fail or are not run, placed at the code or flag that is to blame.

use bstr::ByteSlice;
use wavecheck_output::FailureKind;
use wavecheck_runner::{RunOutcome, Stage};
use wavecheck_script::{Edit, Triple};

use super::place::{command_of, find_argument, find_attribute, find_code};
use super::{ByRun, failure, of_problem, unknown};
use crate::{Checked, Diagnostic, Severity, Test};

pub(super) fn diagnose(test: &Test, checked: &Checked, found: &mut ByRun) {
    let explained: Vec<_> = super::checks::to_blame(checked)
        .map(|(matching, _)| matching.run)
        .collect();
    for run in (checked.outcome.runs.iter()).filter(|run| !explained.contains(&run.index)) {
        if let Err(problem) = &run.result {
            found.add(run.index, of_problem(problem));
        } else if let Some(stage) = run.failed_stage() {
            found.add(run.index, of_stage(test, run, stage));
        }
    }
}

/// A triple that the compiler rejects, also under `not`, where it is FileCheck that then fails.
pub(super) fn of_unknown_triple(test: &Test, run: &RunOutcome) -> Option<Diagnostic> {
    let failed = |stage: &&Stage| stage.job.is_compiler() && !stage.output.status.is_success();
    run.failed_stage()?;
    run.stages.iter().filter(failed).find_map(|stage| {
        let failure = failure(&stage.output);
        let triple = failure.argument.filter(|_| failure.kind == FailureKind::UnknownTriple)?;
        let flag = command_of(test, run, stage).and_then(|command| find_argument(command, Triple(&triple).arch()));
        let range = flag.unwrap_or_else(|| stage.range.clone());
        Some(match unknown::needs_newer_llvm(test, Triple(&triple)) {
            true => {
                let message = format!("`{triple}` needs a newer LLVM than {}; choose your own build with `--llvm-bin` or the setting `llvmBin`", test.compiler().label());
                Diagnostic::new(Severity::Error, "needs-newer-llvm", range, message)
            }
            // The test may be one of this very message.
            false if stage.negated => return None,
            false => {
                let message = format!("`{}` does not know the triple `{triple}`", stage.job.tool);
                Diagnostic::new(Severity::Error, "invalid-flag", range, message)
            }
        })
    })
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

    let failure = failure(&stage.output);
    let argument = (command_of(test, run, stage).zip(failure.argument.as_ref()))
        .and_then(|(command, argument)| find_argument(command, argument));
    let (position, function) = (failure.position.as_ref(), failure.function.as_deref());
    let range = argument
        .or_else(|| find_code(test, stage, position, function, &failure.quoted))
        .or_else(|| find_attribute(test.file(), &failure.message))
        .unwrap_or_else(|| stage.range.clone());
    let message = [&[failure.message.clone()][..], &failure.details]
        .concat()
        .join("\n");
    let intended = match failure.kind {
        FailureKind::Syntax => return error("syntax-error", range, message),
        FailureKind::Verifier => return error("verifier-error", range, message),
        FailureKind::Crash => {
            return error(
                "compiler-crash",
                range,
                format!("`{tool}` crashed: {message}"),
            );
        }
        FailureKind::Other | FailureKind::UnknownTriple => {
            let how = match stage.job.origin.expects_crash {
                true => "failed without the crash that `not --crash` expects",
                false => "failed",
            };
            return error(
                "command-failed",
                range,
                format!("`{tool}` {how}: {message}"),
            );
        }
        FailureKind::Flag => unknown::intended_flag(test, tool, &failure),
        FailureKind::UnknownPass => unknown::intended_pass(test, &stage.job, &failure),
    };
    let Some((wrong, right)) = failure.argument.zip(intended) else {
        return error("invalid-flag", range, format!("`{tool}`: {message}"));
    };
    let shown = if failure.kind == FailureKind::Flag {
        format!("-{right}")
    } else {
        right.clone()
    };
    let diagnostic = error(
        "invalid-flag",
        range.clone(),
        format!("`{tool}`: {message}; did you mean `{shown}`?"),
    );
    match test.text()[range.clone()]
        .find(&wrong)
        .map(|at| range.start + at)
    {
        Some(start) => diagnostic.with_fix(
            format!("Use `{shown}`"),
            vec![Edit::replace(start..start + wrong.len(), right.as_bytes())],
        ),
        None => diagnostic,
    }
}
