//! Starts a job's tool: a worker of the embedded compiler, or a program.

mod janitor;
mod staging;
mod standbys;

use std::ffi::OsString;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use wavecheck_llvm::{Confinement, Control, Error, Limits, Pool, Reply, Request, Standby, Tool};

use crate::policy::{self, Kind, Permit};
use crate::scheduler::Slot;
use crate::toolchain::Executor;
use crate::{Job, Output, OwnText, RunError, Status};
pub use janitor::ScratchRoot;
use staging::Staging;
use standbys::Standbys;

/// The working directory of a tool that has no directory of its own. Not even root can write there.
const NOWHERE: &str = "/proc/self/fdinfo";

/// Has glibc's `malloc` take memory in large pages, as a short compile spends much of its time on page faults.
const LARGE_PAGES: &str =
    "glibc.malloc.hugetlb=1:glibc.malloc.top_pad=16777216:glibc.malloc.mmap_threshold=33554432";

/// How to start a worker of the embedded compiler.
#[derive(Clone, Debug)]
pub struct Worker {
    pub program: PathBuf,
    pub args: Vec<OsString>,
}

pub(crate) struct Launcher {
    worker: Option<Worker>,
    /// A worker is confined when it starts, so there is a pool for each kind of confinement.
    pools: Mutex<Vec<(Limits, bool, Arc<Pool>)>>,
    root: Mutex<Option<ScratchRoot>>,
    pub(crate) standbys: Standbys,
}

impl Launcher {
    pub(crate) fn new(worker: Option<Worker>) -> Launcher {
        Launcher {
            worker,
            pools: Mutex::default(),
            root: Mutex::default(),
            standbys: Standbys::default(),
        }
    }

    pub(crate) fn worker(&self) -> Option<&Worker> {
        self.worker.as_ref()
    }

    fn root(&self) -> io::Result<PathBuf> {
        let mut root = self.root.lock();
        // The system may have cleaned its temporary directory under a server that ran for days.
        if let Some(existing) = root.as_ref().filter(|root| root.path().is_dir()) {
            return Ok(existing.path().to_owned());
        }
        self.pools.lock().retain(|(_, may_write, _)| !may_write);
        Ok(root.insert(ScratchRoot::create()?).path().to_owned())
    }

    pub(crate) fn pool(&self, limits: Limits, may_write: bool) -> io::Result<Arc<Pool>> {
        let root = may_write.then(|| self.root()).transpose()?;
        let mut pools = self.pools.lock();
        if let Some((.., pool)) = pools
            .iter()
            .find(|pool| (pool.0, pool.1) == (limits, may_write))
        {
            return Ok(pool.clone());
        }
        let Worker { program, args } = self
            .worker
            .clone()
            .ok_or_else(|| io::Error::other("the compiler is not the embedded one"))?;
        let pool = Arc::new(Pool::new(
            program,
            args,
            Confinement::new(root.as_deref(), limits)?,
        ));
        pools.push((limits, may_write, pool.clone()));
        Ok(pool)
    }

    pub(crate) fn run(
        &self,
        job: &Job,
        kind: Kind,
        permit: &Permit,
        executor: &Executor,
        limits: Limits,
        slot: &Slot,
    ) -> Result<Output, RunError> {
        let failed = |error| convert(&job.tool, error);
        let is_embedded = matches!(executor, Executor::Embedded(_));
        let staging = staging::is_needed(job, kind, permit, is_embedded)
            .then(|| Staging::create(&self.root()?, job, kind))
            .transpose()
            .map_err(|error| RunError::io("write the test's scratch files", error))?;
        let cwd = staging
            .as_ref()
            .map_or(Path::new(NOWHERE), |staging| &staging.cwd);
        let args = staging.as_ref().map_or(&job.args, |staging| &staging.args);

        let control = || slot.control();
        let reply = match executor {
            Executor::Embedded(_) => {
                let overlays = job.files.iter().filter(|_| staging.is_none());
                let request = Request {
                    tool: if job.tool == "opt" {
                        Tool::Opt
                    } else {
                        Tool::Llc
                    },
                    args: &args.iter().map(OsString::from).collect::<Vec<_>>(),
                    stdin: &job.stdin,
                    overlays: &overlays
                        .map(|(path, text)| (Path::new(path), &**text))
                        .collect::<Vec<_>>(),
                    cwd,
                    merge_stderr: job.merge_stderr,
                };
                self.pool(limits, staging.is_some())
                    .map_err(Error::Io)
                    .and_then(|pool| pool.run(&request, &control))
            }
            Executor::Program(program) => {
                let standby = staging.is_none().then(|| self.standbys.take(job));
                let reply = standby
                    .flatten()
                    .and_then(|standby| standby.run(&job.stdin, &control));
                reply.unwrap_or_else(|| {
                    let command = job_command(program.path(), job, staging.as_ref());
                    let confinement =
                        Confinement::new(staging.as_ref().map(Staging::path), limits)?;
                    confinement.run(command, &job.stdin, job.merge_stderr, &control)
                })
            }
        };
        let Reply {
            status,
            stdout,
            stderr,
        } = reply.map_err(failed)?;
        Ok(Output {
            time: slot.elapsed(),
            status: convert_status(&job.tool, status)?,
            stdout: staging::restore_paths(stdout),
            stderr: staging::restore_paths(stderr),
            files: staging
                .map_or(Ok(Vec::new()), |staging| {
                    staging.written_files(job, limits.output)
                })
                .map_err(failed)?,
        })
    }

    /// Starts the compilers of `jobs` that will need nothing but other standard input.
    pub(crate) fn stand_by<'a>(
        &self,
        jobs: impl Iterator<Item = (&'a Job, Permit, Executor)>,
        limits: Limits,
    ) {
        for (job, permit, executor) in jobs.take(standbys::MOST) {
            // A script may do anything before it reads its input.
            if let Executor::Program(program) = &executor
                && executor.is_lasting()
                && job.own_text == Some(OwnText::Stdin)
                && !staging::is_needed(job, Kind::Llvm, &permit, false)
            {
                let start = || {
                    let command = job_command(program.path(), job, None);
                    Standby::start(
                        &Confinement::new(None, limits).ok()?,
                        command,
                        job.merge_stderr,
                    )
                    .ok()
                };
                // A failure to start is reported by the job that needs the tool.
                if let Some(standby) = self.standbys.take(job).or_else(start) {
                    self.standbys.put(job, standby);
                }
            }
        }
    }

    /// Asks a tool about itself. This takes no slot.
    pub(crate) fn ask_version(&self, executor: &Executor) -> Result<Reply, Error> {
        let Executor::Program(program) = executor else {
            let request = Request {
                tool: Tool::Llc,
                args: &["--version".into()],
                stdin: b"",
                overlays: &[],
                cwd: Path::new(NOWHERE),
                merge_stderr: true,
            };
            return self
                .pool(Limits::default(), false)?
                .run(&request, &|| Control::Run);
        };
        probe(program.path(), None)
    }
}

/// Runs `program --version`, with this variable and value in its environment.
pub(crate) fn probe(program: &Path, variable: Option<(&str, &str)>) -> Result<Reply, Error> {
    let name = program.file_name().unwrap_or_default().to_string_lossy();
    let mut command = command(
        program,
        &name,
        variable.map(|(name, value)| (name.to_owned(), value.to_owned())),
    );
    command.arg("--version").current_dir(NOWHERE);
    run_query(command, b"", true)
}

/// Runs a quick command of our own that writes nothing.
pub(crate) fn run_query(
    command: Command,
    stdin: &[u8],
    merge_stderr: bool,
) -> Result<Reply, Error> {
    let limits = Limits {
        time: Duration::from_secs(60),
        ..Limits::default()
    };
    Confinement::new(None, limits)?.run(command, stdin, merge_stderr, &|| Control::Run)
}

fn job_command(program: &Path, job: &Job, staging: Option<&Staging>) -> Command {
    let mut command = command(program, &job.tool, job.env.iter().cloned());
    command.args(policy::imposed_arguments(&job.tool));
    if job.is_compiler() {
        command.env("GLIBC_TUNABLES", LARGE_PAGES);
    }
    match staging {
        Some(staging) => command
            .args(&staging.args)
            .current_dir(&staging.cwd)
            .env("TMPDIR", staging.path()),
        None => command.args(&job.args).current_dir(NOWHERE),
    };
    command
}

/// A command whose messages and behaviour depend neither on where the tool lies nor on the user's environment.
fn command(program: &Path, name: &str, env: impl IntoIterator<Item = (String, String)>) -> Command {
    let mut command = Command::new(program);
    command.arg0(name).env_clear().envs(env);
    for name in ["PATH", "LD_LIBRARY_PATH"] {
        command.envs(std::env::var_os(name).map(|value| (name, value)));
    }
    // A crashing tool would otherwise start llvm-symbolizer, which takes seconds on a debug build.
    command.env("LLVM_DISABLE_SYMBOLIZATION", "1");
    command
}

fn convert_status(tool: &str, status: wavecheck_llvm::Status) -> Result<Status, RunError> {
    match status {
        wavecheck_llvm::Status::Exit(code) => Ok(Status::Exited(code)),
        wavecheck_llvm::Status::Signal(signal) => Status::of_signal(tool, signal),
    }
}

pub(crate) fn convert(tool: &str, error: Error) -> RunError {
    let tool = tool.to_owned();
    match error {
        Error::Cancelled => RunError::Cancelled,
        Error::Time(limit) => RunError::TimeLimit { tool, limit },
        Error::Memory(limit) => RunError::MemoryLimit { tool, limit },
        Error::Output(limit) => RunError::OutputLimit { tool, limit },
        Error::NotEmbedded(what) => RunError::NotEmbedded(what),
        Error::Io(error) => RunError::io(format!("run `{tool}`"), error),
    }
}
