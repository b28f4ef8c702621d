//! Runs the engine's tasks on tokio's threads.

use std::time::{Duration, Instant};

use tokio::runtime::Handle;
use wavecheck_engine::{Clock, Task};

pub(crate) struct TokioClock(pub Handle);

impl Clock for TokioClock {
    fn now(&self) -> Instant {
        Instant::now()
    }

    fn after(&self, delay: Duration, task: Task) {
        if delay.is_zero() {
            self.0.spawn_blocking(task);
        } else {
            self.0.spawn(async move {
                tokio::time::sleep(delay).await;
                tokio::task::spawn_blocking(task);
            });
        }
    }
}
