//! Makes a small test of a large file: by extracting a function, or by reducing a failure.
//!
//! All of it starts from the compiles of one RUN line, which the runner's policy has allowed, and runs only variants
//! of those.

mod debug;
mod draft;
mod extract;
mod pass;
mod recipe;
mod reduce;
mod symptom;

pub use debug::{Debuggee, debuggee};
pub use draft::NewTest;
pub use extract::extract;
pub use reduce::{Goal, Progress, is_compilers_fault, reduce};

use wavecheck_check::{name_runs, printable};
use wavecheck_runner::{Cancelled, RunError};
use wavecheck_script::RunIndex;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "no RUN line compiles this file, and its code names no AMDGPU target; add a RUN line that runs `llc` or `opt`"
    )]
    NoCompile,
    #[error("{} does not run `llc` or `opt` on this file; choose another", name_runs(&[*.0]))]
    NotACompile(RunIndex),
    #[error(
        "`{0}` names a file, which a test of its own would not have; remove it from the RUN line"
    )]
    NamesFile(String),
    #[error("there is no function @{}", printable(.0))]
    NoFunction(Vec<u8>),
    #[error("cannot extract the function before {pass}, as {cause}")]
    NotBefore { pass: String, cause: String },
    #[error("{0}")]
    NothingToReduce(String),
    #[error(
        "the embedded compiler cannot be debugged; choose your own build with `--llvm-bin` or the setting `llvmBin`"
    )]
    Embedded,
    #[error("the command before the last one fails: {0}")]
    FrontFails(String),
    #[error(transparent)]
    Run(#[from] RunError),
}

impl From<Cancelled> for Error {
    fn from(Cancelled: Cancelled) -> Error {
        Error::Run(RunError::Cancelled)
    }
}
