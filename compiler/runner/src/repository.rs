//! The part of the disk that a test may read.

use std::path::{Path, PathBuf};

use crate::git;

/// The git repository that holds a test, or else the test's directory. Git's own files are no part of it.
#[derive(Clone, Debug, Hash)]
pub(crate) struct Repository(PathBuf);

impl Repository {
    pub(crate) fn of(test: &str) -> Repository {
        let directory = Path::new(crate::path::parent(test));
        let real = directory
            .canonicalize()
            .unwrap_or_else(|_| directory.to_owned());
        Repository(git::roots(&real).next().unwrap_or(&real).to_owned())
    }

    /// Whether `path`, once its links are followed, lies inside.
    pub(crate) fn contains(&self, path: &Path) -> bool {
        path.canonicalize().is_ok_and(|real| {
            (real.strip_prefix(&self.0))
                .is_ok_and(|inside| inside.iter().all(|name| name != ".git"))
        })
    }

    /// Its files and directories, for a sandbox that can make no exception below one of them.
    pub(crate) fn entries(&self) -> impl Iterator<Item = PathBuf> {
        (self.0.read_dir().into_iter().flatten().flatten())
            .map(|entry| entry.path())
            .filter(|entry| !entry.is_symlink() && !entry.ends_with(".git"))
    }
}
