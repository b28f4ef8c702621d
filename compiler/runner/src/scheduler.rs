//! Decides which jobs run: no more than there are slots, the most urgent first, and identical ones once.
//!
//! A job runs on the thread of the first caller that asks for it. A more urgent job starts at once
//! even when all slots are taken, and the least urgent one then pauses.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use wavecheck_llvm::Control;

use crate::{Key, Output, Priority, RunError, Ticket};

/// A ticket does not know who waits on it, so waiters look this often for a cancellation.
const PATIENCE: Duration = Duration::from_millis(5);

type JobResult = Result<Output, RunError>;

pub(crate) struct Scheduler {
    slots: usize,
    /// In order of arrival.
    flights: Mutex<Vec<Flight>>,
    changed: Condvar,
}

struct Flight {
    key: Key,
    tickets: Vec<Ticket>,
    is_running: bool,
    result: Arc<OnceLock<JobResult>>,
}

impl Flight {
    fn is_joinable(&self) -> bool {
        self.result.get().is_none() && self.priority().is_some()
    }

    /// That of its most urgent caller. `None`, which is below all others, if nobody wants it any more.
    fn priority(&self) -> Option<Priority> {
        self.tickets
            .iter()
            .filter(|ticket| !ticket.is_cancelled())
            .map(Ticket::priority)
            .max()
    }
}

/// A job's place with the scheduler, given up when dropped.
pub(crate) struct Slot<'a> {
    scheduler: &'a Scheduler,
    result: Arc<OnceLock<JobResult>>,
}

impl Scheduler {
    pub(crate) fn new(slots: usize) -> Scheduler {
        Scheduler {
            slots: slots.max(1),
            flights: Mutex::default(),
            changed: Condvar::new(),
        }
    }

    pub(crate) fn slots(&self) -> usize {
        self.slots
    }

    /// How many more jobs of this priority would start at once.
    pub(crate) fn idle_slots(&self, priority: Priority) -> usize {
        let busy = self
            .flights
            .lock()
            .iter()
            .filter(|flight| flight.priority() >= Some(priority))
            .count();
        self.slots.saturating_sub(busy)
    }

    /// Gives the result of the job named `key`: from `work`, or from another caller's if that is under way.
    pub(crate) fn run(
        &self,
        key: Key,
        ticket: &Ticket,
        work: impl FnOnce(&Slot) -> JobResult,
    ) -> JobResult {
        let mut flights = self.flights.lock();
        while let Some(flight) = flights
            .iter_mut()
            .find(|flight| flight.key == key && flight.is_joinable())
        {
            flight.tickets.push(ticket.clone());
            let result = flight.result.clone();
            while result.get().is_none() && !ticket.is_cancelled() {
                self.changed.wait_for(&mut flights, PATIENCE);
            }
            match result.get() {
                _ if ticket.is_cancelled() => return Err(RunError::Cancelled),
                // The caller that ran it panicked, or gave up just as this one arrived.
                None | Some(Err(RunError::Cancelled)) => {}
                Some(result) => return result.clone(),
            }
        }
        let result = Arc::new(OnceLock::new());
        flights.push(Flight {
            key,
            tickets: vec![ticket.clone()],
            is_running: false,
            result: result.clone(),
        });
        drop(flights);

        let slot = Slot {
            scheduler: self,
            result,
        };
        let result = slot.wait().and_then(|()| work(&slot));
        slot.result.get_or_init(|| result.clone());
        result
    }

    /// Whether the flight at `index` is among the `slots` that should be running.
    fn deserves_slot(&self, flights: &[Flight], index: usize) -> bool {
        let rank = |index: usize| {
            (
                flights[index].priority(),
                flights[index].is_running,
                std::cmp::Reverse(index),
            )
        };
        let own = rank(index);
        (0..flights.len())
            .filter(|&other| rank(other) > own)
            .take(self.slots)
            .count()
            < self.slots
    }
}

impl Slot<'_> {
    fn index(&self, flights: &[Flight]) -> usize {
        let index = flights
            .iter()
            .position(|flight| Arc::ptr_eq(&flight.result, &self.result));
        index.expect("a flight stays listed until its slot is dropped")
    }

    pub(crate) fn priority(&self) -> Option<Priority> {
        let flights = self.scheduler.flights.lock();
        flights[self.index(&flights)].priority()
    }

    /// What the running job should do now.
    pub(crate) fn control(&self) -> Control {
        let mut flights = self.scheduler.flights.lock();
        let index = self.index(&flights);
        if flights[index].priority().is_none() {
            return Control::Cancel;
        }
        flights[index].is_running = self.scheduler.deserves_slot(&flights, index);
        if flights[index].is_running {
            Control::Run
        } else {
            Control::Pause
        }
    }

    /// Waits for the job's turn.
    fn wait(&self) -> Result<(), RunError> {
        let mut flights = self.scheduler.flights.lock();
        loop {
            let index = self.index(&flights);
            flights[index].priority().ok_or(RunError::Cancelled)?;
            if self.scheduler.deserves_slot(&flights, index) {
                flights[index].is_running = true;
                return Ok(());
            }
            self.scheduler.changed.wait_for(&mut flights, PATIENCE);
        }
    }
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        self.result.get_or_init(|| Err(RunError::Cancelled));
        self.scheduler
            .flights
            .lock()
            .retain(|flight| !Arc::ptr_eq(&flight.result, &self.result));
        self.scheduler.changed.notify_all();
    }
}
