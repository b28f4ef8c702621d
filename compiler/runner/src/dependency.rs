//! What a verdict depends on besides the test's text and the toolchain's identity.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use wavecheck_process::file::read_ordinary;

use crate::Key;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Dependency {
    /// A file that a RUN line names, with the digest of its bytes if it could be read.
    File { path: String, content: Option<Key> },
    /// Files that are told apart by their size and times, such as a tool and its libraries.
    Metadata { files: Vec<PathBuf>, stamp: Key },
}

impl Dependency {
    /// On the files as they are now, or on their absence.
    pub(crate) fn on_metadata(files: Vec<PathBuf>) -> Dependency {
        Dependency::Metadata {
            stamp: Key::of_metadata(&files),
            files,
        }
    }

    /// Whether it is still as it was.
    pub fn is_current(&self) -> bool {
        match self {
            Dependency::File { path, content } => {
                read_ordinary(Path::new(path))
                    .ok()
                    .map(|bytes| Key::of_bytes(&bytes))
                    == *content
            }
            Dependency::Metadata { files, stamp } => Key::of_metadata(files) == *stamp,
        }
    }
}
