//! A compiler and the tools that go with it, as they are at one moment.

mod description;
pub(crate) mod locate;
mod program;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use wavecheck_llvm::{Limits, Status};

use crate::launch::{self, Launcher};
use crate::policy::Kind;
use crate::{Cache, Compiler, Dependency, Key, RunError, Worker};
pub use description::{Description, Version};
use program::Program;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ToolchainError {
    #[error(
        "this wavecheck was built without the embedded compiler; name an LLVM with `--llvm-bin`, the setting `llvmBin` or WAVECHECK_LLVM_BIN"
    )]
    NotEmbedded,
    #[error("there is no `llc` in {}; name the `bin` directory of an LLVM build, or build `llc` there", .0.display())]
    NoCompiler(PathBuf),
    #[error("{} does not run ({cause}); if LLVM is being built, wait for the build to finish", path.display())]
    Broken { path: PathBuf, cause: String },
}

/// Cheap to clone. It does not follow a rebuild: poll [`Toolchain::is_current`], then [`Toolchain::reopen`].
#[derive(Clone)]
pub struct Toolchain(Arc<Inner>);

struct Inner {
    /// `None` for the embedded compiler.
    directory: Option<PathBuf>,
    compiler: Executor,
    identity: Key,
    description: OnceLock<Description>,
    programs: Mutex<FxHashMap<String, Arc<Program>>>,
    /// Tools of the directory that could not be used, as they were then.
    unusable: Mutex<FxHashMap<PathBuf, Key>>,
    has_switched: AtomicBool,
    launcher: Launcher,
    cache: Cache,
}

/// What runs a tool.
#[derive(Clone)]
pub(crate) enum Executor {
    Embedded(Key),
    Program(Arc<Program>),
}

impl Executor {
    pub(crate) fn identity(&self) -> Key {
        match self {
            Executor::Embedded(identity) => *identity,
            Executor::Program(program) => program.identity(),
        }
    }

    pub(crate) fn is_current(&self) -> bool {
        self.dependency().is_none_or(Dependency::is_current)
    }

    /// Whether its identity means the same to another process.
    pub(crate) fn is_lasting(&self) -> bool {
        !matches!(self, Executor::Program(program) if program.is_script)
    }

    pub(crate) fn dependency(&self) -> Option<&Dependency> {
        match self {
            Executor::Embedded(_) => None,
            Executor::Program(program) => Some(program.dependency()),
        }
    }
}

impl Toolchain {
    /// Opens what a [`crate::Choice`] chose. `worker` is used if that is the embedded compiler.
    pub fn open(
        compiler: &Compiler,
        worker: &Worker,
        cache: &Cache,
    ) -> Result<Toolchain, ToolchainError> {
        match compiler {
            Compiler::Directory(directory) => Toolchain::in_directory(directory, cache),
            Compiler::Embedded if wavecheck_llvm::embedded_version().is_none() => {
                Err(ToolchainError::NotEmbedded)
            }
            Compiler::Embedded => Ok(Toolchain::embedded(worker.clone(), cache)),
        }
    }

    /// Starts nothing. With `/proc/self/exe` as the program, workers stay the same when the binary is upgraded.
    pub fn embedded(worker: Worker, cache: &Cache) -> Toolchain {
        let identity = Key::of(&("embedded", Key::of_metadata([&worker.program])));
        Toolchain::assemble(
            None,
            Executor::Embedded(identity),
            identity,
            Some(worker),
            cache,
        )
    }

    /// The tools in `directory`, which must hold `llc`. Starts nothing if the cache knows them.
    pub fn in_directory(directory: &Path, cache: &Cache) -> Result<Toolchain, ToolchainError> {
        let directory = std::path::absolute(directory).unwrap_or_else(|_| directory.to_owned());
        if !directory.join("llc").is_file() {
            return Err(ToolchainError::NoCompiler(directory));
        }
        let opt_path = directory.join("opt");
        let opt_stamp = Key::of_metadata([&opt_path]);
        let (llc, opt) = std::thread::scope(|scope| {
            let opt = scope.spawn(|| Program::open(&opt_path, cache));
            (Program::open(&directory.join("llc"), cache), opt.join())
        });
        let (llc, opt) = (Arc::new(llc?), opt.ok().and_then(Result::ok).map(Arc::new));
        let identity = Key::of(&(llc.identity(), opt.as_ref().map(|opt| opt.identity())));
        let toolchain = Toolchain::assemble(
            Some(directory),
            Executor::Program(llc),
            identity,
            None,
            cache,
        );
        match opt {
            Some(opt) => drop(toolchain.0.programs.lock().insert("opt".to_owned(), opt)),
            None => drop(toolchain.0.unusable.lock().insert(opt_path, opt_stamp)),
        }
        Ok(toolchain)
    }

    fn assemble(
        directory: Option<PathBuf>,
        compiler: Executor,
        identity: Key,
        worker: Option<Worker>,
        cache: &Cache,
    ) -> Toolchain {
        Toolchain(Arc::new(Inner {
            directory,
            compiler,
            identity,
            description: OnceLock::new(),
            programs: Mutex::default(),
            unusable: Mutex::default(),
            has_switched: AtomicBool::new(false),
            launcher: Launcher::new(worker),
            cache: cache.clone(),
        }))
    }

    /// The same toolchain as it is on disk now. Fails while `llc` is half linked.
    pub fn reopen(&self) -> Result<Toolchain, ToolchainError> {
        let toolchain = match (self.directory(), self.0.launcher.worker()) {
            (Some(directory), _) => Toolchain::in_directory(directory, &self.0.cache)?,
            (None, Some(worker)) => Toolchain::embedded(worker.clone(), &self.0.cache),
            (None, None) => return Err(ToolchainError::NotEmbedded),
        };
        toolchain.description()?;
        Ok(toolchain)
    }

    /// `None` for the embedded compiler.
    pub fn directory(&self) -> Option<&Path> {
        self.0.directory.as_deref()
    }

    /// Covers `llc`, `opt` and the libraries that they load.
    pub fn identity(&self) -> Key {
        self.0.identity
    }

    /// Whether no tool used so far, and none of their libraries, has changed. Costs one `stat` for each.
    pub fn is_current(&self) -> bool {
        !self.0.has_switched.load(Ordering::Relaxed)
            && self.0.compiler.is_current()
            && self
                .0
                .programs
                .lock()
                .values()
                .all(|program| program.dependency().is_current())
            && self
                .0
                .unusable
                .lock()
                .iter()
                .all(|(path, stamp)| Key::of_metadata([path]) == *stamp)
    }

    /// Like [`Toolchain::is_current`], but also runs each tool that is a script, to see whether it has switched builds.
    pub fn probe_is_current(&self) -> bool {
        let mut programs: Vec<_> = self.0.programs.lock().values().cloned().collect();
        if let Executor::Program(llc) = &self.0.compiler {
            programs.push(llc.clone());
        }
        if self.is_current() && programs.iter().any(|program| program.has_switched()) {
            self.0.has_switched.store(true, Ordering::Relaxed);
        }
        self.is_current()
    }

    /// Asks `llc` the first time that a build is seen, and the cache from then on.
    pub fn description(&self) -> Result<&Description, ToolchainError> {
        if let Some(description) = self.0.description.get() {
            return Ok(description);
        }
        let banner = self.banner(&self.0.compiler)?;
        let description = Description::new(
            &String::from_utf8_lossy(&banner),
            self.directory(),
            self.0.compiler.dependency(),
        );
        let description = description.ok_or_else(|| {
            self.broken(&self.0.compiler, "`--version` names no LLVM version".into())
        })?;
        Ok(self.0.description.get_or_init(|| description))
    }

    /// LLVM's version. For the embedded compiler this never starts a worker.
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
            || self.0.cache.get(banner_key(&self.0.compiler)).is_some()
    }

    /// Where one of LLVM's tools lies. `None` if it is embedded.
    pub fn tool_path(&self, tool: &str) -> Result<Option<PathBuf>, RunError> {
        Ok(match self.executor(tool, Kind::of(tool, &[])?)? {
            Executor::Embedded(_) => None,
            Executor::Program(program) => Some(program.path().to_owned()),
        })
    }

    /// Starts a worker of the embedded compiler, so that it gets ready while the caller does something else.
    pub fn warm(&self) {
        if let Ok(pool) = self.0.launcher.pool(Limits::default(), false) {
            pool.warm();
        }
    }

    /// Ends the compilers that [`crate::Runner::stand_by`] started and that no edit has needed. Call it now and then.
    pub fn end_unused_standbys(&self) {
        self.0.launcher.standbys.end_unused();
    }

    /// The names of the `llvm.amdgcn.*` intrinsics. Only the embedded compiler can list them.
    pub fn intrinsics(&self) -> Result<Vec<String>, RunError> {
        let pool = self
            .0
            .launcher
            .pool(Limits::default(), false)
            .map_err(|error| RunError::io("list intrinsics", error))?;
        pool.intrinsics()
            .map_err(|error| launch::convert("llc", error))
    }

    pub(crate) fn is_lasting(&self) -> bool {
        self.0.compiler.is_lasting()
    }

    pub(crate) fn launcher(&self) -> &Launcher {
        &self.0.launcher
    }

    pub(crate) fn executor(&self, tool: &str, kind: Kind) -> Result<Executor, RunError> {
        if tool == "llc" || tool == "opt" && self.directory().is_none() {
            return Ok(self.0.compiler.clone());
        }
        if let Some(program) = self.0.programs.lock().get(tool) {
            return Ok(Executor::Program(program.clone()));
        }
        let expected = self.directory().map(|directory| directory.join(tool));
        let stamp = Key::of_metadata(&expected);
        let found = self.find(tool, kind).inspect_err(|_| {
            self.0
                .unusable
                .lock()
                .extend(expected.map(|path| (path, stamp)))
        })?;
        Ok(Executor::Program(
            self.0
                .programs
                .lock()
                .entry(tool.to_owned())
                .or_insert(found)
                .clone(),
        ))
    }

    fn find(&self, tool: &str, kind: Kind) -> Result<Arc<Program>, RunError> {
        let open = |path: &Path| Program::open(path, &self.0.cache).map(Arc::new);
        let beside = || locate::beside(self.directory()?, tool);
        let (path, searched) = match (kind, self.directory()) {
            (Kind::Text, _) => (locate::system_tool(tool), "PATH".to_owned()),
            (Kind::User, _) => (
                beside().or_else(|| locate::system_tool(tool)),
                "PATH".to_owned(),
            ),
            (Kind::Llvm, Some(directory)) => (beside(), directory.display().to_string()),
            (Kind::Llvm, None) => {
                let major = self.version()?.major;
                let has_major = |path: &PathBuf| {
                    let banner = open(path)
                        .and_then(|program| self.banner(&Executor::Program(program)))
                        .unwrap_or_default();
                    Version::in_banner(&String::from_utf8_lossy(&banner))
                        .is_some_and(|version| version.major == major)
                };
                let path = locate::named_for_version(tool, major)
                    .or_else(|| locate::of_any_version(tool).find(has_major));
                (
                    path,
                    format!(
                        "an installed LLVM {major}, which the embedded compiler needs for this tool"
                    ),
                )
            }
        };
        Ok(open(&path.ok_or_else(|| RunError::MissingTool {
            tool: tool.to_owned(),
            searched,
        })?)?)
    }

    /// Fails if one of LLVM's tools cannot even print its version.
    pub(crate) fn check_health(
        &self,
        executor: &Executor,
        kind: Kind,
    ) -> Result<(), ToolchainError> {
        match (executor, kind) {
            (Executor::Program(_), Kind::Llvm) => self.banner(executor).map(drop),
            _ => Ok(()),
        }
    }

    /// What `--version` prints.
    fn banner(&self, executor: &Executor) -> Result<Bytes, ToolchainError> {
        let key = banner_key(executor);
        if let Some(banner) = self.0.cache.get(key) {
            return Ok(banner);
        }
        let reply = self
            .0
            .launcher
            .ask_version(executor)
            .map_err(|error| self.broken(executor, error.to_string()))?;
        if reply.status != Status::Exit(0) {
            return Err(self.broken(executor, program::failure(&reply)));
        }
        if !executor.is_current() {
            return Err(self.broken(executor, "it has just changed".into()));
        }
        self.0.cache.put(key, reply.stdout.clone());
        Ok(reply.stdout)
    }

    fn broken(&self, executor: &Executor, cause: String) -> ToolchainError {
        let path = match executor {
            Executor::Program(program) => program.path().to_owned(),
            Executor::Embedded(_) => "the embedded compiler".into(),
        };
        ToolchainError::Broken { path, cause }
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

fn banner_key(executor: &Executor) -> Key {
    Key::of(&("banner", executor.identity()))
}
