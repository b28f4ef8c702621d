//! What came of running a test.

use std::fmt;
use std::ops::Range;
use std::path::PathBuf;
use std::time::Duration;

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use wavecheck_script::{Condition, RunIndex};

use crate::{Dependency, Job, Output, Problem};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Pass,
    Fail,
    Xfail,
    Xpass,
    Unsupported,
    /// The script is invalid, or a tool is missing, not allowed or over a limit.
    Unresolved,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Verdict::Pass => "pass",
            Verdict::Fail => "fail",
            Verdict::Xfail => "xfail",
            Verdict::Xpass => "xpass",
            Verdict::Unsupported => "unsupported",
            Verdict::Unresolved => "unresolved",
        }
    }

    /// Whether lit would exit with 1 because of it.
    pub fn is_failure(self) -> bool {
        matches!(self, Verdict::Fail | Verdict::Xpass | Verdict::Unresolved)
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

#[derive(Clone, Debug)]
pub struct TestOutcome {
    pub verdict: Verdict,
    /// The condition that makes the test unsupported or expected to fail.
    pub condition: Option<Condition>,
    /// The file of lit's configuration that makes the test unsupported, if one does.
    pub unsupported_by: Option<PathBuf>,
    /// Why no RUN line was run, when the verdict is unresolved.
    pub problem: Option<Problem>,
    /// One for each RUN line, in order; none if the test is unsupported or has a `problem`.
    pub runs: Vec<RunOutcome>,
    /// The files and tools that it used, apart from the test itself and `llc`.
    pub dependencies: Vec<Dependency>,
    /// The same text at the same path gets the same verdict for as long as the toolchain's identity
    /// and the `dependencies` stay the same.
    pub is_repeatable: bool,
}

impl TestOutcome {
    /// Whether a signal, a shortage or a rebuild may have had a part in it. Nothing of it should then be kept.
    pub fn may_be_accident(&self) -> bool {
        let problems = (self.runs.iter()).filter_map(|run| run.result.as_ref().err());
        let mut stages = self.runs.iter().flat_map(|run| &run.stages);
        (problems.chain(&self.problem)).any(|problem| problem.error.may_be_accident())
            // FileCheck and the builtins run in this process, and have no origin.
            || stages.any(|stage| stage.job.origin.test.is_some() && stage.output.may_be_accident())
    }
}

#[derive(Clone, Debug)]
pub struct RunOutcome {
    pub index: RunIndex,
    /// After all substitutions.
    pub command: String,
    /// The commands that ran, in order.
    pub stages: Vec<Stage>,
    /// Whether the line succeeded, or why that is unknown.
    pub result: Result<bool, Problem>,
    /// Waits included.
    pub time: Duration,
}

impl RunOutcome {
    pub fn passed(&self) -> bool {
        self.result == Ok(true)
    }

    /// The command that made the line fail: the first that failed in the last pipeline that ran.
    pub fn failed_stage(&self) -> Option<&Stage> {
        let last = self
            .stages
            .last()
            .filter(|_| self.result == Ok(false))?
            .pipeline;
        self.stages
            .iter()
            .find(|stage| stage.pipeline == last && !stage.passed)
    }
}

/// One command of a pipeline.
#[derive(Clone, Debug)]
pub struct Stage {
    /// The command in the test, with its `not` and its redirections.
    pub range: Range<usize>,
    /// Which of the line's pipelines it belongs to, from 0.
    pub pipeline: usize,
    /// The tool, its arguments and its input.
    pub job: Job,
    /// What the tool itself gave, wherever that was redirected to.
    pub output: Output,
    /// A `not` stands before it.
    pub negated: bool,
    /// Whether it counts as a success, after any `not`.
    pub passed: bool,
    /// What it sent down the pipe or, at the end of a pipeline, to the terminal.
    pub piped: Bytes,
}
