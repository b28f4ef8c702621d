//! The cache's recent entries, in two generations: when the young one is full, the old one is dropped.

use bytes::Bytes;
use rustc_hash::FxHashMap;

use crate::Key;

/// What an entry costs besides its bytes.
const OVERHEAD: usize = 128;

pub(super) struct Memory {
    young: FxHashMap<Key, Bytes>,
    old: FxHashMap<Key, Bytes>,
    young_bytes: usize,
    generation_bytes: usize,
}

impl Memory {
    pub(super) fn new(limit: usize) -> Memory {
        Memory {
            young: FxHashMap::default(),
            old: FxHashMap::default(),
            young_bytes: 0,
            generation_bytes: limit / 2,
        }
    }

    pub(super) fn get(&mut self, key: Key) -> Option<Bytes> {
        if let Some(value) = self.young.get(&key) {
            return Some(value.clone());
        }
        let value = self.old.remove(&key)?;
        self.put(key, value.clone());
        Some(value)
    }

    pub(super) fn put(&mut self, key: Key, value: Bytes) {
        self.old.remove(&key);
        if let Some(replaced) = self.young.remove(&key) {
            self.young_bytes -= replaced.len() + OVERHEAD;
        }
        let size = value.len() + OVERHEAD;
        if size > self.generation_bytes {
            return;
        }
        if self.young_bytes + size > self.generation_bytes {
            self.old = std::mem::take(&mut self.young);
            self.young_bytes = 0;
        }
        self.young_bytes += size;
        self.young.insert(key, value);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stays_bounded_and_keeps_what_is_used() {
        let mut memory = Memory::new(20_000);
        for index in 0..1_000 {
            memory.put(Key(index), vec![0; 1_000].into());
            assert!(memory.get(Key(0)).is_some());
        }
        assert!(memory.young.len() + memory.old.len() <= 20);
        assert!(memory.get(Key(1)).is_none());
    }
}
