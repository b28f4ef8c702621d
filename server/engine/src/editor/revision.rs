//! One version of an open document, and what is known about it.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use wavecheck_check::{Checked, Diagnostic, Regeneration, Test, hidden_byte_order_mark};
use wavecheck_insight::Results;
use wavecheck_review::{Effort, Finding, Linter, Selection, Since};
use wavecheck_runner::{Dependency, Ticket};
use wavecheck_testfile::{Language, TestFile};

use super::TextId;
use crate::check::explain;
use crate::error::guarded;
use crate::{Engine, Result, disk, git};

/// The path and the compiler that a run of revisions shares. Whoever needs that first chooses it, since that runs programs.
pub(super) struct Setup {
    pub engine: Arc<Engine>,
    pub path: PathBuf,
    /// The first version of the test, from which those of later revisions are made.
    pub first: OnceLock<Result<Test>>,
    /// The test in the last commit, once git has been asked.
    committed: Mutex<Option<Option<TestFile>>>,
}

/// Each result is worked out once, by whoever asks first. The methods block, unless they say otherwise.
pub(super) struct Revision {
    pub text: TextId,
    pub file: TestFile,
    pub setup: Arc<Setup>,
    pub ticket: Ticket,
    is_whole: bool,
    test: OnceLock<Result<Test>>,
    regeneration: OnceLock<Regeneration>,
    analysis: OnceLock<Result<Analysis>>,
    /// What the lints have found so far. Proofs add to it later.
    findings: Mutex<Option<Arc<[Finding]>>>,
}

pub(super) struct Analysis {
    pub checked: Arc<Checked>,
    pub results: Results,
    pub diagnostics: Vec<Diagnostic>,
    pub is_spliced: bool,
    /// A save can change this without changing the text.
    pub has_hidden_mark: bool,
}

impl Setup {
    pub fn new(engine: Arc<Engine>, path: PathBuf) -> Arc<Setup> {
        Arc::new(Setup {
            engine,
            path,
            first: OnceLock::new(),
            committed: Mutex::default(),
        })
    }

    /// `None` outside git, or for a new test. Only `again` notices a commit that was made meanwhile.
    fn committed(&self, again: bool) -> Option<TestFile> {
        let known = self.committed.lock().clone().filter(|_| !again);
        known.unwrap_or_else(|| {
            let text = git::committed(&self.path).ok().flatten();
            let file = text.map(|text| TestFile::parse(text, Language::of_path(&self.path)));
            self.committed.lock().insert(file).clone()
        })
    }

    /// Whether choosing again could give another compiler. `probes` also runs an `llc` that is a script.
    pub fn is_outdated(&self, probes: bool) -> bool {
        match self.first.get() {
            None => false,
            Some(Ok(test)) if probes => !test.compiler().probe_is_current(),
            Some(Ok(test)) => !test.compiler().is_current(),
            // A linker removes `llc` before it writes the new one.
            Some(Err(_)) => self.engine.compiler(&self.path).is_ok(),
        }
    }
}

impl Revision {
    pub fn new(text: TextId, file: TestFile, setup: Arc<Setup>, ticket: &Ticket) -> Arc<Revision> {
        Arc::new(Revision::blank(text, file, setup, ticket, false))
    }

    /// The same text, to be analyzed from whole compiles.
    pub fn whole(&self, ticket: &Ticket) -> Arc<Revision> {
        Arc::new(Revision::blank(
            self.text.clone(),
            self.file.clone(),
            self.setup.clone(),
            ticket,
            true,
        ))
    }

    fn blank(
        text: TextId,
        file: TestFile,
        setup: Arc<Setup>,
        ticket: &Ticket,
        is_whole: bool,
    ) -> Revision {
        Revision {
            text,
            file,
            setup,
            ticket: ticket.clone(),
            is_whole,
            test: OnceLock::new(),
            regeneration: OnceLock::new(),
            analysis: OnceLock::new(),
            findings: Mutex::default(),
        }
    }

    /// The test with its compiler, or why there is no compiler.
    pub fn test(&self) -> Result<&Test> {
        let Setup {
            engine,
            path,
            first,
            ..
        } = &*self.setup;
        let make = || {
            disk::check_size(path, self.file.text().len() as u64)?;
            let first = first.get_or_init(|| engine.test(path, self.file.clone()));
            let test = first
                .as_ref()
                .map_err(Clone::clone)?
                .with_file(self.file.clone());
            Ok(if self.is_whole {
                test.whole()
            } else {
                test.sliced()
            })
        };
        self.test.get_or_init(make).as_ref().map_err(Clone::clone)
    }

    /// The same, if the compiler has been chosen. This never waits.
    pub fn known_test(&self) -> Option<&Test> {
        self.setup.first.get().and_then(|_| self.test().ok())
    }

    /// What regenerating would change, if the test has a generator's note.
    pub fn regeneration(&self) -> Result<&Regeneration> {
        let test = self.test()?;
        let regenerate = || test.refresh(&Default::default(), &self.ticket);
        Ok(self.regeneration.get_or_init(regenerate))
    }

    pub fn analyze(&self) -> Result<&Analysis> {
        let analyze = || {
            // This goes first because a save may be waiting for it. It leaves the check little to compile.
            let regeneration = self.regeneration()?;
            let test = self.test()?;
            let checked = Arc::new(test.check(&self.ticket)?);
            let mut diagnostics = explain(test, &checked, Some(regeneration));
            let hidden_mark = hidden_byte_order_mark(test);
            let has_hidden_mark = hidden_mark.is_some();
            diagnostics.extend(hidden_mark);
            Ok(Analysis {
                results: Results::new(test.clone(), checked.clone()),
                checked,
                diagnostics,
                is_spliced: test.provenance().is_spliced(),
                has_hidden_mark,
            })
        };
        let analysis = self
            .analysis
            .get_or_init(|| guarded(self.setup.path.display(), analyze));
        analysis.as_ref().map_err(Clone::clone)
    }

    /// The analysis, if it is there. This never waits.
    pub fn analysis(&self) -> Option<Result<&Analysis>> {
        Some(self.analysis.get()?.as_ref().map_err(Clone::clone))
    }

    /// Whether a file or a tool that the RUN lines used has changed since the analysis.
    pub fn has_changed_inputs(&self) -> bool {
        matches!(self.analysis(), Some(Ok(analysis)) if !analysis.checked.outcome.dependencies.iter().all(Dependency::is_current))
    }

    /// Whether another try could give other results. This never waits.
    pub fn may_be_accident(&self) -> bool {
        self.known_test()
            .is_some_and(|test| test.provenance().accident().is_some())
            || matches!(self.analysis(), Some(Ok(analysis)) if analysis.checked.outcome.may_be_accident())
    }

    /// The findings so far, or those that need no further compile.
    pub fn findings(&self, linter: &Linter, selection: &Selection) -> Result<Arc<[Finding]>> {
        let known = self.findings.lock().clone();
        known.map_or_else(
            || self.lint(linter, selection, Effort::Remembered, &self.ticket),
            Ok,
        )
    }

    pub fn lint(
        &self,
        linter: &Linter,
        selection: &Selection,
        effort: Effort,
        ticket: &Ticket,
    ) -> Result<Arc<[Finding]>> {
        let (generated, checked) = (self.regeneration()?.as_ref().ok(), &self.analyze()?.checked);
        // Style is a matter for the lines that the user is about to commit. Git is asked again in each pause.
        let committed = self.setup.committed(effort != Effort::Remembered);
        let selection = &Selection {
            since: committed.map(|earlier| Since {
                earlier,
                spares_warnings: true,
            }),
            ..selection.clone()
        };
        let findings = linter.findings(
            self.test()?,
            generated,
            Some(checked),
            selection,
            effort,
            ticket,
        )?;
        Ok(self.findings.lock().insert(findings.into()).clone())
    }
}
