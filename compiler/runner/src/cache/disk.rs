//! The cache's files: one for each entry, ending in a checksum of its key and bytes.
//!
//! The checksum is all the coordination there is. A reader that meets a half-written entry, or two
//! writers' bytes mixed, sees a miss, so a write needs no lock, no temporary file and no rename.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use wavecheck_memo::Digest;
use wavecheck_process::file::create_private_directory;

use crate::Key;

/// Each shard is trimmed by itself, so that no write has to list the whole cache.
const SHARDS: u64 = 16;
/// A shard is trimmed about this many times while as many bytes as it may hold are written to it.
const TRIMS_PER_TURNOVER: u64 = 8;
/// A file takes a whole number of these on disk.
const BLOCK: u64 = 4096;
/// Entries are evicted by modification time. A hit updates that time only if it is older than this, to save writes.
const RENEWAL_AGE: Duration = Duration::from_secs(3600);
const CHECKSUM_BYTES: usize = 16;

pub(super) struct Disk {
    directory: PathBuf,
    shard_bytes: u64,
}

fn checksum(key: Key, value: &[u8]) -> [u8; CHECKSUM_BYTES] {
    Digest::of(&(env!("CARGO_PKG_VERSION"), key, Digest::of_bytes(value)))
        .0
        .to_le_bytes()
}

impl Disk {
    pub(super) fn new(directory: PathBuf, limit: u64) -> Disk {
        Disk {
            directory,
            shard_bytes: limit / SHARDS,
        }
    }

    fn shard(&self, key: Key) -> PathBuf {
        self.directory
            .join(format!("entries-{:x}", u64::from(key.0[0]) % SHARDS))
    }

    pub(super) fn get(&self, key: Key) -> Option<Bytes> {
        let mut file = File::open(self.shard(key).join(key.to_string())).ok()?;
        let metadata = file
            .metadata()
            .ok()
            .filter(|metadata| metadata.len() <= self.shard_bytes)?;
        let mut bytes = vec![0; metadata.len() as usize];
        file.read_exact(&mut bytes).ok()?;
        let (value, stored) = bytes.split_last_chunk::<CHECKSUM_BYTES>()?;
        if *stored != checksum(key, value) {
            return None;
        }
        if metadata
            .modified()
            .ok()?
            .elapsed()
            .is_ok_and(|age| age > RENEWAL_AGE)
        {
            let _ = file.set_modified(SystemTime::now());
        }
        bytes.truncate(bytes.len() - CHECKSUM_BYTES);
        Some(bytes.into())
    }

    pub(super) fn put(&self, key: Key, value: &[u8]) -> io::Result<()> {
        let shard = self.shard(key);
        let path = shard.join(key.to_string());
        let size = (value.len() as u64).next_multiple_of(BLOCK).max(BLOCK);
        if size > self.shard_bytes / 2 {
            return fs::remove_file(path);
        }
        let mut file = File::create(&path).or_else(|_| {
            create_private_directory(&shard)?;
            File::create(&path)
        })?;
        file.write_all(value)?;
        file.write_all(&checksum(key, value))?;
        // Trimming at random needs no count of the bytes written, which all processes would have to share.
        if fastrand::u64(..self.shard_bytes) < size * TRIMS_PER_TURNOVER {
            self.trim(&shard)?;
        }
        Ok(())
    }

    /// Removes the least recently used entries that do not fit.
    fn trim(&self, shard: &Path) -> io::Result<()> {
        let mut entries: Vec<(SystemTime, u64, PathBuf)> = fs::read_dir(shard)?
            .filter_map(|entry| {
                let entry = entry.ok()?;
                u128::from_str_radix(entry.file_name().to_str()?.get(..32)?, 16).ok()?;
                let metadata = entry.metadata().ok()?;
                Some((
                    metadata.modified().ok()?,
                    metadata.len().next_multiple_of(BLOCK),
                    entry.path(),
                ))
            })
            .collect();
        entries.sort_unstable();
        let mut kept = 0;
        for (_, size, path) in entries.iter().rev() {
            kept += size;
            if kept > self.shard_bytes - self.shard_bytes / TRIMS_PER_TURNOVER {
                // Another process may have been first.
                let _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stays_near_its_limit() {
        fastrand::seed(1);
        let directory = tempfile::tempdir().unwrap();
        let limit = 4 << 20;
        let disk = Disk::new(directory.path().to_owned(), limit);
        for index in 0..4_000 {
            disk.put(Key::of(&index), &[7; 8_000]).unwrap();
        }
        let kept = (0..4_000)
            .filter(|&index| disk.get(Key::of(&index)).is_some())
            .count() as u64;
        assert!(
            (limit / 2..limit * 5 / 4).contains(&(kept * 8_192)),
            "{kept} entries are left"
        );
    }
}
