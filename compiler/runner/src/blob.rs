//! Bytes that are hashed at most once, and the test that they belong to.

use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use memchr::memmem;

use crate::{Key, path};

/// What follows from the bytes is worked out on first use, and shared by all clones.
#[derive(Clone, Debug, Default)]
pub struct Blob {
    bytes: Bytes,
    facts: Arc<Facts>,
}

#[derive(Debug, Default)]
struct Facts {
    key: OnceLock<Key>,
    includes_files: OnceLock<bool>,
}

impl Blob {
    pub fn bytes(&self) -> &Bytes {
        &self.bytes
    }

    pub fn key(&self) -> Key {
        *self.facts.key.get_or_init(|| Key::of_bytes(&self.bytes))
    }

    /// Whether it has one of the assembler's directives that read a file, which work in inline assembly too.
    pub(crate) fn includes_files(&self) -> bool {
        let is_directive = |at: usize| {
            let word = self[at + 1..].split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_');
            word.take(1).any(|word| {
                word.eq_ignore_ascii_case(b"incbin") || word.eq_ignore_ascii_case(b"include")
            })
        };
        *self.facts.includes_files.get_or_init(|| {
            [".inc", ".Inc", ".INC"]
                .iter()
                .any(|start| memmem::find_iter(self, start).any(is_directive))
        })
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
