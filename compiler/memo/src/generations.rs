//! A map that stays bounded by dropping all that has not been used for a while.

use std::hash::Hash;

use rustc_hash::FxHashMap;

/// A map that forgets what has not been used for two generations.
pub struct Generations<K, V> {
    young: FxHashMap<K, (V, usize)>,
    old: FxHashMap<K, (V, usize)>,
    young_weight: usize,
    /// The weight used since the last call of `finish_round`.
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
    /// The value under `key`, which now counts as used in this generation.
    pub fn get(&mut self, key: &K) -> Option<V> {
        if let Some((value, weight)) = self.young.get(key) {
            self.used += weight;
            return Some(value.clone());
        }
        let (key, (value, weight)) = self.old.remove_entry(key)?;
        self.insert_weighted(key, value.clone(), weight);
        Some(value)
    }

    pub fn insert(&mut self, key: K, value: V) {
        self.insert_weighted(key, value, 1);
    }

    /// Starts a generation, and drops what the one that ends has not used.
    pub fn age(&mut self) {
        self.old = std::mem::take(&mut self.young);
        self.young_weight = 0;
    }

    pub fn insert_weighted(&mut self, key: K, value: V, weight: usize) {
        self.old.remove(&key);
        self.used += weight;
        self.young_weight += weight;
        if let Some((_, replaced)) = self.young.insert(key, (value, weight)) {
            self.young_weight -= replaced;
        }
    }

    /// Ends one round of work, and keeps room for a few more of its size.
    pub fn finish_round(&mut self) {
        let used = std::mem::take(&mut self.used);
        self.age_beyond(4 * used + 256);
    }

    /// Starts a generation if this one weighs more than `weight`.
    pub fn age_beyond(&mut self, weight: usize) {
        if self.young_weight > weight {
            self.age();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_what_is_in_use_and_stays_bounded() {
        let mut map = Generations::default();
        map.insert_weighted(0, (), 10);
        for edit in 1..10_000 {
            assert!(map.get(&0).is_some());
            map.insert_weighted(edit, (), 10);
            map.finish_round();
            assert!(map.young.len() + map.old.len() < 100);
        }
    }
}
