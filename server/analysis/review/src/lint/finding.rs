//! What a lint reports, and how that joins a test's other diagnostics.

use std::ops::Range;

use wavecheck_check::{Diagnostic, Severity};
use wavecheck_script::Edit;

use crate::Refactor;

const ALSO_HERE: &str = "also here";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub diagnostic: Diagnostic,
    /// Its first fix keeps the test's intent, so `--fix` applies it if the verdicts stay.
    pub has_safe_fix: bool,
    /// That fix changes nothing that the test looks at, so the test need not be run for it.
    pub(super) is_unobservable: bool,
    /// A fix that needs the compiler, with its title.
    pub refactor: Option<(String, Refactor)>,
    /// The ranges of the `stale-checks` and `not-regenerated` diagnostics that this finding makes redundant.
    pub(super) covers: Vec<Range<usize>>,
}

impl Finding {
    /// The test checks less than it seems to.
    pub(super) fn warning(
        code: &'static str,
        range: Range<usize>,
        message: impl Into<String>,
    ) -> Finding {
        let diagnostic = Diagnostic::new(Severity::Warning, code, range, message);
        Finding {
            diagnostic,
            has_safe_fix: false,
            is_unobservable: false,
            refactor: None,
            covers: Vec::new(),
        }
    }

    /// A matter of style, reported once for all its places. `None` if there are none.
    pub(super) fn hint(
        code: &'static str,
        places: impl IntoIterator<Item = Range<usize>>,
        message: impl Into<String>,
    ) -> Option<Finding> {
        let mut places = places.into_iter();
        let mut finding = Finding::warning(code, places.next()?, message).also_at(places);
        finding.diagnostic.severity = Severity::Hint;
        Some(finding)
    }

    /// A hint that the output is the same without some things. Each has its name and the edits that remove it;
    /// `all` removes them together.
    pub(super) fn unneeded(
        code: &'static str,
        places: impl IntoIterator<Item = Range<usize>>,
        separator: &str,
        each: Vec<(String, Vec<Edit>)>,
        all: (&str, Vec<Edit>),
    ) -> Option<Finding> {
        let names: Vec<&str> = each.iter().map(|(name, _)| name.as_str()).collect();
        let message = format!("the output is the same without {}", names.join(separator));
        let hint = Finding::hint(code, places, message)?.dimmed();
        let all = (each.len() > 1).then(|| (all.0.to_owned(), all.1));
        let fixes = all.into_iter().chain(each);
        Some(fixes.fold(hint, |hint, (name, edits)| {
            hint.with_fix(format!("Remove {name}"), edits)
        }))
    }

    pub(super) fn also_at(mut self, places: impl Iterator<Item = Range<usize>>) -> Finding {
        let others = places.filter(|place| *place != self.diagnostic.range);
        self.diagnostic.related = others.map(|place| (place, ALSO_HERE.into())).collect();
        self
    }

    /// Makes this stand for `other` too, which says the same of another place.
    pub(super) fn absorb(&mut self, other: Finding) {
        if self.places().all(|place| *place != other.diagnostic.range) {
            self.diagnostic
                .related
                .push((other.diagnostic.range, ALSO_HERE.into()));
            for (fix, more) in self.diagnostic.fixes.iter_mut().zip(other.diagnostic.fixes) {
                fix.edits.extend(more.edits);
            }
        }
    }

    pub(super) fn dimmed(mut self) -> Finding {
        self.diagnostic.is_unnecessary = true;
        self
    }

    /// Adds a fix that the user must ask for, unless it has no edits.
    pub(super) fn with_fix(
        mut self,
        title: impl Into<String>,
        edits: impl IntoIterator<Item = Edit>,
    ) -> Finding {
        // RUN lines that share a `DEFINE:` each ask for the same edit of it.
        let mut edits: Vec<Edit> = edits.into_iter().collect();
        edits.sort_by_key(|edit| (edit.range.start, edit.range.end));
        edits.dedup_by(|later, earlier| later == earlier || later.range.start < earlier.range.end);
        if !edits.is_empty() {
            self.diagnostic = self.diagnostic.with_fix(title, edits);
        }
        self
    }

    pub(super) fn with_safe_fix(
        self,
        title: impl Into<String>,
        edits: impl IntoIterator<Item = Edit>,
    ) -> Finding {
        let finding = self.with_fix(title, edits);
        Finding {
            has_safe_fix: !finding.diagnostic.fixes.is_empty(),
            ..finding
        }
    }

    /// Keeps the edits that `keep` picks, and the fixes that still have any.
    pub(super) fn retain_edits(&mut self, keep: impl Fn(&Edit) -> bool) {
        let fixes = &mut self.diagnostic.fixes;
        fixes.iter_mut().for_each(|fix| fix.edits.retain(&keep));
        self.has_safe_fix &= fixes.first().is_some_and(|fix| !fix.edits.is_empty());
        fixes.retain(|fix| !fix.edits.is_empty());
    }

    /// Its own range, and the others that it stands for.
    pub fn places(&self) -> impl Iterator<Item = &Range<usize>> {
        std::iter::once(&self.diagnostic.range)
            .chain(self.diagnostic.related.iter().map(|(place, _)| place))
    }
}

/// What an editor shows: the diagnostics of checking and the findings, with nothing said twice.
pub fn combine(diagnostics: &[Diagnostic], findings: &[Finding]) -> Vec<Diagnostic> {
    let covered: rustc_hash::FxHashSet<&Range<usize>> = findings
        .iter()
        .flat_map(|finding| &finding.covers)
        .collect();
    let is_covered = |diagnostic: &&Diagnostic| {
        matches!(diagnostic.code, "not-regenerated" | "stale-checks")
            && covered.contains(&diagnostic.range)
            // A lint on the same flag says the same, and has a fix.
            || diagnostic.code == wavecheck_check::COMPILER_WARNING
                && findings.iter().map(|finding| &finding.diagnostic).any(|lint| {
                    matches!(lint.code, "deprecated-triple" | "march") && diagnostic.range.contains(&lint.range.start)
                })
    };
    let mut all: Vec<Diagnostic> = diagnostics
        .iter()
        .filter(|diagnostic| !is_covered(diagnostic))
        .cloned()
        .collect();
    for Finding { diagnostic, .. } in findings {
        if diagnostics
            .iter()
            .any(|known| known.code == diagnostic.code && known.range == diagnostic.range)
        {
            continue;
        }
        let bare = || Diagnostic {
            is_unnecessary: diagnostic.is_unnecessary,
            ..Diagnostic::new(
                diagnostic.severity,
                diagnostic.code,
                diagnostic.range.clone(),
                &diagnostic.message,
            )
        };
        all.push(Diagnostic {
            related: diagnostic.related.clone(),
            ..bare()
        });
        // Only a diagnostic can dim text, and editors keep hints out of their lists of problems.
        if diagnostic.is_unnecessary && diagnostic.severity == Severity::Warning {
            all.extend(diagnostic.related.iter().map(|(place, _)| Diagnostic {
                severity: Severity::Hint,
                range: place.clone(),
                ..bare()
            }));
        }
    }
    all
}
