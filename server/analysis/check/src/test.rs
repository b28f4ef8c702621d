//! One version of a test, with its compiler.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;
use wavecheck_incremental::{Incremental, Need};
use wavecheck_runner::{Cancelled, Output, Problem, Runner, Source, Ticket, Verdict};
use wavecheck_script::RunIndex;
use wavecheck_testfile::TestFile;

use crate::host::{Purpose, TestHost};
use crate::provenance::Provenance;
use crate::{Checked, Compiler, Matching, byte_order_mark};

/// Immutable, and cheap to clone. Its results come from whole compiles, unless it is made by [`Test::sliced`].
#[derive(Clone)]
pub struct Test {
    path: PathBuf,
    source: Source,
    file: TestFile,
    compiler: Compiler,
    pub(crate) may_splice: bool,
    provenance: Arc<Provenance>,
    pub(crate) lineage: Arc<Lineage>,
}

/// What the versions of one test share, so that work follows the size of an edit.
#[derive(Default)]
pub(crate) struct Lineage {
    pub incremental: Incremental,
    pub memo: wavecheck_generate::Memo,
    /// The first version had a byte-order mark, so its editor does not hide one.
    pub has_shown_mark: bool,
}

impl Test {
    pub fn new(path: &Path, file: TestFile, compiler: Compiler) -> Test {
        Test {
            path: path.to_owned(),
            source: Source::new(path, file.text().clone()),
            may_splice: false,
            provenance: Arc::default(),
            lineage: Arc::new(Lineage {
                has_shown_mark: byte_order_mark(file.text()).is_some(),
                ..Lineage::default()
            }),
            file,
            compiler,
        }
    }

    /// The same test with a fresh provenance, compiled whole.
    pub fn whole(&self) -> Test {
        Test {
            may_splice: false,
            provenance: Arc::default(),
            ..self.clone()
        }
    }

    /// The same test with a fresh provenance, and with what an edit changed spliced into the previous output.
    /// That is for an editor's first answer: nothing that lasts may rest on it.
    pub fn sliced(&self) -> Test {
        Test {
            may_splice: true,
            ..self.whole()
        }
    }

    /// The next version of this test.
    pub fn with_file(&self, file: TestFile) -> Test {
        Test {
            source: Source::new(&self.path, file.text().clone()),
            file,
            ..self.clone()
        }
    }

    /// The next version of this test.
    pub fn edited(&self, text: impl Into<Bytes>) -> Test {
        self.with_file(self.file.edited(text.into()))
    }

    /// The test with another text, to try something out. It shares no work with this one.
    pub fn variant(&self, text: impl Into<Bytes>) -> Test {
        Test::new(
            &self.path,
            self.file.edited(text.into()),
            self.compiler.clone(),
        )
    }

    /// The path as it was given.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The file's name.
    pub fn name(&self) -> String {
        self.path
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned()
    }

    pub fn file(&self) -> &TestFile {
        &self.file
    }

    pub fn text(&self) -> &Bytes {
        self.file.text()
    }

    pub fn source(&self) -> &Source {
        &self.source
    }

    pub fn compiler(&self) -> &Compiler {
        &self.compiler
    }

    pub fn runner(&self) -> &Runner {
        self.compiler.runner()
    }

    /// How the results so far came about, those of later versions included.
    pub fn provenance(&self) -> &Provenance {
        &self.provenance
    }

    /// The memo with which this test's checks are matched.
    pub fn filecheck_memo(&self) -> &wavecheck_filecheck::MatchMemo {
        &self.lineage.memo.filecheck
    }

    /// What is kept to compile the next version in slices.
    pub fn incremental(&self) -> &Incremental {
        &self.lineage.incremental
    }

    /// Does what lit does.
    pub fn check(&self, ticket: &Ticket) -> Result<Checked, Cancelled> {
        let mut checked = self.check_with(&[], ticket)?;
        if let Some(implied) = self.implied(ticket) {
            let compiled = Arc::new(implied.test.check(ticket)?);
            checked.implied = Some((implied, compiled));
        }
        // Where a test is expected to fail, a false pass would be shown as an error too.
        let is_unexpected = checked.verdict() == Verdict::Xpass && self.provenance.is_spliced();
        let doubtful = checked
            .matchings
            .iter()
            .filter(|matching| is_unexpected || self.is_doubtful(matching));
        match Vec::from_iter(doubtful.map(|matching| matching.run)) {
            doubtful if doubtful.is_empty() => Ok(checked),
            doubtful => self.check_with(&doubtful, ticket),
        }
    }

    /// A splice keeps the text around the functions from an earlier version. A check that failed after searching
    /// there may pass on the whole output, and such a failure must never be shown.
    fn is_doubtful(&self, matching: &Matching) -> bool {
        let failures = &matching.report.failures;
        if !self.provenance.is_spliced() || failures.is_empty() {
            return false;
        }
        let run = self.file.script().run(matching.run);
        run.is_some_and(|run| Need::of_run(&self.file, run) == Need::Whole) && {
            let is_exact = Need::covers(&matching.input);
            !failures.iter().all(|failure| is_exact(&failure.searched))
        }
    }

    fn check_with(&self, whole: &[RunIndex], ticket: &Ticket) -> Result<Checked, Cancelled> {
        let host = TestHost::new(self, Purpose::Check(whole));
        let outcome = self
            .runner()
            .test(&self.source, self.file.script(), &host, ticket)?;
        self.provenance.note_outcome(&outcome);
        Ok(Checked {
            implied: None,
            outcome,
            matchings: host.into_matchings(),
        })
    }

    /// Runs a command line in lit's syntax, in place of the RUN line `run`.
    pub fn command(
        &self,
        command: &str,
        run: Option<RunIndex>,
        need: Need,
        ticket: &Ticket,
    ) -> Result<Output, Problem> {
        let result = self.runner().command(
            &self.source,
            self.file.script(),
            command,
            run,
            &TestHost::new(self, Purpose::Command(need)),
            ticket,
        );
        self.provenance.note_failure(result.as_ref());
        result
    }
}
