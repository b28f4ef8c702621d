//! Which tests a developer is waiting for: those that failed last time, and then those that are changed in git.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use wavecheck_runner::{Cache, Key};

use crate::{Found, diff};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Urgency {
    Failed,
    Changed,
    Other,
}

/// Kept in the cache, with one record for each directory.
pub(crate) struct LastFailures<'a> {
    cache: &'a Cache,
    /// By the directory as it was given.
    directories: Mutex<HashMap<PathBuf, Directory>>,
}

struct Directory {
    real: PathBuf,
    failed: BTreeSet<String>,
}

impl Directory {
    fn key(&self) -> Key {
        Key::of(&("last failures", &self.real))
    }
}

impl<'a> LastFailures<'a> {
    pub fn new(cache: &'a Cache) -> LastFailures<'a> {
        let directories = Mutex::default();
        LastFailures { cache, directories }
    }

    /// One for each test.
    pub fn urgencies(&self, tests: &[Found]) -> Vec<Urgency> {
        let known = tests.iter().map(|test| {
            self.with(&test.path, |directory, name| {
                (directory.real.join(&name), directory.failed.contains(&name))
            })
        });
        let known: Vec<(PathBuf, bool)> = known.collect();
        let directories: BTreeSet<&Path> = known.iter().filter_map(|it| it.0.parent()).collect();
        // The order is a nicety, so a directory outside git is no error.
        let changed: HashSet<PathBuf> = diff::touched(directories).unwrap_or_default();
        let urgency = |(path, has_failed): &(PathBuf, bool)| match has_failed {
            true => Urgency::Failed,
            false if changed.contains(path) => Urgency::Changed,
            false => Urgency::Other,
        };
        known.iter().map(urgency).collect()
    }

    /// Stores it at once, since people interrupt a run when they have seen the first failures.
    pub fn record(&self, test: &Path, has_failed: bool) {
        self.with(test, |directory, name| {
            let is_news = match has_failed {
                true => directory.failed.insert(name),
                false => directory.failed.remove(&name),
            };
            if is_news && let Ok(record) = serde_json::to_vec(&directory.failed) {
                self.cache.put(directory.key(), record);
            }
        })
    }

    fn with<T>(&self, test: &Path, use_it: impl FnOnce(&mut Directory, String) -> T) -> T {
        let given = Path::new(".").join(test.parent().unwrap_or(test));
        let mut directories = self.directories.lock();
        let directory = directories.entry(given).or_insert_with_key(|given| {
            let mut directory = Directory {
                real: given.canonicalize().unwrap_or_else(|_| given.clone()),
                failed: BTreeSet::new(),
            };
            let record = self.cache.get(directory.key());
            let failed = record.and_then(|record| serde_json::from_slice(&record).ok());
            directory.failed = failed.unwrap_or_default();
            directory
        });
        let name = test.file_name().unwrap_or_default().to_string_lossy();
        use_it(directory, name.into_owned())
    }
}
