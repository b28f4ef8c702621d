//! What a change in git did to the tests' checks. It needs no compiler.

mod earlier;
mod patch;
mod repository;

use std::collections::{BTreeSet, HashSet};
use std::path::{Component, Path, PathBuf};

use bstr::ByteSlice;
use bytes::Bytes;
use wavecheck_changes::{Diff, Versions};
use wavecheck_testfile::Language;

use crate::{Error, Result};
pub(crate) use earlier::Earlier;
use repository::{Content, Entry, Repository};

#[derive(Clone, Default)]
pub struct DiffRequest {
    /// Paths here and in the answer are relative to it, and absolute if it is empty. Without `paths`, the repository
    /// is the one around it.
    pub directory: PathBuf,
    /// `REV` for the work tree against it, or `A..B` or `A...B` as git reads them. By default `HEAD`.
    pub revisions: Option<String>,
    /// Only the tests at or below these. By default all.
    pub paths: Vec<PathBuf>,
    /// The change is this patch, and `revisions` is its base if the patch does not name that itself.
    pub patch: Option<Bytes>,
    pub jobs: Option<usize>,
}

/// The tests in these real directories that may differ from the last commit, by their real paths.
pub(crate) fn touched(directories: BTreeSet<&Path>) -> Result<HashSet<PathBuf>> {
    let Some(first) = directories.first() else {
        return Ok(HashSet::new());
    };
    let repository = Repository::around(first, 1)?;
    let names = directories
        .iter()
        .filter_map(|it| repository.name_of(it).ok());
    let entries = repository.since("HEAD", &Vec::from_iter(names))?;
    let paths = entries.iter().map(|it| repository.root().join(&it.path));
    Ok(paths.collect())
}

pub fn diff(request: &DiffRequest) -> Result<Diff> {
    let directory = resolve(&request.directory);
    let paths: Vec<PathBuf> = request
        .paths
        .iter()
        .map(|path| resolve(&directory.join(path)))
        .collect();
    let threads = (request.jobs)
        .unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from));
    let repository = Repository::around(paths.first().unwrap_or(&directory), threads)?;
    let within = paths.iter().map(|path| repository.name_of(path));
    let within: Vec<&Path> = within.collect::<Result<_>>()?;

    let revisions = request.revisions.as_deref();
    let mut entries = match (
        &request.patch,
        revisions.and_then(|text| text.split_once("..")),
    ) {
        (Some(_), Some(_)) => {
            return Err(Error::because(
                "a patch has one base; give a revision, not a range",
            ));
        }
        (Some(patch), None) => patch::entries(&repository, patch, revisions)?,
        (None, Some((from, to))) => repository.between(from, to)?,
        (None, None) => repository.since(revisions.unwrap_or("HEAD"), &within)?,
    };
    let is_below = |entry: &Entry, path: &Path| {
        entry.path.starts_with(path) || entry.old_path.starts_with(path)
    };
    for ((given, path), name) in request.paths.iter().zip(&paths).zip(&within) {
        if !path.exists() && !entries.iter().any(|entry| is_below(entry, name)) {
            return Err(Error::Because(format!(
                "{} is neither in the work tree nor in this change",
                given.display()
            )));
        }
    }
    entries.retain(|entry| {
        is_test(&entry.path) && (within.is_empty() || within.iter().any(|it| is_below(entry, it)))
    });
    entries.sort_by(|a, b| a.path.cmp(&b.path));

    let contents: Vec<&Content> = entries
        .iter()
        .flat_map(|entry| [&entry.old, &entry.new])
        .collect();
    let texts = repository.read(&contents)?;
    let shown = |name: &Path| relative(&repository.root().join(name), &directory);
    let tests = entries
        .iter()
        .zip(texts.chunks(2))
        .map(|(entry, texts)| Versions {
            path: shown(&entry.path),
            renamed_from: (entry.old_path != entry.path).then(|| shown(&entry.old_path)),
            old: texts[0].clone(),
            new: texts[1].clone(),
        });
    let tests = tests.filter(|test| test.old != test.new || test.renamed_from.is_some());
    Ok(Diff::of(tests.filter(looks_like_test).collect(), threads))
}

fn is_test(path: &Path) -> bool {
    let extension = path.extension().and_then(|it| it.to_str());
    matches!(extension, Some("ll" | "mir" | "s" | "txt"))
}

/// Most files with the extensions of `llvm-mc`'s tests are something else.
fn looks_like_test(test: &Versions) -> bool {
    let mut texts = test.old.iter().chain(&test.new);
    !Language::of_path(Path::new(&test.path)).is_mc()
        || texts.any(|text| text.contains_str("RUN:") && text.contains_str("llvm-mc"))
}

/// An absolute path without links, also for a file that the change deletes.
fn resolve(path: &Path) -> PathBuf {
    let real = path
        .ancestors()
        .find_map(|it| Some(it.canonicalize().ok()?.join(path.strip_prefix(it).ok()?)));
    real.map_or_else(|| path.to_owned(), |real| real.components().collect())
}

fn relative(path: &Path, directory: &Path) -> String {
    let shared = path
        .components()
        .zip(directory.components())
        .take_while(|(a, b)| a == b)
        .count();
    let up = directory
        .components()
        .skip(shared)
        .map(|_| Component::ParentDir);
    PathBuf::from_iter(up.chain(path.components().skip(shared)))
        .to_string_lossy()
        .into_owned()
}
