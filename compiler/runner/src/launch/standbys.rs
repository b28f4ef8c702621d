//! The user's compiler, started ahead for the RUN lines of a test that is being edited.
//!
//! Loading `llc` takes longer than compiling one function, and can happen between keystrokes.

use std::time::{Duration, Instant};

use parking_lot::Mutex;
use wavecheck_process::Standby;

use crate::{Job, Key};

/// Each holds some tens of megabytes.
pub(super) const MOST: usize = 24;

/// A running program cannot be overwritten in place, as `cp` would do, so none is kept for long.
const KEPT_FOR: Duration = Duration::from_secs(20);

/// The least recently wanted comes first.
#[derive(Default)]
pub(crate) struct Standbys(Mutex<Vec<(Key, Instant, Standby)>>);

impl Standbys {
    pub(super) fn take(&self, job: &Job) -> Option<Standby> {
        let mut waiting = self.0.lock();
        let index = waiting
            .iter()
            .position(|(command, ..)| *command == command_of(job))?;
        Some(waiting.remove(index).2)
    }

    pub(super) fn put(&self, job: &Job, standby: Standby) {
        let mut waiting = self.0.lock();
        waiting.retain(|(command, ..)| *command != command_of(job));
        waiting.push((command_of(job), Instant::now(), standby));
        let excess = waiting.len().saturating_sub(MOST);
        waiting.drain(..excess);
    }

    pub(crate) fn end_unused(&self) {
        self.0
            .lock()
            .retain(|(_, wanted, _)| wanted.elapsed() < KEPT_FOR);
    }
}

/// All of a job but its input.
fn command_of(job: &Job) -> Key {
    Key::of(&(&job.tool, &job.args, &job.env, job.merge_stderr))
}
