//! Does what lit's internal shell does, with a test's temporary files in memory.

mod builtin;
mod files;
mod groups;
mod inputs;
mod redirect;
mod run_lines;
mod stage;

use std::io;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;

use bytes::Bytes;
use wavecheck_script::{Connector, List, RunIndex};

use crate::{Blob, Job, Output, Problem, RunError, Runner, SCRATCH, Source, Stage, Ticket};
use files::Files;

/// The two things that a test needs from the layers above the runner.
pub trait Host: Sync {
    fn filecheck(&self, call: &FileCheckCall) -> Result<Output, Problem>;

    /// Every `llc` and `opt` command, once the safety policy has allowed it. The plain way is [`Runner::run`].
    fn compile(
        &self,
        run: Option<RunIndex>,
        job: &Job,
        ticket: &Ticket,
    ) -> Result<Output, RunError>;
}

/// One `FileCheck` command.
pub struct FileCheckCall<'a> {
    pub run: Option<RunIndex>,
    /// The index that it will have among the run's [`Stage`]s.
    pub stage: usize,
    /// The command in the test.
    pub range: &'a Range<usize>,
    /// Without the tool's name.
    pub args: &'a [String],
    /// `FILECHECK_OPTS`, if the test sets it.
    pub options: Option<&'a str>,
    pub stdin: &'a Bytes,
    cwd: &'a str,
    files: &'a Files<'a>,
    /// Why a file was not read, if it is wavecheck that refused.
    withheld: OnceLock<RunError>,
}

impl FileCheckCall<'_> {
    /// The file at `path`, or standard input for `-`. The test itself comes as a clone of its [`Source`]'s bytes.
    pub fn read(&self, path: &str) -> io::Result<Bytes> {
        if matches!(path, "-" | "/dev/stdin") {
            return Ok(self.stdin.clone());
        }
        let read = self.files.read(&crate::path::resolve(self.cwd, path));
        if let Some(error) = read.as_ref().err().and_then(files::withheld) {
            self.withheld.get_or_init(|| error);
        }
        Ok(read?.bytes().clone())
    }
}

/// What all the RUN lines of one test share.
#[derive(Clone, Copy)]
struct Context<'a> {
    runner: &'a Runner,
    source: &'a Source,
    host: &'a dyn Host,
    /// The bytes that the test's stages hold so far.
    kept: &'a AtomicU64,
}

/// The state that one RUN line leaves to the next.
struct Shell<'a> {
    context: Context<'a>,
    files: Files<'a>,
    cwd: String,
    /// For `popd`.
    earlier_directories: Vec<String>,
    env: Vec<(String, String)>,
    /// Some tool's input may include files. Later tools may get the directive in bitcode, where it cannot be seen.
    has_met_include: bool,
}

/// What one command line did.
#[derive(Default)]
struct Transcript {
    run: Option<RunIndex>,
    stages: Vec<Stage>,
    pipeline: usize,
    /// What no redirection or pipe took.
    stdout: Vec<Bytes>,
    stderr: Vec<Bytes>,
}

/// Why a command line ends early.
enum Stop {
    /// lit's shell rejects the command. That fails the test, whatever `not` or `||` stands around it.
    Invalid(String),
    Problem(Problem),
}

impl From<Problem> for Stop {
    fn from(problem: Problem) -> Stop {
        Stop::Problem(problem)
    }
}

impl<'a> Shell<'a> {
    fn new(context: Context<'a>) -> Shell<'a> {
        let files = Files::new(
            context.source,
            context.runner.config().limits.output,
            context.kept,
        );
        Shell {
            context,
            files,
            cwd: SCRATCH.to_owned(),
            earlier_directories: Vec::new(),
            env: Vec::new(),
            has_met_include: false,
        }
    }

    /// Runs a command line, and returns whether it succeeded.
    fn run(
        &mut self,
        list: &List,
        transcript: &mut Transcript,
        ticket: &Ticket,
    ) -> Result<bool, Problem> {
        let mut passed = true;
        for (index, pipeline) in list.pipelines.iter().enumerate() {
            if pipeline.connector == Connector::And && !passed
                || pipeline.connector == Connector::Or && passed
            {
                continue;
            }
            transcript.pipeline = index;
            passed = true;
            let mut piped = Blob::default();
            for (position, command) in pipeline.commands.iter().enumerate() {
                match self.stage(pipeline, position, piped, transcript, ticket) {
                    Ok(stage) => {
                        // As under `pipefail`.
                        passed &= stage.passed;
                        piped = stage.piped.clone().into();
                        transcript.stages.push(stage);
                    }
                    Err(Stop::Problem(problem)) => return Err(problem),
                    Err(Stop::Invalid(message)) => {
                        let stage = stage::invalid(command, index, message);
                        transcript.stderr.push(stage.output.stderr.clone());
                        transcript.stages.push(stage);
                        return Ok(false);
                    }
                }
            }
            transcript.stdout.push(piped.bytes().clone());
        }
        Ok(passed)
    }
}

/// Joins pieces of output, without copying when there is only one.
fn join(mut pieces: Vec<Bytes>) -> Bytes {
    pieces.retain(|piece| !piece.is_empty());
    match pieces.as_slice() {
        [only] => only.clone(),
        _ => pieces.concat().into(),
    }
}
