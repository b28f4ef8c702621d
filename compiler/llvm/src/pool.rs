//! Hands jobs to worker processes, and starts more when all are busy or one has died.

use std::ffi::OsString;
use std::io::{self, BufReader};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::Command;

use parking_lot::Mutex;
use wavecheck_process::{self as process, Confinement, Control, Process, Reply, Status};

use crate::{EmbeddedJob, Error, protocol};

/// Workers for the embedded tools. Any worker serves any command line, from the same initial state.
///
/// There are as many workers as there have been jobs at one time. They end with the pool.
pub struct Pool {
    program: PathBuf,
    args: Vec<OsString>,
    confinement: Confinement,
    idle: Mutex<Vec<WorkerHandle>>,
}

impl Pool {
    /// `program`, given `args`, must call `worker_main`. Nothing is started yet.
    pub fn new(program: PathBuf, args: Vec<OsString>, confinement: Confinement) -> Pool {
        Pool {
            program,
            args,
            confinement,
            idle: Mutex::default(),
        }
    }

    /// Starts a worker unless one is idle, so that it gets ready while the caller does something else.
    pub fn warm(&self) {
        // A failure to start is reported by the job that needs the worker.
        if self.idle.lock().is_empty()
            && let Ok(worker) = self.start()
        {
            self.idle.lock().push(worker);
        }
    }

    /// Runs one command line.
    pub fn run(
        &self,
        request: &EmbeddedJob,
        control: &dyn Fn() -> Control,
    ) -> Result<Reply, Error> {
        let mut args = Vec::new();
        for arg in request.args {
            if arg.as_bytes().contains(&0) {
                let cause = "an argument holds a NUL byte";
                return Err(io::Error::new(io::ErrorKind::InvalidInput, cause).into());
            }
            args.extend_from_slice(arg.as_bytes());
            args.push(0);
        }
        let stderr = if request.merge_stderr {
            protocol::MERGED
        } else {
            b""
        };
        let mut message = vec![
            protocol::TOOL,
            request.tool.name().as_bytes(),
            request.cwd.as_os_str().as_bytes(),
            stderr,
            request.stdin,
            &args,
        ];
        for (path, text) in request.overlays {
            // The worker decides which file is the input. This only saves sending a text that cannot be.
            let name = path.file_name().unwrap_or_default().as_bytes();
            if (request.args.iter()).any(|arg| arg.as_bytes().ends_with(name)) {
                message.extend([path.as_os_str().as_bytes(), text]);
            }
        }
        self.exchange(&message, control)
    }

    /// The names of the `llvm.amdgcn.*` intrinsics.
    pub fn intrinsics(&self) -> Result<Vec<String>, Error> {
        Ok(self
            .list(&[protocol::INTRINSICS])?
            .lines()
            .map(String::from)
            .collect())
    }

    /// The opcodes, register classes and subregister indices for a GPU, as `shim/tables.cpp` prints them.
    pub fn machine_tables(&self, gpu: &str) -> Result<String, Error> {
        self.list(&[protocol::TABLES, gpu.as_bytes()])
    }

    fn list(&self, message: &[&[u8]]) -> Result<String, Error> {
        let reply = self.exchange(message, &|| Control::Run)?;
        if reply.status != Status::SUCCESS {
            return Err(io::Error::other("the worker died while listing LLVM's tables").into());
        }
        Ok(String::from_utf8_lossy(&reply.stdout).into_owned())
    }

    fn exchange(&self, message: &[&[u8]], control: &dyn Fn() -> Control) -> Result<Reply, Error> {
        if control() == Control::Cancel {
            return Err(process::Error::Cancelled.into());
        }
        let mut worker = loop {
            let idle = self.idle.lock().pop();
            let was_idle = idle.is_some();
            let mut worker = idle.map_or_else(|| self.start(), Ok)?;
            match worker.submit(message, &self.confinement) {
                Ok(()) => break worker,
                // It was killed while it had no job, which is no fault of this one.
                Err(_) if was_idle => {}
                Err(error) => return Err(error),
            }
        };
        let result = worker.finish(control);
        match &result {
            Ok(_) | Err(Error::NotEmbedded(_)) if worker.alive => self.idle.lock().push(worker),
            // A job is cancelled because a newer one is coming.
            Err(Error::Process(process::Error::Cancelled)) => {
                drop(worker);
                self.warm();
            }
            _ => {}
        }
        result
    }

    fn start(&self) -> io::Result<WorkerHandle> {
        let (socket, theirs) = UnixStream::pair()?;
        socket.set_write_timeout(Some(self.confinement.limits.time))?;
        let mut command = Command::new(&self.program);
        command.args(&self.args).stdin(OwnedFd::from(theirs));
        // LLVM reads a few variables, and a result must not depend on the user's.
        let libraries = std::env::var_os("LD_LIBRARY_PATH");
        command
            .env_clear()
            .envs(libraries.map(|path| ("LD_LIBRARY_PATH", path)));
        // It gives up reading once it has loaded, so that nobody has to know its libraries.
        let loading = Confinement {
            readable: None,
            ..self.confinement.clone()
        };
        Ok(WorkerHandle {
            process: loading.spawn(command, false)?,
            socket: BufReader::new(socket),
            ready: false,
            alive: true,
        })
    }
}

struct WorkerHandle {
    process: Process,
    socket: BufReader<UnixStream>,
    ready: bool,
    alive: bool,
}

impl WorkerHandle {
    fn submit(&mut self, message: &[&[u8]], confinement: &Confinement) -> Result<(), Error> {
        if !self.ready {
            let run = || Control::Run;
            self.process.watch(self.socket.get_ref().as_fd(), &run)?;
            if !protocol::receive(&mut self.socket).is_ok_and(|first| first == [protocol::READY]) {
                let reply = self.process.watch_to_end(&run)?;
                let ending = reply.status;
                let said = String::from_utf8_lossy(reply.stderr.trim_ascii());
                let cause =
                    format!("the compiler's worker ended with {ending} as it started: {said}");
                return Err(io::Error::other(cause).into());
            }
            if let Some(readable) = &confinement.readable {
                let paths = readable.iter().chain(&confinement.scratch);
                let mut message = vec![protocol::READABLE];
                message.extend(paths.map(|path| path.as_os_str().as_bytes()));
                protocol::send(self.socket.get_ref(), &message)?;
            }
            self.ready = true;
        }
        Ok(protocol::send(self.socket.get_ref(), message)?)
    }

    fn finish(&mut self, control: &dyn Fn() -> Control) -> Result<Reply, Error> {
        self.process.watch(self.socket.get_ref().as_fd(), control)?;
        let Ok(answer) = protocol::receive(&mut self.socket) else {
            self.alive = false;
            return Ok(self.process.watch_to_end(control)?);
        };
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        match protocol::fields(&answer)[..] {
            [protocol::EXITED, &[code]] => Ok(self.process.reply(Status::Exited(code.into()))?),
            [protocol::NOT_EMBEDDED, what] => {
                // What the job printed must not reach the next one.
                self.process.reply(Status::Exited(1))?;
                Err(Error::NotEmbedded(text(what)))
            }
            [protocol::FAILED, why] => Err(io::Error::other(text(why)).into()),
            _ => Err(io::Error::other("the compiler's worker sent an unknown message").into()),
        }
    }
}
