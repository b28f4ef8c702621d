//! A child process that is watched against limits and cannot outlive its handle or this process.

use std::os::fd::BorrowedFd;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::time::{Duration, Instant};
use std::{fs, io};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Resource, Rlimit, Signal, WaitId, WaitIdOptions, prlimit, waitid};

use crate::capture::Capture;
use crate::lifeline::Lifeline;
use crate::{Control, Error, Limits, Reply, Status};

/// How often a wait asks its caller what to do.
const TICK: Duration = Duration::from_millis(4);
/// How often a wait looks at memory. An address-space limit would be exact, but it stops sanitizer builds
/// of LLVM from starting and cannot be told from a crash.
const MEMORY_INTERVAL: Duration = Duration::from_millis(40);
/// A process that ends closes its streams about this long before it can be waited for.
const EXIT_DELAY: Duration = Duration::from_micros(20);

/// [`Confinement::spawn`](crate::Confinement::spawn) starts one.
pub struct Process {
    child: Child,
    watch: Watch,
}

/// The output and the limits of a process, which need not be our child. Dropping it kills the process's group.
pub(crate) struct Watch {
    id: u32,
    capture: Capture,
    limits: Limits,
    lifeline: Lifeline,
}

impl Process {
    pub(crate) fn spawn(
        command: &mut Command,
        merge_stderr: bool,
        limits: Limits,
    ) -> io::Result<Process> {
        let (capture, [stdout, stderr]) = Capture::new(merge_stderr, limits.output)?;
        command.stdout(stdout).stderr(stderr);
        let (lifeline, child) = Lifeline::around(|group| command.process_group(group).spawn())?;
        for (resource, most) in [(Resource::Core, 0), (Resource::Fsize, limits.output)] {
            let (current, maximum) = (Some(most), Some(most));
            // This fails only when the limit is lower already or the child has ended, and both are fine.
            let _ = prlimit(
                Some(Pid::from_child(&child)),
                resource,
                Rlimit { current, maximum },
            );
        }
        let watch = Watch::new(child.id(), capture, limits, lifeline);
        Ok(Process { child, watch })
    }

    /// Waits for the process to end.
    pub fn watch_to_end(&mut self, control: &dyn Fn() -> Control) -> Result<Reply, Error> {
        let mut nap = EXIT_DELAY;
        self.watch.until(control, |watch| {
            let is_open = watch.capture.open().next().is_some();
            let timeout = if is_open { TICK } else { nap };
            if !is_open {
                nap = TICK.min(nap * 2);
            }
            watch.poll(None, timeout)?;
            // What it started may keep the streams open, so their end is not waited for.
            let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
            let ended = waitid(WaitId::Pid(Pid::from_child(&self.child)), options);
            Ok(ended.map_err(io::Error::from)?.is_some())
        })?;
        let status = self.child.wait()?;
        self.reply(status.into())
    }

    /// Takes what the process has written for a job that has ended.
    pub fn reply(&mut self, status: Status) -> Result<Reply, Error> {
        self.watch.reply(status)
    }

    /// Collects output until `done` can be read. After an error the process must be dropped.
    pub fn watch(&mut self, done: BorrowedFd, control: &dyn Fn() -> Control) -> Result<(), Error> {
        self.watch.until_readable(done, control)
    }
}

impl Watch {
    pub(crate) fn new(id: u32, capture: Capture, limits: Limits, lifeline: Lifeline) -> Watch {
        Watch {
            id,
            capture,
            limits,
            lifeline,
        }
    }

    pub(crate) fn reply(&mut self, status: Status) -> Result<Reply, Error> {
        self.capture.reply(status)
    }

    pub(crate) fn until_readable(
        &mut self,
        done: BorrowedFd,
        control: &dyn Fn() -> Control,
    ) -> Result<(), Error> {
        self.until(control, |watch| watch.poll(Some(done), TICK))
    }

    /// `is_done` waits for at most one tick.
    fn until(
        &mut self,
        control: &dyn Fn() -> Control,
        mut is_done: impl FnMut(&mut Watch) -> Result<bool, Error>,
    ) -> Result<(), Error> {
        let mut asked = Instant::now();
        let (mut running, mut measured) = (Duration::ZERO, Duration::ZERO);
        let mut paused = false;
        while !is_done(self)? {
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
                (self.lifeline).signal(if paused { Signal::STOP } else { Signal::CONT });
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
            self.lifeline.signal(Signal::CONT);
        }
        Ok(())
    }

    /// Waits for output or for `done`, and tells whether that can be read.
    fn poll(&mut self, done: Option<BorrowedFd>, timeout: Duration) -> Result<bool, Error> {
        let mut events: Vec<PollFd> = (done.into_iter().chain(self.capture.open()))
            .map(|descriptor| PollFd::from_borrowed_fd(descriptor, PollFlags::IN))
            .collect();
        // An interrupted call reports no event, which is like a quiet tick.
        let _ = poll(&mut events, Timespec::try_from(timeout).ok().as_ref());
        let (done, streams) = events.split_at(usize::from(done.is_some()));
        let has_event = |events: &[PollFd]| events.iter().any(|event| !event.revents().is_empty());
        let is_done = has_event(done);
        if has_event(streams) {
            self.capture.collect()?;
        }
        Ok(is_done)
    }

    fn resident_bytes(&self) -> Option<u64> {
        let sizes = fs::read_to_string(format!("/proc/{}/statm", self.id)).ok()?;
        let pages: u64 = sizes.split(' ').nth(1)?.parse().ok()?;
        Some(pages * rustix::param::page_size() as u64)
    }
}

/// The lifeline, which is dropped next, ends what the child started.
impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
