//! Works through many tests on disk at once.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use wavecheck_check::{Compiler, Test, map_in_parallel};
use wavecheck_insight::{Explanation, Question};
use wavecheck_runner::{Priority, Ticket};

use crate::diff::Earlier;
use crate::disk::{self, Modified};
use crate::error::guarded;
use crate::explain;
use crate::urgency::{LastFailures, Urgency};
use crate::watch::Inputs;
use crate::{
    Engine, Error, Found, Judgement, Linted, Result, RunsEdit, RunsOutcome, Update, UpdateOptions,
    check, lint, runs, slow, update,
};

/// Hears of a suite's progress, from any thread.
pub trait SuiteObserver: Sync {
    /// One more test is done.
    fn advance(&self);
    /// Each warning and each error comes once, however many tests it applies to.
    fn warning(&self, message: &str);
    fn error(&self, message: &str);
}

pub struct CheckOptions {
    /// Sum up the failing checks of generated tests as [`Judgement::stale`].
    pub finds_stale: bool,
    /// After this many, the remaining tests end as [`Error::Outdated`].
    pub most_failures: Option<NonZeroUsize>,
}

/// Each method gives every result to its `report` as soon as it is there, and returns what that returns, in the order
/// of the tests.
pub struct Suite<'a> {
    engine: &'a Engine,
    tests: &'a [Found],
    observer: &'a dyn SuiteObserver,
    inputs: Mutex<Inputs>,
    ticket: Ticket,
    told: Mutex<HashSet<String>>,
}

impl<'a> Suite<'a> {
    /// Fails at once, and not for each test, if there is no compiler.
    pub fn new(
        engine: &'a Engine,
        tests: &'a [Found],
        observer: &'a dyn SuiteObserver,
    ) -> Result<Suite<'a>> {
        if let Some(first) = tests.first() {
            engine.compiler(&first.path)?;
        }
        Ok(Suite {
            engine,
            tests,
            observer,
            inputs: Mutex::default(),
            ticket: Ticket::new(Priority::Foreground),
            told: Mutex::default(),
        })
    }

    /// The labels of the compilers that have been used.
    pub fn compilers(&self) -> Vec<String> {
        let inputs = self.inputs.lock();
        inputs.compilers.iter().map(Compiler::label).collect()
    }

    /// For a [`Watch`](crate::Watch).
    pub fn into_inputs(self) -> Inputs {
        self.inputs.into_inner()
    }

    /// Begins with the tests that failed last time, and then those that are changed in git.
    pub fn check<R: Send>(
        &self,
        options: &CheckOptions,
        report: impl Fn(&Test, Judgement, Duration) -> R + Sync,
    ) -> Vec<Result<R>> {
        let (last, failures) = (LastFailures::new(self.engine.cache()), AtomicUsize::new(0));
        let most = options.most_failures.map_or(usize::MAX, usize::from);
        let urgencies = match self.tests.len() > self.engine.jobs() {
            true => last.urgencies(self.tests),
            false => Vec::new(),
        };
        self.run_by(&urgencies, |found, test, ticket| {
            let start = Instant::now();
            let mut judgement = check::judge_with(test, options.finds_stale, ticket)?;
            let has_failed = judgement.verdict.is_failure();
            last.record(&found.path, has_failed);
            let dependencies = std::mem::take(&mut judgement.dependencies);
            self.inputs.lock().dependencies.extend(dependencies);
            match has_failed.then(|| failures.fetch_add(1, Ordering::Relaxed) + 1) {
                Some(number) if number > most => return Err(Error::Outdated),
                Some(number) if number == most => self.ticket.cancel(),
                _ => {}
            }
            Ok(report(test, judgement, start.elapsed()))
        })
    }

    /// Compares with the compiler that `baseline` names, or else with the saved baseline. Fails at once without it.
    pub fn explain<R: Send>(
        &self,
        baseline: Option<&Path>,
        question: &Question,
        report: impl Fn(&Test, Vec<Explanation>) -> R + Sync,
    ) -> Result<Vec<Result<R>>> {
        let baseline = self.engine.baseline(baseline)?;
        baseline.runner().toolchain().version()?;
        let results = self.run(|found, test, ticket| {
            let explanations = explain::explain(test, found.is_named, &baseline, question, ticket)?;
            Ok(report(test, explanations))
        });
        self.inputs.lock().compilers.push(baseline);
        Ok(results)
    }

    /// `report` gets the test as it is on disk, to which all places refer, and its text from before.
    pub fn update<R: Send>(
        &self,
        options: &UpdateOptions,
        writes: bool,
        report: impl Fn(&Test, &[u8], Update) -> R + Sync,
    ) -> Vec<Result<R>> {
        self.run(|found, test, ticket| {
            let mut update = update::update(test, found.is_named, options, ticket)?;
            let Some(text) = update.text.clone().filter(|_| writes) else {
                return Ok(report(test, test.text(), update));
            };
            disk::replace(test.path(), test.text(), &text, Modified::Now)?;
            update.follow_edits();
            Ok(report(&test.edited(text), test.text(), update))
        })
    }

    pub fn edit_runs<R: Send>(
        &self,
        edit: &RunsEdit,
        writes: bool,
        report: impl Fn(&Test, RunsOutcome) -> R + Sync,
    ) -> Vec<Result<R>> {
        self.run(|_, test, ticket| {
            let outcome = runs::edit(test, edit, ticket)?;
            if let (RunsOutcome::Changed(text), true) = (&outcome, writes) {
                disk::replace(test.path(), test.text(), text, Modified::Now)?;
            }
            Ok(report(test, outcome))
        })
    }

    /// With `since`, a revision, only the lines that differ from it are reported and fixed.
    pub fn lint<R: Send>(
        &self,
        fix: bool,
        since: Option<&str>,
        report: impl Fn(Linted) -> R + Sync,
    ) -> Result<Vec<Result<R>>> {
        let selection = lint::selection(&self.engine.settings);
        let earlier = since
            .map(|revision| Earlier::of(self.tests, revision, self.engine.jobs()))
            .transpose()?;
        Ok(self.run(|_, test, ticket| {
            lint::lint(test, &selection, earlier.as_ref(), fix, ticket).map(&report)
        }))
    }

    fn run<R: Send>(
        &self,
        work: impl Fn(&Found, &Test, &Ticket) -> Result<R> + Sync,
    ) -> Vec<Result<R>> {
        self.run_by(&[], work)
    }

    /// `urgencies` has one for each test, or is empty.
    fn run_by<R: Send>(
        &self,
        urgencies: &[Urgency],
        work: impl Fn(&Found, &Test, &Ticket) -> Result<R> + Sync,
    ) -> Vec<Result<R>> {
        // A test's checks grow with its output, so its size tells well how long it takes.
        let mut order: Vec<usize> = (0..self.tests.len()).collect();
        order.sort_by_key(|&index| (urgencies.get(index), Reverse(self.tests[index].size)));
        let mut results = self.naming_slow_jobs(|| {
            map_in_parallel(&order, self.engine.jobs(), |&index| {
                let found = &self.tests[index];
                let result = guarded(found.path.display(), || {
                    if self.ticket.is_cancelled() {
                        return Err(Error::Outdated);
                    }
                    let test = self.engine.load(&found.path)?;
                    if !test.runner().toolchain().is_current() {
                        return Err(Error::because(
                            "the compiler was rebuilt during the run, so the remaining tests are left out; run again when the build has finished",
                        ));
                    }
                    let result = work(found, &test, &self.ticket);
                    self.note_compiler(&test);
                    result
                });
                if let Err(error @ Error::Because(_)) = &result
                    && self.told.lock().insert(error.to_string())
                {
                    self.observer.error(&error.to_string());
                }
                self.observer.advance();
                (index, result)
            })
        });
        results.sort_unstable_by_key(|(index, _)| *index);
        // A rebuild stops the tests after it. When a script turned to another build, there is no telling.
        let has_switched = |compiler: &Compiler| {
            let toolchain = compiler.runner().toolchain();
            toolchain.is_current() && !toolchain.probe_is_current()
        };
        if self.inputs.lock().compilers.iter().any(has_switched) {
            let error = Error::because(
                "`llc` is a script that turned to another build during the run; run again",
            );
            self.observer.error(&error.to_string());
            return results.iter().map(|_| Err(error.clone())).collect();
        }
        results.into_iter().map(|(_, result)| result).collect()
    }

    fn naming_slow_jobs<T>(&self, work: impl FnOnce() -> T) -> T {
        std::thread::scope(|scope| {
            let (_working, ended) = channel::<()>();
            let watch = move || {
                while ended.recv_timeout(slow::POLL) == Err(RecvTimeoutError::Timeout) {
                    slow::jobs(self.engine).for_each(|(_, message)| self.warn(message));
                }
            };
            // The work matters more than this, where threads are scarce.
            let _ = std::thread::Builder::new().spawn_scoped(scope, watch);
            work()
        })
    }

    fn note_compiler(&self, test: &Test) {
        let (directory, mut inputs) = (test.runner().toolchain().directory(), self.inputs.lock());
        if (inputs.compilers.iter()).all(|it| it.runner().toolchain().directory() != directory) {
            inputs.compilers.push(test.compiler().clone());
        }
        test.compiler()
            .foreign_notice()
            .into_iter()
            .for_each(|notice| self.warn(notice));
    }

    fn warn(&self, message: String) {
        if self.told.lock().insert(message.clone()) {
            self.observer.warning(&message);
        }
    }
}
