//! One version of an open document, and what is known about it.

use std::sync::{Arc, OnceLock};

use tower_lsp::lsp_types::Url;
use wavecheck_check::{Checked, Diagnostic, Regeneration, Test, diagnose, hidden_byte_order_mark};
use wavecheck_generate::Options;
use wavecheck_insight::Results;
use wavecheck_runner::{Cancelled, Ticket};
use wavecheck_testfile::TestFile;

use crate::text::Text;

/// Each result is worked out once, by whoever asks first. The methods block, so call them off the main thread.
pub(crate) struct Revision {
    pub uri: Url,
    pub version: i32,
    pub text: Text,
    pub file: TestFile,
    /// The test with its compiler, or why there is no compiler.
    pub test: Result<Test, String>,
    /// Cancelled once the results are of no use to a later revision.
    pub ticket: Ticket,
    /// Held by the thread that analyzes. Revisions that share a ticket share this too.
    pub turn: Arc<tokio::sync::Mutex<()>>,
    /// What the lints have found so far. Proofs add to it later.
    pub findings: parking_lot::Mutex<Option<Arc<[wavecheck_review::Finding]>>>,
    regeneration: OnceLock<Regeneration>,
    analysis: OnceLock<Result<Analysis, Unavailable>>,
}

pub(crate) struct Analysis {
    pub checked: Arc<Checked>,
    pub results: Results,
    pub diagnostics: Vec<Diagnostic>,
    /// A save can change this without changing the text.
    pub has_hidden_mark: bool,
}

/// Why a request has no answer.
#[derive(Clone, Debug)]
pub(crate) enum Unavailable {
    /// The document has changed.
    Outdated,
    /// A message for the user.
    Because(String),
}

impl From<Cancelled> for Unavailable {
    fn from(Cancelled: Cancelled) -> Unavailable {
        Unavailable::Outdated
    }
}

impl Unavailable {
    pub fn because(cause: impl ToString) -> Unavailable {
        Unavailable::Because(cause.to_string())
    }
}

impl Revision {
    pub fn new(
        uri: Url,
        version: i32,
        text: Text,
        file: TestFile,
        test: Result<Test, String>,
        ticket: Ticket,
    ) -> Revision {
        Revision {
            uri,
            version,
            text,
            file,
            test,
            ticket,
            turn: Arc::default(),
            findings: Default::default(),
            regeneration: OnceLock::new(),
            analysis: OnceLock::new(),
        }
    }

    pub fn test(&self) -> Result<&Test, Unavailable> {
        let test = self.test.as_ref().map_err(Unavailable::because)?;
        test.within_size_limit().map_err(Unavailable::because)
    }

    /// What regenerating would change, if the test has a generator's note.
    pub fn regeneration(&self) -> Result<&Regeneration, Unavailable> {
        let test = self.test()?;
        Ok(self
            .regeneration
            .get_or_init(|| wavecheck_review::refresh(test, &Options::default(), &self.ticket)))
    }

    /// The analysis, if it is there. This never waits.
    pub fn finished_analysis(&self) -> Option<&Analysis> {
        self.analysis.get()?.as_ref().ok()
    }

    /// Whether a file or a tool that the RUN lines used has changed since the analysis.
    pub fn has_changed_inputs(&self) -> bool {
        self.finished_analysis().is_some_and(|analysis| {
            !analysis
                .checked
                .outcome
                .dependencies
                .iter()
                .all(wavecheck_runner::Dependency::is_current)
        })
    }

    pub fn analysis(&self) -> Result<&Analysis, Unavailable> {
        let analyze = || {
            // This goes first because a save may be waiting for it. It leaves the check little to compile.
            let regeneration = self.regeneration()?;
            let test = self.test()?;
            let checked = Arc::new(test.check(&self.ticket)?);
            let mut diagnostics = wavecheck_review::merge_conflicts(&self.file, regeneration);
            if diagnostics.is_empty() {
                diagnostics = diagnose(test, &checked, Some(regeneration));
            }
            let hidden_mark = hidden_byte_order_mark(test);
            let has_hidden_mark = hidden_mark.is_some();
            diagnostics.extend(hidden_mark);
            Ok(Analysis {
                results: Results::new(test.clone(), checked.clone()),
                checked,
                diagnostics,
                has_hidden_mark,
            })
        };
        self.analysis
            .get_or_init(analyze)
            .as_ref()
            .map_err(Clone::clone)
    }
}
