//! Finds the LLVM checkout around a file, and that checkout's builds.

use std::cmp::Reverse;
use std::path::{Component, Path, PathBuf};

use wavecheck_process::file::has_trusted_owner;

use super::cmake::CMakeCache;
use super::{Consent, pointers, tracking};
use crate::{Cache, Key};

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
pub(super) fn containing(directory: &Path, consent: &Consent) -> Option<PathBuf> {
    let real = directory
        .ancestors()
        .find_map(|ancestor| ancestor.canonicalize().ok())?;
    let is_root = |root: &&Path| {
        let llvm = root.join("llvm");
        let has = |name| llvm.join(name).exists();
        has("CMakeLists.txt") && (has("test") || has("lib/Target"))
            || real.starts_with(llvm.join("test"))
                && (has("test/lit.cfg.py") || !builds(root, consent).is_empty())
    };
    real.ancestors().find(is_root).map(Path::to_owned)
}

/// One configuration of a CMake build.
pub(super) struct Build {
    directory: PathBuf,
    pub(super) bin: PathBuf,
    has_target: bool,
}

/// Changes when one of the builds appears, goes, is configured anew or gets another `llc`.
pub(super) fn stamp(builds: &[Build]) -> Key {
    let states = (builds.iter()).map(|build| {
        (
            &build.bin,
            build.has_target,
            Key::of_metadata([build.llc()]),
        )
    });
    Key::of(&states.collect::<Vec<_>>())
}

/// The builds that name this checkout: those without an `llc`, and then from the newest to the oldest.
///
/// They are looked for in and beside the root, in `llvm`, one level down in a directory of builds, where other tools'
/// settings point, and where the user has chosen one before.
pub(super) fn builds(root: &Path, consent: &Consent) -> Vec<Build> {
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
    candidates.extend(pointers::directories(root));
    let allowed = consent.allowed();
    candidates
        .extend((allowed.iter()).filter_map(|bin| Some(CMakeCache::directory_of(bin)?.to_owned())));
    candidates.sort();
    candidates.dedup();

    let mut builds: Vec<Build> = (candidates.iter())
        .filter_map(|directory| Some((directory, CMakeCache::read(directory)?)))
        .filter(|(_, configuration)| is_of(configuration, &llvm))
        .flat_map(|(directory, configuration)| Build::all_in(directory, &configuration))
        .collect();
    builds.sort_by_cached_key(|build| {
        let linked = build.llc().metadata().and_then(|llc| llc.modified()).ok();
        (linked.map(Reverse), build.directory.is_symlink())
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

/// A stranger cannot know where their archive will be unpacked, but a build in it could still name its checkout by a
/// path such as `/proc/self/cwd/llvm`.
fn names_one_place(path: &Path) -> bool {
    path.is_absolute()
        && !path.starts_with("/proc")
        && !path.starts_with("/dev/fd")
        && !path.components().any(|part| part == Component::ParentDir)
}

fn is_of(configuration: &CMakeCache, llvm: &Path) -> bool {
    let sources = ["CMAKE_HOME_DIRECTORY", "LLVM_SOURCE_DIR"]
        .into_iter()
        .filter_map(|name| configuration.get(name));
    let llvm = llvm.canonicalize().ok();
    (sources.map(Path::new)).any(|source| {
        names_one_place(source) && llvm.is_some() && source.canonicalize().ok() == llvm
    })
}

impl Build {
    /// A multi-config build has a `bin` for each configuration that has been built.
    fn all_in(directory: &Path, configuration: &CMakeCache) -> Vec<Build> {
        let mut bins: Vec<PathBuf> = (configuration.list("CMAKE_CONFIGURATION_TYPES"))
            .filter(|name| !name.contains('/') && *name != "..")
            .map(|name| directory.join(name).join("bin"))
            .filter(|bin| bin.is_dir())
            .collect();
        if bins.is_empty() || directory.join("bin/llc").exists() {
            bins.push(directory.join("bin"));
        }
        let has_target = configuration
            .get("LLVM_TARGETS_TO_BUILD")
            .is_none_or(|targets| targets == "all")
            || [
                "LLVM_TARGETS_TO_BUILD",
                "LLVM_EXPERIMENTAL_TARGETS_TO_BUILD",
            ]
            .iter()
            .any(|name| configuration.list(name).any(|target| target == "AMDGPU"));
        let build = |bin| Build {
            directory: directory.to_owned(),
            bin,
            has_target,
        };
        bins.into_iter().map(build).collect()
    }

    fn llc(&self) -> PathBuf {
        self.bin.join("llc")
    }

    pub(super) fn rejection(&self, cache: &Cache) -> Option<Rejection> {
        if !self.has_target {
            return Some(Rejection::NoTarget);
        }
        let Ok(llc) = self.llc().metadata() else {
            return Some(Rejection::NoCompiler);
        };
        let directory = self.directory.symlink_metadata();
        if !has_trusted_owner(&llc) || !directory.is_ok_and(|entry| has_trusted_owner(&entry)) {
            return Some(Rejection::OtherOwner);
        }
        let parts = [
            self.directory.join(CMakeCache::FILE),
            self.bin.clone(),
            self.llc(),
            self.bin.with_file_name("lib"),
        ];
        match tracking::first_tracked(&parts, cache) {
            Ok(tracked) => tracked.map(Rejection::Tracked),
            Err(cause) => Some(Rejection::Unverified(cause)),
        }
    }
}
