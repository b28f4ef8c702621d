//! A suite's progress bar, and printing that keeps clear of it.

use std::time::Duration;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use wavecheck_engine::{Found, Suite, SuiteObserver, count, printable};

use crate::terminal;

pub struct Progress {
    bar: ProgressBar,
    tests: usize,
}

impl Progress {
    pub fn new(tests: &[Found]) -> Result<Progress> {
        let target = if tests.len() > 1 {
            ProgressDrawTarget::stderr()
        } else {
            ProgressDrawTarget::hidden()
        };
        let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} {elapsed}")?;
        let bar = ProgressBar::with_draw_target(Some(tests.len() as u64), target).with_style(style);
        Ok(Progress {
            bar,
            tests: tests.len(),
        })
    }

    pub fn print(&self, text: &str) {
        if !text.is_empty() {
            self.bar.suspend(|| terminal::print(text));
        }
    }

    /// To the standard error, for when the standard output is a patch or a report.
    pub fn print_aside(&self, text: &str) {
        self.bar.suspend(|| anstream::eprint!("{text}"));
    }

    pub fn print_bytes(&self, bytes: &[u8]) {
        self.bar.suspend(|| terminal::print_bytes(bytes));
    }

    /// How many tests there were, what came of them, and which compilers were used.
    pub fn print_closing_line(&self, suite: &Suite, tally: &str, time: Duration) {
        let (tests, time) = (count(self.tests, "test"), time.as_secs_f64());
        let with = match suite.compilers().as_slice() {
            [] => String::new(),
            compilers => format!(", with {}", printable(compilers.join(", ").as_bytes())),
        };
        terminal::print(&format!("{tests}: {tally} in {time:.2} s{with}\n"));
    }
}

impl SuiteObserver for Progress {
    fn advance(&self) {
        self.bar.inc(1);
        if self.bar.position() == self.tests as u64 {
            self.bar.finish_and_clear();
        }
    }

    fn warning(&self, message: &str) {
        self.bar.suspend(|| terminal::warning(message));
    }

    fn error(&self, message: &str) {
        self.bar.suspend(|| terminal::error(message));
    }
}
