//! The worker process: takes jobs from its pool, one at a time, and runs them in the embedded LLVM.

mod aliases;
mod coverage;
mod heap;
mod shim;
mod snapshot;

use std::ffi::{CStr, OsStr};
use std::fs::File;
use std::io::{self, BufReader, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::{env, process};

use wavecheck_process::{forbid_exec, own, restrict_reads};

use crate::{EmbeddedTool, protocol};
use shim::Llvm;

/// Serves the [`Pool`](crate::Pool) that started this process, until that pool is gone.
///
/// Call it first thing in `main`, before any thread is started.
pub fn worker_main() -> ! {
    let Err(error) = Worker::start().and_then(Worker::serve);
    if error.kind() == io::ErrorKind::UnexpectedEof {
        process::exit(0);
    }
    eprintln!("the compiler's worker cannot go on: {error}");
    process::exit(2)
}

struct Worker {
    llvm: Llvm,
    socket: BufReader<UnixStream>,
    /// Standard error as it is when a job does not merge it into standard output.
    stderr: OwnedFd,
    /// The tool that the next job is likely to want.
    last: EmbeddedTool,
}

impl Worker {
    fn start() -> io::Result<Worker> {
        let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
        let stderr = io::stderr().as_fd().try_clone_to_owned()?;
        // An option that names `-` as a file to read must not get the pool's messages.
        own::redirect_stdin(File::open("/dev/null")?)?;
        forbid_exec()?;
        Ok(Worker {
            // SAFETY: `worker_main` never returns, so this happens once.
            llvm: unsafe { Llvm::start()? },
            socket: BufReader::new(socket),
            stderr,
            last: EmbeddedTool::Llc,
        })
    }

    fn serve(mut self) -> io::Result<std::convert::Infallible> {
        self.answer(&[protocol::READY])?;
        loop {
            self.llvm.reset(self.last);
            let message = protocol::receive(&mut self.socket)?;
            let message = protocol::fields(&message);
            if let [protocol::READABLE, ref paths @ ..] = message[..] {
                restrict_reads(paths.iter().map(|bytes| path(bytes)))?;
                continue;
            }
            match self.handle(&message) {
                Ok(Ok(code)) => self.answer(&[protocol::EXITED, &[code]])?,
                Ok(Err(what)) => self.answer(&[protocol::NOT_EMBEDDED, what.as_bytes()])?,
                Err(error) => self.answer(&[protocol::FAILED, error.to_string().as_bytes()])?,
            }
        }
    }

    fn answer(&self, fields: &[&[u8]]) -> io::Result<()> {
        protocol::send(self.socket.get_ref(), fields)
    }

    /// Returns the exit code, or what the job needs that is not embedded.
    fn handle(&mut self, message: &[&[u8]]) -> io::Result<Result<u8, String>> {
        let unknown = || io::Error::other("the compiler's worker got an unknown message");
        match *message {
            [protocol::TABLES, gpu] => {
                self.llvm.print_tables(gpu);
                Ok(Ok(0))
            }
            [protocol::INTRINSICS] => {
                let names = self.llvm.intrinsics();
                let own: Vec<_> = names
                    .filter(|name| name.starts_with("llvm.amdgcn."))
                    .collect();
                writeln!(io::stdout(), "{}", own.join("\n"))?;
                Ok(Ok(0))
            }
            [
                protocol::TOOL,
                name,
                cwd,
                stderr,
                stdin,
                args,
                ref overlays @ ..,
            ] => {
                let mut tools = [EmbeddedTool::Llc, EmbeddedTool::Opt].into_iter();
                let tool = tools.find(|tool| tool.name().as_bytes() == name);
                self.last = tool.ok_or_else(unknown)?;
                let args: Vec<_> = (args.split_inclusive(|&byte| byte == 0))
                    .flat_map(CStr::from_bytes_with_nul)
                    .collect();
                env::set_current_dir(path(cwd)).map_err(|error| {
                    io::Error::other(format!("cannot enter {}: {error}", path(cwd).display()))
                })?;
                if stderr == protocol::MERGED {
                    own::redirect_stderr(io::stdout())?;
                }
                let result = self.run(&args, &inputs(&args, path(cwd), stdin, overlays));
                own::redirect_stderr(&self.stderr)?;
                // A job that ends early leaves its files open.
                // SAFETY: `stderr` is the last descriptor that this process opened and kept.
                unsafe { own::close_after(&self.stderr)? };
                Ok(result)
            }
            _ => Err(unknown()),
        }
    }

    fn run(&mut self, args: &[&CStr], inputs: &[(&[u8], &[u8])]) -> Result<u8, String> {
        if let Some(what) = coverage::missing(self.last, args, |name| self.llvm.is_foreign(name)) {
            return Err(what);
        }
        self.llvm.run(self.last, args, inputs)
    }
}

/// The texts that a tool may read, each under the name that the command line would give it.
fn inputs<'a>(
    args: &[&'a CStr],
    cwd: &Path,
    stdin: &'a [u8],
    overlays: &[&'a [u8]],
) -> Vec<(&'a [u8], &'a [u8])> {
    let mut inputs = vec![(&b"-"[..], stdin), (b"/dev/stdin", stdin)];
    let names = args.iter().map(|arg| arg.to_bytes());
    for name in names.filter(|name| !name.starts_with(b"-")) {
        let named = cwd.join(path(name));
        for &[file, text] in overlays.as_chunks().0 {
            let file = cwd.join(path(file));
            let same_on_disk = || Some(named.canonicalize().ok()? == file.canonicalize().ok()?);
            if named == file || same_on_disk() == Some(true) {
                inputs.push((name, text));
            }
        }
    }
    inputs
}

fn path(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}
