//! Lets the programs that a child starts put a question to this process, on a socket in their working directory.

use std::fs::File;
use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::fd::AsRawFd;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

const SOCKET: &str = "questions";

/// Calls `answer` for each question that is asked in `directory` during `work`, for several at once.
pub fn answering<T>(
    directory: &Path,
    answer: &(dyn Fn(Vec<u8>) -> bool + Sync),
    work: impl FnOnce() -> T,
) -> io::Result<T> {
    // A socket's path has a limit of about 100 bytes, which a temporary directory may exceed.
    let directory = File::open(directory)?;
    let path = format!("/proc/self/fd/{}/{SOCKET}", directory.as_raw_fd());
    let listener = UnixListener::bind(&path)?;
    let serve = |mut stream: UnixStream| {
        let mut question = Vec::new();
        stream.read_to_end(&mut question)?;
        stream.write_all(&[answer(question).into()])
    };
    let is_done = AtomicBool::new(false);
    thread::scope(|scope| {
        let (listener, is_done) = (&listener, &is_done);
        thread::Builder::new().spawn_scoped(scope, move || {
            // An asker who gets no answer takes that for a no.
            let streams = listener
                .incoming()
                .take_while(|_| !is_done.load(Ordering::SeqCst));
            for stream in streams.flatten() {
                let _ = thread::Builder::new().spawn_scoped(scope, move || serve(stream));
            }
        })?;
        let result = work();
        is_done.store(true, Ordering::SeqCst);
        // SAFETY: the descriptor is open. This wakes the thread even if the socket's file has been removed.
        unsafe { libc::shutdown(listener.as_raw_fd(), libc::SHUT_RDWR) };
        Ok(result)
    })
}

pub fn ask(question: &[u8]) -> io::Result<bool> {
    let (mut stream, mut answer) = (UnixStream::connect(SOCKET)?, [0]);
    stream.write_all(question)?;
    stream.shutdown(Shutdown::Write)?;
    stream.read_exact(&mut answer)?;
    Ok(answer != [0])
}
