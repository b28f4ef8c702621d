//! How much a caller wants some work, and whether it still does.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::RwLock;

/// Later ones are more urgent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Priority {
    Background,
    Foreground,
    /// For the function that the user is editing.
    Cursor,
}

/// Clones share their cancellation.
#[derive(Clone)]
pub struct Ticket {
    priority: Priority,
    cancellation: Arc<Cancellation>,
    on_wait: Option<Arc<Hook>>,
}

#[derive(Default)]
struct Cancellation {
    cancelled: AtomicBool,
    parent: Option<Arc<Cancellation>>,
}

type Hook = RwLock<Option<&'static (dyn Fn() + Sync)>>;

impl Ticket {
    pub fn new(priority: Priority) -> Ticket {
        Ticket {
            priority,
            cancellation: Arc::default(),
            on_wait: None,
        }
    }

    pub fn priority(&self) -> Priority {
        self.priority
    }

    /// A ticket of another priority that is cancelled with this one, and can also be cancelled alone.
    pub fn child(&self, priority: Priority) -> Ticket {
        let cancellation = Cancellation {
            parent: Some(self.cancellation.clone()),
            ..Cancellation::default()
        };
        Ticket {
            priority,
            cancellation: Arc::new(cancellation),
            on_wait: self.on_wait.clone(),
        }
    }

    pub fn cancel(&self) {
        self.cancellation.cancelled.store(true, Ordering::Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        std::iter::successors(Some(&*self.cancellation), |cancellation| {
            cancellation.parent.as_deref()
        })
        .any(|cancellation| cancellation.cancelled.load(Ordering::Relaxed))
    }

    /// Runs `work` with a copy of the ticket that calls `hook` before each wait for a tool.
    pub(crate) fn with_wait_hook<T>(
        &self,
        hook: &(dyn Fn() + Sync),
        work: impl FnOnce(&Ticket) -> T,
    ) -> T {
        struct Unhook(Arc<Hook>);
        impl Drop for Unhook {
            fn drop(&mut self) {
                *self.0.write() = None;
            }
        }
        // SAFETY: the reference is used only under the read lock, and `Unhook` takes it away under the
        // write lock before this function returns or unwinds.
        let hook =
            unsafe { std::mem::transmute::<&(dyn Fn() + Sync), &'static (dyn Fn() + Sync)>(hook) };
        let guard = Unhook(Arc::new(RwLock::new(Some(hook))));
        work(&Ticket {
            on_wait: Some(guard.0.clone()),
            ..self.clone()
        })
    }

    pub(crate) fn before_wait(&self) {
        if let Some(lock) = &self.on_wait
            && let Some(hook) = *lock.read()
        {
            hook();
        }
    }
}

impl std::fmt::Debug for Ticket {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Ticket")
            .field("priority", &self.priority)
            .field("cancelled", &self.is_cancelled())
            .finish()
    }
}
