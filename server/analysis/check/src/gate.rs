//! The gate that every edit passes before it is offered or written: its result is matched first.

use wavecheck_generate::{Generated, Generator};
use wavecheck_runner::{Cancelled, Ticket};
use wavecheck_script::{Edit, apply};
use wavecheck_testfile::TestFile;

use crate::{Checked, NotRegenerated, Severity, Test, diagnose};

/// Why an edit is not let through.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Harm {
    #[error("it would break the test ({0})")]
    Breaks(String),
    #[error("it would remove or turn off hand-written checks")]
    LosesChecks,
}

impl Test {
    /// The test after `edits`, unless they lose a hand-written check, or make a RUN line or a directive fail that passes.
    pub fn admit(&self, edits: &[Edit], ticket: &Ticket) -> Result<Result<Test, Harm>, Cancelled> {
        let edited = self.edited(apply(self.text(), edits));
        let is_hand_written =
            Generator::of_notes(self.text()).is_ok_and(|generators| generators.is_empty());
        if is_hand_written && live_checks(edited.file()) < live_checks(self.file()) {
            return Ok(Err(Harm::LosesChecks));
        }
        Ok(self
            .breakage(&edited, true, ticket)?
            .map_or(Ok(edited), Err))
    }

    /// The same for new checks. The generator has kept the hand-written ones, or was asked to replace them.
    pub fn admit_regeneration(
        &self,
        generated: Generated,
        ticket: &Ticket,
    ) -> Result<Generated, NotRegenerated> {
        if !generated.changes.is_empty()
            && let Some(harm) =
                self.breakage(&self.edited(generated.apply(self.text())), false, ticket)?
        {
            return Err(harm.into());
        }
        Ok(generated)
    }

    /// `keeps_checks` says that the edit is not meant to change what is checked, so that failing directives can be compared.
    fn breakage(
        &self,
        edited: &Test,
        keeps_checks: bool,
        ticket: &Ticket,
    ) -> Result<Option<Harm>, Cancelled> {
        let after = edited.check(ticket)?;
        if !after.verdict().is_failure() {
            return Ok(None);
        }
        // An edit may add and remove RUN lines, so they are counted and not paired. Where none ran, or none passed,
        // there is nothing to break.
        let before = self.check(ticket)?;
        let passed = |checked: &Checked| {
            checked
                .outcome
                .runs
                .iter()
                .filter(|run| run.passed())
                .count()
        };
        let removed =
            (self.file().script().runs().len()).saturating_sub(edited.file().script().runs().len());
        let failures = |checked: &Checked| {
            checked
                .matchings
                .iter()
                .map(|matching| matching.report.failures.len())
                .sum::<usize>()
        };
        // A RUN line that already fails hides further failures from its verdict. One that is mended may reveal some.
        let fails_more = keeps_checks
            && passed(&after) == passed(&before)
            && live_checks(edited.file()) == live_checks(self.file())
            && before.compiles().all(|(_, stage)| stage.passed)
            && before
                .matchings
                .iter()
                .all(|matching| matching.report.errors.is_empty())
            && failures(&after) > failures(&before);
        if before.verdict().is_failure()
            && passed(&after) + removed >= passed(&before)
            && !fails_more
        {
            return Ok(None);
        }
        let diagnostics = diagnose(edited, &after, None).into_iter();
        let mut errors = diagnostics.filter(|cause| cause.severity == Severity::Error);
        let cause = errors
            .next()
            .map_or_else(|| after.verdict().to_string(), |error| error.message);
        Ok(Some(Harm::Breaks(cause)))
    }
}

/// How many directives some RUN line enables.
fn live_checks(file: &TestFile) -> usize {
    let (text, prefixes) = (file.text(), file.prefixes());
    let directives = file.directives(0..text.len());
    directives
        .filter(|directive| {
            prefixes
                .iter()
                .any(|prefix| *prefix == text[directive.prefix.clone()])
        })
        .count()
}
