//! Works through many tests on disk at once, longest first.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use wavecheck_check::{Test, map_in_parallel};
use wavecheck_runner::{Priority, Ticket, Toolchain};

use crate::disk::{self, Modified};
use crate::error::guarded;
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

/// Each method gives every result to its `report` as soon as it is there, and returns what that returns, in the order
/// of the tests.
pub struct Suite<'a> {
    engine: &'a Engine,
    tests: &'a [Found],
    observer: &'a dyn SuiteObserver,
    toolchains: Mutex<Vec<Toolchain>>,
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
            toolchains: Mutex::default(),
            told: Mutex::default(),
        })
    }

    /// The labels of the compilers that have been used.
    pub fn compilers(&self) -> Vec<String> {
        self.toolchains
            .lock()
            .iter()
            .map(Toolchain::to_string)
            .collect()
    }

    pub fn check<R: Send>(
        &self,
        report: impl Fn(&Test, Judgement, Duration) -> R + Sync,
    ) -> Vec<Result<R>> {
        self.run(|_, test, ticket| {
            let start = Instant::now();
            let judgement = check::judge(test, ticket)?;
            Ok(report(test, judgement, start.elapsed()))
        })
    }

    pub fn update<R: Send>(
        &self,
        options: &UpdateOptions,
        writes: bool,
        report: impl Fn(&Test, Update) -> R + Sync,
    ) -> Vec<Result<R>> {
        self.run(|found, test, ticket| {
            let update = update::update(test, found.is_named, options, ticket)?;
            if let Some(text) = update.text.as_ref().filter(|_| writes) {
                disk::replace(test.path(), test.text(), text, Modified::Now)?;
            }
            Ok(report(test, update))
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

    pub fn lint<R: Send>(&self, fix: bool, report: impl Fn(Linted) -> R + Sync) -> Vec<Result<R>> {
        let selection = lint::selection(&self.engine.settings);
        self.run(|_, test, ticket| lint::lint(test, &selection, fix, ticket).map(&report))
    }

    fn run<R: Send>(
        &self,
        work: impl Fn(&Found, &Test, &Ticket) -> Result<R> + Sync,
    ) -> Vec<Result<R>> {
        // A test's checks grow with its output, so its size tells well how long it takes.
        let mut order: Vec<usize> = (0..self.tests.len()).collect();
        order.sort_by_key(|&index| Reverse(self.tests[index].size));
        let mut results = self.naming_slow_jobs(|| {
            map_in_parallel(&order, self.engine.jobs(), |&index| {
                let found = &self.tests[index];
                let result = guarded(found.path.display(), || {
                    let test = self.engine.load(&found.path)?;
                    if !test.runner().toolchain().is_current() {
                        return Err(Error::because(
                            "the compiler was rebuilt during the run, so the remaining tests are left out; run again when the build has finished",
                        ));
                    }
                    let result = work(found, &test, &Ticket::new(Priority::Foreground));
                    self.note_compiler(&test);
                    result
                });
                if let Err(error) = &result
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
        let has_switched =
            |toolchain: &Toolchain| toolchain.is_current() && !toolchain.probe_is_current();
        if self.toolchains.lock().iter().any(has_switched) {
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
        let (toolchain, mut known) = (test.runner().toolchain(), self.toolchains.lock());
        if known
            .iter()
            .all(|known| known.directory() != toolchain.directory())
        {
            known.push(toolchain.clone());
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
