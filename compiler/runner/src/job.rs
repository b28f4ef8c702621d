//! One run of one tool, and what comes of it.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use wavecheck_script::RunIndex;

use crate::{Blob, SCRATCH, Status};

/// A tool, its arguments and everything that it may read.
#[derive(Clone, Debug, Hash)]
pub struct Job {
    /// A name such as `llc`, never a path.
    pub tool: String,
    /// Without the tool's name, and with the test's real path for `%s`.
    pub args: Vec<String>,
    pub stdin: Blob,
    /// As under `2>&1`: both streams arrive in [`Output::stdout`], in the order of writing.
    pub merge_stderr: bool,
    /// The files that the arguments name, by absolute path. An LLVM tool can open no others by name.
    pub files: Vec<(String, Blob)>,
    /// The directories that the test has made.
    pub directories: Vec<String>,
    pub cwd: String,
    /// Variables that the test sets.
    pub env: Vec<(String, String)>,
    /// Which input is the test's own text, if exactly one is.
    pub own_text: Option<OwnText>,
    /// Its input may name further files, as `.include` does. `files` may lack those, so its output is never cached.
    pub reads_unknown_files: bool,
    pub origin: Origin,
}

/// The RUN line that asked for a job. Jobs that differ only in this are the same job.
#[derive(Clone, Debug, Default)]
pub struct Origin {
    pub test: Option<Arc<str>>,
    pub run: Option<RunIndex>,
    /// It stands under `not --crash`.
    pub expects_crash: bool,
}

impl Hash for Origin {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum OwnText {
    Stdin,
    /// An index into [`Job::files`].
    File(usize),
}

impl Job {
    pub fn new(
        tool: &str,
        args: impl IntoIterator<Item = impl Into<String>>,
        stdin: impl Into<Blob>,
    ) -> Job {
        Job {
            tool: tool.to_owned(),
            args: args.into_iter().map(Into::into).collect(),
            stdin: stdin.into(),
            merge_stderr: false,
            files: Vec::new(),
            directories: Vec::new(),
            cwd: SCRATCH.to_owned(),
            env: Vec::new(),
            own_text: None,
            reads_unknown_files: false,
            origin: Origin::default(),
        }
    }

    /// Whether the tool is `llc` or `opt`.
    pub fn is_compiler(&self) -> bool {
        wavecheck_script::is_compiler(&self.tool)
    }

    /// The test's own text, if that is what the job reads.
    pub fn source(&self) -> Option<&Blob> {
        match self.own_text? {
            OwnText::Stdin => Some(&self.stdin),
            OwnText::File(index) => self.files.get(index).map(|(_, text)| text),
        }
    }

    /// The same job on other text, under the same path. Without [`Job::own_text`], that is standard input.
    pub fn with_source(&self, text: impl Into<Blob>) -> Job {
        let mut job = self.clone();
        match self.own_text {
            Some(OwnText::File(index)) => job.files[index].1 = text.into(),
            Some(OwnText::Stdin) | None => job.stdin = text.into(),
        }
        job
    }
}

/// The tool and its arguments.
impl fmt::Display for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.tool)?;
        (self.args.iter()).try_for_each(|argument| write!(f, " {argument}"))
    }
}

#[derive(Clone, Debug, Default)]
pub struct Output {
    pub status: Status,
    pub stdout: Bytes,
    pub stderr: Bytes,
    /// The scratch files that the tool wrote, by absolute path.
    pub files: Vec<(String, Bytes)>,
    /// How long the tool ran, not counting waits. A cached output keeps the time that it first took.
    pub time: Duration,
}

impl Output {
    pub fn new(status: Status, stdout: impl Into<Bytes>, stderr: impl Into<Bytes>) -> Output {
        Output {
            status,
            stdout: stdout.into(),
            stderr: stderr.into(),
            ..Output::default()
        }
    }

    /// The stream that has the messages of `job`, whose output this is.
    pub fn messages(&self, job: &Job) -> &Bytes {
        if job.merge_stderr {
            &self.stdout
        } else {
            &self.stderr
        }
    }

    /// Whether the machine may have caused it, so that it must not be remembered. Tools report their input's faults
    /// with exit code 1. Any signal can come from outside, and a wrapper script turns one into a higher code.
    pub fn may_be_accident(&self) -> bool {
        !matches!(self.status, Status::Exited(0 | 1))
    }
}
