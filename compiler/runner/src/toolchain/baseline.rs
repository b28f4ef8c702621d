//! A kept copy of a build's tools and libraries, which survives a rebuild.
//!
//! Version 1 of its directory has the programs in `bin`, their libraries in `lib`, and a [`Manifest`] in
//! `baseline.json`. A change to that layout needs a new version, and a way to read the old one.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use wavecheck_process::{file, relocate};

use super::Toolchain;
use crate::cache::user_directory;
use crate::policy::{Kind, LLVM_TOOLS};
use crate::tool::Form;
use crate::{Cache, ToolchainError};

const LAYOUT: u32 = 1;
const MANIFEST: &str = "baseline.json";

/// The libraries in these belong to the system, unless they are LLVM's.
const SYSTEM: [&str; 6] = [
    "/bin",
    "/lib",
    "/lib64",
    "/usr/bin",
    "/usr/lib",
    "/usr/lib64",
];

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BaselineError {
    #[error(
        "no baseline is saved; run `wavecheck baseline save` with the build that you want to compare against"
    )]
    Missing,
    #[error("the baseline has no place, since neither HOME nor XDG_STATE_HOME is set")]
    NoPlace,
    #[error(
        "the embedded compiler is never rebuilt, so it needs no copy; choose your own build with `--llvm-bin` or the setting `llvmBin`"
    )]
    Embedded,
    #[error("the baseline in {} has layout version {version}, and this wavecheck reads only version {LAYOUT}; upgrade wavecheck, or save the baseline again", directory.display())]
    OtherLayout { directory: PathBuf, version: u32 },
    #[error("the baseline in {} is damaged ({}); save it again", .0.display(), .1)]
    Damaged(PathBuf, String),
    #[error("the baseline runs {}, which could not be copied and has changed since; save the baseline again", .0.display())]
    Outdated(PathBuf),
    #[error(
        "the build changed while it was being copied; save the baseline when the build has finished"
    )]
    Rebuilt,
    #[error("the copy of the build does not work, so the baseline stays as it was: {0}")]
    CopyIsBroken(String),
    #[error("cannot write the baseline in {}: {}", .0.display(), .1)]
    Write(PathBuf, String),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Manifest {
    pub version: u32,
    /// The directory that was copied.
    pub source: PathBuf,
    pub llvm: String,
    /// In seconds since 1970.
    pub saved: u64,
    pub tools: Vec<String>,
    pub bytes: u64,
    /// The build's files that the copy still uses where they are, as it does with the program behind a script.
    /// Each has its size, and its time in nanoseconds since 1970.
    pub borrowed: BTreeMap<PathBuf, Option<(u64, u128)>>,
}

pub struct Baseline {
    directory: PathBuf,
}

impl Baseline {
    /// `wavecheck/baseline` under the user's state directory.
    pub fn for_user() -> Result<Baseline, BaselineError> {
        let state = user_directory("XDG_STATE_HOME", ".local/state");
        let directory = state.ok_or(BaselineError::NoPlace)?.join("baseline");
        Ok(Baseline { directory })
    }

    pub fn directory(&self) -> &Path {
        &self.directory
    }

    /// Fails unless there is a baseline that still is the build that was saved.
    pub fn manifest(&self) -> Result<Manifest, BaselineError> {
        #[derive(Deserialize)]
        struct Layout {
            version: u32,
        }
        let damaged = |cause: &dyn ToString| {
            BaselineError::Damaged(
                self.directory.clone(),
                format!("{MANIFEST}: {}", cause.to_string()),
            )
        };
        let text = match fs::read(self.directory.join(MANIFEST)) {
            Err(_) if !self.directory.exists() => return Err(BaselineError::Missing),
            text => text.map_err(|cause| damaged(&cause))?,
        };
        let Layout { version } = serde_json::from_slice(&text).map_err(|cause| damaged(&cause))?;
        if version != LAYOUT {
            let directory = self.directory.clone();
            return Err(BaselineError::OtherLayout { directory, version });
        }
        let manifest: Manifest = serde_json::from_slice(&text).map_err(|cause| damaged(&cause))?;
        match (manifest.borrowed.iter()).find(|(path, then)| stamp(path) != **then) {
            Some((path, _)) => Err(BaselineError::Outdated(path.clone())),
            None => Ok(manifest),
        }
    }

    pub(super) fn open(&self, cache: &Cache) -> Result<Toolchain, ToolchainError> {
        self.manifest()?;
        Toolchain::in_directory(&self.directory.join("bin"), cache).map_err(|cause| {
            BaselineError::Damaged(self.directory.clone(), cause.to_string()).into()
        })
    }

    /// Replaces the baseline by a copy of `build`, once that copy has been seen to work.
    pub fn save(&self, build: &Toolchain) -> Result<Manifest, ToolchainError> {
        let source = build.directory().ok_or(BaselineError::Embedded)?;
        let llvm = build.version()?.to_string();
        let _turn = self.take_turn()?;
        let draft = NextBaseline(self.directory.with_extension("draft"));
        let (tools, bytes) = draft.fill(build).map_err(|cause| self.unwritable(cause))?;
        if !build.probe_is_current() {
            return Err(BaselineError::Rebuilt.into());
        }
        let borrowed = draft.try_out(&tools).map_err(BaselineError::CopyIsBroken)?;
        let manifest = Manifest {
            version: LAYOUT,
            source: source.to_owned(),
            llvm,
            saved: (SystemTime::UNIX_EPOCH.elapsed()).map_or(0, |time| time.as_secs()),
            tools,
            bytes,
            borrowed: (borrowed.iter().map(|path| (path.clone(), stamp(path)))).collect(),
        };
        let finish = || {
            fs::write(
                draft.0.join(MANIFEST),
                serde_json::to_vec_pretty(&manifest)?,
            )?;
            self.remove()?;
            fs::rename(&draft.0, &self.directory)
        };
        finish().map_err(|cause| self.unwritable(cause))?;
        Ok(manifest)
    }

    /// Whether there was one to remove.
    pub fn clear(&self) -> Result<bool, BaselineError> {
        let _turn = self.take_turn()?;
        drop(NextBaseline(self.directory.with_extension("draft")));
        self.remove().map_err(|cause| self.unwritable(cause))
    }

    /// The manifest goes first, so that what a kill leaves behind is not taken for a whole baseline.
    fn remove(&self) -> io::Result<bool> {
        let _ = fs::remove_file(self.directory.join(MANIFEST));
        match fs::remove_dir_all(&self.directory) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(false),
            result => result.map(|()| true),
        }
    }

    fn take_turn(&self) -> Result<File, BaselineError> {
        let take = || {
            file::create_private_directory(self.directory.parent().unwrap_or(&self.directory))?;
            let lock = File::create(self.directory.with_extension("lock"))?;
            lock.lock().map(|()| lock)
        };
        take().map_err(|cause| self.unwritable(cause))
    }

    fn unwritable(&self, cause: io::Error) -> BaselineError {
        BaselineError::Write(self.directory.clone(), cause.to_string())
    }
}

/// The next baseline. It is removed unless it takes the old one's place.
struct NextBaseline(PathBuf);

impl NextBaseline {
    /// The names of the tools, and the size of all.
    fn fill(&self, build: &Toolchain) -> io::Result<(Vec<String>, u64)> {
        let _ = fs::remove_dir_all(&self.0);
        let (bin, lib) = (self.0.join("bin"), self.0.join("lib"));
        [&bin, &lib].into_iter().try_for_each(fs::create_dir_all)?;
        let (mut tools, mut wanted) = (Vec::new(), BTreeMap::new());
        for name in LLVM_TOOLS {
            let Ok(tool) = build.tool(name, Kind::Llvm) else {
                continue;
            };
            tools.push(name.to_owned());
            wanted.insert(bin.join(name), tool.path().to_owned());
            let libraries = tool
                .files()
                .skip(1)
                .filter(|_| tool.form == Form::Executable);
            wanted.extend(
                libraries
                    .filter(|it| is_of_build(it))
                    .filter_map(|library| Some((lib.join(library.file_name()?), library.clone()))),
            );
        }
        let (mut copies, mut bytes) = (BTreeMap::<PathBuf, PathBuf>::new(), 0);
        for (copy, original) in wanted {
            // Some tools are links to others. A link to the build itself would not do, as `cp` writes in place.
            let original = original.canonicalize()?;
            if let Some(earlier) = copies.get(&original) {
                fs::hard_link(earlier, copy)?;
                continue;
            }
            bytes += relocate::copy(&original, &copy)?;
            copies.insert(original, copy);
        }
        Ok((tools, bytes))
    }

    /// Runs the compilers, and returns the build's files that any tool uses outside the copy.
    fn try_out(&self, tools: &[String]) -> Result<BTreeSet<PathBuf>, String> {
        let copy = Toolchain::in_directory(&self.0.join("bin"), &Cache::in_memory());
        let (copy, mut borrowed) = (copy.map_err(|cause| cause.to_string())?, BTreeSet::new());
        let own = self.0.canonicalize().map_err(|cause| cause.to_string())?;
        for name in tools {
            let tool = copy.tool(name, Kind::Llvm).map_err(|it| it.to_string())?;
            if wavecheck_script::is_compiler(name) {
                copy.check_health(&tool).map_err(|it| it.to_string())?;
            }
            let files = tool.files().filter(|path| is_of_build(path));
            let files = files.filter_map(|path| path.canonicalize().ok());
            borrowed.extend(files.filter(|path| !path.starts_with(&own)));
        }
        Ok(borrowed)
    }
}

impl Drop for NextBaseline {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0);
    }
}

fn is_of_build(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_llvm = name.starts_with("libLLVM") || LLVM_TOOLS.contains(&&*name);
    // A program names its dynamic loader by an absolute path, and no build of LLVM makes one.
    let is_loader = name.starts_with("ld-");
    is_llvm || !is_loader && !SYSTEM.iter().any(|system| path.starts_with(system))
}

fn stamp(path: &Path) -> Option<(u64, u128)> {
    let file = path.metadata().ok()?;
    let time = file.modified().ok()?.duration_since(SystemTime::UNIX_EPOCH);
    Some((file.len(), time.ok()?.as_nanos()))
}
