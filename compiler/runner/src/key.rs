//! 128-bit digests, which name cache entries and identify toolchains.

use std::fmt;
use std::hash::Hash;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_128};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Key(pub u128);

impl Key {
    /// The digest of a value. Start a tuple with a word that says what kind of thing the key names.
    pub fn of(value: &impl Hash) -> Key {
        let mut hasher = Xxh3Default::new();
        value.hash(&mut hasher);
        Key(hasher.digest128())
    }

    pub fn of_bytes(bytes: &[u8]) -> Key {
        Key(xxh3_128(bytes))
    }

    /// Changes whenever one of the files is written, replaced, created or removed. Reads none of them.
    pub fn of_metadata(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Key {
        let stamp = |path: &Path| {
            let file = path.metadata().ok()?;
            Some((
                file.ino(),
                file.size(),
                file.mtime(),
                file.mtime_nsec(),
                file.ctime(),
                file.ctime_nsec(),
            ))
        };
        Key::of(
            &paths
                .into_iter()
                .map(|path| stamp(path.as_ref()))
                .collect::<Vec<_>>(),
        )
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", self.0)
    }
}
