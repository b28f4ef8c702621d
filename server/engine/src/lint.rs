//! Lints one test on disk, and applies the fixes that are safe.

use wavecheck_check::Test;
use wavecheck_review::{Finding, Fixed, Linter, Selection};
use wavecheck_runner::Ticket;

use crate::disk::{self, Modified};
use crate::{Result, Settings};

pub struct Linted {
    /// The test after its fixes, to which the findings refer.
    pub test: Test,
    /// The codes of the findings that were fixed.
    pub fixed: Vec<&'static str>,
    pub findings: Vec<Finding>,
}

pub(crate) fn selection(settings: &Settings) -> Selection {
    Selection {
        disabled: settings.disabled_lints.clone(),
    }
}

pub(crate) fn lint(
    original: &Test,
    selection: &Selection,
    fix: bool,
    ticket: &Ticket,
) -> Result<Linted> {
    let linter = Linter::default();
    let (mut test, mut fixed) = (original.clone(), Vec::new());
    if fix {
        Fixed { test, codes: fixed } = linter.fix(original, selection, ticket)?;
        disk::replace(test.path(), original.text(), test.text(), Modified::Now)?;
    }
    Ok(Linted {
        findings: linter.lint(&test, selection, ticket)?,
        test,
        fixed,
    })
}
