//! What the user has edited since opening a test.

use std::collections::BTreeSet;
use std::sync::Arc;

use bstr::BString;
use parking_lot::Mutex;
use rustc_hash::FxHashSet;
use wavecheck_incremental::reached_functions;
use wavecheck_testfile::{Item, TestFile};

/// Clones share one history.
#[derive(Clone)]
pub(crate) struct History(Arc<Mutex<(TestFile, Edited)>>);

/// A function that is edited back stays here, as its checks must follow.
#[derive(Clone, Default)]
pub(super) struct Edited {
    /// The functions whose own code has differed at any save.
    pub functions: BTreeSet<BString>,
    /// Those whose output any edit may have changed.
    pub reached: BTreeSet<BString>,
    pub has_changed_runs: bool,
}

impl History {
    pub fn new(opened: TestFile) -> History {
        History::resume(opened, Edited::default())
    }

    pub(super) fn resume(file: TestFile, edited: Edited) -> History {
        History(Arc::new(Mutex::new((file, edited))))
    }

    /// Takes note of a version that is being saved, and returns all that was edited up to it.
    pub(super) fn record(&self, file: &TestFile) -> Edited {
        let (previous, edited) = &mut *self.0.lock();
        let known: FxHashSet<u128> = previous.checked_items().map(Item::fingerprint).collect();
        let changed = file
            .checked_items()
            .filter(|function| !known.contains(&function.fingerprint()));
        edited
            .functions
            .extend(changed.map(|function| function.name().into_owned().into()));
        edited.reached.extend(reached_functions(previous, file));
        edited.has_changed_runs |= file.script().run_lines() != previous.script().run_lines();
        *previous = file.clone();
        edited.clone()
    }
}
