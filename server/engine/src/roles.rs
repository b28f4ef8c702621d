//! The other programs that the one binary is: FileCheck, the compiler's worker, the finisher of saves, and the
//! test that `llvm-reduce` runs.

use std::ffi::OsStr;
use std::io;
use std::path::Path;

use bytes::Bytes;
use wavecheck_filecheck::Outcome;
pub use wavecheck_llvm::embedded_version;
use wavecheck_runner::{INTERESTING, Reduction};

use crate::save::handover;

pub(crate) const WORKER: &str = "__worker";

/// Call it first in `main`, with the first argument. It does not return in a process that the engine has started.
pub fn run_if_internal(argument: &OsStr) {
    #[cfg(feature = "embedded")]
    if argument == WORKER {
        wavecheck_llvm::worker_main()
    }
    if argument == INTERESTING {
        let candidate = std::env::args_os().nth(2).unwrap_or_default();
        std::process::exit((!Reduction::ask(candidate.as_ref()).unwrap_or(false)).into());
    }
    if argument == handover::FINISHER {
        std::process::exit(handover::finish().is_err().into());
    }
}

/// Does what the FileCheck of the embedded compiler's version does. `options` is the value of `FILECHECK_OPTS`.
pub fn filecheck(
    arguments: &[&[u8]],
    options: Option<&[u8]>,
    read: &dyn Fn(&Path) -> io::Result<Bytes>,
) -> Outcome {
    let major = embedded_version().and_then(|version| version.split('.').next()?.parse().ok());
    wavecheck_filecheck::command_line(arguments, options, major, read, &Default::default())
}
