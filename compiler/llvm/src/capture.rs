//! Files in memory that stand for a process's standard streams.
//!
//! Unlike pipes they never block the writer, need no reading thread, keep what a crashed process wrote, and
//! fall under the limit on file size.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::os::fd::FromRawFd;
use std::process::Command;

use bytes::Bytes;

use crate::process::checked;
use crate::{Error, Reply, Status};

fn memory_file() -> io::Result<File> {
    // SAFETY: the name is a C string, and the new descriptor has no other owner.
    unsafe {
        let fd = checked(libc::memfd_create(c"wavecheck".as_ptr(), libc::MFD_CLOEXEC))?;
        Ok(File::from_raw_fd(fd))
    }
}

/// A standard input that holds `text`.
pub(crate) fn input(text: &[u8]) -> io::Result<File> {
    let mut file = memory_file()?;
    file.write_all(text)?;
    file.rewind()?;
    Ok(file)
}

/// The standard output and standard error of one process.
pub(crate) struct Capture {
    stdout: File,
    stderr: File,
}

impl Capture {
    pub(crate) fn attach(command: &mut Command, merge_stderr: bool) -> io::Result<Capture> {
        let (stdout, stderr) = (memory_file()?, memory_file()?);
        command.stdout(stdout.try_clone()?);
        command.stderr(if merge_stderr { &stdout } else { &stderr }.try_clone()?);
        Ok(Capture { stdout, stderr })
    }

    /// Takes what was written, and leaves the streams empty for the process's next job.
    pub(crate) fn reply(&mut self, status: Status, limit: u64) -> Result<Reply, Error> {
        if status == Status::Signal(libc::SIGXFSZ) {
            return Err(Error::Output(limit));
        }
        Ok(Reply {
            status,
            stdout: drain(&mut self.stdout, limit)?,
            stderr: drain(&mut self.stderr, limit)?,
        })
    }
}

fn drain(file: &mut File, limit: u64) -> Result<Bytes, Error> {
    let length = file.metadata()?.len();
    if length == 0 {
        return Ok(Bytes::new());
    }
    // A tool that catches SIGXFSZ ends in some other way, with its output cut at the limit.
    if length >= limit {
        return Err(Error::Output(limit));
    }
    let mut text = Vec::with_capacity(length as usize);
    file.rewind()?;
    file.take(length).read_to_end(&mut text)?;
    file.set_len(0)?;
    file.rewind()?;
    Ok(text.into())
}
