//! Whether git tracks a path, a file under it, or a link on the way to it.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use bstr::ByteSlice;

use crate::{Cache, Key, git};

/// As in Linux.
const MOST_LINKS: usize = 40;

pub(super) fn first_tracked(paths: &[PathBuf], cache: &Cache) -> Result<Option<PathBuf>, String> {
    let mut suspects = BTreeSet::new();
    for path in paths {
        let mut links = Vec::new();
        suspects.insert(follow(PathBuf::new(), path, &mut links)?);
        suspects.extend(links);
    }
    let roots: BTreeSet<&Path> = (suspects.iter())
        .flat_map(|path| git::roots(path.parent().unwrap_or(path)))
        .collect();
    for root in roots {
        let inside: Vec<&Path> = suspects
            .iter()
            .filter_map(|path| path.strip_prefix(root).ok())
            .collect();
        if let Some(tracked) = first_in_index(root, &inside, cache)? {
            return Ok(Some(root.join(tracked)));
        }
    }
    Ok(None)
}

/// Resolves `path` from the real directory `at`, noting each link that it passes.
fn follow(mut at: PathBuf, path: &Path, links: &mut Vec<PathBuf>) -> Result<PathBuf, String> {
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(at.pop()),
            _ => at.push(component),
        }
        if let Ok(target) = at.read_link() {
            links.push(at.clone());
            if links.len() > MOST_LINKS {
                return Err("its links form a loop".into());
            }
            at.pop();
            at = follow(at, &target, links)?;
        }
    }
    Ok(at)
}

fn first_in_index(root: &Path, paths: &[&Path], cache: &Cache) -> Result<Option<PathBuf>, String> {
    let git_directory = root.join(".git");
    // In a worktree or a submodule, `.git` is a file that points to the real directory.
    let pointer = std::fs::read_to_string(&git_directory).unwrap_or_default();
    let index = pointer
        .trim_end()
        .strip_prefix("gitdir: ")
        .map_or(git_directory.clone(), |target| root.join(target))
        .join("index");
    if git_directory.is_dir() && !index.exists() {
        return Ok(None);
    }
    // Reading the index of an LLVM checkout takes longer than compiling a small test.
    let key = Key::of(&("tracked", root, paths, Key::of_metadata([&index])));
    let first = match cache.get(key).filter(|_| index.exists()) {
        Some(first) => first.to_vec(),
        None => {
            let first = ask_git(root, paths)?;
            cache.put(key, first.clone());
            first
        }
    };
    Ok((!first.is_empty()).then(|| first.to_path_lossy().into_owned()))
}

fn ask_git(root: &Path, paths: &[&Path]) -> Result<Vec<u8>, String> {
    let paths = paths.iter().map(|path| Path::new(".").join(path));
    let command = ["ls-files", "-z", "--"].map(PathBuf::from);
    let listed = git::run(root, command.into_iter().chain(paths), b"")?;
    let first = listed.split(|&byte| byte == 0).next();
    Ok(first.unwrap_or_default().to_vec())
}
