//! What the file system says about a file beyond its bytes.

use std::fs::{DirBuilder, File, Metadata, OpenOptions};
use std::hash::Hash;
use std::io::{self, Read};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use crate::Errno;

/// The most that is read from one file that a stranger named.
const MOST_BYTES: u64 = 1 << 30;

/// Changes whenever the file is written, replaced, created or removed.
pub fn stamp(path: &Path) -> impl Hash + use<> {
    path.metadata().ok().map(|file| {
        let times = [
            file.mtime(),
            file.mtime_nsec(),
            file.ctime(),
            file.ctime_nsec(),
        ];
        (file.ino(), file.size(), times)
    })
}

pub fn is_executable(path: &impl AsRef<Path>) -> bool {
    (path.as_ref().metadata()).is_ok_and(|file| file.is_file() && file.mode() & 0o111 != 0)
}

/// Whether it belongs to the user or to root.
pub fn has_trusted_owner(file: &Metadata) -> bool {
    [0, rustix::process::geteuid().as_raw()].contains(&file.uid())
}

/// Gives `file` the owner and the group of `like`.
pub fn copy_owner(file: &File, like: &Metadata) -> io::Result<()> {
    std::os::unix::fs::fchown(file, Some(like.uid()), Some(like.gid()))
}

/// Makes the directory and those above it, for the user alone.
pub fn create_private_directory(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Reads a file that a stranger named. One that could block or never end is `ErrorKind::Unsupported`.
pub fn read_ordinary(path: &Path) -> io::Result<Vec<u8>> {
    let metadata = path.metadata()?;
    if metadata.is_dir() {
        return Err(Errno::ISDIR.into());
    }
    let real = path.canonicalize().unwrap_or_default();
    if !metadata.is_file() || real.starts_with("/proc") || real.starts_with("/sys") {
        return Err(io::ErrorKind::Unsupported.into());
    }
    if metadata.len() > MOST_BYTES {
        return Err(Errno::FBIG.into());
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    let mut options = OpenOptions::new();
    let file = options
        .read(true)
        .custom_flags(libc::O_NONBLOCK)
        .open(path)?;
    file.take(MOST_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The directories of PATH and the system's own. A relative one would lead into the workspace.
pub fn search_path() -> impl Iterator<Item = PathBuf> {
    let listed: Vec<PathBuf> =
        std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect();
    (listed.into_iter())
        .filter(|directory| directory.is_absolute())
        .chain(["/usr/bin".into(), "/bin".into()])
}

pub fn system_tool(name: &str) -> Option<PathBuf> {
    search_path()
        .map(|directory| directory.join(name))
        .find(is_executable)
}
