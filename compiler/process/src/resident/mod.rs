//! Runs a program many times and loads it once: a process is held just before `main`, and forked for each run.
//!
//! That process forks only workers, and each worker forks one run at a time, so that runs start in parallel. A run
//! has the streams, process group, limits and confinement that a fresh process would have.

mod message;

use std::collections::VecDeque;
use std::ffi::OsStr;
use std::io::{self, IoSlice, Read};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Weak};
use std::time::Duration;
use std::{fs, slice, thread};

use parking_lot::Mutex;
use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags, sendmsg};

use crate::capture::Capture;
use crate::confine::{memory_file, on_spawning_thread};
use crate::lifeline::Lifeline;
use crate::process::Watch;
use crate::{Confinement, Control, Error, NOWHERE, Reply, command};
use message::Request;

const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/preload.so"));

/// A held process or a worker that has been asked nothing for this long ends by itself.
const IDLE_LIFE: Duration = Duration::from_secs(10 * 60);
/// An answer that needs no run takes less than this, even from a network file system.
const PATIENCE: Duration = Duration::from_secs(60);
/// Copying the code into large pages costs about what it saves on this many runs.
const RUNS_BEFORE_LARGE_PAGES: usize = 64;

/// A dynamically linked program that can be run without being loaded each time. Its processes end when it is dropped.
pub struct Resident {
    loader: PathBuf,
    program: PathBuf,
    variables: Vec<(&'static str, &'static str)>,
    /// `None` once the program has proved unfit to be held.
    zygote: Mutex<Option<Weak<Zygote>>>,
    /// The first has had the most time to get its next process ready.
    idle: Mutex<VecDeque<Worker>>,
    runs: AtomicUsize,
}

/// The process that is held before `main`. Its workers are in its group, and keep it alive.
struct Zygote {
    child: Child,
    socket: Mutex<UnixStream>,
    /// From then on, new workers are better than old ones.
    has_large_pages: AtomicBool,
    _lifeline: Lifeline,
}

struct Worker {
    socket: UnixStream,
    has_large_pages: bool,
    zygote: Arc<Zygote>,
}

impl Resident {
    /// `files` are the program and its libraries, and `variables` are for the dynamic loader. Nothing starts yet.
    /// `None` unless the program is linked dynamically with glibc.
    pub fn new(
        files: &[&Path],
        variables: &[(&'static str, &'static str)],
    ) -> Option<Arc<Resident>> {
        let is_loader = |file: &&&Path| {
            file.file_name()
                .is_some_and(|name| name.as_bytes().starts_with(b"ld-linux"))
        };
        Some(Arc::new(Resident {
            loader: files.iter().find(is_loader)?.into(),
            // The loader finds `$ORIGIN` from this path as it stands.
            program: files.first()?.canonicalize().ok()?,
            variables: variables.to_vec(),
            zygote: Mutex::new(Some(Weak::new())),
            idle: Mutex::default(),
            runs: AtomicUsize::new(0),
        }))
    }

    /// Gets ready for `runs` at once that somebody will wait for. It takes a while, and leaves a worker for each.
    pub fn warm(&self, runs: usize) {
        let Some(zygote) = self.zygote() else {
            return;
        };
        zygote.use_large_pages();
        self.idle.lock().retain(Worker::is_current);
        while self.idle.lock().len() < runs
            && let Some(worker) = self.new_worker()
        {
            self.idle.lock().push_back(worker);
        }
    }

    fn zygote(&self) -> Option<Arc<Zygote>> {
        let known = self.zygote.lock().as_ref()?.upgrade();
        known.or_else(|| Some(self.new_worker()?.zygote))
    }

    /// Does what [`Confinement::run`] does with a `command` from [`command`] that goes by `name`.
    /// `None` if only a fresh process can give the result. The program may then have run in part.
    pub fn run(
        self: &Arc<Self>,
        confinement: &Confinement,
        (name, command): (&str, &Command),
        stdin: &[u8],
        merge_stderr: bool,
        control: &dyn Fn() -> Control,
    ) -> Option<Result<Reply, Error>> {
        let (worker, mut watch) = loop {
            let idle = self.idle.lock().pop_front();
            let was_idle = idle.is_some();
            let worker = idle.or_else(|| self.new_worker())?;
            match worker.start(confinement, name, command, stdin, merge_stderr) {
                Ok(watch) => break (worker, watch),
                // It may have ended while it had no work.
                Err(_) if was_idle => {}
                Err(_) => return None,
            }
        };
        let watched = watch.until_readable(worker.socket.as_fd(), control);
        if let Err(error) = watched {
            // This kills the run, so that the worker has a status to give.
            drop(watch);
            if answer(&worker.socket).is_ok() {
                self.release(worker);
            }
            return Some(Err(error));
        }
        let status = ExitStatus::from_raw(answer(&worker.socket).ok()?);
        self.release(worker);
        Some(watch.reply(status.into()))
    }

    fn release(&self, worker: Worker) {
        if self.runs.fetch_add(1, Ordering::Relaxed) + 1 == RUNS_BEFORE_LARGE_PAGES {
            let zygote = worker.zygote.clone();
            // Without this thread, runs are only slower.
            let _ = thread::Builder::new().spawn(move || zygote.use_large_pages());
        }
        let successor = match worker.is_current() {
            true => Some(worker),
            false => worker.zygote.fork_worker().ok(),
        };
        self.idle.lock().extend(successor);
    }

    fn new_worker(&self) -> Option<Worker> {
        let mut known = self.zygote.lock();
        if let Some(worker) = known
            .as_ref()?
            .upgrade()
            .and_then(|zygote| zygote.fork_worker().ok())
        {
            return Some(worker);
        }
        self.runs.store(0, Ordering::Relaxed);
        let worker = self.start().and_then(|zygote| zygote.fork_worker()).ok();
        *known = worker.as_ref().map(|worker| Arc::downgrade(&worker.zygote));
        worker
    }

    /// The loader is the program that runs, since a file that is being executed cannot be overwritten, as by `cp`.
    fn start(&self) -> io::Result<Arc<Zygote>> {
        let (socket, theirs) = socket_pair()?;
        let mut command = command(&self.loader, &self.loader);
        (command
            .arg(&self.program)
            .envs(self.variables.iter().copied()))
        .env("LD_PRELOAD", "/proc/self/fd/0")
        .stdin(memory_file(LIBRARY)?)
        .stdout(theirs.try_clone()?)
        .stderr(theirs);
        let (lifeline, child) = on_spawning_thread(move || {
            Lifeline::around(|group| command.process_group(group).spawn())
        })?;
        let zygote = Zygote {
            child,
            socket: Mutex::new(socket),
            has_large_pages: AtomicBool::new(false),
            _lifeline: lifeline,
        };
        // A fork would lack whatever the program prints before `main`, and any thread that it starts.
        let is_quiet = answer(&zygote.socket.lock())? == message::READY;
        if !is_quiet || fs::read_dir(format!("/proc/{}/task", zygote.child.id()))?.count() != 1 {
            return Err(io::ErrorKind::Unsupported.into());
        }
        Ok(Arc::new(zygote))
    }
}

impl Zygote {
    fn fork_worker(self: &Arc<Self>) -> io::Result<Worker> {
        let (socket, theirs) = socket_pair()?;
        let own = self.socket.lock();
        ask(
            &own,
            Request {
                kind: message::FORK_WORKER,
                ..Request::default()
            },
            &[theirs.as_fd()],
        )?;
        Ok(Worker {
            socket,
            has_large_pages: self.has_large_pages.load(Ordering::Relaxed),
            zygote: self.clone(),
        })
    }

    fn use_large_pages(&self) {
        let socket = self.socket.lock();
        let request = Request {
            kind: message::USE_LARGE_PAGES,
            ..Request::default()
        };
        if !self.has_large_pages.load(Ordering::Relaxed) && system_has_large_pages() {
            let is_done = ask(&socket, request, &[]).is_ok();
            self.has_large_pages.store(is_done, Ordering::Relaxed);
        }
    }
}

impl Drop for Zygote {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Worker {
    fn is_current(&self) -> bool {
        self.has_large_pages == self.zygote.has_large_pages.load(Ordering::Relaxed)
    }

    fn start(
        &self,
        confinement: &Confinement,
        name: &str,
        command: &Command,
        stdin: &[u8],
        merge_stderr: bool,
    ) -> io::Result<Watch> {
        let variables: Vec<Vec<u8>> = (command.get_envs())
            .filter_map(|(name, value)| Some([name.as_bytes(), b"=", value?.as_bytes()].concat()))
            .collect();
        let directory = command.get_current_dir().unwrap_or(Path::new(NOWHERE));
        let mut strings = Vec::new();
        let arguments = [directory.as_os_str(), OsStr::new(name)]
            .into_iter()
            .chain(command.get_args());
        for string in arguments
            .map(OsStr::as_bytes)
            .chain(variables.iter().map(Vec::as_slice))
        {
            if string.contains(&0) {
                return Err(io::ErrorKind::InvalidInput.into());
            }
            strings.extend(string.iter().chain(&[0]));
        }
        let limits = confinement.limits;
        let (capture, [stdout, stderr]) = Capture::new(merge_stderr, limits.output)?;
        let (stdin, strings_file) = (memory_file(stdin)?, memory_file(&strings)?);
        let ruleset: Option<OwnedFd> = confinement.ruleset()?.into();
        let mut descriptors = vec![
            stdin.as_fd(),
            stdout.as_fd(),
            stderr.as_fd(),
            strings_file.as_fd(),
        ];
        descriptors.extend(ruleset.as_ref().map(AsFd::as_fd));
        let (lifeline, id) = Lifeline::around(|group| {
            let request = Request {
                kind: message::RUN,
                group,
                arguments: 1 + command.get_args().len(),
                variables: variables.len(),
                string_bytes: strings.len(),
                largest_file: limits.output,
            };
            ask(&self.socket, request, &descriptors)
        })?;
        Ok(Watch::new(id as u32, capture, limits, lifeline))
    }
}

/// Our end, and that of the other process.
fn socket_pair() -> io::Result<(UnixStream, OwnedFd)> {
    let (ours, theirs) = UnixStream::pair()?;
    ours.set_read_timeout(Some(PATIENCE))?;
    theirs.set_read_timeout(Some(IDLE_LIFE))?;
    Ok((ours, theirs.into()))
}

fn ask(socket: &UnixStream, request: Request, descriptors: &[BorrowedFd]) -> io::Result<i32> {
    let mut space =
        [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(message::MOST_DESCRIPTORS))];
    let mut control = SendAncillaryBuffer::new(&mut space);
    if !descriptors.is_empty() {
        control.push(SendAncillaryMessage::ScmRights(descriptors));
    }
    // SAFETY: a request is plain integers without padding.
    let bytes = unsafe { slice::from_raw_parts((&raw const request).cast(), size_of::<Request>()) };
    sendmsg(
        socket,
        &[IoSlice::new(bytes)],
        &mut control,
        SendFlags::NOSIGNAL,
    )?;
    answer(socket)
}

fn answer(mut socket: &UnixStream) -> io::Result<i32> {
    let mut bytes = [0; size_of::<i32>()];
    socket.read_exact(&mut bytes)?;
    Some(i32::from_ne_bytes(bytes))
        .filter(|&answer| answer >= 0)
        .ok_or(io::ErrorKind::Other.into())
}

/// In small pages, a copy of the code would only make each fork slower.
fn system_has_large_pages() -> bool {
    fs::read_to_string("/sys/kernel/mm/transparent_hugepage/enabled")
        .is_ok_and(|modes| !modes.contains("[never]"))
}
