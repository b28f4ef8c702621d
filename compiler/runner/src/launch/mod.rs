//! Starts a job's tool: a worker of the embedded compiler, or a program.

mod residents;
mod staging;

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use parking_lot::Mutex;
use wavecheck_llvm::{self as llvm, EmbeddedJob, Error, Pool};
use wavecheck_process::{
    Confinement, Control, Limits, NOWHERE, Reply, Resident, ScratchRoot, Status, command, loader,
    own,
};

use crate::policy::{self, Kind, Permit};
use crate::repository::Repository;
use crate::scheduler::Slot;
use crate::tool::{Form, Tool};
use crate::{Config, Job, Output, RunError};
use residents::Residents;
use staging::Staging;

/// Has glibc's `malloc` take memory in large pages, as a short compile spends much of its time on page faults.
const LARGE_PAGES: &str =
    "glibc.malloc.hugetlb=1:glibc.malloc.top_pad=16777216:glibc.malloc.mmap_threshold=33554432";

/// How to start a worker of the embedded compiler.
#[derive(Clone, Debug)]
pub struct Worker {
    pub program: PathBuf,
    pub args: Vec<OsString>,
}

impl Worker {
    /// The running program, which must become a worker when it is given `argument`.
    pub fn this_program(argument: &str) -> Worker {
        Worker {
            program: own::EXECUTABLE.into(),
            args: vec![argument.into()],
        }
    }
}

pub(crate) struct Launcher {
    worker: Option<Worker>,
    /// A worker is confined when it starts, so there is a pool for each confinement.
    pools: Mutex<Vec<(Confinement, Arc<Pool>)>>,
    root: Mutex<Option<ScratchRoot>>,
    pub(crate) residents: Residents,
}

impl Launcher {
    pub(crate) fn new(worker: Option<Worker>) -> Launcher {
        Launcher {
            worker,
            pools: Mutex::default(),
            root: Mutex::default(),
            residents: Residents::default(),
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
        (self.pools.lock()).retain(|(confinement, _)| confinement.scratch.is_none());
        Ok(root.insert(ScratchRoot::create()?).path().to_owned())
    }

    /// The pool for jobs that touch no file and have the usual limits.
    pub(crate) fn default_pool(&self) -> io::Result<Arc<Pool>> {
        self.pool(Confinement {
            readable: Some(Vec::new()),
            ..Confinement::default()
        })
    }

    fn pool(&self, confinement: Confinement) -> io::Result<Arc<Pool>> {
        let mut pools = self.pools.lock();
        if let Some((_, pool)) = pools.iter().find(|(known, _)| *known == confinement) {
            return Ok(pool.clone());
        }
        let Worker { program, args } = (self.worker.clone())
            .ok_or_else(|| io::Error::other("the compiler is not the embedded one"))?;
        let pool = Arc::new(Pool::new(program, args, confinement.clone()));
        // A worker that may read a repository is seldom needed again.
        if confinement.readable.as_ref().is_some_and(Vec::is_empty) {
            pools.push((confinement, pool.clone()));
        }
        Ok(pool)
    }

    pub(crate) fn run(
        &self,
        job: &Job,
        permit: &Permit,
        tool: &Tool,
        config: &Config,
        slot: &Slot,
    ) -> Result<Output, RunError> {
        // A crash would be run again in a fresh process.
        let may_fork = config.keeps_tools_resident && !job.origin.expects_crash;
        let resident = self.residents.of(tool).filter(|_| may_fork);
        let mut attempts = resident.iter().map(Some).chain([None]);
        let result = attempts.find_map(|resident| {
            self.attempt(job, permit, tool, resident, config.limits, slot)
                .transpose()
        });
        result.expect("a fresh process always has a result")
    }

    /// `None` if the job must be run again in a fresh process.
    fn attempt(
        &self,
        job: &Job,
        permit: &Permit,
        tool: &Tool,
        resident: Option<&Arc<Resident>>,
        limits: Limits,
        slot: &Slot,
    ) -> Result<Option<Output>, RunError> {
        let failed = |error| RunError::of_launch(&job.tool, error);
        let staging = staging::is_needed(job, tool, permit)
            .then(|| Staging::create(&self.root()?, job, tool.kind))
            .transpose()
            .map_err(|error| RunError::io("write the test's scratch files", error))?;
        let mut confinement = Confinement {
            scratch: staging.as_ref().map(|staging| staging.path().to_owned()),
            readable: readable(job, permit, tool),
            limits,
        };
        let control = || slot.control();
        let reply = if tool.form == Form::Embedded {
            // A worker outlives the job's directory, so it gets the one above.
            confinement.scratch.as_mut().map(PathBuf::pop);
            self.run_embedded(job, staging.as_ref(), confinement, &control)
        } else {
            let command = job_command(tool, job, staging.as_ref());
            let (stdin, merge) = (&job.stdin, job.merge_stderr);
            let reply = match resident {
                None => confinement.run(command, stdin, merge, &control),
                Some(resident) => {
                    match resident.run(&confinement, (&job.tool, &command), stdin, merge, &control)
                    {
                        // A crash is the tool's own only if a fresh process has it too, and its stack is then the real one.
                        Some(Ok(reply)) if is_crash(reply.status) => return Ok(None),
                        Some(reply) => reply,
                        None => return Ok(None),
                    }
                }
            };
            reply.map_err(Error::from)
        };
        let reply = reply.map_err(failed)?;
        if tool.lacks_target(&reply) {
            let what = format!("the target that `{}` is given", job.tool);
            return Err(RunError::NotEmbedded(what));
        }
        let files = staging.map(|staging| staging.written_files(job, limits.output));
        Ok(Some(Output {
            time: slot.elapsed(),
            status: reply.status,
            stdout: staging::restore_paths(reply.stdout),
            stderr: staging::restore_paths(reply.stderr),
            files: (files.unwrap_or(Ok(Vec::new()))).map_err(|error| failed(error.into()))?,
        }))
    }

    fn run_embedded(
        &self,
        job: &Job,
        staging: Option<&Staging>,
        confinement: Confinement,
        control: &dyn Fn() -> Control,
    ) -> Result<Reply, Error> {
        let args = staging.map_or(&job.args, |staging| &staging.args);
        let overlays = (job.files.iter().filter(|_| staging.is_none()))
            .map(|(path, text)| (Path::new(path), &**text));
        let request = EmbeddedJob {
            tool: if job.tool == "opt" {
                llvm::EmbeddedTool::Opt
            } else {
                llvm::EmbeddedTool::Llc
            },
            args: &args.iter().map(OsString::from).collect::<Vec<_>>(),
            stdin: &job.stdin,
            overlays: &overlays.collect::<Vec<_>>(),
            cwd: staging.map_or(Path::new(NOWHERE), |staging| &staging.cwd),
            merge_stderr: job.merge_stderr,
        };
        self.pool(confinement)?.run(&request, control)
    }

    /// Asks a tool about itself. This takes no slot.
    pub(crate) fn ask_version(&self, tool: &Tool) -> Result<Reply, Error> {
        if tool.form != Form::Embedded {
            return Ok(loader::ask_version(tool.path(), &[])?);
        }
        let request = EmbeddedJob {
            tool: llvm::EmbeddedTool::Llc,
            args: &["--version".into()],
            stdin: b"",
            overlays: &[],
            cwd: Path::new(NOWHERE),
            merge_stderr: true,
        };
        self.default_pool()?.run(&request, &|| Control::Run)
    }
}

/// What the job may read besides the copies of its inputs. `None` is everything.
///
/// A job whose output is cached gets nothing but its tool, so the sandbox also proves that its key is complete.
fn readable(job: &Job, permit: &Permit, tool: &Tool) -> Option<Vec<PathBuf>> {
    // There is no telling what a program of the user's own needs. A wrapper must do without it only when the test
    // could make the tool behind it open files.
    if tool.kind == Kind::User || tool.is_indirect() && permit.is_repeatable {
        return None;
    }
    let mut readable = Vec::new();
    if tool.form != Form::Embedded {
        readable.extend(tool.files().cloned());
    }
    if matches!(tool.form, Form::Wrapper | Form::Script) {
        readable.extend(tool.path().parent().map(Path::to_owned));
    }
    if let Some(test) = job.origin.test.as_ref().filter(|_| !permit.is_repeatable) {
        readable.extend(Repository::of(test).entries());
    }
    Some(readable)
}

/// Whether a forked tool has crashed, or could not enter `main`.
fn is_crash(status: Status) -> bool {
    matches!(status, Status::Crashed(_) | Status::Exited(126)) && status.outside_signal().is_none()
}

fn loader_variables(tool: &Tool) -> &'static [(&'static str, &'static str)] {
    let name = tool.path().file_name().and_then(|name| name.to_str());
    match name.is_some_and(wavecheck_script::is_compiler) {
        true => &[("GLIBC_TUNABLES", LARGE_PAGES)],
        false => &[],
    }
}

fn job_command(tool: &Tool, job: &Job, staging: Option<&Staging>) -> Command {
    let mut command = command(tool.path(), &job.tool);
    command.args(policy::imposed_arguments(&job.tool));
    command.envs(job.env.iter().cloned());
    command.envs(loader_variables(tool).iter().copied());
    match staging {
        Some(staging) => (command.args(&staging.args))
            .current_dir(&staging.cwd)
            .env("TMPDIR", staging.path()),
        None => command.args(&job.args),
    };
    command
}
