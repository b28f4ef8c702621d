//! Bytes that are hashed at most once, and the test that they belong to.

use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;

use crate::{Key, include, path};

/// What follows from the bytes is worked out on first use, and shared by all clones.
#[derive(Clone, Debug, Default)]
pub struct Blob {
    bytes: Bytes,
    facts: Arc<Facts>,
}

#[derive(Debug, Default)]
struct Facts {
    key: OnceLock<Key>,
    includes: OnceLock<Option<Vec<String>>>,
}

impl Blob {
    pub fn bytes(&self) -> &Bytes {
        &self.bytes
    }

    pub fn key(&self) -> Key {
        *self.facts.key.get_or_init(|| Key::of_bytes(&self.bytes))
    }

    /// See [`include::paths`].
    pub(crate) fn includes(&self) -> Option<&[String]> {
        (self.facts.includes.get_or_init(|| include::paths(self))).as_deref()
    }
}

impl<T: Into<Bytes>> From<T> for Blob {
    fn from(bytes: T) -> Blob {
        Blob {
            bytes: bytes.into(),
            facts: Arc::default(),
        }
    }
}

impl Deref for Blob {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.bytes
    }
}

impl Hash for Blob {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
}

/// A test. Its text stands in for the file at its path, which need not exist.
#[derive(Clone, Debug)]
pub struct Source {
    pub(crate) path: Arc<str>,
    text: Blob,
}

impl Source {
    /// A relative path is taken from the current directory.
    pub fn new(path: impl AsRef<Path>, text: impl Into<Blob>) -> Source {
        let path = path.as_ref();
        let absolute = std::path::absolute(path).unwrap_or_else(|_| Path::new("/").join(path));
        Source {
            path: path::resolve("/", &absolute.to_string_lossy()).into(),
            text: text.into(),
        }
    }

    /// What `%s` stands for.
    pub fn path(&self) -> &str {
        &self.path
    }

    pub fn text(&self) -> &Blob {
        &self.text
    }
}
