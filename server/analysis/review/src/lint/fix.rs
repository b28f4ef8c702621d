//! Applies the safe fixes, after making sure that they change no verdict.

use wavecheck_check::{Checked, Test};
use wavecheck_runner::{Cancelled, Ticket, Verdict};
use wavecheck_script::{Edit, apply};

use super::{Effort, Finding, Linter, Selection};

pub struct Fixed {
    pub test: Test,
    /// The codes of the findings that were fixed.
    pub codes: Vec<&'static str>,
}

impl Linter {
    /// The test with its safe fixes. It is not written.
    pub fn fix(
        &self,
        test: &Test,
        selection: &Selection,
        ticket: &Ticket,
    ) -> Result<Fixed, Cancelled> {
        let mut fixes = self.findings(test, None, None, selection, Effort::Remembered, ticket)?;
        fixes.retain(|finding| finding.has_safe_fix);
        let mut fixed = Fixed {
            test: test.clone(),
            codes: Vec::new(),
        };
        if fixes.is_empty() || test.compiler().foreign_notice().is_some() {
            return Ok(fixed);
        }
        let made = |fixes: &[&Finding]| {
            let edits = fixes
                .iter()
                .flat_map(|fix| fix.diagnostic.fixes[0].edits.clone());
            Fixed {
                test: test.edited(apply(test.text(), &edits.collect::<Vec<Edit>>())),
                codes: fixes.iter().map(|fix| fix.diagnostic.code).collect(),
            }
        };
        if fixes.iter().all(|fix| fix.is_unobservable) {
            return Ok(made(&fixes.iter().collect::<Vec<_>>()));
        }
        // A test that does not run here gives no evidence.
        let before = test.check(ticket)?;
        if matches!(before.verdict(), Verdict::Unsupported | Verdict::Unresolved) {
            return Ok(fixed);
        }

        let attempt = |fixes: &[&Finding]| -> Result<Option<Fixed>, Cancelled> {
            let fixed = made(fixes);
            Ok((results(&fixed.test.check(ticket)?) == results(&before)).then_some(fixed))
        };
        if let Some(all) = attempt(&fixes.iter().collect::<Vec<_>>())? {
            return Ok(all);
        }
        let mut kept = Vec::new();
        for fix in fixes.iter().filter(|_| fixes.len() > 1) {
            kept.push(fix);
            match attempt(&kept)? {
                Some(some) => fixed = some,
                None => _ = kept.pop(),
            }
        }
        Ok(fixed)
    }
}

/// The verdict, that of each command, and how many directives fail for each.
fn results(checked: &Checked) -> (Verdict, Vec<bool>, Vec<usize>) {
    let stages = checked.outcome.runs.iter().flat_map(|run| &run.stages);
    let failures = checked
        .matchings
        .iter()
        .map(|matching| matching.report.failures.len() + matching.report.errors.len());
    (
        checked.verdict(),
        stages.map(|stage| stage.passed).collect(),
        failures.collect(),
    )
}
