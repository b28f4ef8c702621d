//! A compiler and the tools that go with it, as they are at one moment.

mod baseline;
mod description;
mod intrinsics;
mod locate;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use wavecheck_process::file::system_tool;

use crate::launch::Launcher;
use crate::policy::Kind;
use crate::tool::{Form, Tool};
use crate::{Cache, Key, Location, RunError, ToolchainError, Worker};
pub use baseline::{Baseline, BaselineError, Manifest};
pub use description::{Description, Version};

/// Cheap to clone. It does not follow a rebuild: poll [`Toolchain::is_current`], then [`Toolchain::reopen`].
///
/// Opening one runs none of its tools. The methods that have to run one, the first time, say so.
#[derive(Clone)]
pub struct Toolchain(Arc<Inner>);

struct Inner {
    /// `None` for the embedded compiler.
    directory: Option<PathBuf>,
    llc: Arc<Tool>,
    identity: OnceLock<Key>,
    description: OnceLock<Description>,
    /// The others that have been used.
    tools: Mutex<FxHashMap<String, Arc<Tool>>>,
    /// Tools of the directory that could not be used, as they were then.
    unusable: Mutex<FxHashMap<PathBuf, Key>>,
    has_switched: AtomicBool,
    launcher: Launcher,
    cache: Cache,
}

impl Toolchain {
    /// Opens what a [`crate::Choice`] chose. `worker` is used if that is the embedded compiler.
    pub fn open(
        location: &Location,
        worker: &Worker,
        cache: &Cache,
    ) -> Result<Toolchain, ToolchainError> {
        match location {
            Location::Directory(directory) => Toolchain::in_directory(directory, cache),
            Location::Baseline => Baseline::for_user()?.open(cache),
            Location::Embedded if wavecheck_llvm::embedded_version().is_none() => {
                Err(ToolchainError::NotEmbedded)
            }
            Location::Embedded => Ok(Toolchain::embedded(worker.clone(), cache)),
        }
    }

    pub fn embedded(worker: Worker, cache: &Cache) -> Toolchain {
        Toolchain::new(None, Tool::embedded(&worker.program), Some(worker), cache)
    }

    /// The tools in `directory`, which must hold an `llc` that can be loaded.
    pub fn in_directory(directory: &Path, cache: &Cache) -> Result<Toolchain, ToolchainError> {
        let directory = std::path::absolute(directory).unwrap_or_else(|_| directory.to_owned());
        if !directory.join("llc").is_file() {
            return Err(ToolchainError::NoCompiler(directory));
        }
        let llc = Tool::open(&directory.join("llc"), Kind::Llvm, cache)?;
        Ok(Toolchain::new(Some(directory), llc, None, cache))
    }

    fn new(
        directory: Option<PathBuf>,
        llc: Tool,
        worker: Option<Worker>,
        cache: &Cache,
    ) -> Toolchain {
        Toolchain(Arc::new(Inner {
            directory,
            llc: Arc::new(llc),
            identity: OnceLock::new(),
            description: OnceLock::new(),
            tools: Mutex::default(),
            unusable: Mutex::default(),
            has_switched: AtomicBool::new(false),
            launcher: Launcher::new(worker),
            cache: cache.clone(),
        }))
    }

    /// The same toolchain as it is on disk now. Fails while `llc` is half linked.
    pub fn reopen(&self) -> Result<Toolchain, ToolchainError> {
        match self.directory() {
            Some(directory) => Toolchain::in_directory(directory, &self.0.cache),
            None => {
                let worker = self
                    .0
                    .launcher
                    .worker()
                    .ok_or(ToolchainError::NotEmbedded)?;
                Ok(Toolchain::embedded(worker.clone(), &self.0.cache))
            }
        }
    }

    /// `None` for the embedded compiler.
    pub fn directory(&self) -> Option<&Path> {
        self.0.directory.as_deref()
    }

    /// Covers `llc`, `opt`, the libraries that they load, and where other tools are looked for. Runs wrappers.
    pub fn identity(&self) -> Key {
        *self.0.identity.get_or_init(|| {
            let opt = self.tool("opt", Kind::Llvm).map(|opt| opt.identity());
            let opt = opt.unwrap_or_else(|_| Key::of_metadata(self.expected("opt")));
            let search = ["PATH", "LD_LIBRARY_PATH"].map(std::env::var_os);
            Key::of(&(self.0.llc.identity(), opt, search))
        })
    }

    /// Whether no tool used so far, and none of their libraries, has changed. Costs one `stat` for each.
    pub fn is_current(&self) -> bool {
        let unusable = self.0.unusable.lock().clone();
        !self.0.has_switched.load(Ordering::Relaxed)
            && self.used().iter().all(|tool| tool.is_current())
            && (unusable.iter()).all(|(path, stamp)| Key::of_metadata([path]) == *stamp)
    }

    /// Like [`Toolchain::is_current`], but also runs each tool that is a script, to see whether it has switched builds.
    pub fn probe_is_current(&self) -> bool {
        if self.is_current() && self.used().iter().any(|tool| tool.has_switched()) {
            self.0.has_switched.store(true, Ordering::Relaxed);
        }
        self.is_current()
    }

    fn used(&self) -> Vec<Arc<Tool>> {
        let tools = self.0.tools.lock();
        tools.values().chain([&self.0.llc]).cloned().collect()
    }

    /// Runs `llc` the first time that a build is seen, and asks the cache from then on.
    pub fn description(&self) -> Result<&Description, ToolchainError> {
        if let Some(description) = self.0.description.get() {
            return Ok(description);
        }
        let llc = &self.0.llc;
        let banner = self.banner(llc)?;
        let files: Vec<&PathBuf> = llc.files().filter(|_| self.directory().is_some()).collect();
        let description =
            Description::new(&String::from_utf8_lossy(&banner), self.directory(), &files)
                .ok_or_else(|| llc.broken("`--version` names no LLVM version".into()))?;
        Ok(self.0.description.get_or_init(|| description))
    }

    /// LLVM's version, from the [description](Toolchain::description). For the embedded compiler this runs nothing.
    pub fn version(&self) -> Result<Version, ToolchainError> {
        let linked = wavecheck_llvm::embedded_version().filter(|_| self.directory().is_none());
        linked
            .and_then(Version::parse)
            .map_or_else(|| Ok(self.description()?.version), Ok)
    }

    /// Whether [`Toolchain::version`] answers without running anything.
    pub fn is_version_known(&self) -> bool {
        self.directory().is_none()
            || self.0.description.get().is_some()
            || self.0.llc.known_banner(&self.0.cache).is_some()
    }

    /// Where one of LLVM's tools lies. `None` if it is embedded.
    pub fn tool_path(&self, name: &str) -> Result<Option<PathBuf>, RunError> {
        let tool = self.tool(name, Kind::of(name, &[])?)?;
        Ok((tool.form != Form::Embedded).then(|| tool.path().to_owned()))
    }

    /// Starts a worker of the embedded compiler, so that it gets ready while the caller does something else.
    pub fn warm(&self) {
        if let Ok(pool) = self.0.launcher.default_pool() {
            pool.warm();
        }
    }

    /// The names of the `llvm.amdgcn.*` intrinsics. No `llc` lists its own, so for a build they are read from its files.
    pub fn intrinsics(&self) -> Result<Vec<String>, RunError> {
        if self.directory().is_some() {
            let unread = |error| RunError::io("read the compiler's intrinsics", error);
            return intrinsics::in_files(self.0.llc.files()).map_err(unread);
        }
        let listed = || self.0.launcher.default_pool()?.intrinsics();
        listed().map_err(|error| RunError::of_launch("llc", error))
    }

    /// What the embedded compiler prints of its backend's tables for `gpu`.
    pub fn machine_tables(&self, gpu: &str) -> Result<String, RunError> {
        let listed = || self.0.launcher.default_pool()?.machine_tables(gpu);
        listed().map_err(|error| RunError::of_launch("llc", error))
    }

    pub(crate) fn llc(&self) -> &Tool {
        &self.0.llc
    }

    pub(crate) fn launcher(&self) -> &Launcher {
        &self.0.launcher
    }

    fn expected(&self, name: &str) -> Option<PathBuf> {
        self.directory().map(|directory| directory.join(name))
    }

    pub(crate) fn tool(&self, name: &str, kind: Kind) -> Result<Arc<Tool>, RunError> {
        if name == "llc" || name == "opt" && self.directory().is_none() {
            return Ok(self.0.llc.clone());
        }
        if let Some(tool) = self.0.tools.lock().get(name) {
            return Ok(tool.clone());
        }
        let stamp = Key::of_metadata(self.expected(name));
        let found = self.find(name, kind).inspect_err(|_| {
            (self.0.unusable.lock()).extend(self.expected(name).map(|path| (path, stamp)))
        })?;
        // One that is first needed after a rebuild would not be of the same build as the others.
        if kind == Kind::Llvm && !self.0.llc.is_current() {
            return Err(RunError::ToolChanged { tool: "llc".into() });
        }
        let mut tools = self.0.tools.lock();
        Ok(tools
            .entry(name.to_owned())
            .or_insert(Arc::new(found))
            .clone())
    }

    fn find(&self, name: &str, kind: Kind) -> Result<Tool, RunError> {
        let open = |path: &Path| Tool::open(path, kind, &self.0.cache);
        let beside = || locate::beside(self.directory()?, name);
        let (path, searched) = match (kind, self.directory()) {
            (Kind::Text, _) => (system_tool(name), "PATH".to_owned()),
            (Kind::User, _) => (beside().or_else(|| system_tool(name)), "PATH".to_owned()),
            (Kind::Llvm, Some(directory)) => (beside(), directory.display().to_string()),
            (Kind::Llvm, None) => {
                let major = self.version()?.major;
                let has_major = |path: &PathBuf| {
                    let banner = open(path).and_then(|tool| self.banner(&tool));
                    Version::in_banner(&String::from_utf8_lossy(&banner.unwrap_or_default()))
                        .is_some_and(|version| version.major == major)
                };
                let path = locate::named_for_version(name, major)
                    .or_else(|| locate::of_any_version(name).find(has_major));
                let searched = format!(
                    "an installed LLVM {major}, which the embedded compiler needs for this tool"
                );
                (path, searched)
            }
        };
        let tool = name.to_owned();
        Ok(open(
            &path.ok_or(RunError::MissingTool { tool, searched })?,
        )?)
    }

    /// Fails if one of LLVM's tools cannot even print its version.
    pub(crate) fn check_health(&self, tool: &Tool) -> Result<(), ToolchainError> {
        match tool.kind == Kind::Llvm && tool.form != Form::Embedded {
            true => self.banner(tool).map(drop),
            false => Ok(()),
        }
    }

    fn banner(&self, tool: &Tool) -> Result<Bytes, ToolchainError> {
        let ask = || self.0.launcher.ask_version(tool);
        tool.banner(&self.0.cache, || ask().map_err(|error| error.to_string()))
    }
}

/// Such as `LLVM 22.1.8 (embedded)` or `LLVM 21.1.8 (/src/llvm-project/build/bin)`.
impl fmt::Display for Toolchain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = self.directory().unwrap_or(Path::new("embedded")).display();
        match self.version() {
            Ok(version) => write!(f, "LLVM {version} ({place})"),
            Err(_) => write!(f, "LLVM ({place})"),
        }
    }
}
