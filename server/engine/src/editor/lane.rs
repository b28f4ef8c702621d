//! Bounds how many tasks of one kind take a thread at once.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use super::{Clock, Task};

/// Clones share one queue.
#[derive(Clone)]
pub(super) struct Lane(Arc<Mutex<Queue>>);

struct Queue {
    free: usize,
    tasks: VecDeque<Task>,
}

impl Lane {
    pub fn new(width: usize) -> Lane {
        Lane(Arc::new(Mutex::new(Queue {
            free: width,
            tasks: VecDeque::new(),
        })))
    }

    /// The task must not panic.
    pub fn run(&self, clock: &dyn Clock, task: Task) {
        let mut queue = self.0.lock();
        queue.tasks.push_back(task);
        if let Some(free) = queue.free.checked_sub(1) {
            queue.free = free;
            let lane = self.clone();
            clock.after(
                Duration::ZERO,
                Box::new(move || std::iter::from_fn(|| lane.next()).for_each(|task| task())),
            );
        }
    }

    fn next(&self) -> Option<Task> {
        let mut queue = self.0.lock();
        let task = queue.tasks.pop_front();
        queue.free += usize::from(task.is_none());
        task
    }
}
