//! Gives each file its compiler. All compilers share one set of slots and one cache.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use wavecheck_runner::{
    self as runner, Cache, Choice, Chooser, Config, Consent, Runner, Toolchain, ToolchainError,
    Worker,
};
use wavecheck_testfile::{Language, TestFile};

use crate::{Compiler, DiskError, Test, disk};

/// What the user chose. None of it may come from a file in a workspace.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Settings {
    /// A directory, or `embedded`.
    pub llvm_bin: Option<PathBuf>,
    pub jobs: Option<usize>,
    pub no_cache: bool,
    /// Further programs that RUN lines may run.
    pub tools: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error(transparent)]
    Disk(#[from] DiskError),
    #[error(transparent)]
    Toolchain(#[from] ToolchainError),
}

/// A compiler that the user could choose.
pub struct Offer {
    pub label: String,
    pub detail: String,
    pub llvm_bin: String,
}

pub struct Workspace {
    llvm_bin: Option<PathBuf>,
    config: Config,
    /// A command looks for builds once. An editor has none, and looks for each file that it opens.
    chooser: Option<Chooser>,
    first_runner: OnceLock<Runner>,
    toolchains: Mutex<FxHashMap<runner::Compiler, Toolchain>>,
}

impl Workspace {
    /// The argument with which the running binary must call `wavecheck_llvm::worker_main`.
    pub const WORKER_ARGUMENT: &str = "__worker";

    /// For a server, which runs a build that it has found only after the user agrees.
    pub fn for_editor(settings: Settings) -> Workspace {
        let defaults = Config::default();
        let config = Config {
            jobs: settings.jobs.unwrap_or(defaults.jobs),
            cache: if settings.no_cache {
                Cache::in_memory()
            } else {
                Cache::for_user()
            },
            tools: settings.tools,
            ..defaults
        };
        Workspace {
            llvm_bin: settings.llvm_bin,
            config,
            chooser: None,
            first_runner: OnceLock::new(),
            toolchains: Mutex::default(),
        }
    }

    /// For a command, which the user runs in a checkout on purpose, as they would run lit.
    pub fn for_command(settings: Settings) -> Workspace {
        let workspace = Workspace::for_editor(settings);
        Workspace {
            chooser: Some(workspace.new_chooser()),
            ..workspace
        }
    }

    /// How many tools run at once.
    pub fn jobs(&self) -> usize {
        self.config.jobs
    }

    /// Reads the test at `path`.
    pub fn load(&self, path: &Path) -> Result<Test, LoadError> {
        let file = TestFile::parse(disk::read(path)?.into(), Language::of_path(path));
        self.test(path, file)
    }

    /// A test whose text is that of `file`, whatever is on disk.
    pub fn test(&self, path: &Path, file: TestFile) -> Result<Test, LoadError> {
        Ok(Test::new(path, file, self.compiler(path)?))
    }

    /// Which compiler serves `path`, which is a test or a directory, before any question of consent.
    pub fn choose(&self, path: &Path) -> Choice {
        match &self.chooser {
            Some(chooser) => chooser.choose(path),
            None => self.new_chooser().choose(path),
        }
    }

    pub fn compiler(&self, path: &Path) -> Result<Compiler, ToolchainError> {
        let (choice, awaited) = match self.choose(path) {
            ref choice @ Choice {
                compiler: runner::Compiler::Directory(ref build),
                needs_consent: true,
                ..
            } if self.chooser.is_none() => (choice.without_build(), Some(build.clone())),
            choice => (choice, None),
        };
        Ok(Compiler::new(
            self.runner(&choice.compiler)?,
            choice,
            awaited,
        ))
    }

    /// See [`Toolchain::end_unused_standbys`].
    pub fn end_unused_standbys(&self) {
        self.toolchains
            .lock()
            .values()
            .for_each(Toolchain::end_unused_standbys);
    }

    pub fn remember_consent(&self, build: &Path, is_allowed: bool) -> io::Result<()> {
        Consent::for_user().remember(build, is_allowed)
    }

    /// The compilers that could serve `path`. Runs none of them.
    pub fn offers(&self, path: &Path) -> Vec<Offer> {
        let embedded = self
            .runner(&runner::Compiler::Embedded)
            .ok()
            .map(|runner| Offer {
                label: runner.toolchain().to_string(),
                detail: "built into wavecheck".into(),
                llvm_bin: "embedded".into(),
            });
        let found = Chooser::new(None, Consent::for_user(), &self.config.cache).choose(path);
        let directories = [self.choose(path).compiler, found.compiler]
            .into_iter()
            .filter_map(|compiler| match compiler {
                runner::Compiler::Directory(directory) => {
                    Some(directory.to_string_lossy().into_owned())
                }
                runner::Compiler::Embedded => None,
            });
        let builds = directories.map(|llvm_bin| Offer {
            label: llvm_bin.clone(),
            detail: "your own LLVM".into(),
            llvm_bin,
        });
        let mut offers: Vec<Offer> = embedded.into_iter().chain(builds).collect();
        offers.dedup_by(|a, b| a.llvm_bin == b.llvm_bin);
        offers
    }

    fn new_chooser(&self) -> Chooser {
        Chooser::new(
            self.llvm_bin.as_deref(),
            Consent::for_user(),
            &self.config.cache,
        )
    }

    fn runner(&self, compiler: &runner::Compiler) -> Result<Runner, ToolchainError> {
        let mut toolchains = self.toolchains.lock();
        let toolchain = match toolchains.get(compiler) {
            Some(toolchain) if toolchain.is_current() => toolchain.clone(),
            Some(rebuilt) => rebuilt.reopen()?,
            None => {
                let worker = Worker {
                    program: "/proc/self/exe".into(),
                    args: vec![Workspace::WORKER_ARGUMENT.into()],
                };
                Toolchain::open(compiler, &worker, &self.config.cache)?
            }
        };
        toolchains.insert(compiler.clone(), toolchain.clone());
        let first = self
            .first_runner
            .get_or_init(|| Runner::new(toolchain.clone(), self.config.clone()));
        Ok(first.with_toolchain(toolchain))
    }
}
