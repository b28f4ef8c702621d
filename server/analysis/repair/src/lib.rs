//! Mends a hand-written test whose checks fail, where the output has changed only in spelling or in order.
//!
//! A directive's `pattern` is taken apart and `fit` to lines of the output. Each fit, added line and moved line is one
//! of the `mends` that the `search` tries. A repair is all or nothing: the test passes afterwards, or stays as it is.

mod fit;
mod mends;
mod pattern;
mod search;

use wavecheck_check::{Checked, Diagnostic, Matching, Severity, Test, count, diagnose};
use wavecheck_generate::{Generator, Rewrite};
use wavecheck_runner::{Cancelled, Ticket, Verdict};
use wavecheck_script::{Edit, OffsetMap};
use wavecheck_testfile::line_at;

use search::Search;

pub struct Repair {
    pub edits: Vec<Edit>,
    /// What each mend does, from the top down.
    pub summaries: Vec<String>,
}

/// Whether the test has no generator's note.
pub fn is_hand_written(test: &Test) -> bool {
    Generator::of_notes(test.text()).is_ok_and(|generators| generators.is_empty())
}

/// The edits that make a failing hand-written test pass, or the place at which that is stuck.
pub fn repair(test: &Test, ticket: &Ticket) -> Result<Result<Repair, Diagnostic>, Cancelled> {
    let refusal = |message: String| Ok(Err(not_repaired(line_at(test.text(), 0), message)));
    if let Some(notice) = test.compiler().foreign_notice() {
        return refusal(notice);
    }
    let (mut rewrite, mut summaries) = (Rewrite::new(test.file()), Vec::new());
    // After `&&`, a FileCheck runs only once the one before it passes. So there may be more to mend each time.
    loop {
        let current = test.with_file(rewrite.file().clone());
        let checked = current.check(ticket)?;
        if checked.verdict() != Verdict::Fail && summaries.is_empty() {
            return Ok(Err(cause(&current, &checked)));
        }
        if checked.verdict() == Verdict::Pass {
            let edits = rewrite.finish().edits();
            return match test.admit(&edits, ticket)? {
                Ok(_) => Ok(Ok(Repair { edits, summaries })),
                Err(harm) => refusal(format!("not repaired, as {harm}")),
            };
        }
        let search = Search {
            test: &current,
            matchings: &expected_to_pass(&checked),
            ticket,
        };
        let attempt = search.run(rewrite.clone(), summaries.clone())?;
        if attempt.summaries.len() == summaries.len() {
            let edits = rewrite.finish().edits();
            let cause = cause(&current, &checked);
            return Ok(Err(stuck(cause, &edits, summaries.len())));
        }
        (rewrite, summaries) = (attempt.rewrite, attempt.summaries);
    }
}

/// Leaves out a FileCheck under `not`, and one whose input comes from a command that has failed.
fn expected_to_pass(checked: &Checked) -> Vec<&Matching> {
    let is_sound = |matching: &&Matching| {
        let stages = &checked.outcome.runs[matching.run.0].stages;
        let own = &stages[matching.stage];
        let mut feeding =
            (stages[..matching.stage].iter()).filter(|it| it.pipeline == own.pipeline);
        !own.negated && feeding.all(|stage| stage.passed)
    };
    checked.matchings.iter().filter(is_sound).collect()
}

/// A failing command goes before a failing check, as no repair can mend it.
fn cause(test: &Test, checked: &Checked) -> Diagnostic {
    let diagnostics = diagnose(test, checked, None).into_iter();
    let first = diagnostics.min_by_key(|it| (it.severity, it.mismatch.is_some()));
    let verdict = || format!("not repaired, as the verdict is `{}`", checked.verdict());
    first.unwrap_or_else(|| not_repaired(line_at(test.text(), 0), verdict()))
}

/// Tells of `cause`, which lies in the text after `edits`, at its place in the test.
fn stuck(mut cause: Diagnostic, edits: &[Edit], mends: usize) -> Diagnostic {
    let offsets = OffsetMap::new(edits);
    cause.range = offsets.back(cause.range.start)..offsets.back(cause.range.end);
    (cause.fixes, cause.related) = Default::default();
    if cause.mismatch.is_none() {
        return cause;
    }
    let mut message = format!("the repair is stuck here: {}", cause.message);
    if mends > 0 {
        message += &format!(
            ", after {}; nothing is written",
            count(mends, "other change")
        );
    }
    Diagnostic {
        mismatch: cause.mismatch,
        ..not_repaired(cause.range, message)
    }
}

fn not_repaired(range: std::ops::Range<usize>, message: String) -> Diagnostic {
    Diagnostic::new(Severity::Warning, "not-repaired", range, message)
}
