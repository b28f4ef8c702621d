//! What a process may use, and what comes of it.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;
use std::{fmt, io};

use bstr::ByteSlice;
use bytes::Bytes;

/// What should become of a running job. The caller is asked every few milliseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Control {
    Run,
    /// The process is stopped until the answer changes, and that time does not count towards its limit.
    Pause,
    Cancel,
}

/// How a tool ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Status {
    Exited(i32),
    /// Ended by this signal.
    Crashed(i32),
}

/// The signals with which a program's own faults end it.
const FAULTS: [(i32, &str); 5] = [
    (libc::SIGABRT, "an abort (SIGABRT)"),
    (libc::SIGSEGV, "a segmentation fault (SIGSEGV)"),
    (libc::SIGILL, "an illegal instruction (SIGILL)"),
    (libc::SIGTRAP, "a trap (SIGTRAP)"),
    (libc::SIGFPE, "an arithmetic fault (SIGFPE)"),
];

impl Status {
    pub const SUCCESS: Status = Status::Exited(0);

    pub fn is_success(self) -> bool {
        self == Status::SUCCESS
    }

    /// The signal that ended it, if no fault of the program's own raises that one. A shell adds 128 to report one.
    pub fn outside_signal(self) -> Option<i32> {
        let signal = match self {
            Status::Crashed(signal) => signal,
            Status::Exited(code @ 129..=159) => code - 128,
            Status::Exited(_) => return None,
        };
        (FAULTS.iter().all(|&(fault, _)| fault != signal)).then_some(signal)
    }
}

impl Default for Status {
    fn default() -> Status {
        Status::SUCCESS
    }
}

impl From<ExitStatus> for Status {
    fn from(status: ExitStatus) -> Status {
        (status.signal()).map_or(Status::Exited(status.code().unwrap_or(1)), Status::Crashed)
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Status::Exited(code) => write!(f, "exit code {code}"),
            Status::Crashed(signal) => match FAULTS.iter().find(|&&(fault, _)| fault == signal) {
                Some((_, name)) => f.write_str(name),
                None => write!(f, "signal {signal}"),
            },
        }
    }
}

/// The result of a tool that ran to its end, which may be a failure or a crash.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reply {
    pub status: Status,
    pub stdout: Bytes,
    pub stderr: Bytes,
}

impl Reply {
    /// Says in a few words why it failed, if it did.
    pub fn check(&self) -> Result<(), String> {
        let said = self.stderr.lines().chain(self.stdout.lines()).next();
        match (self.status, said) {
            (Status::SUCCESS, _) => Ok(()),
            (Status::Exited(_), Some(line)) => Err(line.as_bstr().to_string()),
            (status, _) => Err(format!("it ends with {status}")),
        }
    }
}

/// What one run of a tool may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    pub time: Duration,
    /// Bytes of resident memory.
    pub memory: u64,
    /// Bytes in standard output, in standard error, and in each file written.
    pub output: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Limits {
            // A debug build of LLVM takes minutes over the largest tests.
            time: Duration::from_secs(20 * 60),
            memory: 8 << 30,
            output: 512 << 20,
        }
    }
}

/// Why a run has no [`Reply`].
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cancelled")]
    Cancelled,
    #[error("stopped at the time limit of {0:?}")]
    Time(Duration),
    #[error("stopped at the memory limit of {} MiB", .0 >> 20)]
    Memory(u64),
    #[error("stopped at the output limit of {} MiB", .0 >> 20)]
    Output(u64),
    #[error(transparent)]
    Io(#[from] io::Error),
}
