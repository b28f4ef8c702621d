//! Where a command's streams come from and go to.

use std::io;
use std::ops::Range;

use bytes::Bytes;
use wavecheck_script::{Command, RedirectKind, Word};

use super::files::withheld;
use super::{Shell, Stop, Transcript, join};
use crate::{Blob, Output, Problem, RunError, path, policy};

#[derive(Clone, PartialEq, Eq)]
enum Sink {
    /// The next command, or the terminal after the last.
    Pipe,
    Terminal,
    Nothing,
    File {
        path: String,
        append: bool,
        range: Range<usize>,
    },
}

pub(super) struct Streams {
    pub(super) stdin: Blob,
    stdout: Sink,
    stderr: Sink,
}

impl Streams {
    pub(super) fn are_merged(&self) -> bool {
        self.stdout == self.stderr
    }
}

/// The error for a file that could not be opened. lit leaves such a test unresolved.
fn unreadable(path: &str, error: io::Error) -> RunError {
    withheld(&error).unwrap_or_else(|| RunError::io(format!("read `{path}`"), error))
}

impl Shell<'_> {
    /// Opens the command's redirections, which creates or empties the files that they write.
    pub(super) fn open_streams(&mut self, command: &Command, piped: Blob) -> Result<Streams, Stop> {
        let mut streams = Streams {
            stdin: piped,
            stdout: Sink::Pipe,
            stderr: Sink::Terminal,
        };
        for redirect in &command.redirects {
            let target = &redirect.target;
            match redirect.kind {
                RedirectKind::Stdin => {
                    let file = path::resolve(&self.cwd, &self.single_path(target)?);
                    streams.stdin = self
                        .files
                        .read(&file)
                        .map_err(|error| unreadable(&file, error).at(&target.range))?;
                }
                RedirectKind::Stdout { append } => streams.stdout = self.sink(target, append)?,
                RedirectKind::Stderr { append } => streams.stderr = self.sink(target, append)?,
                RedirectKind::Both => {
                    streams.stdout = self.sink(target, false)?;
                    streams.stderr = streams.stdout.clone();
                }
                RedirectKind::StderrToStdout => streams.stderr = streams.stdout.clone(),
                RedirectKind::StderrToStderr => {}
                RedirectKind::Unsupported(ref spelling) => {
                    return Err(Stop::Invalid(format!(
                        "lit does not support the redirection `{spelling}{}`",
                        target.as_str()
                    )));
                }
            }
        }
        for sink in [&streams.stdout, &streams.stderr] {
            if let Sink::File {
                path,
                append,
                range,
            } = sink
            {
                let kept = self.files.read(path).ok().filter(|_| *append);
                self.store(path, kept.unwrap_or_default(), range)?;
            }
        }
        // The input is read only now, so a command that overwrites it finds it empty.
        let input = command
            .redirects
            .iter()
            .rfind(|redirect| redirect.kind == RedirectKind::Stdin);
        if let Some(file) = input.map(|redirect| path::resolve(&self.cwd, redirect.target.as_str()))
            && path::is_scratch(&file)
            && let Ok(now) = self.files.read(&file)
        {
            streams.stdin = now;
        }
        Ok(streams)
    }

    fn single_path(&self, target: &Word) -> Result<String, Stop> {
        let paths = <[String; 1]>::try_from(self.expand_word(target)?);
        let [path] = paths.map_err(|_| {
            Stop::Invalid(format!(
                "`{}` matches several files, and a redirection takes one",
                target.as_str()
            ))
        })?;
        Ok(path)
    }

    fn sink(&self, target: &Word, append: bool) -> Result<Sink, Stop> {
        Ok(match self.single_path(target)?.as_str() {
            path::NULL => Sink::Nothing,
            "/dev/stdout" => Sink::Pipe,
            "/dev/stderr" => Sink::Terminal,
            file => {
                let path = policy::check_output(&self.cwd, file)
                    .map_err(|refusal| RunError::from(refusal).at(&target.range))?;
                Sink::File {
                    path,
                    append,
                    range: target.range.clone(),
                }
            }
        })
    }

    fn store(&mut self, path: &str, content: Blob, range: &Range<usize>) -> Result<(), Problem> {
        self.files
            .write(path, content)
            .map_err(|error| RunError::io(format!("write `{path}`"), error).at(range))
    }

    /// Sends a command's output where it belongs, and returns what goes down the pipe.
    pub(super) fn deliver(
        &mut self,
        streams: &Streams,
        output: &Output,
        transcript: &mut Transcript,
    ) -> Result<Bytes, Problem> {
        let mut piped = Vec::new();
        for (sink, bytes) in [
            (&streams.stdout, &output.stdout),
            (&streams.stderr, &output.stderr),
        ] {
            match sink {
                _ if bytes.is_empty() => {}
                Sink::Pipe => piped.push(bytes.clone()),
                Sink::Terminal => transcript.stderr.push(bytes.clone()),
                Sink::Nothing => {}
                Sink::File { path, range, .. } => {
                    let before = self.files.read(path).unwrap_or_default();
                    self.store(
                        path,
                        join(vec![before.bytes().clone(), bytes.clone()]).into(),
                        range,
                    )?;
                }
            }
        }
        Ok(join(piped))
    }
}
