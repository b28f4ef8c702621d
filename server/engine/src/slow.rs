//! Names the jobs that may be hanging.

use std::path::PathBuf;
use std::time::Duration;

use wavecheck_check::name_runs;

use crate::Engine;

pub(crate) const POLL: Duration = Duration::from_secs(1);

/// A job is named once it has run for this long.
const SLOW: Duration = Duration::from_secs(5);

/// Each such job's test, and a message that stays the same while it runs.
pub(crate) fn jobs(engine: &Engine) -> impl Iterator<Item = (PathBuf, String)> {
    let running = engine
        .shared_runner()
        .map(|runner| runner.running_for(SLOW));
    running.into_iter().flatten().filter_map(|job| {
        let (test, line) = (job.test?, name_runs(&[job.run?]));
        let (seconds, command) = (SLOW.as_secs(), job.command);
        let message = format!(
            "{}: {line} is still running after {seconds} s: {command}",
            test.display()
        );
        Some((test, message))
    })
}
