//! Finds the LLVM checkout around a file, and that checkout's builds.

use std::cmp::Reverse;
use std::path::{Component, Path, PathBuf};

use wavecheck_process::file::has_trusted_owner;

use super::cmake::CMakeCache;
use super::tracking;
use crate::Cache;

/// How many entries of one directory are looked at. A checkout's parent may be a home directory or `/tmp`.
const ENTRIES: usize = 2_000;

/// Why a build of the checkout is not used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Rejection {
    #[error("it has no `llc`; build that first")]
    NoCompiler,
    #[error("it was configured without the AMDGPU target; add that to LLVM_TARGETS_TO_BUILD")]
    NoTarget,
    #[error("git tracks {}, so the build may have come with the sources", .0.display())]
    Tracked(PathBuf),
    #[error("git could not say whether it is tracked ({0})")]
    Unverified(String),
    #[error("it belongs to another user")]
    OtherOwner,
    #[error("you declined to run it")]
    Declined,
}

/// The root of the checkout: the directory that holds `llvm`.
pub(super) fn containing(directory: &Path) -> Option<PathBuf> {
    let real = directory
        .ancestors()
        .find_map(|ancestor| ancestor.canonicalize().ok())?;
    let is_root = |root: &&Path| {
        let llvm = root.join("llvm");
        let has = |name| llvm.join(name).exists();
        has("CMakeLists.txt") && (has("test") || has("lib/Target"))
            || real.starts_with(llvm.join("test"))
                && (has("test/lit.cfg.py") || !builds(root).is_empty())
    };
    real.ancestors().find(is_root).map(Path::to_owned)
}

pub(super) struct Build {
    pub(super) directory: PathBuf,
    configuration: CMakeCache,
}

/// The builds that name this checkout, the one with the newest `llc` first.
/// They are looked for in and beside the root, in `llvm`, and one level down in a directory of builds.
pub(super) fn builds(root: &Path) -> Vec<Build> {
    let llvm = root.join("llvm");
    let mut candidates: Vec<PathBuf> = [root, &llvm]
        .into_iter()
        .chain(root.parent())
        .flat_map(entries)
        .collect();
    let holds_builds = |path: &&PathBuf| {
        let name = path
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .to_lowercase();
        (name.contains("build") || name == "out" || name == "obj")
            && !path.join(CMakeCache::FILE).exists()
    };
    let nested: Vec<PathBuf> = candidates
        .iter()
        .filter(holds_builds)
        .flat_map(|path| entries(path))
        .collect();
    candidates.extend(nested);

    let mut builds: Vec<Build> = candidates
        .into_iter()
        .filter_map(|directory| {
            Some(Build {
                configuration: CMakeCache::read(&directory)?,
                directory,
            })
        })
        .filter(|build| build.is_of(&llvm))
        .collect();
    builds.sort_by_cached_key(|build| {
        let linked = build.llc().metadata().and_then(|llc| llc.modified()).ok();
        (
            Reverse(linked),
            build.directory.is_symlink(),
            build.directory.clone(),
        )
    });
    builds
}

fn entries(directory: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let listed = directory
        .read_dir()
        .into_iter()
        .flatten()
        .take(ENTRIES)
        .flatten();
    listed
        .filter(|entry| entry.file_type().is_ok_and(|kind| !kind.is_file()))
        .map(|entry| entry.path())
}

/// A path such as `/proc/self/cwd/llvm` would fit a stranger's files wherever they are unpacked.
fn names_one_place(path: &Path) -> bool {
    path.is_absolute()
        && !path.starts_with("/proc")
        && !path.starts_with("/dev/fd")
        && !path.components().any(|part| part == Component::ParentDir)
}

impl Build {
    pub(super) fn llc(&self) -> PathBuf {
        self.directory.join("bin/llc")
    }

    fn is_of(&self, llvm: &Path) -> bool {
        let sources = ["CMAKE_HOME_DIRECTORY", "LLVM_SOURCE_DIR"]
            .into_iter()
            .filter_map(|name| self.configuration.get(name));
        let llvm = llvm.canonicalize().ok();
        sources.map(Path::new).any(|source| {
            names_one_place(source) && llvm.is_some() && source.canonicalize().ok() == llvm
        })
    }

    pub(super) fn rejection(&self, cache: &Cache) -> Option<Rejection> {
        let targets = self
            .configuration
            .get("LLVM_TARGETS_TO_BUILD")
            .unwrap_or("all");
        let experimental = self
            .configuration
            .get("LLVM_EXPERIMENTAL_TARGETS_TO_BUILD")
            .unwrap_or_default();
        if !targets
            .split(';')
            .chain(experimental.split(';'))
            .any(|target| target == "AMDGPU")
            && targets != "all"
        {
            return Some(Rejection::NoTarget);
        }
        let Ok(llc) = self.llc().metadata() else {
            return Some(Rejection::NoCompiler);
        };
        let directory = self.directory.symlink_metadata();
        if !has_trusted_owner(&llc) || !directory.is_ok_and(|entry| has_trusted_owner(&entry)) {
            return Some(Rejection::OtherOwner);
        }
        let parts =
            [CMakeCache::FILE, "bin", "bin/llc", "lib"].map(|part| self.directory.join(part));
        match tracking::first_tracked(&parts, cache) {
            Ok(tracked) => tracked.map(Rejection::Tracked),
            Err(cause) => Some(Rejection::Unverified(cause)),
        }
    }
}
