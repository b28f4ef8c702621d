//! One version of a test, with its compiler.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use bytes::Bytes;
use wavecheck_incremental::{Incremental, Need};
use wavecheck_runner::{Cancelled, Output, Problem, Runner, Source, Ticket};
use wavecheck_script::RunIndex;
use wavecheck_testfile::TestFile;

use crate::host::TestHost;
use crate::{Checked, Compiler, DiskError, byte_order_mark, disk};

/// Immutable, and cheap to clone.
#[derive(Clone)]
pub struct Test {
    path: PathBuf,
    pub(crate) source: Source,
    file: TestFile,
    compiler: Compiler,
    pub(crate) memory: Arc<Memory>,
}

/// What the versions of one test share, so that work follows the size of an edit.
#[derive(Default)]
pub(crate) struct Memory {
    pub incremental: Incremental,
    pub memo: wavecheck_generate::Memo,
    /// The first version had a byte-order mark, so its editor does not hide one.
    pub has_shown_mark: bool,
}

impl Test {
    pub(crate) fn new(path: &Path, file: TestFile, compiler: Compiler) -> Test {
        Test {
            path: path.to_owned(),
            source: Source::new(path, file.text().clone()),
            memory: Arc::new(Memory {
                has_shown_mark: byte_order_mark(file.text()).is_some(),
                ..Memory::default()
            }),
            file,
            compiler,
        }
    }

    /// The next version of this test.
    pub fn with_file(&self, file: TestFile) -> Test {
        Test {
            memory: self.memory.clone(),
            ..Test::new(&self.path, file, self.compiler.clone())
        }
    }

    /// The next version of this test.
    pub fn edited(&self, text: impl Into<Bytes>) -> Test {
        self.with_file(self.file.edited(text.into()))
    }

    /// The test with another text, to try something out. Work on it leaves this test's memory alone.
    pub fn variant(&self, text: impl Into<Bytes>) -> Test {
        Test::new(
            &self.path,
            self.file.edited(text.into()),
            self.compiler.clone(),
        )
    }

    /// A text that comes from an editor may be larger than any that is read from disk.
    pub fn within_size_limit(&self) -> Result<&Test, DiskError> {
        disk::check_size(&self.path, self.text().len() as u64).map(|()| self)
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

    pub fn compiler(&self) -> &Compiler {
        &self.compiler
    }

    pub fn runner(&self) -> &Runner {
        self.compiler.runner()
    }

    /// The memo with which this test's checks are matched.
    pub fn filecheck_memo(&self) -> &wavecheck_filecheck::Memo {
        &self.memory.memo.filecheck
    }

    /// Does ahead of time what the first edit would otherwise wait for.
    pub fn prepare_for_edits(&self) {
        self.runner().toolchain().warm();
        self.memory.incremental.prepare(&self.file);
    }

    /// Does what lit does.
    pub fn check(&self, ticket: &Ticket) -> Result<Checked, Cancelled> {
        let host = TestHost::new(self, None);
        let outcome = self
            .runner()
            .test(&self.source, self.file.script(), &host, ticket)?;
        Ok(Checked {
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
        self.runner().command(
            &self.source,
            self.file.script(),
            command,
            run,
            &TestHost::new(self, Some(need)),
            ticket,
        )
    }

    /// Compiles whole whatever checking or regenerating puts together from slices. False means that the two differ:
    /// earlier results are then void, and this test is no longer sliced.
    pub fn confirm(&self, ticket: &Ticket) -> Result<bool, Cancelled> {
        let contradicted = AtomicBool::new(false);
        let host = TestHost::new(self, None).confirming(&contradicted);
        self.runner()
            .test(&self.source, self.file.script(), &host, ticket)?;
        Ok(!contradicted.into_inner())
    }

    /// Replaces the file with `text`, provided that it still holds this test's text.
    pub fn write(&self, text: &[u8]) -> Result<(), DiskError> {
        disk::replace(&self.path, self.text(), text)
    }
}
