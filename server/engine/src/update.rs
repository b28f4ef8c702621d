//! Updates one test from whole compiles, or finds why it must be left as it is.

use std::ops::Range;

use bytes::Bytes;
use wavecheck_changes::{Difference, differences};
use wavecheck_check::{Diagnostic, NotRegenerated, Severity, Test, byte_order_mark, describe_left};
use wavecheck_generate::{Flags, Generated, Generator, LeftAlone, Options, Reason, Refusal};
use wavecheck_review as review;
use wavecheck_runner::Ticket;
use wavecheck_script::Edit;
use wavecheck_testfile::line_at;

use crate::Result;
use crate::check::judge;

#[derive(Clone, Default)]
pub struct UpdateOptions {
    /// Write exactly what LLVM's script would.
    pub force: bool,
    pub convert: bool,
    /// Pass over the tests that do not fail.
    pub failing: bool,
    pub fix_prefixes: bool,
    pub flags: Flags,
}

/// What updating one test comes to.
#[derive(Default)]
pub struct Update {
    /// It is hand-written and was not named, or it passes and only failing tests were asked for.
    pub is_skipped: bool,
    /// The test's new text, if it changes.
    pub text: Option<Bytes>,
    pub(crate) edits: Vec<Edit>,
    /// Why all or part of it is left as it is.
    pub left: Vec<Diagnostic>,
    pub differences: Vec<Difference>,
}

impl Update {
    /// Frees the new text, and keeps that there is one. A suite's would fill the memory.
    pub fn forget_text(&mut self) {
        (self.text, self.edits) = (self.text.as_ref().map(|_| Bytes::new()), Vec::new());
    }
}

/// Writes nothing. `is_named` says that the user named this test, and not just a directory above it.
pub(crate) fn update(
    test: &Test,
    is_named: bool,
    options: &UpdateOptions,
    ticket: &Ticket,
) -> Result<Update> {
    let test = &test.whole();
    let skipped = Update {
        is_skipped: true,
        ..Update::default()
    };
    let left = |left| Update {
        left,
        ..Update::default()
    };
    let left_whole =
        |message: &str| vec![not_regenerated(line_at(test.text(), 0), message.to_owned())];
    if options.failing && !judge(test, ticket)?.verdict.is_failure() {
        return Ok(skipped);
    }
    if let Some(mark) = byte_order_mark(test.text()) {
        return Ok(left(vec![mark]));
    }
    let is_hand_written =
        Generator::of_notes(test.text()).is_ok_and(|generators| generators.is_empty());
    if is_hand_written && options.failing {
        return Ok(left(left_whole(
            "the test fails, and its checks are hand-written",
        )));
    }
    if is_hand_written && !is_named {
        return Ok(skipped);
    }
    let conflicts = review::unresolvable_conflicts(test.file());
    if !conflicts.is_empty() {
        return Ok(left(conflicts));
    }

    let generating = Options {
        force: options.force,
        convert: options.convert,
        flags: options.flags.clone(),
        ..Options::default()
    };
    let regeneration = match options.fix_prefixes {
        true => review::repair_prefixes(test, &generating, ticket),
        false => review::regenerate(test, &generating, ticket),
    };
    let regeneration = regeneration.and_then(|generated| match options.force {
        true => Ok(generated),
        false => test.admit_regeneration(generated, ticket),
    });
    let generated = match regeneration {
        Ok(generated) => generated,
        Err(NotRegenerated::Cancelled) => return Err(crate::Error::Outdated),
        Err(NotRegenerated::Refused(Refusal::NotGenerated)) => return Ok(skipped),
        Err(NotRegenerated::Refused(Refusal::OptedOut)) if !is_named => return Ok(skipped),
        Err(NotRegenerated::Refused(Refusal::BrokenScript { range, message })) => {
            let error = Diagnostic::new(Severity::Error, "invalid-run-line", range, message);
            return Ok(left(vec![error]));
        }
        Err(cause) => return Ok(left(left_whole(&format!("not regenerated: {cause}")))),
    };

    let mut update = left(explain_left(test, &generated, ticket)?);
    let mut updated = test.clone();
    if !generated.changes.is_empty() {
        updated = test.edited(generated.apply(test.text()));
        let changes = generated.changes.iter();
        update.differences = changes
            .flat_map(|change| differences(change, &[test.file(), updated.file()]))
            .collect();
        update.text = Some(updated.text().clone());
        update.edits = generated.edits();
    }
    if options.failing && update.left.is_empty() && judge(&updated, ticket)?.verdict.is_failure() {
        update.left = left_whole(
            "the test still fails, outside its generated checks; checking it shows where",
        );
    }
    Ok(update)
}

/// A failed command is explained best as checking explains it: at the code or flag that is to blame.
fn explain_left(test: &Test, generated: &Generated, ticket: &Ticket) -> Result<Vec<Diagnostic>> {
    let is_failed_command = |left: &LeftAlone| matches!(left.reason, Reason::CommandFailed { .. });
    let mut causes = Vec::new();
    if generated.left.iter().any(is_failed_command) {
        causes = judge(test, ticket)?.diagnostics;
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
