//! Compares incremental outputs of one test with those of the compiler on the test's real text.

use std::path::Path;

use bstr::ByteSlice;
use fastrand::Rng;
use parking_lot::Mutex;
use wavecheck_incremental::{Compiled, Incremental, Need, Route, WholeReason, function_bodies};
use wavecheck_runner::{
    Cancelled, FileCheckCall, Host, Job, Output, Priority, Problem, RunError, Runner, Source,
    Ticket,
};
use wavecheck_script::RunIndex;
use wavecheck_testfile::{Item, Language, TestFile};

use super::edits;
use crate::difference::{Difference, without_node_addresses};
use crate::figure::Case;

/// How often to draw an edit before concluding that none applies.
const ATTEMPTS: usize = 10;

#[derive(Default)]
pub struct Tally {
    /// One for each command, on the test as it is.
    pub commands: Vec<Case>,
    /// One for each function and llc command that was compiled as a slice.
    pub functions: Vec<Case>,
    pub edits: Vec<Case>,
    pub spliced_edits: usize,
    /// For each function and llc command that succeeds, why an edit to it compiles the test whole, if it does.
    pub routes: Vec<Option<WholeReason>>,
    /// Commands and edits for which the compiler gave no output to compare with.
    pub skipped: usize,
}

/// A compiler job that reads the test itself, and what its RUN line needs.
pub type Command = (Job, Need);

pub fn commands(runner: &Runner, path: &Path, file: &TestFile) -> Result<Vec<Command>, Cancelled> {
    struct Recorder(Mutex<Vec<(Option<RunIndex>, Job)>>);
    impl Host for Recorder {
        fn filecheck(&self, _: &FileCheckCall) -> Result<Output, Problem> {
            Ok(Output::default())
        }

        fn compile(
            &self,
            run: Option<RunIndex>,
            job: &Job,
            _: &Ticket,
        ) -> Result<Output, RunError> {
            self.0.lock().push((run, job.clone()));
            Ok(Output::default())
        }
    }
    let recorder = Recorder(Mutex::default());
    runner.test(
        &Source::new(path, file.text().clone()),
        file.script(),
        &recorder,
        &ticket(),
    )?;
    let mut jobs = recorder.0.into_inner();
    // RUN lines run in parallel, and a seed must always lead to the same edits.
    jobs.sort_by_key(|(run, _)| *run);
    let need = |run: Option<RunIndex>| Some(Need::of_run(file, file.script().run(run?)?));
    Ok((jobs.into_iter().filter(|(_, job)| job.source().is_some()))
        .map(|(run, job)| (job, need(run).unwrap_or(Need::Whole)))
        .collect())
}

fn ticket() -> Ticket {
    Ticket::new(Priority::Foreground)
}

/// One command on one test, with the memory that an editor would keep for it.
pub struct Trial<'a> {
    pub runner: &'a Runner,
    pub name: &'a str,
    pub command: &'a Command,
    pub incremental: Incremental,
    pub tally: &'a mut Tally,
}

impl Trial<'_> {
    pub fn run(mut self, file: &TestFile, edits: usize, rng: &mut Rng) -> Result<(), RunError> {
        let Some(expected) = self.expected(file)? else {
            return Ok(());
        };
        let (_, case) = self.check("as it is", file, Need::Whole, &expected)?;
        self.tally.commands.push(case);
        if expected.status.is_success() && self.command.0.tool == "llc" {
            self.touch_each_function(file, &expected)?;
            // Back to the test as it is, or the first edit would seem to change every function.
            self.incremental = Incremental::default();
            (self.incremental).compile(
                self.runner,
                file,
                &self.job(file),
                Need::Whole,
                &ticket(),
            )?;
            self.edit_at_random(file, edits, rng)?;
        }
        Ok(())
    }

    fn job(&self, file: &TestFile) -> Job {
        self.command.0.with_source(file.text().clone())
    }

    /// The embedded compiler lacks other targets, and an edit can send any compiler into an endless loop.
    fn expected(&mut self, file: &TestFile) -> Result<Option<Output>, RunError> {
        match self.runner.run(&self.job(file), &ticket()) {
            Ok(output) => Ok(Some(output)),
            Err(error @ (RunError::ToolChanged { .. } | RunError::Io { .. })) => Err(error),
            Err(_) => {
                self.tally.skipped += 1;
                Ok(None)
            }
        }
    }

    fn check(
        &self,
        what: &str,
        file: &TestFile,
        need: Need,
        expected: &Output,
    ) -> Result<(Route, Case), RunError> {
        let job = self.job(file);
        let compiled = self
            .incremental
            .compile(self.runner, file, &job, need, &ticket())?;
        let guard = (!self.incremental.run_guards(self.runner, &ticket())?)
            .then(|| "the unedited slice differs from the whole output".to_owned());
        let case = difference(&compiled, expected)
            .or(guard)
            .map_or(Ok(()), |difference| {
                Err(format!(
                    "{}, {what}: {difference} ({} {})",
                    self.name,
                    job.tool,
                    job.args.join(" ")
                ))
            });
        Ok((compiled.route, case))
    }

    /// An extra space makes a function new to the slicer, and leaves the expected output as it is.
    fn touch_each_function(&mut self, file: &TestFile, expected: &Output) -> Result<(), RunError> {
        let count = file.functions().count();
        let mut file = file.clone();
        for index in 0..count {
            let function = file
                .functions()
                .nth(index)
                .expect("a space removes no function");
            let what = format!("touching {}", function.name().as_bstr());
            file = file.edited(edits::touch(&file, function).into());
            match self.check(&what, &file, Need::FunctionBodies, expected)? {
                (Route::Whole(WholeReason::EveryFunction), _) => {
                    self.tally.routes.push(Some(WholeReason::EveryFunction))
                }
                // Any other cause is taken to hold for the rest too, as each further try would compile everything.
                (Route::Whole(reason), _) => {
                    self.tally.routes.extend(vec![Some(reason); count - index]);
                    break;
                }
                (_, case) => {
                    self.tally.functions.push(case);
                    self.tally
                        .routes
                        .push((self.command.1 == Need::Whole).then_some(WholeReason::NeedsWhole));
                }
            }
        }
        Ok(())
    }

    /// Edits pile up as a user's would, but one that breaks the test is taken back.
    fn edit_at_random(
        &mut self,
        file: &TestFile,
        count: usize,
        rng: &mut Rng,
    ) -> Result<(), RunError> {
        let mut good = file.clone();
        for _ in 0..count {
            let Some((what, text)) = (0..ATTEMPTS).find_map(|_| edits::random(&good, rng)) else {
                break;
            };
            let edited = good.edited(text.into());
            // llc runs its passes on an empty function then, and many of them read uninitialized memory.
            if without_documents(&edited) > without_documents(&good) {
                self.tally.skipped += 1;
                continue;
            }
            let Some(expected) = self.expected(&edited)? else {
                continue;
            };
            let (route, case) = self.check(&what, &edited, Need::FunctionBodies, &expected)?;
            self.tally.edits.push(case);
            self.tally.spliced_edits += usize::from(!matches!(route, Route::Whole(_)));
            if expected.status.is_success() {
                good = edited;
            }
        }
        Ok(())
    }
}

/// How many functions of a MIR test's module have no MIR of their own.
fn without_documents(file: &TestFile) -> usize {
    let (defined, documents): (Vec<&Item>, Vec<&Item>) =
        file.functions().partition(|function| function.is_ir());
    let is_bare = |function: &&&Item| documents.iter().all(|it| it.name() != function.name());
    match file.language() {
        Language::Mir => defined.iter().filter(is_bare).count(),
        _ => 0,
    }
}

fn difference(compiled: &Compiled, expected: &Output) -> Option<String> {
    let actual = &compiled.output;
    if actual.status != expected.status {
        let message = actual
            .stderr
            .lines()
            .chain(expected.stderr.lines())
            .next()
            .unwrap_or_default();
        return Some(format!(
            "{} for {} ({})",
            actual.status,
            expected.status,
            message.as_bstr()
        ));
    }
    // Its stack trace differs from one run to the next.
    if expected.stderr.contains_str("Stack dump:") || expected.stdout.contains_str("Stack dump:") {
        return None;
    }
    let (stdout, expected_stdout): (&[u8], &[u8]) = match compiled.is_spliced() {
        true if !expected.status.is_success() => (b"", b""),
        true => (
            function_bodies(&actual.stdout),
            function_bodies(&expected.stdout),
        ),
        false => (&actual.stdout, &expected.stdout),
    };
    first_difference(&actual.stderr, &expected.stderr)
        .or_else(|| first_difference(stdout, expected_stdout))
        .or_else(|| (actual.files != expected.files).then(|| "the files differ".to_owned()))
}

fn first_difference(actual: &[u8], expected: &[u8]) -> Option<String> {
    let [actual, expected] = [actual, expected].map(without_node_addresses);
    Difference::between(&actual, &expected).map(|difference| difference.to_string())
}
