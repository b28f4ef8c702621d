//! The files that a test sees: its scratch directory in memory, its own unsaved text, and its repository to read.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;
use walkdir::WalkDir;
use wavecheck_process::{Errno, file};

use crate::path::{self, SCRATCH, TEMPORARY};
use crate::repository::Repository;
use crate::{Blob, Dependency, Refusal, RunError, Source};

/// Files and directories in one scratch directory.
const MOST_ENTRIES: usize = 10_000;
/// Leaves room for the job's directory within what the system allows.
const LONGEST_PATH: usize = 2_048;

/// Every path here is resolved, and one that is changed is in the scratch directory.
pub(super) struct Files<'a> {
    source: &'a Source,
    repository: OnceLock<Repository>,
    files: BTreeMap<String, Blob>,
    /// Apart from the two that always exist.
    directories: BTreeSet<String>,
    size: u64,
    limit: u64,
    /// The bytes that all of the test's RUN lines have printed or read from disk, and so may hold.
    kept: &'a AtomicU64,
    pub(super) usage: Mutex<Usage>,
}

/// What a test used outside itself.
#[derive(Default)]
pub(super) struct Usage {
    pub(super) dependencies: Vec<Dependency>,
    /// It also used something that no [`Dependency`] describes.
    pub(super) is_untracked: bool,
}

impl Usage {
    pub(super) fn add(&mut self, dependency: &Dependency) {
        if !self.dependencies.contains(dependency) {
            self.dependencies.push(dependency.clone());
        }
    }
}

/// The cause, if it is wavecheck that will not read a file. A tool under lit would have read it.
pub(super) fn withheld(error: &io::Error) -> Option<RunError> {
    error.get_ref()?.downcast_ref().cloned()
}

impl<'a> Files<'a> {
    pub(super) fn new(source: &'a Source, limit: u64, kept: &'a AtomicU64) -> Files<'a> {
        Files {
            source,
            repository: OnceLock::new(),
            files: BTreeMap::new(),
            directories: BTreeSet::new(),
            size: 0,
            limit,
            kept,
            usage: Mutex::default(),
        }
    }

    pub(super) fn limit(&self) -> u64 {
        self.limit
    }

    /// Counts `size` more bytes as held by the test. The error is the limit that this passes.
    pub(super) fn keep(&self, size: usize) -> Result<(), u64> {
        let (size, limit) = (size as u64, self.limit.saturating_mul(2));
        if self.kept.fetch_add(size, Ordering::Relaxed) + size > limit {
            return Err(limit);
        }
        Ok(())
    }

    pub(super) fn read(&self, path: &str) -> io::Result<Blob> {
        if path == self.source.path() {
            return Ok(self.source.text().clone());
        }
        if path::is_scratch(path) {
            let missing = if self.is_directory(path) {
                Errno::ISDIR
            } else {
                Errno::NOENT
            };
            return Ok(self.files.get(path).cloned().ok_or(missing)?);
        }
        if path == path::NULL {
            return Ok(Blob::default());
        }
        let real = |path| Path::new(path).canonicalize().ok();
        if real(path).is_some_and(|file| Some(file) == real(self.source.path())) {
            return Ok(self.source.text().clone());
        }
        let withhold = |error: RunError| io::Error::other(error);
        let too_large = |cause: String| withhold(RunError::io(format!("read `{path}`"), cause));
        if Path::new(path).is_file() {
            self.check_inside(path).map_err(withhold)?;
        }
        let blob = file::read_ordinary(Path::new(path)).map(Blob::from);
        self.usage.lock().add(&Dependency::File {
            path: path.to_owned(),
            content: blob.as_ref().ok().map(Blob::key),
        });
        let blob = blob.map_err(|error| match error.kind() {
            io::ErrorKind::Unsupported => withhold(Refusal::SpecialFile(path.to_owned()).into()),
            io::ErrorKind::FileTooLarge => too_large(error.to_string()),
            _ => error,
        })?;
        self.keep(blob.len()).map_err(|limit| {
            too_large(format!(
                "the test reads and prints over {} MB in all",
                limit >> 20
            ))
        })?;
        Ok(blob)
    }

    fn check_inside(&self, path: &str) -> Result<(), RunError> {
        let repository = (self.repository).get_or_init(|| Repository::of(self.source.path()));
        match repository.contains(Path::new(path)) {
            true => Ok(()),
            false => Err(Refusal::OutsideRepository(path.to_owned()).into()),
        }
    }

    /// Fails if the test may not see the names in `directory`.
    pub(super) fn check_listing(&self, directory: &str) -> Result<(), RunError> {
        match !path::is_scratch(directory) && self.is_directory(directory) {
            true => self.check_inside(directory),
            false => Ok(()),
        }
    }

    /// Fails if the test may not read all that is below the real `directory`, links followed.
    pub(super) fn check_tree(&self, directory: &str) -> Result<(), RunError> {
        let mut entries = WalkDir::new(directory)
            .follow_links(true)
            .into_iter()
            .flatten();
        entries.try_for_each(|entry| self.check_inside(&entry.path().to_string_lossy()))
    }

    pub(super) fn is_directory(&self, path: &str) -> bool {
        match path {
            SCRATCH | TEMPORARY => true,
            _ if path::is_scratch(path) => self.directories.contains(path),
            _ => {
                // No dependency says that a directory exists.
                self.usage.lock().is_untracked = true;
                Path::new(path).is_dir()
            }
        }
    }

    pub(super) fn directories(&self) -> impl Iterator<Item = &String> {
        self.directories.iter()
    }

    /// The scratch files at and below `path`.
    pub(super) fn within(&self, path: &str) -> impl Iterator<Item = (&String, &Blob)> {
        self.files
            .iter()
            .filter(move |(file, _)| path::is_within(file, path))
    }

    /// The paths that match a pattern, in order. Outside the scratch directory, only its last part may vary.
    pub(super) fn matching(&self, directory: &str, pattern: &glob::Pattern) -> Vec<String> {
        let options = glob::MatchOptions {
            require_literal_separator: true,
            require_literal_leading_dot: true,
            ..glob::MatchOptions::new()
        };
        let mut paths: Vec<String> = if path::is_scratch(directory) {
            self.files
                .keys()
                .chain(&self.directories)
                .cloned()
                .collect()
        } else {
            self.usage.lock().is_untracked = true;
            let entries = Path::new(directory)
                .read_dir()
                .into_iter()
                .flatten()
                .flatten();
            entries
                .map(|entry| entry.path().to_string_lossy().into_owned())
                .collect()
        };
        paths.retain(|path| pattern.matches_with(path, options));
        paths.sort();
        paths
    }

    fn check_new_entry(&self, path: &str) -> io::Result<()> {
        if path.len() > LONGEST_PATH {
            Err(Errno::NAMETOOLONG.into())
        } else if !self.is_directory(path::parent(path)) {
            Err(Errno::NOENT.into())
        } else if self.files.len() + self.directories.len() >= MOST_ENTRIES {
            Err(Errno::DQUOT.into())
        } else {
            Ok(())
        }
    }

    pub(super) fn write(&mut self, path: &str, content: Blob) -> io::Result<()> {
        if self.is_directory(path) {
            return Err(Errno::ISDIR.into());
        }
        self.check_new_entry(path)?;
        let size = self.size + content.len() as u64
            - self.files.get(path).map_or(0, |old| old.len() as u64);
        if size > self.limit {
            return Err(Errno::DQUOT.into());
        }
        self.size = size;
        self.files.insert(path.to_owned(), content);
        Ok(())
    }

    /// Writes a file, and makes the directories above it.
    pub(super) fn write_deep(&mut self, path: &str, content: Blob) -> io::Result<()> {
        self.create_directories(path::parent(path))?;
        self.write(path, content)
    }

    pub(super) fn create_directory(&mut self, path: &str) -> io::Result<()> {
        // Even without `-p`, lit's `mkdir` accepts a directory that exists.
        if self.is_directory(path) {
            return Ok(());
        }
        if self.files.contains_key(path) {
            return Err(Errno::EXIST.into());
        }
        self.check_new_entry(path)?;
        self.directories.insert(path.to_owned());
        Ok(())
    }

    pub(super) fn create_directories(&mut self, path: &str) -> io::Result<()> {
        let ends = path
            .match_indices('/')
            .map(|(end, _)| end)
            .chain([path.len()]);
        for directory in ends
            .filter(|&end| end > SCRATCH.len())
            .map(|end| &path[..end])
        {
            self.create_directory(directory)?;
        }
        Ok(())
    }

    /// Removes a file, or a directory and all in it.
    pub(super) fn remove(&mut self, path: &str) -> io::Result<()> {
        if !self.is_directory(path) && !self.files.contains_key(path) {
            return Err(Errno::NOENT.into());
        }
        self.size -= self
            .within(path)
            .map(|(_, content)| content.len() as u64)
            .sum::<u64>();
        self.files.retain(|file, _| !path::is_within(file, path));
        self.directories
            .retain(|directory| !path::is_within(directory, path));
        Ok(())
    }
}
