//! What a verdict depends on besides the test's text and the toolchain's identity.

use std::fs::OpenOptions;
use std::io::{self, Read};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::Key;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Dependency {
    /// A file that a RUN line names, with the digest of its bytes if it could be read.
    File { path: String, content: Option<Key> },
    /// A tool and the libraries that it loads.
    Program { files: Vec<PathBuf>, stamp: Key },
}

impl Dependency {
    /// On executables and libraries as they are now, or on their absence.
    pub(crate) fn on_programs(files: Vec<PathBuf>) -> Dependency {
        Dependency::Program {
            stamp: Key::of_metadata(&files),
            files,
        }
    }

    /// Whether it is still as it was.
    pub fn is_current(&self) -> bool {
        match self {
            Dependency::File { path, content } => {
                read_ordinary_file(Path::new(path))
                    .ok()
                    .map(|bytes| Key::of_bytes(&bytes))
                    == *content
            }
            Dependency::Program { files, stamp } => Key::of_metadata(files) == *stamp,
        }
    }
}

/// The most that is read from one file that a test names.
const FILE_LIMIT: u64 = 1 << 30;

/// Reads a file that a stranger named. One that could block or never end is `ErrorKind::Unsupported`.
pub(crate) fn read_ordinary_file(path: &Path) -> io::Result<Vec<u8>> {
    let metadata = path.metadata()?;
    if metadata.is_dir() {
        return Err(io::Error::from_raw_os_error(libc::EISDIR));
    }
    let real = path.canonicalize().unwrap_or_default();
    if !metadata.is_file() || real.starts_with("/proc") || real.starts_with("/sys") {
        return Err(io::ErrorKind::Unsupported.into());
    }
    if metadata.len() > FILE_LIMIT {
        return Err(io::Error::from_raw_os_error(libc::EFBIG));
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    let file = OpenOptions::new()
        .read(true)
        .custom_flags(libc::O_NONBLOCK)
        .open(path)?;
    file.take(FILE_LIMIT).read_to_end(&mut bytes)?;
    Ok(bytes)
}
