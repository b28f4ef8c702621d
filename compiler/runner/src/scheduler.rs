//! Decides which jobs run: no more than there are slots, the most urgent first, and identical ones once.
//!
//! A job runs on the thread of the first caller that asks for it. A more urgent job starts at once even when all
//! slots are taken, and the least urgent one then pauses. Of two that are equally urgent, one that has run for long
//! gives way, so a compiler that hangs holds up no other test.
//!
//! Slots are dealt out only when something changes. Until then a waiting thread sleeps and a running one takes no
//! lock but its own.

use std::cmp::Reverse;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock, Weak};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use wavecheck_process::Control;
use wavecheck_script::RunIndex;

use crate::ticket::Listener;
use crate::{Job, Key, Output, Priority, RunError, Ticket};

/// A job drops one level when it has run for this long, and another each time that its time doubles.
const LONG: Duration = Duration::from_secs(2);

type JobResult = Result<Output, RunError>;

/// A job that has started and not ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RunningJob {
    /// `None` for a job that no RUN line asked for.
    pub test: Option<PathBuf>,
    pub run: Option<RunIndex>,
    pub command: String,
    /// Not counting pauses.
    pub time: Duration,
}

pub(crate) struct Scheduler {
    slots: usize,
    /// In order of arrival.
    queue: Mutex<Vec<Entry>>,
}

struct Entry {
    key: Key,
    /// The first runs the job, and the others wait for its result.
    callers: Vec<(Ticket, Thread)>,
    /// That of its most urgent caller. `None`, which is below all others, if nobody wants it any more.
    priority: Option<Priority>,
    level: u32,
    is_running: bool,
    task: Arc<Task>,
}

struct Task {
    job: Job,
    clock: Mutex<Clock>,
    result: OnceLock<JobResult>,
}

/// What a job should do, and how long it has run.
struct Clock {
    control: Control,
    counted: Duration,
    since: Instant,
}

impl Clock {
    fn elapsed(&self) -> Duration {
        match self.control {
            Control::Run => self.counted + self.since.elapsed(),
            Control::Pause | Control::Cancel => self.counted,
        }
    }
}

impl Entry {
    fn update_priority(&mut self) {
        let wanted = (self.callers.iter()).filter(|(ticket, _)| !ticket.is_cancelled());
        self.priority = wanted.map(|(ticket, _)| ticket.priority()).max();
    }

    fn direct(&mut self, control: Control) {
        self.is_running = control == Control::Run;
        let mut clock = self.task.clock.lock();
        *clock = Clock {
            control,
            counted: clock.elapsed(),
            since: Instant::now(),
        };
        self.callers[0].1.unpark();
    }
}

/// A job's place with the scheduler, given up when dropped.
pub(crate) struct Slot<'a> {
    scheduler: &'a Scheduler,
    task: Arc<Task>,
    level: std::cell::Cell<u32>,
}

impl Scheduler {
    pub(crate) fn new(slots: usize) -> Arc<Scheduler> {
        Arc::new(Scheduler {
            slots: slots.max(1),
            queue: Mutex::default(),
        })
    }

    pub(crate) fn slots(&self) -> usize {
        self.slots
    }

    /// How many more jobs of this priority would start without pausing one that is as urgent.
    pub(crate) fn idle_slots(&self, priority: Priority) -> usize {
        let queue = self.queue.lock();
        let busy = (queue.iter()).filter(|entry| entry.priority >= Some(priority));
        self.slots.saturating_sub(busy.count())
    }

    pub(crate) fn running_for(&self, least: Duration) -> Vec<RunningJob> {
        let describe = |Entry { task, .. }: &Entry| {
            let time = task.clock.lock().elapsed();
            (time > least).then(|| RunningJob {
                test: task.job.origin.test.as_deref().map(PathBuf::from),
                run: task.job.origin.run,
                command: task.job.to_string(),
                time,
            })
        };
        self.queue.lock().iter().filter_map(describe).collect()
    }

    /// Gives the result of `job`: from `work`, or from another caller's if one with the same `key` is under way.
    pub(crate) fn run(
        self: &Arc<Scheduler>,
        key: Key,
        job: &Job,
        ticket: &Ticket,
        work: impl FnOnce(&Slot) -> JobResult,
    ) -> JobResult {
        ticket.notify(&(Arc::downgrade(self) as Weak<dyn Listener>));
        loop {
            let (task, is_first) = self.enter(key, job, ticket)?;
            if is_first {
                let slot = Slot {
                    scheduler: self,
                    task,
                    level: 0.into(),
                };
                let result = slot.wait().and_then(|()| work(&slot));
                return slot.task.result.get_or_init(|| result).clone();
            }
            while task.result.get().is_none() && !ticket.is_cancelled() {
                thread::park();
            }
            match task.result.get() {
                _ if ticket.is_cancelled() => return Err(RunError::Cancelled),
                // The caller that ran it panicked.
                None | Some(Err(RunError::Cancelled)) => {}
                Some(result) => return result.clone(),
            }
        }
    }

    /// Queues the job or joins one like it, and tells whether this caller is the one to run it.
    fn enter(&self, key: Key, job: &Job, ticket: &Ticket) -> Result<(Arc<Task>, bool), RunError> {
        let mut queue = self.queue.lock();
        if ticket.is_cancelled() {
            return Err(RunError::Cancelled);
        }
        let joinable = queue.iter().position(|entry| {
            entry.key == key && entry.priority.is_some() && entry.task.result.get().is_none()
        });
        if joinable.is_none() {
            queue.push(Entry {
                key,
                callers: Vec::new(),
                priority: None,
                level: 0,
                is_running: false,
                task: Arc::new(Task {
                    job: job.clone(),
                    clock: Mutex::new(Clock {
                        control: Control::Pause,
                        counted: Duration::ZERO,
                        since: Instant::now(),
                    }),
                    result: OnceLock::new(),
                }),
            });
        }
        let index = joinable.unwrap_or(queue.len() - 1);
        let entry = &mut queue[index];
        entry.callers.push((ticket.clone(), thread::current()));
        entry.priority = entry.priority.max(Some(ticket.priority()));
        let task = entry.task.clone();
        self.deal(&mut queue);
        Ok((task, joinable.is_none()))
    }

    /// Starts, pauses and resumes jobs so that those that rank highest run.
    fn deal(&self, queue: &mut [Entry]) {
        let mut ranked: Vec<_> = (queue.iter().enumerate())
            .filter_map(|(index, entry)| {
                Some((
                    Reverse(entry.priority?),
                    entry.level,
                    !entry.is_running,
                    index,
                ))
            })
            .collect();
        let mut running = self.slots.min(ranked.len());
        if running < ranked.len() {
            ranked.select_nth_unstable(running);
            // Urgent jobs that hang would keep all others waiting, so one that has run for less goes on beside them.
            let (chosen, others) = ranked.split_at_mut(running);
            let least = chosen.iter().map(|&(_, level, ..)| level).min();
            let spare = (0..others.len()).min_by_key(|&other| (others[other].1, others[other]));
            if let Some(spare) = spare.filter(|&spare| Some(others[spare].1) < least) {
                others.swap(0, spare);
                running += 1;
            }
        }
        for (place, &(.., index)) in ranked.iter().enumerate() {
            match (place < running, queue[index].is_running) {
                (true, false) => queue[index].direct(Control::Run),
                (false, true) => queue[index].direct(Control::Pause),
                _ => {}
            }
        }
    }
}

impl Listener for Scheduler {
    fn on_cancel(&self) {
        let mut queue = self.queue.lock();
        for entry in queue.iter_mut().filter(|entry| entry.priority.is_some()) {
            entry.update_priority();
            if entry.priority.is_none() {
                entry.direct(Control::Cancel);
            }
            for (_, thread) in (entry.callers.iter()).filter(|(ticket, _)| ticket.is_cancelled()) {
                thread.unpark();
            }
        }
        self.deal(&mut queue);
    }
}

impl Slot<'_> {
    fn index(&self, queue: &[Entry]) -> usize {
        let index = (queue.iter()).position(|entry| Arc::ptr_eq(&entry.task, &self.task));
        index.expect("a job stays queued until its slot is dropped")
    }

    pub(crate) fn priority(&self) -> Option<Priority> {
        let queue = self.scheduler.queue.lock();
        queue[self.index(&queue)].priority
    }

    /// How long the job has run, not counting pauses.
    pub(crate) fn elapsed(&self) -> Duration {
        self.task.clock.lock().elapsed()
    }

    /// What the job should do now.
    pub(crate) fn control(&self) -> Control {
        let periods = self.elapsed().as_secs() / LONG.as_secs();
        let level = periods.checked_ilog2().map_or(0, |doublings| doublings + 1);
        if self.level.replace(level) != level {
            let mut queue = self.scheduler.queue.lock();
            let index = self.index(&queue);
            queue[index].level = level;
            self.scheduler.deal(&mut queue);
        }
        self.task.clock.lock().control
    }

    /// Waits for the job's turn.
    fn wait(&self) -> Result<(), RunError> {
        loop {
            match self.control() {
                Control::Run => return Ok(()),
                Control::Pause => thread::park(),
                Control::Cancel => return Err(RunError::Cancelled),
            }
        }
    }
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        self.task.result.get_or_init(|| Err(RunError::Cancelled));
        let mut queue = self.scheduler.queue.lock();
        let index = self.index(&queue);
        for (_, thread) in &queue.remove(index).callers[1..] {
            thread.unpark();
        }
        self.scheduler.deal(&mut queue);
    }
}
