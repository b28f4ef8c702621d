//! Remembers per-function work between regenerations of one document.

use std::{
    any::{Any, TypeId},
    sync::Arc,
};

use parking_lot::Mutex;
use wavecheck_memo::{Digest, Generations};

/// Results keyed by content. What two regenerations in a row did not use is forgotten.
#[derive(Default)]
pub struct Memo {
    /// Serves the self-check. Check the same document with it, and neither repeats the other's work.
    pub filecheck: wavecheck_filecheck::MatchMemo,
    results: Mutex<Generations<(TypeId, Digest), Erased>>,
}

type Erased = Arc<dyn Any + Send + Sync>;

impl Memo {
    /// The `T` remembered under `key`, or else that of `compute`. Each type has its own keys.
    pub(crate) fn get<T: Any + Send + Sync>(
        &self,
        key: Digest,
        compute: impl FnOnce() -> T,
    ) -> Arc<T> {
        let key = (TypeId::of::<T>(), key);
        let known = self.results.lock().get(&key);
        known
            .and_then(|value| value.downcast().ok())
            .unwrap_or_else(|| {
                let value = Arc::new(compute());
                self.results.lock().insert(key, value.clone());
                value
            })
    }

    /// Starts a regeneration.
    pub(crate) fn age(&self) {
        self.results.lock().age();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn holds_only_what_the_last_two_regenerations_used() {
        let memo = Memo::default();
        let mut edited = Vec::new();
        for edit in 0..1_000 {
            memo.age();
            assert_eq!(*memo.get(Digest::default(), || edit), 0);
            edited.push(Arc::downgrade(&memo.get(Digest::of(&edit), || edit)));
        }
        let held = edited.iter().filter_map(|result| Some(*result.upgrade()?));
        assert_eq!(held.collect::<Vec<_>>(), [998, 999]);
    }
}
