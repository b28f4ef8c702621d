//! What one document's checks remember, so that the work on an edit follows the size of the edit.

use std::{hash::Hash, sync::Arc};

use bytes::Bytes;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::{
    block::BlockResult,
    chunk::{self, Chunk, Summary},
    options::Rules,
};

/// The text being edited, and a candidate of the generator's.
const TEXTS: usize = 2;
/// More sets of options than a test has.
const RUNS: usize = 128;

/// What earlier checks of one document have worked out. It never changes a result.
#[derive(Default)]
pub struct Memo {
    /// Holding a text keeps its address from being reused, so the address identifies it.
    texts: Mutex<Vec<(Bytes, Arc<[Chunk]>)>>,
    runs: Mutex<Generations<Rules, Arc<Mutex<RunMemo>>>>,
}

/// What holds for one set of options.
#[derive(Default)]
pub(crate) struct RunMemo {
    pub summaries: Generations<u128, Arc<Summary>>,
    /// By the hashes of a block's directives and of its part of the input.
    pub blocks: Generations<(u128, u128), Arc<BlockResult>>,
}

impl Memo {
    pub(crate) fn chunks(&self, text: &Bytes) -> Arc<[Chunk]> {
        let mut texts = self.texts.lock();
        let known = texts
            .iter()
            .position(|(known, _)| std::ptr::eq(&known[..], &text[..]));
        let entry = match known {
            Some(index) => texts.remove(index),
            None => (text.clone(), chunk::split(text).into()),
        };
        texts.insert(0, entry);
        texts.truncate(TEXTS);
        texts[0].1.clone()
    }

    pub(crate) fn run(&self, rules: &Rules) -> Arc<Mutex<RunMemo>> {
        let mut runs = self.runs.lock();
        let run = runs.get(rules).unwrap_or_default();
        runs.insert(rules.clone(), run.clone(), 1);
        runs.age_beyond(RUNS);
        run
    }
}

/// A map that forgets what has not been used for two generations.
pub(crate) struct Generations<K, V> {
    young: FxHashMap<K, (V, usize)>,
    old: FxHashMap<K, (V, usize)>,
    young_weight: usize,
    /// The weight used since the last call of `finish_check`.
    used: usize,
}

impl<K, V> Default for Generations<K, V> {
    fn default() -> Self {
        Generations {
            young: FxHashMap::default(),
            old: FxHashMap::default(),
            young_weight: 0,
            used: 0,
        }
    }
}

impl<K: Hash + Eq, V: Clone> Generations<K, V> {
    pub fn get(&mut self, key: &K) -> Option<V> {
        if let Some((value, weight)) = self.young.get(key) {
            self.used += weight;
            return Some(value.clone());
        }
        let (key, (value, weight)) = self.old.remove_entry(key)?;
        self.insert(key, value.clone(), weight);
        Some(value)
    }

    pub fn insert(&mut self, key: K, value: V, weight: usize) {
        self.used += weight;
        self.young_weight += weight;
        if let Some((_, replaced)) = self.young.insert(key, (value, weight)) {
            self.young_weight -= replaced;
        }
    }

    /// Keeps room for a few checks like the last, as RUN lines may share their options.
    pub fn finish_check(&mut self) {
        let used = std::mem::take(&mut self.used);
        self.age_beyond(4 * used + 256);
    }

    fn age_beyond(&mut self, weight: usize) {
        if self.young_weight > weight {
            self.old = std::mem::take(&mut self.young);
            self.young_weight = 0;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_what_is_in_use_and_stays_bounded() {
        let mut map = Generations::default();
        map.insert(0, (), 10);
        for edit in 1..10_000 {
            assert!(map.get(&0).is_some());
            map.insert(edit, (), 10);
            map.finish_check();
            assert!(map.young.len() + map.old.len() < 100);
        }
    }
}
