//! Which functions the user has edited since opening a test.

use std::collections::BTreeSet;
use std::sync::Arc;

use bstr::BString;
use parking_lot::Mutex;
use rustc_hash::FxHashSet;
use wavecheck_generate::Generated;
use wavecheck_testfile::{Item, TestFile};

/// Clones share one history.
#[derive(Clone)]
pub struct EditHistory(Arc<Mutex<(TestFile, Edited)>>);

#[derive(Clone, Debug, Default)]
pub struct Edited {
    /// Those whose code has differed at any save. One that is edited back stays here, as its checks must follow.
    pub functions: BTreeSet<BString>,
    /// A RUN line or something outside the functions was edited, which may change any of them.
    affects_all: bool,
}

impl EditHistory {
    pub fn new(opened: TestFile) -> EditHistory {
        EditHistory(Arc::new(Mutex::new((opened, Edited::default()))))
    }

    /// Takes note of a version that is being saved, and returns all that was edited up to it.
    pub fn record(&self, file: &TestFile) -> Edited {
        let (previous, edited) = &mut *self.0.lock();
        let known: FxHashSet<u128> = previous.items().iter().map(Item::fingerprint).collect();
        let changed = file
            .items()
            .iter()
            .filter(|item| !known.contains(&item.fingerprint()));
        for item in changed {
            if item.is_function() {
                edited.functions.insert(item.name().into_owned().into());
            } else {
                // A new declaration or attribute group matters only to the functions that were edited to use it.
                edited.affects_all |= previous
                    .items()
                    .iter()
                    .any(|old| old.kind() == item.kind() && old.name() == item.name());
            }
        }
        let runs = |file: &TestFile| {
            file.script()
                .runs()
                .iter()
                .map(|run| run.defined.as_str().to_owned())
                .collect::<Vec<_>>()
        };
        edited.affects_all |= runs(previous) != runs(file);
        *previous = file.clone();
        edited.clone()
    }
}

impl Edited {
    /// The number of functions whose checks `generated` changes although no edit accounts for it.
    pub fn unexplained(&self, generated: &Generated) -> usize {
        let changed = generated
            .changes
            .iter()
            .filter(|change| change.stale.iter().any(|stale| !stale.old.is_empty()));
        let names = changed.filter_map(|change| change.function.as_ref());
        names
            .filter(|name| !self.affects_all && !self.functions.contains(*name))
            .count()
    }
}
