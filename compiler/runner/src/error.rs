//! Why a job or a RUN line has no result.

use std::ops::Range;
use std::time::Duration;

use wavecheck_script::{ErrorKind, ScriptError};

use crate::ToolchainError;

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
