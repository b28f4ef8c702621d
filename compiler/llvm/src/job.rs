//! What is asked of a tool, what it may use, and what comes back.

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::time::Duration;

use bytes::Bytes;

/// A tool that is embedded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Tool {
    Llc,
    Opt,
}

impl Tool {
    pub fn name(self) -> &'static str {
        match self {
            Tool::Llc => "llc",
            Tool::Opt => "opt",
        }
    }
}

/// One command line for an embedded tool.
#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    pub tool: Tool,
    /// The arguments after the tool's name.
    pub args: &'a [OsString],
    pub stdin: &'a [u8],
    /// Texts that stand in for files, when the command line names one as its input.
    pub overlays: &'a [(&'a Path, &'a [u8])],
    pub cwd: &'a Path,
    /// Whether standard error goes into standard output, as with `2>&1`.
    pub merge_stderr: bool,
}

/// What should become of a running job. The caller is asked every few milliseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Control {
    Run,
    /// The process is stopped until the answer changes, and that time does not count towards its limit.
    Pause,
    Cancel,
}

/// How a tool ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Status {
    Exit(i32),
    Signal(i32),
}

/// The result of a tool that ran to its end, which may be a failure or a crash.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reply {
    pub status: Status,
    pub stdout: Bytes,
    pub stderr: Bytes,
}

/// What one run of a tool may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    pub time: Duration,
    /// Bytes of resident memory.
    pub memory: u64,
    /// Bytes in standard output, in standard error, and in each file written.
    pub output: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Limits {
            // A debug build of LLVM takes minutes over the largest tests.
            time: Duration::from_secs(20 * 60),
            memory: 8 << 30,
            output: 512 << 20,
        }
    }
}

/// Why a run has no [`Reply`].
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cancelled")]
    Cancelled,
    #[error("stopped at the time limit of {0:?}")]
    Time(Duration),
    #[error("stopped at the memory limit of {} MiB", .0 >> 20)]
    Memory(u64),
    #[error("stopped at the output limit of {} MiB", .0 >> 20)]
    Output(u64),
    /// The real tool might do this, so it says nothing about the test. The text is a noun phrase.
    #[error("the embedded compiler does not include {0}")]
    NotEmbedded(String),
    #[error(transparent)]
    Io(#[from] io::Error),
}
