//! Diagnostics for what regenerating would change, and for what it cannot.

use std::fmt::Display;
use std::ops::Range;

use rustc_hash::FxHashSet;
use wavecheck_generate::{Generated, LeftAlone, Reason, Recourse, Refusal, Stale};
use wavecheck_runner::Verdict;
use wavecheck_testfile::line_at;

use super::checks::{shown, to_blame};
use crate::{
    Checked, Diagnostic, Mismatch, NotRegenerated, Regeneration, Severity, Test, describe_left,
};

const NOT_REGENERATED: &str = "not-regenerated";

pub(super) fn diagnose(
    test: &Test,
    checked: &Checked,
    regeneration: &Regeneration,
) -> Vec<Diagnostic> {
    match regeneration {
        Ok(generated) => passing_but_stale(checked, generated)
            .chain(generated.left.iter().filter_map(of_left))
            .collect(),
        Err(NotRegenerated::Refused(refusal)) => {
            of_refusal(test, checked, refusal).into_iter().collect()
        }
        Err(cause @ NotRegenerated::OtherScript { .. }) => {
            vec![refused(line_at(test.text(), 0), cause)]
        }
        Err(_) => Vec::new(),
    }
}

fn passing_but_stale<'a>(
    checked: &'a Checked,
    generated: &'a Generated,
) -> impl Iterator<Item = Diagnostic> + 'a {
    let failures = to_blame(checked).flat_map(|(matching, _)| &matching.report.failures);
    let failing: FxHashSet<(usize, &str)> = failures
        .filter_map(|failure| {
            Some((
                generated
                    .change_at(failure.directive.range.start)?
                    .range
                    .start,
                failure.directive.prefix.as_str(),
            ))
        })
        .collect();
    let blocks = generated
        .changes
        .iter()
        .flat_map(|change| change.stale.iter().map(move |stale| (change, stale)));
    blocks
        .filter(move |(change, stale)| {
            !failing.contains(&(change.range.start, stale.prefix.as_str()))
        })
        .map(|(change, stale)| {
            let diagnostic = of_stale(stale);
            // A function has its own action for this.
            match change.function {
                Some(_) => diagnostic,
                None => diagnostic.with_fix("Regenerate all checks", generated.edits()),
            }
        })
}

fn of_stale(stale: &Stale) -> Diagnostic {
    let prefix = &stale.prefix;
    let message = match (stale.old.is_empty(), stale.new.is_empty()) {
        (true, _) => format!("regenerating would add {prefix} checks here"),
        (_, true) => format!("regenerating would remove these {prefix} checks"),
        _ => format!("these {prefix} checks pass, but regenerating would change them"),
    };
    let difference = stale
        .old
        .iter()
        .zip(stale.new.iter())
        .map(|(old, new)| (shown(old), shown(new)))
        .find(|(old, new)| old != new);
    Diagnostic {
        mismatch: difference.map(|(expected, actual)| Mismatch {
            expected,
            actual: Some(actual),
        }),
        ..Diagnostic::new(Severity::Hint, "stale-checks", stale.range.clone(), message)
    }
}

fn of_left(left: &LeftAlone) -> Option<Diagnostic> {
    let diagnostic = Diagnostic::new(
        Severity::Warning,
        NOT_REGENERATED,
        left.range.clone(),
        describe_left(left),
    );
    match &left.reason {
        // The command has a diagnostic of its own.
        Reason::CommandFailed { .. } => None,
        Reason::MissingMarker { marker, fix } => {
            Some(diagnostic.with_fix(format!("Add the missing `{marker}`"), vec![fix.clone()]))
        }
        _ => Some(diagnostic),
    }
}

fn of_refusal(test: &Test, checked: &Checked, refusal: &Refusal) -> Option<Diagnostic> {
    let range = match refusal {
        Refusal::HandWritten
        | Refusal::NotGenerated
        | Refusal::OptedOut
        | Refusal::BrokenScript { .. } => return None,
        _ if checked.verdict() == Verdict::Unresolved && checked.outcome.runs.is_empty() => {
            return None;
        }
        Refusal::OtherTarget { run, .. }
        | Refusal::NoTarget { run }
        | Refusal::NeedsNewerCompiler { run, .. } => test.file().script().run(*run)?.range.clone(),
        Refusal::BadTemplate { range, .. } => range.clone(),
        _ => line_at(test.text(), 0),
    };
    Some(match refusal.recourse() {
        Some(Recourse::ChooseCompiler) => refused(
            range,
            format_args!(
                "{refusal}; choose such a build with `--llvm-bin` or the setting `llvmBin`"
            ),
        ),
        _ => refused(range, refusal),
    })
}

fn refused(range: Range<usize>, cause: impl Display) -> Diagnostic {
    Diagnostic::new(
        Severity::Information,
        NOT_REGENERATED,
        range,
        format!("not regenerated: {cause}"),
    )
}
