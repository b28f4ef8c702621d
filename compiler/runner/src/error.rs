//! Why a job or a RUN line has no result.

use std::ops::Range;
use std::path::PathBuf;
use std::time::Duration;

use wavecheck_script::{ErrorKind, ScriptError};

/// Something that a RUN line asks for and that a stranger's test must not be able to do.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error(
        "`{0}` is not one of the tools that wavecheck runs; if you trust it, add it to the tools in your user settings"
    )]
    Tool(String),
    #[error("`{0}` would load a plugin, which wavecheck never does; run this test with lit")]
    Plugin(String),
    #[error("`{0}` would read more arguments from a file; write them on the RUN line")]
    ResponseFile(String),
    #[error(
        "`{0}` would start another program or reach the network; remove it, or run this test with lit"
    )]
    StartsProgram(String),
    #[error(
        "`{0}` writes files whose names wavecheck cannot control; remove it, or run this test with lit"
    )]
    UncontrolledOutput(String),
    #[error("`{0}` is outside the test's scratch directory; use a path that starts with `%t`")]
    OutsideScratch(String),
    #[error(
        "`{0}` is a device, a pipe or a view of a process; a test may read only ordinary files"
    )]
    SpecialFile(String),
    #[error(
        "`{0}` is outside the test's repository (its directory, if it has none), or is one of git's own files; copy it beside the test"
    )]
    OutsideRepository(String),
    #[error(
        "a test may not set `{0}`, which could change what a tool loads, runs or writes; remove it"
    )]
    Environment(String),
    #[error(
        "this sed script uses `e`, `r` or `w`, which run commands or open files; use a redirection"
    )]
    SedCommand,
    #[error("wavecheck does not pass `{option}` to `{tool}`; remove it, or run this test with lit")]
    Option { tool: String, option: String },
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum RunError {
    #[error("cancelled")]
    Cancelled,
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error(transparent)]
    Script(#[from] ErrorKind),
    #[error(transparent)]
    Toolchain(#[from] ToolchainError),
    #[error("`{tool}` was not found in {searched}; install or build it")]
    MissingTool { tool: String, searched: String },
    #[error(
        "the embedded compiler does not include {0}; choose an LLVM build with `--llvm-bin` or the setting `llvmBin`"
    )]
    NotEmbedded(String),
    #[error(
        "`{tool}` was rebuilt or replaced while it was in use; run again when the build has finished"
    )]
    ToolChanged { tool: String },
    #[error("`{tool}` was stopped after {} s; look for a loop in the compiler, or make the test smaller", limit.as_secs_f64())]
    TimeLimit { tool: String, limit: Duration },
    #[error("`{tool}` was stopped for using over {} MB of memory; make the test smaller", limit >> 20)]
    MemoryLimit { tool: String, limit: u64 },
    #[error("`{tool}` was stopped for writing over {} MB; make it print less", limit >> 20)]
    OutputLimit { tool: String, limit: u64 },
    /// FileCheck itself has no such limit, so its verdict is unknown.
    #[error("{0}")]
    PatternLimit(String),
    #[error("`{tool}` was ended from outside by signal {signal}; run it again")]
    Killed { tool: String, signal: i32 },
    #[error("cannot {action}: {cause}")]
    Io { action: String, cause: String },
}

impl RunError {
    /// Whether it may say more about the machine than about the test, so that another try could succeed.
    pub fn may_be_accident(&self) -> bool {
        !matches!(
            self,
            RunError::Refused(_)
                | RunError::Script(_)
                | RunError::NotEmbedded(_)
                | RunError::OutputLimit { .. }
                | RunError::PatternLimit(_)
        )
    }

    pub(crate) fn io(action: impl Into<String>, cause: impl ToString) -> RunError {
        RunError::Io {
            action: action.into(),
            cause: cause.to_string(),
        }
    }

    pub(crate) fn of_launch(tool: &str, error: wavecheck_llvm::Error) -> RunError {
        use wavecheck_llvm::Error::{NotEmbedded, Process};
        use wavecheck_process::Error;
        let tool = tool.to_owned();
        match error {
            NotEmbedded(what) => RunError::NotEmbedded(what),
            Process(Error::Cancelled) => RunError::Cancelled,
            Process(Error::Time(limit)) => RunError::TimeLimit { tool, limit },
            Process(Error::Memory(limit)) => RunError::MemoryLimit { tool, limit },
            Process(Error::Output(limit)) => RunError::OutputLimit { tool, limit },
            Process(Error::Io(error)) => RunError::io(format!("run `{tool}`"), error),
        }
    }

    pub(crate) fn at(self, range: &Range<usize>) -> Problem {
        Problem {
            error: self,
            range: range.clone(),
        }
    }
}

/// An error, and the part of the test that caused it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{error}")]
pub struct Problem {
    pub error: RunError,
    pub range: Range<usize>,
}

impl From<ScriptError> for Problem {
    fn from(error: ScriptError) -> Problem {
        Problem {
            error: error.kind.into(),
            range: error.range,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("cancelled")]
pub struct Cancelled;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ToolchainError {
    #[error(
        "this wavecheck was built without the embedded compiler; name an LLVM with `--llvm-bin`, the setting `llvmBin` or WAVECHECK_LLVM_BIN"
    )]
    NotEmbedded,
    #[error("there is no `llc` in {}; name the `bin` directory of an LLVM build, or build `llc` there", .0.display())]
    NoCompiler(PathBuf),
    #[error("{} does not run ({cause}); if LLVM is being built, wait for the build to finish", path.display())]
    Broken { path: PathBuf, cause: String },
    #[error(transparent)]
    Baseline(#[from] crate::BaselineError),
}
