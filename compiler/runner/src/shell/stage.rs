//! Runs one command of a pipeline.

use std::ops::Range;

use bytes::Bytes;
use wavecheck_script::{Command, Pipeline, Word, Wrapper};

use super::{FileCheckCall, Shell, Stop, Transcript, builtin};
use crate::policy::{self, Kind, Refused};
use crate::tool::Form;
use crate::{Blob, Job, Origin, Output, Problem, RunError, Stage, Status, Ticket, path};

/// The stage for a command that lit's shell rejects.
pub(super) fn invalid(command: &Command, pipeline: usize, message: String) -> Stage {
    let tool = command.tool().unwrap_or(&command.words[0]);
    Stage {
        range: command.range.clone(),
        pipeline,
        job: Job::new(
            tool.as_str(),
            command.args().iter().map(Word::as_str),
            Blob::default(),
        ),
        output: Output::new(
            Status::Exited(127),
            Bytes::new(),
            format!("error: {message}\n"),
        ),
        negated: false,
        passed: false,
        piped: Bytes::new(),
    }
}

/// Where the parts of a job are in the test.
struct Places<'a> {
    command: &'a Range<usize>,
    tool: &'a Range<usize>,
    args: Vec<&'a Range<usize>>,
}

impl Places<'_> {
    fn refused(&self, refused: Refused) -> Problem {
        RunError::from(refused.refusal).at(refused
            .argument
            .map_or(self.command, |index| self.args[index]))
    }
}

impl Shell<'_> {
    pub(super) fn stage(
        &mut self,
        pipeline: &Pipeline,
        position: usize,
        piped: Blob,
        transcript: &mut Transcript,
        ticket: &Ticket,
    ) -> Result<Stage, Stop> {
        let command = &pipeline.commands[position];
        if ticket.is_cancelled() {
            return Err(RunError::Cancelled.at(&command.range).into());
        }
        let (wrappers, words) = command.unwrapped();
        let (tool, words) = match words.split_first() {
            Some(parts) => parts,
            // Alone, `env` succeeds.
            None if command.words[0].as_str() == "env" => (&command.words[0], words),
            None => return Err(Stop::Invalid("`not` needs a command after it".into())),
        };
        if pipeline.commands.len() > 1 && builtin::must_stand_alone(tool.as_str()) {
            return Err(Stop::Invalid(format!(
                "lit does not allow `{}` in a pipeline",
                tool.as_str()
            )));
        }
        let mut job = Job {
            cwd: self.cwd.clone(),
            env: self.environment(&wrappers)?,
            origin: Origin {
                expects_crash: matches!(wrappers.last(), Some(Wrapper::Not { crash: true, .. })),
                ..Origin::default()
            },
            ..Job::new(tool.as_str(), [""; 0], Blob::default())
        };
        let mut places = Places {
            command: &command.range,
            tool: &tool.range,
            args: Vec::new(),
        };
        for word in words {
            job.args.extend(self.expand_word(word)?);
            places.args.resize(job.args.len(), &word.range);
        }
        let streams = self.open_streams(command, piped)?;
        job.stdin = streams.stdin.clone();
        job.merge_stderr = streams.are_merged();

        let output = if job.tool == "FileCheck" {
            self.filecheck(&job, &command.range, transcript)?
        } else if let Some(builtin) = builtin::named(&job.tool) {
            builtin::run(builtin, self, &job).map_err(|stop| match stop {
                builtin::Stop::Refused(refused) => places.refused(refused).into(),
                builtin::Stop::Error(error) => error.at(&command.range).into(),
                builtin::Stop::Invalid(message) => Stop::Invalid(message),
            })?
        } else {
            self.tool(transcript.run, &mut job, &places, ticket)?
        };
        self.account(&job, &output)
            .map_err(|error| error.at(&command.range))?;
        Ok(Stage {
            range: command.range.clone(),
            pipeline: transcript.pipeline,
            piped: self.deliver(&streams, &output, transcript)?,
            negated: command.is_negated(),
            passed: passes(output.status, &wrappers, position > 0),
            job,
            output,
        })
    }

    fn environment(&self, wrappers: &[Wrapper]) -> Result<Vec<(String, String)>, Problem> {
        let mut env = self.env.clone();
        for wrapper in wrappers {
            match wrapper {
                Wrapper::Set(word) => builtin::assign(&mut env, word.as_str())
                    .map_err(|refusal| RunError::from(refusal).at(&word.range))?,
                Wrapper::Unset(word) => env.retain(|(name, _)| name != word.as_str()),
                Wrapper::Clear => env.clear(),
                Wrapper::Not { .. } => {}
            }
        }
        Ok(env)
    }

    /// The files that a word with wildcards matches, or else the word itself.
    pub(super) fn expand_word(&self, word: &Word) -> Result<Vec<String>, Problem> {
        let text = word.as_str();
        let is_wild =
            |&(index, c): &(usize, char)| "*?[]".contains(c) && !word.text.is_inert(index);
        let Some((first_wild, _)) = text.char_indices().find(is_wild).filter(|_| word.is_glob)
        else {
            return Ok(vec![text.to_owned()]);
        };
        let split = text[..first_wild].rfind('/').map_or(0, |slash| slash + 1);
        let directory = path::resolve(&self.cwd, &text[..split]);
        if text[split..].contains('/')
            && !path::is_scratch(&directory)
            && self.files.is_directory(&directory)
        {
            let cause = "outside the scratch directory, only a file's own name may hold wildcards";
            return Err(RunError::io(format!("expand `{text}`"), cause).at(&word.range));
        }
        self.files
            .check_listing(&directory)
            .map_err(|error| error.at(&word.range))?;
        let mut pattern = glob::Pattern::escape(directory.trim_end_matches('/')) + "/";
        for (index, c) in text.char_indices().skip_while(|(index, _)| *index < split) {
            match c {
                _ if word.text.is_inert(index) => pattern += &glob::Pattern::escape(&c.to_string()),
                // To lit, `**` is no more than `*`.
                '*' if pattern.ends_with('*') => {}
                _ => pattern.push(c),
            }
        }
        let matches =
            glob::Pattern::new(&pattern).map(|pattern| self.files.matching(&directory, &pattern));
        Ok(matches
            .ok()
            .filter(|matches| !matches.is_empty())
            .unwrap_or_else(|| vec![text.to_owned()]))
    }

    fn filecheck(
        &self,
        job: &Job,
        range: &Range<usize>,
        transcript: &Transcript,
    ) -> Result<Output, Problem> {
        let call = FileCheckCall {
            run: transcript.run,
            stage: transcript.stages.len(),
            range,
            args: &job.args,
            options: job
                .env
                .iter()
                .find(|(name, _)| name == "FILECHECK_OPTS")
                .map(|(_, value)| value.as_str()),
            stdin: job.stdin.bytes(),
            cwd: &job.cwd,
            files: &self.files,
            withheld: Default::default(),
        };
        let output = self.context.host.filecheck(&call);
        (call.withheld.into_inner()).map_or(output, |error| Err(error.at(range)))
    }

    fn tool(
        &mut self,
        run: Option<wavecheck_script::RunIndex>,
        job: &mut Job,
        places: &Places,
        ticket: &Ticket,
    ) -> Result<Output, Problem> {
        let runner = self.context.runner;
        job.origin.test = Some(self.context.source.path.clone());
        job.origin.run = run;
        let kind = runner
            .kind(&job.tool)
            .map_err(|refusal| RunError::from(refusal).at(places.tool))?;
        let permit = policy::check(kind, job).map_err(|refused| places.refused(refused))?;
        let tool = runner
            .tool(&job.tool)
            .map_err(|error| error.at(places.tool))?;
        let in_command = |error: RunError| error.at(places.command);
        self.gather_inputs(job, kind, &permit, &places.args)?;
        self.has_met_include |=
            kind != Kind::Text && self.gather_includes(job).map_err(in_command)?;
        job.reads_unknown_files = self.has_met_include;
        let output = if job.is_compiler() {
            self.context.host.compile(run, job, ticket)
        } else {
            runner.run(job, ticket)
        };
        let output = output.map_err(in_command)?;
        if !output.status.is_success() {
            self.check_denied_includes(job, &output)
                .map_err(in_command)?;
        }

        let usage = self.files.usage.get_mut();
        usage.is_untracked |=
            !permit.is_repeatable || job.reads_unknown_files || !tool.is_lasting();
        if job.tool != "llc" && tool.form != Form::Embedded {
            usage.add(tool.dependency());
        }
        for (file, content) in &output.files {
            let written = self.files.write_deep(file, content.clone().into());
            written.map_err(|error| {
                RunError::io(format!("write `{file}`"), error).at(places.command)
            })?;
        }
        Ok(output)
    }

    /// Bounds what the stages of one test hold together.
    fn account(&self, job: &Job, output: &Output) -> Result<(), RunError> {
        let written: usize = output.files.iter().map(|(_, content)| content.len()).sum();
        let size = output.stdout.len() + output.stderr.len() + written;
        self.files
            .keep(size)
            .map_err(|limit| RunError::OutputLimit {
                tool: job.tool.clone(),
                limit,
            })
    }
}

/// Applies the `not`s before a command to its status.
///
/// To the program `not` a crash is an error. lit runs that program with `--crash` or (by LLVM's configuration)
/// after a `|`, and imitates it for a single `not`. To `!` and to a chain of them, a crash is a failure like any other.
fn passes(status: Status, wrappers: &[Wrapper], follows_pipe: bool) -> bool {
    let expects_crash = wrappers.iter().rev().filter_map(|wrapper| match wrapper {
        Wrapper::Not { crash, .. } => Some(*crash),
        _ => None,
    });
    let is_not =
        |wrapper: &Wrapper| matches!(wrapper, Wrapper::Not { word, .. } if word.as_str() == "not");
    let is_program = follows_pipe && wrappers.first().is_some_and(is_not)
        || expects_crash.clone().count() == 1 && wrappers.iter().any(is_not)
        || expects_crash.clone().any(|crash| crash);
    let outcome = expects_crash.fold(status, |status, expects_crash| {
        let succeeds = match status {
            Status::Crashed(_) => expects_crash || !is_program,
            Status::Exited(code) => !expects_crash && code != 0,
        };
        Status::Exited(i32::from(!succeeds))
    });
    outcome.is_success()
}
