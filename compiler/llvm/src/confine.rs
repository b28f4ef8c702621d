//! Runs programs so that they write only in a scratch directory, open no TCP connection and keep to limits.

use std::fs::File;
use std::io::{Seek, Write};
use std::os::fd::FromRawFd;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::{io, panic, thread};

use landlock::{
    ABI, Access, AccessFs, AccessNet, PathBeneath, PathFd, Ruleset, RulesetAttr, RulesetCreated,
    RulesetCreatedAttr, RulesetError,
};

use crate::process::{Process, checked, give_way_to_short_work};
use crate::{Control, Error, Limits, Reply};

/// The first version of Landlock that covers TCP. An older kernel enforces the part that it knows.
const LANDLOCK: ABI = ABI::V4;

/// The rules for every process that a test starts. It is cheap to clone.
#[derive(Clone)]
pub struct Confinement {
    ruleset: Arc<RulesetCreated>,
    limits: Limits,
}

impl Confinement {
    /// Allows writes to `/dev/null` and under `scratch`, which must exist if it is given.
    pub fn new<'a>(
        scratch: impl Into<Option<&'a Path>>,
        limits: Limits,
    ) -> io::Result<Confinement> {
        Ok(Confinement {
            ruleset: Arc::new(ruleset(scratch.into()).map_err(io::Error::other)?),
            limits,
        })
    }

    pub(crate) fn limits(&self) -> &Limits {
        &self.limits
    }

    /// Runs `command` to its end. With `merge_stderr`, standard error goes into standard output.
    pub fn run(
        &self,
        mut command: Command,
        stdin: &[u8],
        merge_stderr: bool,
        control: &dyn Fn() -> Control,
    ) -> Result<Reply, Error> {
        command.stdin(memory_file(stdin)?);
        self.spawn(command, merge_stderr)?.watch_to_end(control)
    }

    /// Landlock binds a thread and what it starts. So a short-lived thread confines itself and spawns, and
    /// the child is confined from its first instruction without a `fork` of this large process.
    pub(crate) fn spawn(&self, mut command: Command, merge_stderr: bool) -> io::Result<Process> {
        thread::scope(|scope| {
            let spawner = thread::Builder::new().spawn_scoped(scope, || {
                let ruleset = self.ruleset.try_clone()?;
                ruleset.restrict_self().map_err(io::Error::other)?;
                give_way_to_short_work();
                Process::spawn(&mut command, merge_stderr, self.limits).map_err(|error| {
                    let program = command.get_program().display();
                    io::Error::new(error.kind(), format!("cannot start {program}: {error}"))
                })
            })?;
            spawner
                .join()
                .unwrap_or_else(|payload| panic::resume_unwind(payload))
        })
    }
}

/// Unlike a pipe, this needs nobody to feed it.
fn memory_file(text: &[u8]) -> io::Result<File> {
    // SAFETY: the name is a C string, and the new descriptor has no other owner.
    let mut file = unsafe {
        File::from_raw_fd(checked(libc::memfd_create(
            c"stdin".as_ptr(),
            libc::MFD_CLOEXEC,
        ))?)
    };
    file.write_all(text)?;
    file.rewind()?;
    Ok(file)
}

fn ruleset(
    scratch: Option<&Path>,
) -> Result<RulesetCreated, Box<dyn std::error::Error + Send + Sync>> {
    let writes = AccessFs::from_write(LANDLOCK);
    let devices = AccessFs::MakeChar | AccessFs::MakeBlock;
    let scratch = scratch.map(PathFd::new).transpose()?;
    Ok(Ruleset::default()
        .handle_access(writes)?
        .handle_access(AccessNet::from_all(LANDLOCK))?
        .create()?
        .add_rules(scratch.map(|directory| {
            Ok::<_, RulesetError>(PathBeneath::new(directory, writes & !devices))
        }))?
        .add_rule(PathBeneath::new(
            PathFd::new("/dev/null")?,
            AccessFs::WriteFile | AccessFs::Truncate,
        ))?)
}

/// Stops the calling thread from ever starting a program, such as the viewer behind LLVM's `-view-*` options.
#[cfg(feature = "embedded")]
pub(crate) fn forbid_exec() -> io::Result<()> {
    Ruleset::default()
        .handle_access(AccessFs::Execute)
        .and_then(Ruleset::create)
        .and_then(RulesetCreated::restrict_self)
        .map(drop)
        .map_err(io::Error::other)
}
