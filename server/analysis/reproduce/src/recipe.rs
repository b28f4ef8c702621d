//! The compiles of one RUN line, cut loose from its test so that they can be run on any text and written down again.

use std::time::Duration;

use bytes::Bytes;
use parking_lot::Mutex;
use wavecheck_check::{Test, compiling_runs};
use wavecheck_incremental::Slice;
use wavecheck_runner::{
    FileCheckCall, Host, Job, Output, OwnText, Problem, RunError, Runner, SCRATCH, Status, Ticket,
};
use wavecheck_script::{Argument, CompilerCommand, RunIndex, arguments, quote, split_flag};
use wavecheck_testfile::{Item, Language, TestFile};

use crate::{Error, Result};

/// Stands for the output of a compile that was only recorded.
const PIPED: &[u8] = b"; piped\n";

#[derive(Clone)]
pub(crate) struct Recipe {
    pub runner: Runner,
    pub language: Language,
    /// Each reads what the one before it prints. Never empty.
    pub commands: Vec<Command>,
}

#[derive(Clone)]
pub(crate) struct Command {
    pub tool: String,
    /// Each with its value, and none about input or output.
    pub flags: Vec<String>,
}

impl Recipe {
    /// The RUN lines that compile `test`, which may be an implied one, and the test that they are of.
    pub fn runs(
        test: &Test,
        run: Option<RunIndex>,
        ticket: &Ticket,
    ) -> Result<(Test, Vec<RunIndex>)> {
        let test = test
            .implied(ticket)
            .map_or_else(|| test.clone(), |implied| implied.test);
        let mut runs: Vec<RunIndex> = compiling_runs(test.file())
            .iter()
            .map(|it| it.run)
            .collect();
        runs.retain(|&own| run.is_none_or(|run| run == own));
        match runs.is_empty() {
            true => Err(run.map_or(Error::NoCompile, Error::NotACompile)),
            false => Ok((test, runs)),
        }
    }

    /// That of `run`, or else of the first RUN line that has one.
    pub fn first(
        test: &Test,
        run: Option<RunIndex>,
        ticket: &Ticket,
    ) -> Result<(Recipe, TestFile)> {
        let (test, runs) = Recipe::runs(test, run, ticket)?;
        let others = runs[1..].iter().map(|&run| Recipe::of(&test, run, ticket));
        Recipe::of(&test, runs[0], ticket).or_else(|error| others.flatten().next().ok_or(error))
    }

    /// The recipe and its input, which is the test or what `sed` and the like make of it. This runs no compiler.
    pub fn of(test: &Test, run: RunIndex, ticket: &Ticket) -> Result<(Recipe, TestFile)> {
        let (file, runner) = (test.file(), test.runner());
        let line = file.script().run(run).ok_or(Error::NotACompile(run))?;
        let recorder = Recorder::default();
        let ran = runner.command(
            test.source(),
            file.script(),
            &line.text,
            Some(run),
            &recorder,
            ticket,
        );
        let jobs = recorder.0.into_inner();
        if let (Err(problem), true) = (ran, jobs.len() < line.compilers().count()) {
            return Err(problem.error.into());
        }
        let input = |job: &Job| job.source().unwrap_or(&job.stdin).bytes().clone();
        let start = jobs
            .iter()
            .rposition(|job| !input(job).is_empty() && input(job) != PIPED);
        let start = start.ok_or(Error::NotACompile(run))?;
        let piped = jobs[start + 1..]
            .iter()
            .take_while(|job| input(job) == PIPED)
            .count();
        let commands = jobs[start..=start + piped]
            .iter()
            .map(|job| Command::of(job, test));
        let recipe = Recipe {
            runner: runner.clone(),
            language: file.language(),
            commands: commands.collect::<Result<_>>()?,
        };
        let input = recipe.parse(input(&jobs[start]));
        Ok((recipe, input))
    }

    pub fn parse(&self, text: impl Into<Bytes>) -> TestFile {
        TestFile::parse(text.into(), self.language)
    }

    pub fn last(&self) -> &Command {
        &self.commands[self.commands.len() - 1]
    }

    /// The same with other flags for the last command.
    pub fn with_flags(&self, flags: Vec<String>) -> Recipe {
        let mut recipe = self.clone();
        recipe.commands[self.commands.len() - 1].flags = flags;
        recipe
    }

    /// The same without the last command's flags of these names, and with `more`.
    pub fn replacing(&self, names: &[&str], more: &[String]) -> Recipe {
        let kept = self
            .last()
            .flags
            .iter()
            .filter(|flag| !names.contains(&name_of(flag)));
        self.with_flags(kept.chain(more).cloned().collect())
    }

    /// The same on a runner of its own, which keeps the many outputs out of the user's cache.
    pub fn limited_to(&self, time: Duration) -> Recipe {
        let mut config = self.runner.config().clone();
        (config.cache, config.limits.time) = (wavecheck_runner::Cache::in_memory(), time);
        Recipe {
            runner: Runner::new(self.runner.toolchain().clone(), config),
            ..self.clone()
        }
    }

    /// The output of the last command, or of the first that fails.
    pub fn run(&self, text: &[u8], ticket: &Ticket) -> std::result::Result<Output, RunError> {
        let mut output = Output::new(Status::SUCCESS, text.to_vec(), "");
        for command in &self.commands {
            if output.status.is_success() {
                let job = Job::new(
                    &command.tool,
                    command.arguments(self.language),
                    output.stdout,
                );
                output = self.runner.run(&job, ticket)?;
            }
        }
        Ok(output)
    }

    /// The last command alone, and the output of those before it.
    pub fn last_alone(&self, text: &[u8], ticket: &Ticket) -> Result<(Recipe, Output)> {
        let (mut front, mut last) = (self.clone(), self.clone());
        last.commands = front.commands.split_off(self.commands.len() - 1);
        Ok((last, front.run(text, ticket)?))
    }

    /// The command in lit's syntax.
    pub fn line(&self) -> String {
        let commands = self.commands.iter().enumerate().map(|(index, command)| {
            let flags = command
                .flags
                .iter()
                .map(|flag| format!(" {}", quote(&flag.replace('%', "%%"))));
            let text = if command.tool == "opt" { " -S" } else { "" };
            let input = match (index, self.language) {
                (0, Language::Mir) => " -o - %s",
                (0, _) => " < %s",
                _ => "",
            };
            format!("{}{text}{}{input}", command.tool, flags.collect::<String>())
        });
        commands.collect::<Vec<_>>().join(" | ")
    }
}

impl Command {
    fn of(job: &Job, test: &Test) -> Result<Command> {
        let is_input = |word: &str| {
            let named =
                matches!(job.own_text, Some(OwnText::File(index)) if job.files[index].0 == word);
            named || word == "-" || word == test.source().path()
        };
        let mut flags: Vec<String> = Vec::new();
        for argument in arguments(&job.args) {
            match argument {
                Argument::Option {
                    name: "o" | "x" | "S" | "disable-output",
                    ..
                } => {}
                Argument::Option {
                    name,
                    value: Some(value),
                    ..
                } => flags.push(format!("-{name}={value}")),
                Argument::Option { name, .. } => flags.push(format!("-{name}")),
                Argument::Operand { text, .. } if is_input(text) => {}
                // It is the value of an option that is not known to take one.
                Argument::Operand { text, .. } => {
                    match flags.last_mut().filter(|flag| !flag.contains('=')) {
                        Some(flag) => *flag += &format!("={text}"),
                        None => return Err(Error::NamesFile(text.to_owned())),
                    }
                }
            }
        }
        // What is written to `%t` is a by-product, such as remarks.
        flags.retain(|flag| !flag.contains(SCRATCH));
        match flags
            .iter()
            .find(|flag| flag.contains('/') || flag.contains(".."))
        {
            Some(flag) => Err(Error::NamesFile(flag.clone())),
            None => Ok(Command {
                tool: job.tool.clone(),
                flags,
            }),
        }
    }

    /// With these it reads standard input and prints its output.
    pub fn arguments(&self, language: Language) -> Vec<String> {
        let more: &[&str] = match (self.tool.as_str(), language) {
            ("opt", _) => &["-S", "-o", "-"],
            (_, Language::Mir) => &["-x=mir", "-o", "-"],
            _ => &["-o", "-"],
        };
        self.flags
            .iter()
            .cloned()
            .chain(more.iter().map(|word| word.to_string()))
            .collect()
    }

    pub fn typed(&self) -> CompilerCommand<'_> {
        CompilerCommand::new(&self.tool, &self.flags)
    }
}

pub(crate) fn name_of(flag: &str) -> &str {
    split_flag(flag).map_or(flag, |(name, _)| name)
}

/// The function of this name that gets compiled. In a MIR test, that comes after its IR.
pub(crate) fn function<'a>(file: &'a TestFile, name: &[u8]) -> Result<&'a Item> {
    let found = file.functions().rfind(|function| *function.name() == *name);
    found.ok_or_else(|| Error::NoFunction(name.to_vec()))
}

pub(crate) fn slice(file: &TestFile, name: &[u8]) -> Result<TestFile> {
    let text = Slice::of(file, function(file, name)?).text().clone();
    Ok(TestFile::parse(text, file.language()))
}

/// Takes note of compiles, which the policy has allowed by then, and runs none.
#[derive(Default)]
struct Recorder(Mutex<Vec<Job>>);

impl Host for Recorder {
    fn filecheck(&self, _: &FileCheckCall) -> std::result::Result<Output, Problem> {
        Ok(Output::default())
    }

    fn compile(
        &self,
        _: Option<RunIndex>,
        job: &Job,
        _: &Ticket,
    ) -> std::result::Result<Output, RunError> {
        self.0.lock().push(job.clone());
        Ok(Output::new(Status::SUCCESS, PIPED, ""))
    }
}
