//! How much a caller wants some work, and whether it still does.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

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
}

#[derive(Default)]
struct Cancellation {
    cancelled: AtomicBool,
    parent: Option<Arc<Cancellation>>,
    listeners: Mutex<Vec<Weak<dyn Listener>>>,
}

/// Is told of a cancellation, so that nobody has to poll for one.
pub(crate) trait Listener: Send + Sync {
    fn on_cancel(&self);
}

impl Ticket {
    pub fn new(priority: Priority) -> Ticket {
        Ticket {
            priority,
            cancellation: Arc::default(),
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
        }
    }

    pub fn cancel(&self) {
        self.cancellation.cancelled.store(true, Ordering::SeqCst);
        let listeners = std::mem::take(&mut *self.cancellation.listeners.lock());
        for listener in listeners.iter().filter_map(Weak::upgrade) {
            listener.on_cancel();
        }
    }

    pub fn is_cancelled(&self) -> bool {
        self.lineage()
            .any(|cancellation| cancellation.cancelled.load(Ordering::SeqCst))
    }

    /// Tells `listener` when this ticket or one of its parents is cancelled later.
    pub(crate) fn notify(&self, listener: &Weak<dyn Listener>) {
        for cancellation in self.lineage() {
            let mut listeners = cancellation.listeners.lock();
            if !listeners.iter().any(|known| known.ptr_eq(listener)) {
                listeners.push(listener.clone());
            }
        }
    }

    fn lineage(&self) -> impl Iterator<Item = &Cancellation> {
        std::iter::successors(Some(&*self.cancellation), |cancellation| {
            cancellation.parent.as_deref()
        })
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
