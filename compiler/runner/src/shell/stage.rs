//! Runs one command of a pipeline.

use std::io;
use std::ops::Range;

use bytes::Bytes;
use wavecheck_script::{Command, Pipeline, Word, Wrapper};

use super::redirect::{is_withheld, unreadable};
use super::{FileCheckCall, Shell, Stop, Transcript, builtin};
use crate::policy::{self, Refused};
use crate::{Blob, Job, Origin, Output, OwnText, Problem, RunError, Stage, Status, Ticket, path};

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
        self.context.host.filecheck(&FileCheckCall {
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
        })
    }

    fn tool(
        &mut self,
        run: Option<wavecheck_script::RunIndex>,
        job: &mut Job,
        places: &Places,
        ticket: &Ticket,
    ) -> Result<Output, Problem> {
        let runner = self.context.runner;
        job.origin = Origin {
            test: Some(self.context.source.path.clone()),
            run,
        };
        let kind = runner
            .kind(&job.tool)
            .map_err(|refusal| RunError::from(refusal).at(places.tool))?;
        let permit = policy::check(kind, job).map_err(|refused| places.refused(refused))?;
        let executor = runner
            .executor(&job.tool)
            .map_err(|error| error.at(places.tool))?;
        self.gather_inputs(job, places)?;
        self.has_met_include |= (job.files.iter().map(|(_, content)| content))
            .chain([&job.stdin])
            .any(Blob::includes_files);
        job.reads_unknown_files = self.has_met_include;
        let output = if job.is_compiler() {
            self.context.host.compile(run, job, ticket)
        } else {
            runner.run(job, ticket)
        };
        let output = output.map_err(|error| error.at(places.command))?;

        let usage = self.files.usage.get_mut();
        usage.is_untracked |=
            !permit.is_repeatable || job.reads_unknown_files || !executor.is_lasting();
        if let Some(program) = executor.dependency().filter(|_| !job.is_compiler()) {
            usage.add(program);
        }
        for (file, content) in &output.files {
            let written = self.files.write_deep(file, content.clone().into());
            written.map_err(|error| {
                RunError::io(format!("write `{file}`"), error).at(places.command)
            })?;
        }
        Ok(output)
    }

    /// Gives the job the content of each file that one of its arguments may name.
    fn gather_inputs(&self, job: &mut Job, places: &Places) -> Result<(), Problem> {
        let Job {
            args,
            files,
            directories,
            ..
        } = job;
        directories.extend(self.files.directories().cloned());
        for (argument, range) in args.iter().zip(&places.args) {
            for name in path::starts(argument).map(|start| &argument[start..]) {
                if name.is_empty() || name.starts_with('-') || path::is_stream(name) {
                    continue;
                }
                let file = path::resolve(&self.cwd, name);
                let before = files.len();
                match self.files.read(&file) {
                    Ok(content) => files.push((file, content)),
                    Err(error) => match error.kind() {
                        _ if is_withheld(&error) => {
                            return Err(unreadable(&file, error).at(range));
                        }
                        io::ErrorKind::IsADirectory => files.extend(
                            self.files
                                .within(&file)
                                .map(|(file, content)| (file.clone(), content.clone())),
                        ),
                        _ => {}
                    },
                }
                if files.len() > before {
                    // `a/../b` can be opened only if `a` exists.
                    directories.extend(
                        name.match_indices("/../")
                            .map(|(end, _)| path::resolve(&self.cwd, &name[..end])),
                    );
                    break;
                }
            }
        }
        files.sort_by(|a, b| a.0.cmp(&b.0));
        files.dedup_by(|a, b| a.0 == b.0);

        let text = self.context.source.text();
        let is_own = |blob: &Blob| std::ptr::eq::<[u8]>(&**blob, &**text) && !text.is_empty();
        job.own_text = match job.files.as_slice() {
            [] if is_own(&job.stdin) => Some(OwnText::Stdin),
            [(file, content)]
                if is_own(content) && job.stdin.is_empty() && job.args.contains(file) =>
            {
                Some(OwnText::File(0))
            }
            _ => None,
        };
        Ok(())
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
/// lit inverts a status itself, and then a crash is a failure like any other. It runs the program `not`,
/// to which a crash is an error, only with `--crash` or (by LLVM's configuration) after a `|`.
fn passes(status: Status, wrappers: &[Wrapper], follows_pipe: bool) -> bool {
    let expects_crash = wrappers.iter().rev().filter_map(|wrapper| match wrapper {
        Wrapper::Not { crash, .. } => Some(*crash),
        _ => None,
    });
    let leads =
        matches!(wrappers.first(), Some(Wrapper::Not { word, .. }) if word.as_str() == "not");
    let is_program = follows_pipe && leads || expects_crash.clone().any(|crash| crash);
    let outcome = expects_crash.fold(status, |status, expects_crash| {
        let succeeds = match status {
            Status::Crashed(_) => expects_crash || !is_program,
            Status::Exited(code) => !expects_crash && code != 0,
        };
        Status::Exited(i32::from(!succeeds))
    });
    outcome.is_success()
}
