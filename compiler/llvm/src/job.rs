//! What is asked of an embedded tool, and why it may have no answer.

use std::ffi::OsString;
use std::io;
use std::path::Path;

/// A tool that is embedded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum EmbeddedTool {
    Llc,
    Opt,
}

impl EmbeddedTool {
    pub fn name(self) -> &'static str {
        match self {
            EmbeddedTool::Llc => "llc",
            EmbeddedTool::Opt => "opt",
        }
    }
}

/// One command line for an embedded tool.
#[derive(Clone, Copy, Debug)]
pub struct EmbeddedJob<'a> {
    pub tool: EmbeddedTool,
    /// The arguments after the tool's name.
    pub args: &'a [OsString],
    pub stdin: &'a [u8],
    /// Texts that stand in for files, when the command line names one as its input.
    pub overlays: &'a [(&'a Path, &'a [u8])],
    pub cwd: &'a Path,
    /// Whether standard error goes into standard output, as with `2>&1`.
    pub merge_stderr: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The real tool might do this, so it says nothing about the test. The text is a noun phrase.
    #[error("the embedded compiler does not include {0}")]
    NotEmbedded(String),
    #[error(transparent)]
    Process(#[from] wavecheck_process::Error),
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Error {
        Error::Process(error.into())
    }
}
