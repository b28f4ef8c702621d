//! Cryptographic digests, which name cache entries and identify toolchains.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::path::Path;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use wavecheck_process::{file, own};

/// BLAKE3, so that no test can be written to take another's place in the cache.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Key(pub [u8; 32]);

struct KeyHasher(blake3::Hasher);

impl Hasher for KeyHasher {
    fn write(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    fn finish(&self) -> u64 {
        unreachable!("`Key::of` takes the whole digest")
    }
}

impl Key {
    /// The key of a value. Start a tuple with a word that says what kind of thing the key names.
    pub fn of(value: &impl Hash) -> Key {
        let mut hasher = KeyHasher(blake3::Hasher::new());
        value.hash(&mut hasher);
        Key(hasher.0.finalize().into())
    }

    pub fn of_bytes(bytes: &[u8]) -> Key {
        Key(blake3::hash(bytes).into())
    }

    /// Changes whenever one of the files is written, replaced, created or removed. Reads none of them.
    pub fn of_metadata(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Key {
        let stamps = paths.into_iter().map(|path| file::stamp(path.as_ref()));
        Key::of(&stamps.collect::<Vec<_>>())
    }

    /// Identifies the running wavecheck. It belongs in the key of whatever another build might work out differently.
    pub fn of_this_build() -> Key {
        static THIS_BUILD: LazyLock<Key> = LazyLock::new(|| Key::of_metadata([own::EXECUTABLE]));
        *THIS_BUILD
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        blake3::Hash::from_bytes(self.0).fmt(f)
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Key({self})")
    }
}
