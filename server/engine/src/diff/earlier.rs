//! The texts that a suite's tests had in some commit.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use bytes::Bytes;

use super::repository::Repository;
use super::resolve;
use crate::{Found, Result};

/// By real path, for the tests that may differ.
pub(crate) struct Earlier(HashMap<PathBuf, Bytes>);

impl Earlier {
    pub fn of(tests: &[Found], revision: &str, threads: usize) -> Result<Earlier> {
        let paths: Vec<PathBuf> = tests.iter().map(|test| resolve(&test.path)).collect();
        let Some(first) = paths.first() else {
            return Ok(Earlier(HashMap::new()));
        };
        let repository = Repository::around(first, threads)?;
        let names = paths.iter().map(|path| repository.name_of(path));
        let names: Vec<&Path> = names.collect::<Result<_>>()?;
        // Thousands of paths would not fit on git's command line.
        let common = names[0]
            .ancestors()
            .find(|above| names.iter().all(|name| name.starts_with(above)));
        let mut entries = repository.since(revision, common.as_slice())?;
        entries.retain(|entry| names.contains(&entry.path.as_path()));
        let texts = repository.read(&Vec::from_iter(entries.iter().map(|entry| &entry.old)))?;
        let paths = entries
            .iter()
            .map(|entry| repository.root().join(&entry.path));
        Ok(Earlier(
            paths
                .zip(texts.into_iter().map(Option::unwrap_or_default))
                .collect(),
        ))
    }

    /// Empty for a new test, and `None` for one that has not changed.
    pub fn text(&self, test: &Path) -> Option<&Bytes> {
        self.0.get(&resolve(test))
    }
}
