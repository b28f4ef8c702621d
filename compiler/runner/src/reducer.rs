//! Drives `llvm-reduce`.
//!
//! It runs whatever program it is told to, so no RUN line may run it. Here that program is always wavecheck, which
//! only hands each candidate back to this process. What is then run on a candidate is a job like any other.

use std::fs;
use std::io;
use std::path::Path;
use std::time::Duration;

use wavecheck_process::{Confinement, Control, Limits, ScratchRoot, command, question};

use crate::policy::Kind;
use crate::{RunError, Runner, Ticket};

const TOOL: &str = "llvm-reduce";

/// The first argument with which `llvm-reduce` starts this program, which must then call [`Reduction::ask`].
pub const INTERESTING: &str = "__interesting";

pub struct Reduction<'a> {
    pub text: &'a [u8],
    pub is_mir: bool,
    /// Options of `llvm-reduce`, each in one argument.
    pub options: &'a [String],
    pub is_interesting: &'a (dyn Fn(Vec<u8>) -> bool + Sync),
}

impl Reduction<'_> {
    /// Whether the reduction that started this process finds the file at `candidate` interesting.
    pub fn ask(candidate: &Path) -> io::Result<bool> {
        question::ask(&fs::read(candidate)?)
    }
}

impl Runner {
    /// The reduced text.
    pub fn reduce(&self, reduction: &Reduction, ticket: &Ticket) -> Result<Vec<u8>, RunError> {
        let tool = self.toolchain().tool(TOOL, Kind::Llvm)?;
        let failed = |cause: io::Error| RunError::io(format!("run `{TOOL}`"), cause);
        let scratch = ScratchRoot::create().map_err(failed)?;
        let (directory, input) = (
            scratch.path(),
            if reduction.is_mir {
                "input.mir"
            } else {
                "input.ll"
            },
        );
        fs::write(directory.join(input), reduction.text).map_err(failed)?;

        let mut command = command(tool.path(), TOOL);
        command.current_dir(directory).env("TMPDIR", directory);
        command
            .arg("--test")
            .arg(std::env::current_exe().map_err(failed)?);
        command.args(["--test-arg", INTERESTING, "-o", "output", input]);
        command.args(reduction.options);
        let confinement = Confinement {
            scratch: Some(directory.to_owned()),
            readable: None,
            limits: Limits {
                time: Duration::MAX,
                ..self.config().limits
            },
        };
        let control = || {
            if ticket.is_cancelled() {
                Control::Cancel
            } else {
                Control::Run
            }
        };
        let run = || confinement.run(command, b"", true, &control);
        let reply =
            question::answering(directory, reduction.is_interesting, run).map_err(failed)?;
        let reply = reply.map_err(|error| RunError::of_launch(TOOL, error.into()))?;
        if !reply.status.is_success() {
            let said = String::from_utf8_lossy(&reply.stdout);
            let cause = said.lines().find(|line| {
                line.to_lowercase().contains("error") || line.contains("isn't interesting")
            });
            let cause =
                cause.map_or_else(|| format!("it ended with {}", reply.status), String::from);
            return Err(RunError::io(format!("finish with `{TOOL}`"), cause));
        }
        fs::read(directory.join("output")).map_err(failed)
    }
}
