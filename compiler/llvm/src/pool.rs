//! Hands jobs to worker processes, and starts more when all are busy or one has died.

use std::ffi::OsString;
use std::io::{self, BufReader};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::Command;

use parking_lot::Mutex;

use crate::capture::Capture;
use crate::process::Process;
use crate::{Confinement, Error, Limits, Reply, Request, Status, protocol};

/// Workers for the embedded tools. Any worker serves any command line, from the same initial state.
///
/// There are as many workers as there have been jobs at one time. They end with the pool.
pub struct Pool {
    program: PathBuf,
    args: Vec<OsString>,
    confinement: Confinement,
    idle: Mutex<Vec<Worker>>,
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
    ///
    /// `cancelled` is asked every few milliseconds, and the job is killed once it answers true.
    pub fn run(&self, request: &Request, cancelled: &dyn Fn() -> bool) -> Result<Reply, Error> {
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
        self.exchange(&message, cancelled)
    }

    /// The names of the `llvm.amdgcn.*` intrinsics.
    pub fn intrinsics(&self) -> Result<Vec<String>, Error> {
        let reply = self.exchange(&[protocol::INTRINSICS], &|| false)?;
        if reply.status != Status::Exit(0) {
            return Err(io::Error::other("the worker died while listing intrinsics").into());
        }
        let names = String::from_utf8_lossy(&reply.stdout);
        Ok(names.lines().map(String::from).collect())
    }

    fn exchange(&self, message: &[&[u8]], cancelled: &dyn Fn() -> bool) -> Result<Reply, Error> {
        if cancelled() {
            return Err(Error::Cancelled);
        }
        let limits = self.confinement.limits();
        let mut worker = loop {
            let idle = self.idle.lock().pop();
            let was_idle = idle.is_some();
            let mut worker = idle.map_or_else(|| self.start(), Ok)?;
            match worker.submit(message, limits) {
                Ok(()) => break worker,
                // It was killed while it had no job, which is no fault of this one.
                Err(_) if was_idle => {}
                Err(error) => return Err(error),
            }
        };
        let result = worker.finish(limits, cancelled);
        match &result {
            Ok(_) | Err(Error::NotEmbedded(_)) if worker.alive => self.idle.lock().push(worker),
            // A job is cancelled because a newer one is coming.
            Err(Error::Cancelled) => {
                drop(worker);
                self.warm();
            }
            _ => {}
        }
        result
    }

    fn start(&self) -> io::Result<Worker> {
        let (socket, theirs) = UnixStream::pair()?;
        socket.set_write_timeout(Some(self.confinement.limits().time))?;
        let mut command = Command::new(&self.program);
        command.args(&self.args).stdin(OwnedFd::from(theirs));
        Ok(Worker {
            capture: Capture::attach(&mut command, false)?,
            process: self.confinement.spawn(command)?,
            socket: BufReader::new(socket),
            ready: false,
            alive: true,
        })
    }
}

struct Worker {
    process: Process,
    socket: BufReader<UnixStream>,
    capture: Capture,
    ready: bool,
    alive: bool,
}

impl Worker {
    fn submit(&mut self, message: &[&[u8]], limits: &Limits) -> Result<(), Error> {
        if !self.ready {
            self.process
                .watch(self.socket.get_ref().as_fd(), limits, &|| false)?;
            if !protocol::receive(&mut self.socket).is_ok_and(|first| first == [protocol::READY]) {
                let status = self.process.watch_to_end(limits, &|| false)?;
                let stderr = self.capture.reply(status, limits.output)?.stderr;
                let said = String::from_utf8_lossy(stderr.trim_ascii());
                let cause = format!("the compiler's worker did not start ({status:?}): {said}");
                return Err(io::Error::other(cause).into());
            }
            self.ready = true;
        }
        Ok(protocol::send(self.socket.get_ref(), message)?)
    }

    fn finish(&mut self, limits: &Limits, cancelled: &dyn Fn() -> bool) -> Result<Reply, Error> {
        self.process
            .watch(self.socket.get_ref().as_fd(), limits, cancelled)?;
        let Ok(answer) = protocol::receive(&mut self.socket) else {
            self.alive = false;
            let status = self.process.watch_to_end(limits, cancelled)?;
            return self.capture.reply(status, limits.output);
        };
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        match protocol::fields(&answer)[..] {
            [protocol::EXITED, &[code]] => {
                self.capture.reply(Status::Exit(code.into()), limits.output)
            }
            [protocol::NOT_EMBEDDED, what] => {
                self.capture.reply(Status::Exit(1), limits.output)?;
                Err(Error::NotEmbedded(text(what)))
            }
            [protocol::FAILED, why] => Err(io::Error::other(text(why)).into()),
            _ => Err(io::Error::other("the compiler's worker sent an unknown message").into()),
        }
    }
}
