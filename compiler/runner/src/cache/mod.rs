//! A bounded store of bytes by key, in memory and on disk.

mod disk;
pub(crate) mod record;

use std::path::PathBuf;
use std::sync::Arc;

use bytes::Bytes;
use parking_lot::Mutex;
use wavecheck_memo::Generations;

use crate::Key;
use disk::Disk;

const MEMORY_BYTES: usize = 16 << 20;
/// Less is kept in memory when there is a disk cache, since the kernel caches its recent files anyway.
const FRONT_BYTES: usize = 2 << 20;
/// What an entry in memory costs besides its bytes.
const ENTRY_BYTES: usize = 128;
const DISK_BYTES: u64 = 1 << 30;

/// Clones share their contents. An entry may vanish at any time, and a damaged one is a miss.
#[derive(Clone)]
pub struct Cache {
    recent: Arc<Mutex<Generations<Key, Option<Bytes>>>>,
    generation_bytes: usize,
    disk: Option<Arc<Disk>>,
}

impl Cache {
    /// A cache that neither reads nor writes the disk, for `--no-cache`.
    pub fn in_memory() -> Cache {
        Cache {
            recent: Arc::default(),
            generation_bytes: MEMORY_BYTES / 2,
            disk: None,
        }
    }

    /// A cache in `directory`, which is made on the first write.
    pub fn in_directory(directory: impl Into<PathBuf>) -> Cache {
        Cache {
            recent: Arc::default(),
            generation_bytes: FRONT_BYTES / 2,
            disk: Some(Arc::new(Disk::new(directory.into(), DISK_BYTES))),
        }
    }

    /// The cache in [`Cache::user_directory`].
    pub fn for_user() -> Cache {
        Cache::user_directory().map_or_else(Cache::in_memory, Cache::in_directory)
    }

    /// `WAVECHECK_CACHE_DIR`, or else `wavecheck` in the user's cache directory.
    pub fn user_directory() -> Option<PathBuf> {
        let chosen =
            std::env::var_os("WAVECHECK_CACHE_DIR").filter(|directory| !directory.is_empty());
        chosen
            .map(PathBuf::from)
            .or_else(|| user_directory("XDG_CACHE_HOME", ".cache"))
    }

    pub fn get(&self, key: Key) -> Option<Bytes> {
        let recent = self.recent.lock().get(&key).flatten();
        let value = recent.or_else(|| self.disk.as_ref()?.get(key))?;
        self.keep_in_memory(key, &value);
        Some(value)
    }

    /// Stores `value`, in place of any that the key had.
    pub fn put(&self, key: Key, value: impl Into<Bytes>) {
        let value = value.into();
        if let Some(disk) = &self.disk {
            // A full or read-only disk costs speed, never a result.
            let _ = disk.put(key, &value);
        }
        self.keep_in_memory(key, &value);
    }

    fn keep_in_memory(&self, key: Key, value: &Bytes) {
        // One that is too large to keep still takes the place of the key's old value.
        let value = Some(value.clone()).filter(|value| value.len() <= self.generation_bytes);
        let weight = ENTRY_BYTES + value.as_ref().map_or(0, Bytes::len);
        let mut recent = self.recent.lock();
        recent.insert_weighted(key, value, weight);
        recent.age_beyond(self.generation_bytes);
    }
}

/// wavecheck's part of an XDG base directory.
pub(crate) fn user_directory(variable: &str, in_home: &str) -> Option<PathBuf> {
    let base = std::env::var_os(variable)
        .map(PathBuf::from)
        .filter(|base| base.is_absolute());
    Some(
        base.or_else(|| Some(std::env::home_dir()?.join(in_home)))?
            .join("wavecheck"),
    )
}
