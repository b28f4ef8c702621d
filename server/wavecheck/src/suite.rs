//! Works through many tests at once, longest first, behind a progress bar.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use anyhow::{Result, anyhow};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use parking_lot::Mutex;
use wavecheck_check::{Test, Workspace, count, map_in_parallel, printable};

use crate::discover::Found;
use crate::terminal;

pub struct Suite<'a> {
    workspace: &'a Workspace,
    tests: &'a [Found],
    bar: ProgressBar,
    compilers: Mutex<Vec<String>>,
    notices: Mutex<HashSet<String>>,
}

impl<'a> Suite<'a> {
    /// Fails at once, and not for each test, if there is no compiler.
    pub fn new(workspace: &'a Workspace, tests: &'a [Found]) -> Result<Suite<'a>> {
        if let Some(first) = tests.first() {
            workspace.compiler(&first.path)?;
        }
        let target = if tests.len() > 1 {
            ProgressDrawTarget::stderr()
        } else {
            ProgressDrawTarget::hidden()
        };
        let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} {elapsed}")?;
        let bar = ProgressBar::with_draw_target(Some(tests.len() as u64), target).with_style(style);
        Ok(Suite {
            workspace,
            tests,
            bar,
            compilers: Mutex::default(),
            notices: Mutex::default(),
        })
    }

    /// Gives each test to `work`, and each result to `report` as soon as it is there. Returns what `report` returns,
    /// in the order of the tests.
    pub fn run<T, R: Send>(
        &self,
        work: impl Fn(&Found, &Test) -> Result<T> + Sync,
        report: impl Fn(&Found, Result<T>) -> R + Sync,
    ) -> Vec<R> {
        // A test's checks grow with its output, so its size tells well how long it takes.
        let mut order: Vec<usize> = (0..self.tests.len()).collect();
        order.sort_by_key(|&index| Reverse(self.tests[index].size));
        let mut results = map_in_parallel(&order, self.workspace.jobs(), |&index| {
            let found = &self.tests[index];
            let result = catch_unwind(AssertUnwindSafe(|| {
                let test = self.workspace.load(&found.path)?;
                let result = work(found, &test);
                self.note_compiler(&test);
                result
            }));
            let result = result.unwrap_or_else(|_| {
                Err(anyhow!(
                    "{}: wavecheck met a bug of its own; please report it with this test",
                    found.path.display()
                ))
            });
            self.bar.inc(1);
            (index, report(found, result))
        });
        self.bar.finish_and_clear();
        results.sort_unstable_by_key(|(index, _)| *index);
        results.into_iter().map(|(_, result)| result).collect()
    }

    /// Prints to the standard output, clear of the progress bar.
    pub fn print(&self, text: &str) {
        if !text.is_empty() {
            self.bar.suspend(|| terminal::print(text));
        }
    }

    /// The same to the standard error, for when the standard output is a patch or a report.
    pub fn print_aside(&self, text: &str) {
        self.bar.suspend(|| anstream::eprint!("{text}"));
    }

    pub fn print_bytes(&self, bytes: &[u8]) {
        self.bar.suspend(|| terminal::print_bytes(bytes));
    }

    pub fn error(&self, error: &anyhow::Error) {
        self.bar.suspend(|| terminal::error(&format!("{error:#}")));
    }

    /// How many tests there were, what came of them, and which compilers were used.
    pub fn print_closing_line(&self, tally: &str, time: Duration) {
        let (tests, time) = (count(self.tests.len(), "test"), time.as_secs_f64());
        let with = match self.compilers.lock().as_slice() {
            [] => String::new(),
            compilers => format!(", with {}", printable(compilers.join(", ").as_bytes())),
        };
        terminal::print(&format!("{tests}: {tally} in {time:.2} s{with}\n"));
    }

    fn note_compiler(&self, test: &Test) {
        let label = test.compiler().label();
        let mut compilers = self.compilers.lock();
        if !compilers.contains(&label) {
            compilers.push(label);
        }
        if let Some(notice) = test
            .compiler()
            .foreign_notice()
            .filter(|notice| self.notices.lock().insert(notice.clone()))
        {
            self.bar.suspend(|| terminal::warning(&notice));
        }
    }
}
