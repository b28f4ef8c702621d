//! Updates one test, or finds why it must be left as it is.

use std::ops::Range;

use anyhow::Result;
use wavecheck_check::{
    Diagnostic, NotRegenerated, Severity, Test, byte_order_mark, describe_left, diagnose,
};
use wavecheck_generate::{Generated, Generator, LeftAlone, Options, Reason, Refusal};
use wavecheck_review::{self as review, Difference};
use wavecheck_runner::{Priority, Ticket};
use wavecheck_testfile::line_at;

use crate::arguments::Update;
use crate::discover::Found;
use crate::terminal;

/// What came of one test.
#[derive(Default)]
pub struct Outcome {
    /// It is hand-written and was not named, or it passes under `--failing`.
    pub is_skipped: bool,
    pub is_changed: bool,
    /// Why all or part of it was left as it is.
    pub left: Vec<Diagnostic>,
    pub diff: Vec<u8>,
    pub differences: Vec<Difference>,
}

impl Outcome {
    fn left(left: Vec<Diagnostic>) -> Outcome {
        Outcome {
            left,
            ..Outcome::default()
        }
    }
}

pub fn update(found: &Found, test: &Test, arguments: &Update) -> Result<Outcome> {
    let skipped = Outcome {
        is_skipped: true,
        ..Outcome::default()
    };
    let ticket = Ticket::new(Priority::Foreground);
    if arguments.failing && !test.verdict(&ticket)?.is_failure() {
        return Ok(skipped);
    }
    if let Some(mark) = byte_order_mark(test.text()) {
        return Ok(Outcome::left(vec![mark]));
    }
    let left_whole =
        |message: &str| vec![not_regenerated(line_at(test.text(), 0), message.to_owned())];
    if (arguments.failing || !found.is_named)
        && Generator::of_notes(test.text()).is_ok_and(|generators| generators.is_empty())
    {
        return Ok(if arguments.failing {
            Outcome::left(left_whole(
                "the test fails, and its checks are hand-written",
            ))
        } else {
            skipped
        });
    }

    let conflicts = review::unresolvable_conflicts(test.file());
    if !conflicts.is_empty() {
        return Ok(Outcome::left(conflicts));
    }

    let options = Options {
        force: arguments.force,
        convert: arguments.convert,
        flags: arguments.flags.clone(),
        ..Options::default()
    };
    let regenerate = if arguments.fix_prefixes {
        review::repair_prefixes
    } else {
        review::regenerate
    };
    let generated = match regenerate(test, &options, &ticket) {
        Ok(generated) => generated,
        Err(NotRegenerated::Refused(Refusal::NotGenerated)) => return Ok(skipped),
        Err(NotRegenerated::Refused(Refusal::OptedOut)) if !found.is_named => return Ok(skipped),
        Err(NotRegenerated::Refused(Refusal::BrokenScript { range, message })) => {
            let error = Diagnostic::new(Severity::Error, "invalid-run-line", range, message);
            return Ok(Outcome::left(vec![error]));
        }
        Err(cause) => {
            return Ok(Outcome::left(left_whole(&format!(
                "not regenerated: {cause}"
            ))));
        }
    };

    let mut outcome = Outcome {
        is_changed: !generated.changes.is_empty(),
        ..Outcome::left(explain_left(test, &generated, &ticket)?)
    };
    let mut updated = test.clone();
    if outcome.is_changed {
        updated = test.edited(generated.apply(test.text()));
        let scripts = [test.file().script(), updated.file().script()];
        outcome.differences = generated
            .changes
            .iter()
            .flat_map(|change| review::differences(change, &scripts))
            .collect();
        if arguments.diff {
            outcome.diff = diff(test, updated.text())?;
        } else if !arguments.check {
            test.write(updated.text())?;
        }
    }
    if arguments.failing && outcome.left.is_empty() && updated.verdict(&ticket)?.is_failure() {
        outcome.left = left_whole(
            "the test still fails, outside its generated checks; `wavecheck check` shows where",
        );
    }
    Ok(outcome)
}

/// A failed command is explained best as `check` explains it: at the code or flag that is to blame.
fn explain_left(test: &Test, generated: &Generated, ticket: &Ticket) -> Result<Vec<Diagnostic>> {
    let is_failed_command = |left: &LeftAlone| matches!(left.reason, Reason::CommandFailed { .. });
    let mut causes = Vec::new();
    if generated.left.iter().any(is_failed_command) {
        causes = diagnose(test, &test.check(ticket)?, None);
        causes.retain(|cause| cause.severity == Severity::Error && cause.mismatch.is_none());
    }
    let is_explained = !causes.is_empty();
    let unexplained = generated
        .left
        .iter()
        .filter(|left| !(is_explained && is_failed_command(left)));
    causes.extend(unexplained.map(|left| not_regenerated(left.range.clone(), describe_left(left))));
    Ok(causes)
}

fn not_regenerated(range: Range<usize>, message: String) -> Diagnostic {
    Diagnostic::new(Severity::Warning, "not-regenerated", range, message)
}

fn diff(test: &Test, new: &[u8]) -> Result<Vec<u8>> {
    let path = terminal::shown(test.path());
    let mut patch = format!("--- {path}\n+++ {path}\n").into_bytes();
    let lines = similar::TextDiff::configure()
        .timeout(std::time::Duration::from_secs(5))
        .diff_lines(&test.text()[..], new);
    for hunk in lines.unified_diff().iter_hunks() {
        hunk.to_writer(&mut patch)?;
    }
    Ok(patch)
}
