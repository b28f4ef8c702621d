//! Serves the runner: compiles incrementally, and runs FileCheck in this process.

use std::ops::Range;
use std::path::Path;

use parking_lot::Mutex;
use wavecheck_filecheck::{self as filecheck, Options, Report};
use wavecheck_incremental::Need;
use wavecheck_runner::{FileCheckCall, Host, Job, Output, Problem, RunError, Status, Ticket};
use wavecheck_script::{RedirectKind, RunIndex};

use crate::diagnose::yaml_bytes;
use crate::{Matching, Test};

#[derive(Clone, Copy)]
pub(crate) enum Purpose<'a> {
    /// A verdict. These RUN lines need all of their output, and the others are tried with less.
    Check(&'a [RunIndex]),
    Command(Need),
}

pub(crate) struct TestHost<'a> {
    test: &'a Test,
    purpose: Purpose<'a>,
    /// A comment makes `llc` fail. Checks can still be generated without it, but the verdict is lit's.
    must_see_comments: bool,
    matchings: Mutex<Vec<Matching>>,
}

impl<'a> TestHost<'a> {
    pub fn new(test: &'a Test, purpose: Purpose<'a>) -> TestHost<'a> {
        TestHost {
            test,
            purpose,
            must_see_comments: matches!(purpose, Purpose::Check(_))
                && yaml_bytes::first_rejected(test.file()).is_some(),
            matchings: Mutex::default(),
        }
    }

    pub fn into_matchings(self) -> Vec<Matching> {
        let mut matchings = self.matchings.into_inner();
        matchings.sort_by_key(|matching| (matching.run, matching.stage));
        matchings
    }

    /// The usual call: the test's own checks, and no RUN line reads FileCheck's messages. So none are printed.
    fn match_own_checks(&self, call: &FileCheckCall) -> Option<Matching> {
        let run = self.test.file().script().run(call.run?)?;
        let mut redirects = run
            .commands()
            .filter(|command| command.runs("FileCheck"))
            .flat_map(|command| &command.redirects);
        if redirects.any(|redirect| redirect.kind != RedirectKind::Stdin) {
            return None;
        }
        let major = self.test.compiler().major_version();
        let options = Options::parse(call.args, call.options.map(str::as_bytes), major)
            .ok()
            .filter(|options| !options.help)?;
        let read = |path: Option<&Path>| call.read(path.map_or(Some("-"), Path::to_str)?).ok();
        let text = self.test.text();
        read(options.check_file.as_deref())
            .filter(|checks| std::ptr::eq(&checks[..], &text[..]))?;
        let input = read(options.input_file.as_deref())?;
        let report = filecheck::check(&options, text, &input, self.test.filecheck_memo());
        Some(Matching {
            run: run.index,
            stage: call.stage,
            options,
            input,
            report,
        })
    }
}

impl Host for TestHost<'_> {
    fn filecheck(&self, call: &FileCheckCall) -> Result<Output, Problem> {
        let over_limit = |error: &filecheck::Error, range: Option<&Range<usize>>| Problem {
            error: RunError::PatternLimit(error.message.clone()),
            range: range.unwrap_or(call.range).clone(),
        };
        if let Some(matching) = self.match_own_checks(call) {
            if let Some(error) = matching.report.passed_limit() {
                return Err(over_limit(error, error.range.as_ref()));
            }
            let status = Status::Exited(matching.report.exit_code());
            self.matchings.lock().push(matching);
            return Ok(Output {
                status,
                ..Output::default()
            });
        }
        let read = |path: &Path| call.read(&path.to_string_lossy());
        let (options, major) = (
            call.options.map(str::as_bytes),
            self.test.compiler().major_version(),
        );
        let outcome =
            filecheck::command_line(call.args, options, major, &read, &Default::default());
        if let Some(error) = outcome.report.as_ref().and_then(Report::passed_limit) {
            return Err(over_limit(error, None));
        }
        Ok(Output::new(
            Status::Exited(outcome.exit_code),
            outcome.stdout,
            outcome.stderr,
        ))
    }

    fn compile(
        &self,
        run: Option<RunIndex>,
        job: &Job,
        ticket: &Ticket,
    ) -> Result<Output, RunError> {
        let (runner, file) = (self.test.runner(), self.test.file());
        if self.must_see_comments {
            return runner.run(job, ticket);
        }
        let need = match self.purpose {
            _ if !self.test.may_splice => Need::Whole,
            Purpose::Command(need) => need,
            Purpose::Check(whole) => (run.filter(|run| !whole.contains(run)))
                .and_then(|run| file.script().run(run))
                .map_or(Need::Whole, Need::at_first),
        };
        let compiled = (self.test.incremental()).compile(runner, file, job, need, ticket)?;
        if compiled.is_spliced() {
            self.test.provenance().note_splice();
        }
        Ok(compiled.output)
    }
}
