//! A child process that is watched against limits and cannot outlive its handle or this process.

use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command};
use std::time::{Duration, Instant};
use std::{fs, ptr};

use libc::c_int;

use crate::{Error, Limits, Status};

/// How often a wait looks for cancellation.
const TICK_MS: c_int = 4;
/// How often a wait looks at memory. An address-space limit would be exact, but it stops sanitizer builds
/// of LLVM from starting and cannot be told from a crash.
const MEMORY_INTERVAL: Duration = Duration::from_millis(40);
/// From Linux's `fcntl.h`; the `libc` crate lacks it.
const F_SETSIG: c_int = 10;

/// Turns a system call's -1 into its error.
pub(crate) fn checked(result: c_int) -> io::Result<c_int> {
    if result == -1 {
        Err(io::Error::last_os_error())
    } else {
        Ok(result)
    }
}

pub(crate) struct Process {
    child: Child,
    /// When either end closes, the kernel signals the owner of the other: here, with SIGKILL to the child's
    /// process group. Unlike `PR_SET_PDEATHSIG`, this does not depend on the spawning thread and needs no
    /// code in the child, so the standard library can use `posix_spawn`, which does not copy page tables.
    lifeline: Option<(PipeReader, PipeWriter)>,
}

impl Process {
    pub(crate) fn spawn(command: &mut Command, limits: &Limits) -> io::Result<Process> {
        let (reader, writer) = io::pipe()?;
        let ends = [reader.as_raw_fd(), writer.as_raw_fd()];
        let process = Process {
            child: command.process_group(0).spawn()?,
            lifeline: Some((reader, writer)),
        };
        for end in ends {
            // SAFETY: the descriptor is open, and these requests take integers.
            unsafe {
                checked(libc::fcntl(end, libc::F_SETOWN, -process.id()))?;
                checked(libc::fcntl(end, F_SETSIG, libc::SIGKILL))?;
                checked(libc::fcntl(end, libc::F_SETFL, libc::O_ASYNC))?;
            }
        }
        for (resource, most) in [(libc::RLIMIT_CORE, 0), (libc::RLIMIT_FSIZE, limits.output)] {
            let limit = libc::rlimit {
                rlim_cur: most,
                rlim_max: most,
            };
            // This fails only when the limit is lower already or the child has ended, and both are fine.
            // SAFETY: `limit` outlives the call.
            unsafe { libc::prlimit(process.id(), resource, &limit, ptr::null_mut()) };
        }
        Ok(process)
    }

    fn id(&self) -> libc::pid_t {
        self.child.id() as libc::pid_t
    }

    /// Waits for the process to end.
    pub(crate) fn watch_to_end(
        &mut self,
        limits: &Limits,
        cancelled: &dyn Fn() -> bool,
    ) -> Result<Status, Error> {
        // SAFETY: the child has not been reaped, so the id is its own; the new descriptor has no other owner.
        let ended = unsafe {
            let fd = libc::syscall(libc::SYS_pidfd_open, self.id(), 0);
            OwnedFd::from_raw_fd(checked(fd as c_int)?)
        };
        self.watch(ended.as_fd(), limits, cancelled)?;
        Ok(self.reap()?)
    }

    /// Waits until `done` can be read.
    pub(crate) fn watch(
        &self,
        done: BorrowedFd,
        limits: &Limits,
        cancelled: &dyn Fn() -> bool,
    ) -> Result<(), Error> {
        let start = Instant::now();
        let mut measured = Duration::ZERO;
        let mut event = libc::pollfd {
            fd: done.as_raw_fd(),
            events: libc::POLLIN,
            revents: 0,
        };
        // SAFETY: `event` is one valid entry.
        while unsafe { libc::poll(&mut event, 1, TICK_MS) } <= 0 {
            if cancelled() {
                return Err(Error::Cancelled);
            }
            let elapsed = start.elapsed();
            if elapsed > limits.time {
                return Err(Error::Time(limits.time));
            }
            if elapsed > measured + MEMORY_INTERVAL {
                measured = elapsed;
                if self.resident_bytes() > Some(limits.memory) {
                    return Err(Error::Memory(limits.memory));
                }
            }
        }
        Ok(())
    }

    fn resident_bytes(&self) -> Option<u64> {
        let sizes = fs::read_to_string(format!("/proc/{}/statm", self.id())).ok()?;
        let pages: u64 = sizes.split(' ').nth(1)?.parse().ok()?;
        // SAFETY: `sysconf` has no preconditions.
        Some(pages * unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as u64)
    }

    /// The status of a process that has ended or is ending.
    pub(crate) fn reap(&mut self) -> io::Result<Status> {
        let status = self.child.wait()?;
        Ok(match status.signal() {
            Some(signal) => Status::Signal(signal),
            None => Status::Exit(status.code().unwrap_or(1)),
        })
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Closing the lifeline ends what the child started, too.
        self.lifeline = None;
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
