//! Running a test's RUN lines with LLVM's tools, to see what goes into each compiler and FileCheck.

use std::{cell::RefCell, path::Path};

use anyhow::Result;
use bytes::Bytes;
use parking_lot::Mutex;
use wavecheck_filecheck::{MatchMemo, Options, command_line};
use wavecheck_incremental::{Incremental, Need};
use wavecheck_runner::{
    FileCheckCall, Host, Job, Output, Priority, Problem, RunError, Runner, Source, Status,
    TestOutcome, Ticket,
};
use wavecheck_script::RunIndex;
use wavecheck_testfile::{Language, TestFile};

use crate::suite::{Suite, Test};

/// All that decides one run of FileCheck.
#[derive(Clone)]
pub struct Call {
    /// The number of the RUN line, from 1.
    pub run: usize,
    /// The arguments, without the two files.
    pub flags: Vec<String>,
    pub checks: Bytes,
    pub input: Bytes,
}

pub struct Ran {
    pub file: TestFile,
    pub outcome: TestOutcome,
    pub calls: Vec<Call>,
}

/// Compiles all of a test the way that `wavecheck check` does, and so finds its outputs in the cache.
pub fn compile(
    runner: &Runner,
    file: &TestFile,
    job: &Job,
    ticket: &Ticket,
) -> Result<Output, RunError> {
    Ok(Incremental::default()
        .compile(runner, file, job, Need::Whole, ticket)?
        .output)
}

pub fn run(suite: &Suite, test: &Test) -> Result<Ran> {
    let file = TestFile::parse(test.read()?, Language::of_path(&test.path));
    let recorder = Recorder {
        suite,
        file: &file,
        memo: MatchMemo::default(),
        calls: Mutex::default(),
    };
    let ticket = Ticket::new(Priority::Foreground);
    let outcome = suite.runner.test(
        &Source::new(&test.path, file.text().clone()),
        file.script(),
        &recorder,
        &ticket,
    )?;
    let mut calls = recorder.calls.into_inner();
    calls.sort_by_key(|call| call.run);
    Ok(Ran {
        file,
        outcome,
        calls,
    })
}

struct Recorder<'a> {
    suite: &'a Suite,
    file: &'a TestFile,
    memo: MatchMemo,
    calls: Mutex<Vec<Call>>,
}

impl Host for Recorder<'_> {
    fn filecheck(&self, call: &FileCheckCall) -> Result<Output, Problem> {
        let files = RefCell::new(Vec::new());
        let read = |path: &Path| {
            call.read(&path.to_string_lossy())
                .inspect(|text| files.borrow_mut().push(text.clone()))
        };
        let major = Some(self.suite.version.major);
        let outcome = command_line(
            call.args,
            call.options.map(str::as_bytes),
            major,
            &read,
            &self.memo,
        );
        if let (Ok([checks, input]), Ok(options)) = (
            <[Bytes; 2]>::try_from(files.take()),
            Options::parse(call.args, None, major),
        ) {
            let names_file = |word: &&String| {
                let path = Some(Path::new(word));
                word.contains("-input-file")
                    || path == options.check_file.as_deref()
                    || path == options.input_file.as_deref()
            };
            let flags = call
                .args
                .iter()
                .filter(|word| !names_file(word))
                .cloned()
                .collect();
            self.calls.lock().push(Call {
                run: call.run.map_or(0, |run| run.0 + 1),
                flags,
                checks,
                input,
            });
        }
        Ok(Output::new(
            Status::Exited(outcome.exit_code),
            outcome.stdout,
            outcome.stderr,
        ))
    }

    fn compile(&self, _: Option<RunIndex>, job: &Job, ticket: &Ticket) -> Result<Output, RunError> {
        compile(&self.suite.runner, self.file, job, ticket)
    }
}
