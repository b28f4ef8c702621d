//! What a process asks about itself, and does to itself.

use std::io;
use std::os::fd::{AsFd, AsRawFd, RawFd};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::LazyLock;

use rustix::process::{Resource, geteuid, getrlimit, setrlimit};

/// The running program, even after its file has been replaced.
pub const EXECUTABLE: &str = "/proc/self/exe";

/// The most descriptors that one child costs while it starts, with some to spare for the files of its job.
const DESCRIPTORS_PER_CHILD: u64 = 16;

/// How many children there are descriptors for. The first call raises the soft limit on open files, which is
/// usually 1,024, to the hard one.
pub fn most_children() -> usize {
    static MOST: LazyLock<u64> = LazyLock::new(|| {
        let mut limit = getrlimit(Resource::Nofile);
        limit.current = limit.maximum;
        // If this is refused, the old limit is read back.
        let _ = setrlimit(Resource::Nofile, limit);
        getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX) / DESCRIPTORS_PER_CHILD
    });
    *MOST as usize
}

/// Starts the running program again, outside this process group, so that an editor that quits does not end it.
pub fn successor() -> Command {
    let mut command = Command::new(EXECUTABLE);
    command.process_group(0);
    command
}

pub fn is_root() -> bool {
    geteuid().is_root()
}

pub fn redirect_stdin(to: impl AsFd) -> io::Result<()> {
    Ok(rustix::stdio::dup2_stdin(to)?)
}

pub fn redirect_stderr(to: impl AsFd) -> io::Result<()> {
    Ok(rustix::stdio::dup2_stderr(to)?)
}

/// Closes every descriptor with a higher number than `last`.
///
/// # Safety
/// Nothing may own one of them.
pub unsafe fn close_after(last: impl AsFd) -> io::Result<()> {
    let open: Vec<RawFd> = std::fs::read_dir("/proc/self/fd")?
        .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
        .collect();
    for descriptor in open {
        if descriptor > last.as_fd().as_raw_fd() {
            // SAFETY: by the caller's promise. The listing's own descriptor is closed already, which does no harm.
            unsafe { libc::close(descriptor) };
        }
    }
    Ok(())
}

/// Asks for long time slices for this thread and all that it starts. They keep their share of the processors, but
/// a thread that wakes to answer a request goes before them. Linux heeds this since 6.12.
pub(crate) fn give_way_to_short_work() {
    const SLICE_NANOSECONDS: u64 = 8_000_000;

    let size = size_of::<libc::sched_attr>();
    // SAFETY: `attributes` is plain data of the size given, and outlives both calls.
    unsafe {
        let mut attributes: libc::sched_attr = std::mem::zeroed();
        if libc::syscall(libc::SYS_sched_getattr, 0, &raw mut attributes, size, 0) == 0 {
            attributes.sched_runtime = SLICE_NANOSECONDS;
            libc::syscall(libc::SYS_sched_setattr, 0, &raw const attributes, 0);
        }
    }
}

/// Leaves Ctrl-C to a child that has the terminal. Children that start later would ignore it too.
pub fn ignore_interrupts() {
    // SAFETY: no handler is installed.
    unsafe { libc::signal(libc::SIGINT, libc::SIG_IGN) };
}
