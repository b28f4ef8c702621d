//! Runs programs so that they read and write only where they may, open no TCP connection and keep to limits.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{Seek, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{io, panic, thread};

use landlock::{
    ABI, Access, AccessFs, AccessNet, Ruleset, RulesetAttr, RulesetCreated, RulesetCreatedAttr,
    RulesetError, path_beneath_rules,
};
use rustix::fs::{MemfdFlags, memfd_create};

use crate::{Control, Error, Limits, Process, Reply, own};

/// The first version of Landlock that covers TCP. An older kernel enforces the part that it knows.
const LANDLOCK: ABI = ABI::V4;

/// A working directory in which not even root can write.
pub const NOWHERE: &str = "/proc/self/fdinfo";

/// An absolute path that leads any process to its own working directory, spelt as nobody else would spell it.
pub const WORKING_DIRECTORY: &str = "/proc/self/cwd/././.";

/// What programs need in order to start, sanitizer builds included. Every user of a machine can read all of it.
const SYSTEM: &str = "/bin /lib /lib32 /lib64 /usr/bin /usr/lib /usr/lib64 /usr/libexec /usr/share \
    /usr/local/bin /usr/local/lib /nix/store /gnu/store /etc/ld.so.cache /etc/ld.so.preload /etc/localtime \
    /dev/null /dev/zero /dev/urandom /proc /sys/devices/system /sys/kernel/mm";

/// A command that goes by `name`, and whose behaviour does not depend on the user's environment or directory.
pub fn command(program: &Path, name: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.arg0(name).env_clear().current_dir(NOWHERE);
    for name in ["PATH", "LD_LIBRARY_PATH"] {
        command.envs(std::env::var_os(name).map(|value| (name, value)));
    }
    // A crashing tool would otherwise start llvm-symbolizer, which takes seconds on a debug build.
    command.env("LLVM_DISABLE_SYMBOLIZATION", "1");
    command
}

/// The rules for a process and all that it starts. By default it may read anything, and write only to `/dev/null`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Confinement {
    /// A directory in which it may read and write.
    pub scratch: Option<PathBuf>,
    /// If set, the only files and directories that it may read, besides `scratch` and the system's programs.
    pub readable: Option<Vec<PathBuf>>,
    pub limits: Limits,
}

impl Confinement {
    /// Runs a quick command of our own that writes nothing.
    pub fn query(command: Command, stdin: &[u8]) -> Result<Reply, Error> {
        let mut confinement = Confinement::default();
        confinement.limits.time = Duration::from_secs(60);
        confinement.run(command, stdin, false, &|| Control::Run)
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
    pub fn spawn(&self, mut command: Command, merge_stderr: bool) -> io::Result<Process> {
        let spawned = on_spawning_thread(|| {
            self.ruleset()?.restrict_self().map_err(io::Error::other)?;
            Process::spawn(&mut command, merge_stderr, self.limits)
        });
        spawned.map_err(|error| {
            let program = command.get_program().display();
            let advice = match error.kind() {
                io::ErrorKind::WouldBlock => "; raise the limit on processes, or run fewer jobs",
                _ => "",
            };
            io::Error::new(
                error.kind(),
                format!("cannot start {program}: {error}{advice}"),
            )
        })
    }

    pub(crate) fn ruleset(&self) -> io::Result<RulesetCreated> {
        let mut handled = AccessFs::from_write(LANDLOCK);
        handled.set(AccessFs::ReadFile, self.readable.is_some());
        let in_scratch = handled & !(AccessFs::MakeChar | AccessFs::MakeBlock);
        let discarding = AccessFs::WriteFile | AccessFs::Truncate;
        let readable = (self.readable.iter())
            .flat_map(|paths| with_system(paths.iter().map(PathBuf::as_path)));
        let create = || {
            Ruleset::default()
                .handle_access(handled)?
                .handle_access(AccessNet::from_all(LANDLOCK))?
                .create()?
                .add_rules(path_beneath_rules(&self.scratch, in_scratch))?
                .add_rules(path_beneath_rules(["/dev/null"], discarding))?
                .add_rules(path_beneath_rules(readable, AccessFs::ReadFile))
        };
        create().map_err(io::Error::other)
    }
}

/// Runs `spawn` on a short-lived thread, whose settings pass to what it starts.
pub(crate) fn on_spawning_thread<T: Send>(
    spawn: impl FnOnce() -> io::Result<T> + Send,
) -> io::Result<T> {
    thread::scope(|scope| {
        let spawner = thread::Builder::new().spawn_scoped(scope, || {
            own::give_way_to_short_work();
            spawn()
        })?;
        (spawner.join()).unwrap_or_else(|payload| panic::resume_unwind(payload))
    })
}

fn with_system<'a>(paths: impl Iterator<Item = &'a Path>) -> impl Iterator<Item = &'a Path> {
    paths.chain(
        SYSTEM
            .split(' ')
            .map(|path| -> &'a Path { Path::new(path) }),
    )
}

/// Stops the calling thread from ever reading a file outside `readable` and the system's programs.
pub fn restrict_reads<'a>(readable: impl Iterator<Item = &'a Path>) -> io::Result<()> {
    allow_only(AccessFs::ReadFile, with_system(readable)).map_err(io::Error::other)
}

/// Stops the calling thread from ever starting a program, such as the viewer behind LLVM's `-view-*` options.
pub fn forbid_exec() -> io::Result<()> {
    allow_only(AccessFs::Execute, std::iter::empty()).map_err(io::Error::other)
}

fn allow_only<'a>(
    access: AccessFs,
    paths: impl Iterator<Item = &'a Path>,
) -> Result<(), RulesetError> {
    Ruleset::default()
        .handle_access(access)?
        .create()?
        .add_rules(path_beneath_rules(paths, access))?
        .restrict_self()
        .map(drop)
}

/// Unlike a pipe, this needs nobody to feed it.
pub(crate) fn memory_file(text: &[u8]) -> io::Result<File> {
    let mut file = File::from(memfd_create("stdin", MemfdFlags::CLOEXEC)?);
    file.write_all(text)?;
    file.rewind()?;
    Ok(file)
}
