//! Updates one test from whole compiles, or finds why it must be left as it is.

use std::ops::Range;

use bytes::Bytes;
use wavecheck_changes::{Difference, differences};
use wavecheck_check::{Diagnostic, NotRegenerated, Severity, Test, byte_order_mark, describe_left};
use wavecheck_generate::{Flags, Generated, LeftAlone, Options, Reason, Recourse, Refusal};
use wavecheck_review as review;
use wavecheck_runner::Ticket;
use wavecheck_script::{Edit, OffsetMap, apply};
use wavecheck_testfile::line_at;

use crate::Result;
use crate::check::{Judgement, Remedy, has_conflicts, judge, remedy_for_conflicts};

#[derive(Clone, Default)]
pub struct UpdateOptions {
    /// Write exactly what LLVM's script would.
    pub force: bool,
    pub convert: bool,
    /// Pass over the tests that do not fail.
    pub failing: bool,
    pub fix_prefixes: bool,
    /// Mend the failing checks of hand-written tests.
    pub repair: bool,
    /// Where each side of a merge conflict has added functions, keep them all.
    pub keep_both: bool,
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
    /// The new text is a repair of hand-written checks.
    pub is_repaired: bool,
    /// The old text has merge conflicts, and the new one has none.
    pub is_resolved: bool,
    /// What another option might do for a test that is left.
    pub remedy: Option<Remedy>,
}

impl Update {
    fn with_edits(test: &Test, edits: Vec<Edit>) -> Update {
        Update {
            text: Some(apply(test.text(), &edits).into()),
            edits,
            ..Update::default()
        }
    }

    /// Moves what is `left` to its places in the new text.
    pub(crate) fn follow_edits(&mut self) {
        let offsets = OffsetMap::new(&self.edits);
        for Diagnostic { range, .. } in &mut self.left {
            *range = offsets.forward(range.start)..offsets.forward(range.end);
        }
    }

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
    let is_hand_written = wavecheck_repair::is_hand_written(test);
    let judgement = (options.failing || options.repair && is_hand_written)
        .then(|| judge(test, ticket))
        .transpose()?;
    if judgement
        .as_ref()
        .is_some_and(|it| !it.verdict.is_failure())
    {
        return Ok(skipped);
    }
    if let Some(mark) = byte_order_mark(test.text()) {
        return Ok(left(vec![mark]));
    }
    let conflicts = review::unresolvable_conflicts(test.file());
    let remedy = (!conflicts.is_empty())
        .then(|| remedy_for_conflicts(test))
        .flatten();
    let keeps_both = options.keep_both && remedy == Some(Remedy::KeepBothSides);
    if !conflicts.is_empty() && !keeps_both {
        return Ok(Update {
            remedy,
            ..left(conflicts)
        });
    }
    if is_hand_written && !keeps_both {
        match judgement {
            Some(judgement) => return of_hand_written(test, judgement, options.repair, ticket),
            None if !is_named => return Ok(skipped),
            None => {}
        }
    }

    let generating = Options {
        force: options.force,
        convert: options.convert,
        flags: options.flags.clone(),
        ..Options::default()
    };
    let regeneration = match options.fix_prefixes {
        _ if keeps_both => test.keep_both_sides(&generating, ticket),
        true => review::repair_prefixes(test, &generating, ticket),
        false => test.regenerate(&generating, ticket),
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
        Err(NotRegenerated::Refused(refusal)) => {
            let range = match &refusal {
                Refusal::BadTemplate { range, .. } => range.clone(),
                _ => line_at(test.text(), 0),
            };
            let message = format!(
                "not regenerated: {refusal}{}",
                with_flags(refusal.recourse())
            );
            return Ok(left(vec![not_regenerated(range, message)]));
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
    update.is_resolved = update.text.is_some() && has_conflicts(test) && !has_conflicts(&updated);
    if (options.failing || keeps_both) && update.left.is_empty() {
        let offsets = OffsetMap::new(&update.edits);
        let still = |cause: Diagnostic| Diagnostic {
            range: offsets.back(cause.range.start)..offsets.back(cause.range.end),
            message: format!("the test still fails: {}", cause.message),
            ..cause
        };
        let causes = judge(&updated, ticket)?.causes();
        update.left = causes.into_iter().map(still).collect();
    }
    Ok(update)
}

fn of_hand_written(
    test: &Test,
    judgement: Judgement,
    repairs: bool,
    ticket: &Ticket,
) -> Result<Update> {
    let remedy = judgement.remedy;
    if !repairs || remedy != Some(Remedy::Repair) {
        let mut left = judgement.causes();
        for check in left.iter_mut().filter(|cause| cause.mismatch.is_some()) {
            check.message.insert_str(0, "a hand-written check fails: ");
        }
        return Ok(Update {
            left,
            remedy,
            ..Update::default()
        });
    }
    Ok(match wavecheck_repair::repair(test, ticket)? {
        Ok(repair) => Update {
            is_repaired: true,
            ..Update::with_edits(test, repair.edits)
        },
        Err(stuck) => Update {
            left: vec![stuck],
            ..Update::default()
        },
    })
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
    causes.extend(unexplained.map(|left| {
        not_regenerated(
            left.range.clone(),
            describe_left(left) + with_flags(left.reason.recourse()),
        )
    }));
    Ok(causes)
}

/// The end of a message, for the command line.
fn with_flags(recourse: Option<Recourse>) -> &'static str {
    match recourse {
        None => "",
        Some(Recourse::RepairPrefixes) => ", as `update --fix-prefixes` does",
        Some(Recourse::DiscardCheck) => ", or discard it with `update --force`",
        Some(Recourse::WriteAnyway) => "; `update --force` writes them anyway",
        Some(Recourse::Convert) => ", with `update --convert`",
        Some(Recourse::ChooseCompiler) => {
            "; choose such a build with `--llvm-bin` or the setting `llvmBin`"
        }
    }
}

fn not_regenerated(range: Range<usize>, message: String) -> Diagnostic {
    Diagnostic::new(Severity::Warning, "not-regenerated", range, message)
}
