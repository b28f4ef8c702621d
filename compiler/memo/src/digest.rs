//! A hash that is fast enough to be taken of a whole test on every keystroke.

use std::fmt;
use std::hash::Hash;

use xxhash_rust::xxh3::{Xxh3Default, xxh3_128};

/// 128 bits of XXH3. Two never collide by accident, but a collision can be crafted, so what is shared between
/// tests or kept on disk is named by the runner's `Key` instead.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Digest(pub u128);

impl Digest {
    pub fn of(value: &impl Hash) -> Digest {
        let mut hasher = Xxh3Default::new();
        value.hash(&mut hasher);
        Digest(hasher.digest128())
    }

    pub fn of_bytes(bytes: &[u8]) -> Digest {
        Digest(xxh3_128(bytes))
    }

    /// The digest of this one followed by `other`.
    pub fn and(self, other: Digest) -> Digest {
        Digest::of_bytes([self.0.to_le_bytes(), other.0.to_le_bytes()].as_flattened())
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", self.0)
    }
}
