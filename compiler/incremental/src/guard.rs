//! Tests whether the compiler in use gives a function the same output in a slice as in the whole test.
//!
//! The known hazards cannot be all, as the user's compiler is new every hour. So the first time that a function is
//! sliced, its unedited slice is compiled too, and must reproduce its part of the earlier output.

use std::sync::Arc;

use bytes::Bytes;
use parking_lot::Mutex;
use rustc_hash::FxHashSet;
use wavecheck_runner::{Job, RunError, Runner, Ticket};

use crate::function_bodies;

/// A job on unedited functions, with the output that the whole compile gave them.
pub(crate) struct Guard {
    pub job: Job,
    pub bodies: Vec<u8>,
    pub messages: Bytes,
}

/// The guards of one command.
#[derive(Default)]
pub(crate) struct Guards(Mutex<State>);

#[derive(Default)]
struct State {
    /// The names of the functions that have had a guard.
    covered: FxHashSet<Vec<u8>>,
    pending: Vec<Arc<Guard>>,
    has_failed: bool,
}

impl Guards {
    pub fn covers(&self, function: &[u8]) -> bool {
        self.0.lock().covered.contains(function)
    }

    pub fn add(&self, functions: impl Iterator<Item = Vec<u8>>, guard: Guard) {
        let mut state = self.0.lock();
        state.covered.extend(functions);
        state.pending.push(Arc::new(guard));
    }

    pub fn has_pending(&self) -> bool {
        !self.0.lock().pending.is_empty()
    }

    pub fn has_failed(&self) -> bool {
        self.0.lock().has_failed
    }

    /// Runs the pending guards, and tells whether all of those held. One that is cancelled or
    /// killed stays pending.
    pub fn run(&self, runner: &Runner, ticket: &Ticket) -> Result<bool, RunError> {
        let pending = self.0.lock().pending.clone();
        for guard in pending {
            let output = runner.run(&guard.job, ticket)?;
            if output.may_be_accident() {
                continue;
            }
            let holds = output.status.is_success()
                && output.stderr == guard.messages
                && function_bodies(&output.stdout) == guard.bodies;
            let mut state = self.0.lock();
            if !holds {
                state.has_failed = true;
                state.pending.clear();
                return Ok(false);
            }
            state.pending.retain(|other| !Arc::ptr_eq(other, &guard));
        }
        Ok(true)
    }
}
