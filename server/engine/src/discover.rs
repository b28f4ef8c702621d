//! Finds the tests that the paths on a command line stand for.

use std::collections::HashSet;
use std::path::PathBuf;

use wavecheck_runner::lit;

use crate::{Error, Result};

pub struct Found {
    pub path: PathBuf,
    pub size: u64,
    /// The user named this file, and not just a directory above it.
    pub is_named: bool,
}

/// The tests, in the order of the paths and then by name, once each.
pub fn find_tests(paths: &[PathBuf]) -> Result<Vec<Found>> {
    let mut found = Vec::new();
    for root in paths {
        let metadata = root
            .metadata()
            .map_err(|cause| Error::Because(format!("cannot read {}: {cause}", root.display())))?;
        if !metadata.is_dir() {
            found.push(Found {
                path: root.clone(),
                size: metadata.len(),
                is_named: true,
            });
            continue;
        }
        for path in lit::find_tests(root).map_err(Error::because)? {
            found.push(Found {
                size: path.metadata().map_or(0, |metadata| metadata.len()),
                is_named: paths.contains(&path),
                path,
            });
        }
    }
    if found.is_empty() {
        return Err(Error::because(
            "found no test; name one, or a directory that holds some",
        ));
    }
    let mut seen = HashSet::new();
    found.retain(|test| seen.insert(test.path.clone()));
    Ok(found)
}
