//! Runs all of a test's RUN lines, or one command line in the place of one.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::thread::{self, Scope};
use std::time::Instant;

use parking_lot::Mutex;
use wavecheck_script::{
    ErrorKind, Expectation, Features, List, Paths, Release, RunIndex, Script, Text, limits,
    parse_shell,
};

use super::files::Usage;
use super::{Context, Host, Shell, Transcript, groups, join};
use crate::lit::Configuration;
use crate::{
    Cancelled, Dependency, Output, Problem, RunError, RunOutcome, Runner, Source, Status,
    TestOutcome, Ticket, Toolchain, Verdict, path,
};

impl Runner {
    /// Runs every RUN line, also those after one that fails. The verdict is lit's: the first line
    /// that does not succeed decides it.
    pub fn test(
        &self,
        source: &Source,
        script: &Script,
        host: &dyn Host,
        ticket: &Ticket,
    ) -> Result<TestOutcome, Cancelled> {
        let mut outcome = TestOutcome {
            verdict: Verdict::Unresolved,
            condition: None,
            unsupported_by: None,
            problem: None,
            runs: Vec::new(),
            dependencies: Vec::new(),
            is_repeatable: self.toolchain().llc().is_lasting(),
        };
        let (commands, lists): (Vec<Text>, Vec<List>) =
            match self.prepare(source, script, &mut outcome) {
                Ok(Some(lines)) => lines.into_iter().unzip(),
                Ok(None) => {
                    return Ok(TestOutcome {
                        verdict: Verdict::Unsupported,
                        ..outcome
                    });
                }
                Err(problem) => {
                    return Ok(TestOutcome {
                        problem: Some(problem),
                        is_repeatable: false,
                        ..outcome
                    });
                }
            };
        let work = Work {
            context: Context {
                runner: self,
                source,
                host,
                kept: &AtomicU64::new(0),
            },
            groups: groups::independent(self, &lists),
            commands: &commands,
            lists: &lists,
            ticket,
            next_group: AtomicUsize::new(0),
            threads: AtomicUsize::new(1),
            done: Mutex::default(),
        };
        thread::scope(|scope| work.drain(scope));
        if ticket.is_cancelled() {
            return Err(Cancelled);
        }
        let (mut runs, usage) = work.done.into_inner();
        runs.sort_by_key(|run| run.index);
        outcome.verdict = match (
            runs.iter().find(|run| !run.passed()).map(|run| &run.result),
            &outcome.condition,
        ) {
            (Some(Err(_)), _) => Verdict::Unresolved,
            (Some(Ok(_)), None) => Verdict::Fail,
            (Some(Ok(_)), Some(_)) => Verdict::Xfail,
            (None, None) => Verdict::Pass,
            (None, Some(_)) => Verdict::Xpass,
        };
        outcome.is_repeatable &= !usage.is_untracked && runs.iter().all(|run| run.result.is_ok());
        outcome.runs = runs;
        outcome.dependencies.extend(usage.dependencies);
        outcome.is_repeatable &= !outcome.may_be_accident();
        Ok(outcome)
    }

    /// Runs one command line in lit's syntax, such as `llc -mtriple=amdgcn < %s`, in a scratch directory of its own.
    ///
    /// `run` is the RUN line that it stands for: that line's definitions apply, and a problem points there.
    /// The output is what no pipe or redirection took. The status is that of the command that failed the line.
    pub fn command(
        &self,
        source: &Source,
        script: &Script,
        command: &str,
        run: Option<RunIndex>,
        host: &dyn Host,
        ticket: &Ticket,
    ) -> Result<Output, Problem> {
        let range = run
            .and_then(|index| script.run(index))
            .map(|run| run.range.clone());
        let at = range.as_ref().map_or(usize::MAX, |range| range.start);
        let text = Text::standing_for(command, range.unwrap_or_default());
        let conditional = command.contains("%if ").then(|| text.range());
        let surroundings = self.surroundings(source, conditional)?;
        let list = parse_shell(&surroundings.expand(source, script, &text, at)?)?;

        let mut transcript = Transcript {
            run,
            ..Transcript::default()
        };
        let passed = Shell::new(Context {
            runner: self,
            source,
            host,
            kept: &AtomicU64::new(0),
        })
        .run(&list, &mut transcript, ticket)?;
        let Transcript {
            stages,
            pipeline,
            stdout,
            stderr,
            ..
        } = transcript;
        let failed = stages
            .iter()
            .find(|stage| stage.pipeline == pipeline && !stage.passed)
            .filter(|_| !passed);
        let status = failed.map_or(Status::SUCCESS, |stage| {
            if stage.negated {
                Status::Exited(1)
            } else {
                stage.output.status
            }
        });
        let time = stages.iter().map(|stage| stage.output.time).sum();
        Ok(Output {
            time,
            ..Output::new(status, join(stdout), join(stderr))
        })
    }

    /// `condition` is the first place that needs the compiler's features. Without one, they may not be asked for.
    fn surroundings(
        &self,
        source: &Source,
        condition: Option<Range<usize>>,
    ) -> Result<Surroundings<'_>, Problem> {
        let toolchain = self.toolchain();
        let (configuration, files) = Configuration::of(
            Path::new(path::parent(source.path())),
            toolchain.llc().identity(),
            &|| Some(&toolchain.description().ok()?.features),
        );
        let (mut features, mut dependencies) = (configuration.features.clone(), vec![files]);
        if condition.is_some() || configuration.asked_features {
            let description = (toolchain.description())
                .map_err(|error| RunError::from(error).at(&condition.unwrap_or_default()))?;
            features.extend(description.features.iter().cloned());
            dependencies.extend(description.configuration.clone());
        }
        Ok(Surroundings {
            toolchain,
            configuration,
            features,
            dependencies,
        })
    }

    /// Each RUN line after substitution and as parsed; `None` if the test is unsupported.
    fn prepare(
        &self,
        source: &Source,
        script: &Script,
        outcome: &mut TestOutcome,
    ) -> Result<Option<Vec<(Text, List)>>, Problem> {
        let conditions = script
            .requires()
            .iter()
            .chain(script.unsupported())
            .chain(script.xfail())
            .map(|condition| condition.range());
        let conditionals = script
            .runs()
            .iter()
            .filter(|run| run.text.contains("%if "))
            .map(|run| run.range.clone());
        let surroundings = self.surroundings(source, conditions.chain(conditionals).next())?;
        outcome.dependencies.clone_from(&surroundings.dependencies);
        outcome
            .unsupported_by
            .clone_from(&surroundings.configuration.unsupported_by);
        if outcome.unsupported_by.is_some() {
            return Ok(None);
        }
        match script
            .expectation(&surroundings.features)
            .map_err(Clone::clone)?
        {
            Expectation::Pass => {}
            Expectation::Fail(condition) => outcome.condition = Some(condition.clone()),
            Expectation::Requires(condition) | Expectation::Unsupported(condition) => {
                outcome.condition = Some(condition.clone());
                return Ok(None);
            }
        }
        let mut budget = limits::SCRIPT_BYTES;
        let lines = script.runs().iter().map(|run| {
            let text = surroundings.expand(source, script, &run.text, run.range.start)?;
            let limit = ErrorKind::Limit {
                what: "bytes of commands",
                limit: limits::SCRIPT_BYTES,
            };
            budget = budget
                .checked_sub(text.len())
                .ok_or_else(|| RunError::from(limit).at(&run.range))?;
            let list = parse_shell(&text)?;
            Ok((text, list))
        });
        lines.collect::<Result<_, Problem>>().map(Some)
    }
}

/// What lit knows about a test besides its text.
struct Surroundings<'a> {
    toolchain: &'a Toolchain,
    configuration: Arc<Configuration>,
    features: Features,
    dependencies: Vec<Dependency>,
}

impl Surroundings<'_> {
    fn expand(
        &self,
        source: &Source,
        script: &Script,
        command: &Text,
        at: usize,
    ) -> Result<Text, Problem> {
        let resolve = |path: &str| {
            std::fs::canonicalize(path).map_or_else(
                |_| path.to_owned(),
                |real| real.to_string_lossy().into_owned(),
            )
        };
        let paths = Paths {
            source: source.path(),
            temporary: path::TEMPORARY,
            resolve: &resolve,
            configured: &self.configuration.substitutions,
            release: &|| Release::of(self.toolchain.version().ok().map(|version| version.major)),
        };
        Ok(script.expand(command, at, &self.features, &paths)?)
    }
}

/// The RUN lines of a test, handed out group by group.
struct Work<'a> {
    context: Context<'a>,
    commands: &'a [Text],
    lists: &'a [List],
    groups: Vec<Vec<usize>>,
    ticket: &'a Ticket,
    next_group: AtomicUsize,
    threads: AtomicUsize,
    done: Mutex<(Vec<RunOutcome>, Usage)>,
}

impl Work<'_> {
    /// Runs groups until none is left. Another thread joins in whenever there is both a group and a slot for it.
    fn drain<'scope>(&'scope self, scope: &'scope Scope<'scope, '_>) {
        let runner = self.context.runner;
        loop {
            let index = self.next_group.fetch_add(1, Ordering::Relaxed);
            let Some(group) = self.groups.get(index) else {
                return;
            };
            if index + 1 < self.groups.len()
                && runner.idle_slots(self.ticket.priority()) > 1
                && self.threads.fetch_add(1, Ordering::Relaxed) < runner.slots()
            {
                // If no thread can be had, this one gets to the rest.
                let _ = thread::Builder::new()
                    .stack_size(8 << 20)
                    .spawn_scoped(scope, move || self.drain(scope));
            }
            self.run_group(group);
        }
    }

    fn run_group(&self, group: &[usize]) {
        let mut shell = Shell::new(self.context);
        for &line in group {
            let start = Instant::now();
            let index = RunIndex(line);
            let mut transcript = Transcript {
                run: Some(index),
                ..Transcript::default()
            };
            let result = shell.run(&self.lists[line], &mut transcript, self.ticket);
            let command = self.commands[line].to_string();
            self.done.lock().0.push(RunOutcome {
                index,
                command,
                stages: transcript.stages,
                result,
                time: start.elapsed(),
            });
        }
        let used = shell.files.usage.into_inner();
        let usage = &mut self.done.lock().1;
        usage.is_untracked |= used.is_untracked;
        used.dependencies
            .iter()
            .for_each(|dependency| usage.add(dependency));
    }
}
