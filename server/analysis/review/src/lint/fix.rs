//! Applies the safe fixes that pass the gate.

use wavecheck_check::Test;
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
        let findings = self.findings(test, None, None, selection, Effort::ForFixes, ticket)?;
        let fixes: Vec<&Finding> = findings
            .iter()
            .filter(|finding| finding.has_safe_fix)
            .collect();
        let attempt = |fixes: &[&Finding]| -> Result<Option<Fixed>, Cancelled> {
            let edits: Vec<Edit> = fixes
                .iter()
                .flat_map(|fix| fix.diagnostic.fixes[0].edits.clone())
                .collect();
            let codes = fixes.iter().map(|fix| fix.diagnostic.code).collect();
            if fixes.iter().all(|fix| fix.is_unobservable) {
                return Ok(Some(Fixed {
                    test: test.edited(apply(test.text(), &edits)),
                    codes,
                }));
            }
            let Ok(test) = test.admit(&edits, ticket)? else {
                return Ok(None);
            };
            // The gate lets through a test that does not run here, but nobody is watching these edits.
            let has_run = !matches!(
                test.check(ticket)?.verdict(),
                Verdict::Unsupported | Verdict::Unresolved
            );
            Ok(has_run.then_some(Fixed { test, codes }))
        };
        let mut fixed = Fixed {
            test: test.clone(),
            codes: Vec::new(),
        };
        if test.compiler().foreign_notice().is_some() {
            return Ok(fixed);
        }
        if let Some(all) = attempt(&fixes)? {
            return Ok(all);
        }
        let mut kept = Vec::new();
        for fix in fixes.iter().filter(|_| fixes.len() > 1) {
            kept.push(*fix);
            match attempt(&kept)? {
                Some(some) => fixed = some,
                None => _ = kept.pop(),
            }
        }
        Ok(fixed)
    }
}
