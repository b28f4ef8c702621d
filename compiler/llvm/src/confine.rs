//! Runs programs so that they write only in a scratch directory, open no TCP connection and keep to limits.

use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::{io, panic, thread};

use landlock::{
    ABI, Access, AccessFs, AccessNet, PathBeneath, PathFd, Ruleset, RulesetAttr, RulesetCreated,
    RulesetCreatedAttr,
};

use crate::capture::{self, Capture};
use crate::process::Process;
use crate::{Error, Limits, Reply};

/// The first version of Landlock that covers TCP. An older kernel enforces the part that it knows.
const LANDLOCK: ABI = ABI::V4;

/// The rules for every process that a test starts. It is cheap to clone.
#[derive(Clone)]
pub struct Confinement {
    ruleset: Arc<RulesetCreated>,
    limits: Limits,
}

impl Confinement {
    /// Allows writes to `/dev/null` and under `scratch`, which must exist.
    pub fn new(scratch: &Path, limits: Limits) -> io::Result<Confinement> {
        Ok(Confinement {
            ruleset: Arc::new(ruleset(scratch).map_err(io::Error::other)?),
            limits,
        })
    }

    pub fn limits(&self) -> &Limits {
        &self.limits
    }

    /// Runs `command` to its end. With `merge_stderr`, standard error goes into standard output.
    ///
    /// `cancelled` is asked every few milliseconds, and the process is killed once it answers true.
    pub fn run(
        &self,
        mut command: Command,
        stdin: &[u8],
        merge_stderr: bool,
        cancelled: &dyn Fn() -> bool,
    ) -> Result<Reply, Error> {
        command.stdin(capture::input(stdin)?);
        let mut capture = Capture::attach(&mut command, merge_stderr)?;
        let status = self.spawn(command)?.watch_to_end(&self.limits, cancelled)?;
        capture.reply(status, self.limits.output)
    }

    /// Landlock binds a thread and what it starts. So a short-lived thread confines itself and spawns, and
    /// the child is confined from its first instruction without a `fork` of this large process.
    pub(crate) fn spawn(&self, mut command: Command) -> io::Result<Process> {
        thread::scope(|scope| {
            let spawner = thread::Builder::new().spawn_scoped(scope, || {
                let ruleset = self.ruleset.try_clone()?;
                ruleset.restrict_self().map_err(io::Error::other)?;
                Process::spawn(&mut command, &self.limits).map_err(|error| {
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

fn ruleset(scratch: &Path) -> Result<RulesetCreated, Box<dyn std::error::Error + Send + Sync>> {
    let writes = AccessFs::from_write(LANDLOCK);
    let devices = AccessFs::MakeChar | AccessFs::MakeBlock;
    Ok(Ruleset::default()
        .handle_access(writes)?
        .handle_access(AccessNet::from_all(LANDLOCK))?
        .create()?
        .add_rule(PathBeneath::new(PathFd::new(scratch)?, writes & !devices))?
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
