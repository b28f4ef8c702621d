//! Collects what a process writes to its standard output and standard error.

use std::io::{self, PipeReader, PipeWriter, Read};
use std::mem;
use std::os::fd::{AsFd, BorrowedFd};

use crate::{Error, Reply, Status};

/// The streams are pipes, as under lit. LLVM's tools write different bytes to a stream in which they can seek.
pub(crate) struct Capture {
    streams: [Stream; 2],
    limit: u64,
}

struct Stream {
    /// `None` once every writer has closed it.
    pipe: Option<PipeReader>,
    text: Vec<u8>,
}

impl Capture {
    /// Also returns the ends that the process gets as its standard output and standard error.
    pub(crate) fn new(merge_stderr: bool, limit: u64) -> io::Result<(Capture, [PipeWriter; 2])> {
        let (stdout, their_stdout) = io::pipe()?;
        let (stderr, mut their_stderr) = io::pipe()?;
        if merge_stderr {
            their_stderr = their_stdout.try_clone()?;
        }
        let streams = [Stream::new(stdout)?, Stream::new(stderr)?];
        Ok((Capture { streams, limit }, [their_stdout, their_stderr]))
    }

    /// The streams that a writer still holds open.
    pub(crate) fn open(&self) -> impl Iterator<Item = BorrowedFd<'_>> {
        (self.streams.iter()).filter_map(|stream| Some(stream.pipe.as_ref()?.as_fd()))
    }

    /// Reads what has been written so far, without waiting for more.
    pub(crate) fn collect(&mut self) -> Result<(), Error> {
        for Stream { pipe, text } in &mut self.streams {
            let Some(open) = pipe else { continue };
            let room = self.limit.saturating_sub(text.len() as u64);
            match open.take(room.saturating_add(1)).read_to_end(text) {
                Ok(_) if text.len() as u64 > self.limit => return Err(Error::Output(self.limit)),
                Ok(_) => *pipe = None,
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(())
    }

    /// Takes all that a finished job wrote.
    pub(crate) fn reply(&mut self, status: Status) -> Result<Reply, Error> {
        if status == Status::Crashed(libc::SIGXFSZ) {
            return Err(Error::Output(self.limit));
        }
        self.collect()?;
        let [stdout, stderr] = self.streams.each_mut().map(|stream| {
            // Replies are cached, so spare capacity would stay allocated.
            mem::take(&mut stream.text).into_boxed_slice().into()
        });
        Ok(Reply {
            status,
            stdout,
            stderr,
        })
    }
}

impl Stream {
    fn new(pipe: PipeReader) -> io::Result<Stream> {
        rustix::io::ioctl_fionbio(&pipe, true)?;
        Ok(Stream {
            pipe: Some(pipe),
            text: Vec::new(),
        })
    }
}
