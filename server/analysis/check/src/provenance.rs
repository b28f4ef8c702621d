//! How a test's results came about, which decides how far they can be trusted.

use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use wavecheck_runner::{Output, Problem, RunError, TestOutcome};

use crate::describe_failure;

#[derive(Default)]
pub struct Provenance {
    is_spliced: AtomicBool,
    accident: Mutex<Option<Accident>>,
}

/// A failure that another try may not meet.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Accident {
    /// The tool was killed, replaced or could not start. Otherwise it crashed, which is more likely its own fault.
    pub is_interruption: bool,
    pub message: String,
}

impl Provenance {
    /// Whether any output was put together from slices.
    pub fn is_spliced(&self) -> bool {
        self.is_spliced.load(Ordering::Relaxed)
    }

    pub fn accident(&self) -> Option<Accident> {
        self.accident.lock().clone()
    }

    pub(crate) fn note_splice(&self) {
        self.is_spliced.store(true, Ordering::Relaxed);
    }

    pub(crate) fn note_outcome(&self, outcome: &TestOutcome) {
        let problems = outcome
            .runs
            .iter()
            .filter_map(|run| run.result.as_ref().err());
        let tools = outcome.runs.iter().filter_map(|run| run.failed_stage());
        let tools = tools.filter(|stage| stage.job.origin.test.is_some());
        (problems.chain(&outcome.problem).map(Err))
            .chain(tools.map(|stage| Ok(&stage.output)))
            .for_each(|result| self.note_failure(result));
    }

    pub(crate) fn note_failure(&self, result: Result<&Output, &Problem>) {
        let message = match result.map_err(|problem| &problem.error) {
            // Trying again at once would not bring the tool, and would double the wait for the limit.
            Err(
                RunError::MissingTool { .. } | RunError::TimeLimit { .. } | RunError::Cancelled,
            ) => return,
            Err(error) if error.may_be_accident() => error.to_string(),
            Ok(output) if output.may_be_accident() => {
                format!("the compiler crashed: {}", describe_failure(output))
            }
            _ => return,
        };
        let accident = Some(Accident {
            is_interruption: result.is_err(),
            message,
        });
        let mut known = self.accident.lock();
        *known = known.take().max(accident);
    }
}
