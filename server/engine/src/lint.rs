//! Lints one test on disk, and applies the fixes that are safe.

use wavecheck_check::Test;
use wavecheck_review::{Finding, Fixed, Linter, Selection, Since};
use wavecheck_runner::Ticket;
use wavecheck_testfile::TestFile;

use crate::diff::Earlier;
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
        since: None,
    }
}

pub(crate) fn lint(
    original: &Test,
    selection: &Selection,
    earlier: Option<&Earlier>,
    fix: bool,
    ticket: &Ticket,
) -> Result<Linted> {
    let linter = Linter::default();
    let (mut test, mut fixed) = (original.clone(), Vec::new());
    let mut selection = selection.clone();
    if let Some(earlier) = earlier {
        let Some(text) = earlier
            .text(test.path())
            .filter(|text| *text != test.text())
        else {
            return Ok(Linted {
                test,
                fixed,
                findings: Vec::new(),
            });
        };
        selection.since = Some(Since {
            earlier: TestFile::parse(text.clone(), test.file().language()),
            spares_warnings: false,
        });
    }
    if fix {
        Fixed { test, codes: fixed } = linter.fix(original, &selection, ticket)?;
        disk::replace(test.path(), original.text(), test.text(), Modified::Now)?;
    }
    Ok(Linted {
        findings: linter.lint(&test, &selection, ticket)?,
        test,
        fixed,
    })
}
