//! A process group that is killed when its handle is dropped or this process ends, however that happens.

use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::AsRawFd;
use std::ptr;

use libc::c_int;
use rustix::process::{Pid, Signal, WaitOptions, kill_process_group, waitpid};

/// From Linux's `fcntl.h`. Neither rustix nor the `libc` crate has it.
const F_SETSIG: c_int = 10;

/// A pipe. When either end closes, the kernel signals the owner of the other: here, with SIGKILL to the group.
///
/// Unlike `PR_SET_PDEATHSIG`, this does not depend on the spawning thread and needs no code in the child, so the
/// standard library can use `posix_spawn`, which does not copy page tables.
pub(crate) struct Lifeline {
    group: Pid,
    _ends: (PipeReader, PipeWriter),
}

impl Lifeline {
    /// Calls `spawn` with the number of a new group, which a child must join.
    ///
    /// This process may be killed at any moment after the child exists, so the group has to exist before. A
    /// short-lived child creates it, and others can join until that one is reaped.
    pub(crate) fn around<T>(spawn: impl FnOnce(i32) -> io::Result<T>) -> io::Result<(Lifeline, T)> {
        let ends = io::pipe()?;
        let group = create_group()?;
        let spawned = [ends.0.as_raw_fd(), ends.1.as_raw_fd()]
            .into_iter()
            // SAFETY: the descriptor is open, and these requests take integers.
            .try_for_each(|end| unsafe {
                checked(libc::fcntl(end, libc::F_SETOWN, -group.as_raw_pid()))?;
                checked(libc::fcntl(end, F_SETSIG, libc::SIGKILL))?;
                checked(libc::fcntl(end, libc::F_SETFL, libc::O_ASYNC)).map(drop)
            })
            .and_then(|()| spawn(group.as_raw_pid()));
        let _ = rustix::io::retry_on_intr(|| waitpid(Some(group), WaitOptions::empty()));
        Ok((Lifeline { group, _ends: ends }, spawned?))
    }

    /// Call it only while a member of the group has not been reaped, since the number may be reused afterwards.
    pub(crate) fn signal(&self, signal: Signal) {
        let _ = kill_process_group(self.group, signal);
    }
}

fn create_group() -> io::Result<Pid> {
    extern "C" fn lead_a_group(_: *mut libc::c_void) -> c_int {
        // SAFETY: `setpgid` takes integers.
        unsafe { libc::setpgid(0, 0) }
    }
    let mut stack = Vec::<u128>::with_capacity(4096);
    let top = stack.spare_capacity_mut().as_mut_ptr_range().end;
    let flags = libc::CLONE_VM | libc::CLONE_VFORK | libc::SIGCHLD;
    // SAFETY: the child touches only `stack`, and this thread sleeps until the child has ended.
    let id = checked(unsafe { libc::clone(lead_a_group, top.cast(), flags, ptr::null_mut()) })?;
    Pid::from_raw(id).ok_or_else(|| io::Error::other("`clone` gave no process"))
}

/// Turns a system call's -1 into its error.
fn checked(result: c_int) -> io::Result<c_int> {
    match result {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(result),
    }
}
