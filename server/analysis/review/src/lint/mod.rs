//! Finds what a reviewer would ask to change. Each lint is one file in `rules`.

mod changed;
mod disabled;
mod finding;
mod fix;
mod proof;
mod rules;
mod survey;

use std::cell::OnceCell;
use std::sync::Arc;

use wavecheck_check::{Checked, NotRegenerated, Subtargets, Test};
use wavecheck_generate::{Generated, Options};
use wavecheck_runner::{Cancelled, Ticket};
use wavecheck_testfile::TestFile;

use crate::run_line::leaves_definition;

pub use changed::Since;
pub use finding::{Finding, combine};
pub use fix::Fixed;
pub use proof::Effort;
use proof::{Prover, Unproved};
pub use rules::LINTS;
use survey::{Survey, SurveyCache};

/// More related or dimmed places than this only slow an editor down.
const MOST_PLACES: usize = 100;

pub struct Lint {
    pub code: &'static str,
    rule: Rule,
}

enum Rule {
    /// Reads what is known anyway.
    Quick(fn(&Subject) -> Vec<Finding>),
    /// Compiles the test, or variants of it.
    Proof(fn(&Subject, &Prover) -> Result<Vec<Finding>, Unproved>),
    /// The same, and its fix is safe.
    Tidying(fn(&Subject, &Prover) -> Result<Vec<Finding>, Unproved>),
}

/// What is to be reported.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub disabled: Vec<String>,
    /// Only what is found on lines that have changed.
    pub since: Option<Since>,
}

impl Selection {
    fn includes(&self, code: &str) -> bool {
        !self.disabled.iter().any(|disabled| disabled == code)
    }

    fn rules(&self) -> impl Iterator<Item = &'static Rule> {
        LINTS
            .iter()
            .filter(|lint| self.includes(lint.code))
            .map(|lint| &lint.rule)
    }
}

/// Lints the versions of one test, and keeps what lets the work follow the size of an edit.
#[derive(Default)]
pub struct Linter {
    surveys: SurveyCache,
}

/// What a rule looks at.
struct Subject<'a> {
    test: &'a Test,
    file: &'a TestFile,
    text: &'a [u8],
    survey: Survey,
    generated: Option<&'a Generated>,
    ticket: &'a Ticket,
    subtargets: OnceCell<Arc<Subtargets>>,
}

impl Subject<'_> {
    /// Empty if the compiler cannot be asked.
    fn subtargets(&self) -> &Subtargets {
        let ask = || Subtargets::of(self.test.runner(), self.ticket).unwrap_or_default();
        self.subtargets.get_or_init(ask)
    }
}

impl Linter {
    /// All findings, however long the proofs take.
    pub fn lint(
        &self,
        test: &Test,
        selection: &Selection,
        ticket: &Ticket,
    ) -> Result<Vec<Finding>, Cancelled> {
        let wants_checks = selection.includes(rules::UNCHECKED_FUNCTION);
        let generated = match wants_checks.then(|| test.refresh(&Options::default(), ticket)) {
            Some(Err(NotRegenerated::Cancelled)) => return Err(Cancelled),
            regeneration => regeneration.and_then(Result::ok),
        };
        self.findings(
            test,
            generated.as_ref(),
            None,
            selection,
            Effort::Unlimited,
            ticket,
        )
    }

    /// The findings in the order of the test, given what is known of it already.
    pub fn findings(
        &self,
        test: &Test,
        generated: Option<&Generated>,
        checked: Option<&Checked>,
        selection: &Selection,
        effort: Effort,
        ticket: &Ticket,
    ) -> Result<Vec<Finding>, Cancelled> {
        let file = test.file();
        // Plain IR is no test, and a script with an error has prefixes and flags that cannot be known.
        if file.script().runs().is_empty() || !file.script().errors().is_empty() {
            return Ok(Vec::new());
        }
        let subject = Subject {
            test,
            file,
            text: file.text(),
            survey: self.surveys.survey(file),
            generated,
            ticket,
            subtargets: OnceCell::new(),
        };
        let efforts = match effort {
            Effort::ForFixes => [Effort::Remembered, Effort::Unlimited],
            effort => [effort; 2],
        };
        let [prover, tidier] = efforts.map(|effort| Prover::new(test, checked, effort, ticket));
        let mut findings = Vec::new();
        for rule in selection.rules() {
            findings.extend(match rule {
                Rule::Quick(find) => find(&subject),
                Rule::Proof(prove) => prove(&subject, &prover).unwrap_or_default(),
                Rule::Tidying(prove) => prove(&subject, &tidier).unwrap_or_default(),
            });
        }
        if let Some(since) = &selection.since {
            since.confine(file, &mut findings);
        }
        for finding in &mut findings {
            finding.diagnostic.related.truncate(MOST_PLACES);
            finding.retain_edits(|edit| !leaves_definition(file, &edit.range));
        }
        findings.sort_by_key(|finding| finding.diagnostic.range.start);
        if ticket.is_cancelled() {
            Err(Cancelled)
        } else {
            Ok(findings)
        }
    }
}
