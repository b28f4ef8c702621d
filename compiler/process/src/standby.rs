//! A tool that is started ahead of its input, so that it has loaded by the time that the input exists.

use std::io::{self, PipeWriter, Write};
use std::process::Command;

use crate::{Confinement, Control, Error, Process, Reply};

/// A process that waits for its standard input. It ends when it is dropped.
pub struct Standby {
    process: Process,
    input: PipeWriter,
}

impl Standby {
    pub fn start(
        confinement: &Confinement,
        mut command: Command,
        merge_stderr: bool,
    ) -> io::Result<Standby> {
        let (theirs, input) = io::pipe()?;
        command.stdin(theirs);
        Ok(Standby {
            process: confinement.spawn(command, merge_stderr)?,
            input,
        })
    }

    /// Gives the tool its input and waits for its end, as [`Confinement::run`] does.
    /// `None` if it has ended already, or if the input is too large to hand over without waiting.
    pub fn run(self, stdin: &[u8], control: &dyn Fn() -> Control) -> Option<Result<Reply, Error>> {
        let Standby {
            mut process,
            mut input,
        } = self;
        if stdin.len() > rustix::pipe::fcntl_getpipe_size(&input).ok()? {
            return None;
        }
        // This fails if the tool has ended.
        input.write_all(stdin).ok()?;
        drop(input);
        Some(process.watch_to_end(control))
    }
}
