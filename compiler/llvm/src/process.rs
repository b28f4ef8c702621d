//! A child process that is watched against limits and cannot outlive its handle or this process.

use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command};
use std::time::{Duration, Instant};
use std::{fs, ptr};

use libc::c_int;

use crate::capture::Capture;
use crate::{Control, Error, Limits, Reply, Status};

/// How often a wait asks its caller what to do.
const TICK: Duration = Duration::from_millis(4);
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

/// Asks for long time slices for this thread and all that it starts. They keep their share of the processors, but
/// a thread that wakes to answer a request goes before them. Linux heeds this since 6.12.
pub(crate) fn give_way_to_short_work() {
    const SLICE: Duration = Duration::from_millis(8);

    let size = size_of::<libc::sched_attr>();
    // SAFETY: `attributes` is plain data of the size given, and outlives both calls.
    unsafe {
        let mut attributes: libc::sched_attr = std::mem::zeroed();
        if libc::syscall(libc::SYS_sched_getattr, 0, &raw mut attributes, size, 0) == 0 {
            attributes.sched_runtime = SLICE.as_nanos() as u64;
            libc::syscall(libc::SYS_sched_setattr, 0, &raw const attributes, 0);
        }
    }
}

/// A child that has made a process group and ended. Until it is reaped, others can join that group.
struct GroupFounder(libc::pid_t);

impl GroupFounder {
    fn start() -> io::Result<GroupFounder> {
        extern "C" fn found_group(_: *mut libc::c_void) -> c_int {
            // SAFETY: `setpgid` takes integers.
            unsafe { libc::setpgid(0, 0) }
        }
        let mut stack = Vec::<u128>::with_capacity(4096);
        let top = stack.spare_capacity_mut().as_mut_ptr_range().end;
        let flags = libc::CLONE_VM | libc::CLONE_VFORK | libc::SIGCHLD;
        // SAFETY: the child touches only `stack`, and this thread sleeps until the child has ended.
        checked(unsafe { libc::clone(found_group, top.cast(), flags, ptr::null_mut()) })
            .map(GroupFounder)
    }
}

impl Drop for GroupFounder {
    fn drop(&mut self) {
        // SAFETY: the id is that of our own child, which nothing else reaps.
        unsafe { libc::waitpid(self.0, ptr::null_mut(), 0) };
    }
}

pub(crate) struct Process {
    child: Child,
    group: libc::pid_t,
    capture: Capture,
    limits: Limits,
    /// When either end closes, the kernel signals the owner of the other: here, with SIGKILL to the child's
    /// process group. Unlike `PR_SET_PDEATHSIG`, this does not depend on the spawning thread and needs no
    /// code in the child, so the standard library can use `posix_spawn`, which does not copy page tables.
    lifeline: Option<(PipeReader, PipeWriter)>,
}

impl Process {
    pub(crate) fn spawn(
        command: &mut Command,
        merge_stderr: bool,
        limits: Limits,
    ) -> io::Result<Process> {
        let (reader, writer) = io::pipe()?;
        // The lifeline is tied before the child exists, since this process may be killed at any moment after.
        let founder = GroupFounder::start()?;
        for end in [reader.as_raw_fd(), writer.as_raw_fd()] {
            // SAFETY: the descriptor is open, and these requests take integers.
            unsafe {
                checked(libc::fcntl(end, libc::F_SETOWN, -founder.0))?;
                checked(libc::fcntl(end, F_SETSIG, libc::SIGKILL))?;
                checked(libc::fcntl(end, libc::F_SETFL, libc::O_ASYNC))?;
            }
        }
        let process = Process {
            capture: Capture::attach(command, merge_stderr, limits.output)?,
            child: command.process_group(founder.0).spawn()?,
            group: founder.0,
            limits,
            lifeline: Some((reader, writer)),
        };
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
    pub(crate) fn watch_to_end(&mut self, control: &dyn Fn() -> Control) -> Result<Reply, Error> {
        // SAFETY: the child has not been reaped, so the id is its own; the new descriptor has no other owner.
        let ended = unsafe {
            let fd = libc::syscall(libc::SYS_pidfd_open, self.id(), 0);
            OwnedFd::from_raw_fd(checked(fd as c_int)?)
        };
        self.watch(ended.as_fd(), control)?;
        let status = self.child.wait()?;
        self.reply(match status.signal() {
            Some(signal) => Status::Signal(signal),
            None => Status::Exit(status.code().unwrap_or(1)),
        })
    }

    /// Takes what the process has written for a job that has ended.
    pub(crate) fn reply(&mut self, status: Status) -> Result<Reply, Error> {
        self.capture.reply(status)
    }

    /// Collects output until `done` can be read. After an error the process must be dropped.
    pub(crate) fn watch(
        &mut self,
        done: BorrowedFd,
        control: &dyn Fn() -> Control,
    ) -> Result<(), Error> {
        let mut asked = Instant::now();
        let (mut running, mut measured) = (Duration::ZERO, Duration::ZERO);
        let mut paused = false;
        while !self.poll(done)? {
            if asked.elapsed() < TICK {
                continue;
            }
            if !paused {
                running += asked.elapsed();
            }
            let wanted = control();
            asked = Instant::now();
            if wanted == Control::Cancel {
                return Err(Error::Cancelled);
            }
            if paused != (wanted == Control::Pause) {
                paused = !paused;
                self.signal(if paused { libc::SIGSTOP } else { libc::SIGCONT });
            }
            if running > self.limits.time {
                return Err(Error::Time(self.limits.time));
            }
            if running > measured + MEMORY_INTERVAL {
                measured = running;
                if self.resident_bytes() > Some(self.limits.memory) {
                    return Err(Error::Memory(self.limits.memory));
                }
            }
        }
        // It may have finished just before it was stopped.
        if paused {
            self.signal(libc::SIGCONT);
        }
        Ok(())
    }

    /// Waits for at most one tick, and tells whether `done` can be read.
    fn poll(&mut self, done: BorrowedFd) -> Result<bool, Error> {
        let [stdout, stderr] = self.capture.descriptors();
        let mut events = [done.as_raw_fd(), stdout, stderr].map(|fd| libc::pollfd {
            fd,
            events: libc::POLLIN,
            revents: 0,
        });
        // An interrupted call reports no event, which is like a quiet tick.
        // SAFETY: the pointer and the count describe `events`.
        unsafe {
            libc::poll(
                events.as_mut_ptr(),
                events.len() as _,
                TICK.as_millis() as c_int,
            )
        };
        if events[1..].iter().any(|stream| stream.revents != 0) {
            self.capture.collect()?;
        }
        Ok(events[0].revents != 0)
    }

    fn signal(&self, signal: c_int) {
        // SAFETY: the child has not been reaped, so the group is its own.
        unsafe { libc::killpg(self.group, signal) };
    }

    fn resident_bytes(&self) -> Option<u64> {
        let sizes = fs::read_to_string(format!("/proc/{}/statm", self.id())).ok()?;
        let pages: u64 = sizes.split(' ').nth(1)?.parse().ok()?;
        // SAFETY: `sysconf` has no preconditions.
        Some(pages * unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as u64)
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
