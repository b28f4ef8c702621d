//! Whether git tracks a path, a file under it, or a link on the way to it.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};
use std::process::Command;

use bstr::ByteSlice;
use wavecheck_llvm::Status;

use crate::toolchain::locate;
use crate::{Cache, Key, launch};

/// As in Linux.
const MOST_LINKS: usize = 40;

pub(super) fn first_tracked(paths: &[PathBuf], cache: &Cache) -> Result<Option<PathBuf>, String> {
    let mut suspects = BTreeSet::new();
    for path in paths {
        let mut links = Vec::new();
        suspects.insert(follow(PathBuf::new(), path, &mut links)?);
        suspects.extend(links);
    }
    // Left to find a repository itself, git could pick a bare one that was committed as plain files.
    // A directory called `.git` is the one thing that a checkout cannot bring.
    let ancestors: BTreeSet<&Path> = suspects
        .iter()
        .flat_map(|path| path.ancestors().skip(1))
        .collect();
    for root in ancestors
        .into_iter()
        .filter(|root| root.join(".git").exists())
    {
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
            let first = ask_git(root, &git_directory, paths)?;
            cache.put(key, first.clone());
            first
        }
    };
    Ok((!first.is_empty()).then(|| OsStr::from_bytes(&first).into()))
}

/// `ls-files` runs no hooks or filters. It can run a file-system monitor, a pager and, in a partial clone,
/// a transport; each of those is turned off here in a way that the repository's configuration cannot undo.
fn ask_git(root: &Path, git_directory: &Path, paths: &[&Path]) -> Result<Vec<u8>, String> {
    let mut git = Command::new(locate::system_tool("git").ok_or("git is not installed")?);
    git.env_clear()
        .envs([
            ("GIT_ALLOW_PROTOCOL", ""),
            ("GIT_NO_LAZY_FETCH", "1"),
            ("GIT_OPTIONAL_LOCKS", "0"),
            ("GIT_CONFIG_NOSYSTEM", "1"),
        ])
        .env("GIT_DIR", git_directory)
        .env("GIT_WORK_TREE", root)
        .current_dir(root)
        .args([
            "--no-pager",
            "--literal-pathspecs",
            "-c",
            "core.fsmonitor=",
            "-c",
            "core.hooksPath=/dev/null",
        ])
        .args(["ls-files", "-z", "--"])
        .args(paths.iter().map(|path| {
            if path.as_os_str().is_empty() {
                Path::new(".")
            } else {
                path
            }
        }));
    let reply = launch::run_query(git, false).map_err(|error| error.to_string())?;
    if reply.status != Status::Exit(0) {
        return Err(reply
            .stderr
            .lines()
            .next()
            .unwrap_or(b"it failed")
            .as_bstr()
            .to_string());
    }
    Ok(reply
        .stdout
        .split(|&byte| byte == 0)
        .next()
        .unwrap_or_default()
        .to_vec())
}
