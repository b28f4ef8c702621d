//! What came of checking a test.

use std::sync::Arc;

use bytes::Bytes;
use wavecheck_filecheck::{Options, Report};
use wavecheck_runner::{RunOutcome, Stage, TestOutcome, Verdict};
use wavecheck_script::RunIndex;

use crate::Implied;

pub struct Checked {
    pub outcome: TestOutcome,
    /// In the order of the RUN lines.
    pub matchings: Vec<Matching>,
    /// For a file without RUN lines, what came of the one that it implies. That has no part in the verdict.
    pub implied: Option<(Implied, Arc<Checked>)>,
}

/// One FileCheck command that matched the test's own directives.
pub struct Matching {
    pub run: RunIndex,
    /// An index into the run's stages.
    pub stage: usize,
    pub options: Options,
    pub input: Bytes,
    pub report: Report,
}

impl Checked {
    pub fn verdict(&self) -> Verdict {
        self.outcome.verdict
    }

    /// Whether the test's code gave any output: it does not while it has a syntax error.
    pub fn compiled(&self) -> bool {
        self.compiles()
            .any(|(_, stage)| stage.output.status.is_success())
    }

    /// Every `llc` and `opt` command that ran.
    pub fn compiles(&self) -> impl Iterator<Item = (&RunOutcome, &Stage)> {
        let ran = self.implied.as_ref().map_or(self, |(_, checked)| checked);
        let stages = ran
            .outcome
            .runs
            .iter()
            .flat_map(|run| run.stages.iter().map(move |stage| (run, stage)));
        stages.filter(|(_, stage)| stage.job.is_compiler())
    }
}
