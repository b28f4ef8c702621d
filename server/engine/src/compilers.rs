//! Gives each file its compiler. All compilers share one set of slots and one cache.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use wavecheck_check::{Compiler, Test};
use wavecheck_runner::{
    Cache, Choice, Chooser, Config, Consent, Location, Rejection, Runner, Toolchain,
    ToolchainError, Worker,
};
use wavecheck_testfile::{Language, TestFile};

use crate::{Result, Settings, disk, roles};

/// A compiler that the user could choose.
pub struct Offer {
    pub label: String,
    pub detail: String,
    pub llvm_bin: String,
}

pub struct Engine {
    pub(crate) settings: Settings,
    config: Config,
    /// A command looks for builds once. An editor has none, and looks for each file that it opens.
    chooser: Option<Chooser>,
    first_runner: OnceLock<Runner>,
    /// Each has a lock of its own, since opening one runs it.
    toolchains: Mutex<FxHashMap<Location, Arc<Mutex<Option<Toolchain>>>>>,
    /// The build that last served each checkout, and when.
    last_builds: Mutex<FxHashMap<PathBuf, (PathBuf, SystemTime)>>,
}

impl Engine {
    /// For an editor, which follows rebuilds, and runs a build that it has found only after the user agrees.
    pub(crate) fn for_editor(settings: Settings) -> Engine {
        let mut config = Config::default();
        config.jobs = settings.jobs.unwrap_or(config.jobs);
        config.tools = settings.tools.clone();
        config.limits.time = settings.timeout.unwrap_or(config.limits.time);
        if !settings.no_cache {
            config.cache = Cache::for_user();
        }
        Engine {
            settings,
            config,
            chooser: None,
            first_runner: OnceLock::new(),
            toolchains: Mutex::default(),
            last_builds: Mutex::default(),
        }
    }

    /// For a command, which the user runs in a checkout on purpose, as they would run lit. It keeps to the builds
    /// as it first found them, so that all its results come from one.
    pub fn for_command(settings: Settings) -> Engine {
        let mut engine = Engine::for_editor(settings);
        engine.chooser = Some(engine.new_chooser(engine.settings.llvm_bin.as_deref()));
        engine
    }

    /// The same for the builds as they are now.
    pub(crate) fn renewed(&self) -> Engine {
        Engine {
            last_builds: self.last_builds.lock().clone().into(),
            ..Engine::for_command(self.settings.clone())
        }
    }

    pub(crate) fn cache(&self) -> &Cache {
        &self.config.cache
    }

    /// The compiler to compare against: the one that `name` stands for in `--llvm-bin`, or else the saved baseline.
    pub(crate) fn baseline(&self, name: Option<&Path>) -> Result<Compiler, ToolchainError> {
        let name = name.filter(|name| !name.as_os_str().is_empty());
        let chooser = self.new_chooser(Some(name.unwrap_or(Path::new("baseline"))));
        let choice = chooser.choose(Path::new("."));
        Ok(Compiler::new(self.runner(&choice.location)?, choice, None))
    }

    /// How many tools run at once.
    pub(crate) fn jobs(&self) -> usize {
        self.config.jobs
    }

    /// Reads the test at `path`.
    pub fn load(&self, path: &Path) -> Result<Test> {
        self.test(
            path,
            TestFile::parse(disk::read(path)?.into(), Language::of_path(path)),
        )
    }

    /// A test whose text is that of `file`, whatever is on disk.
    pub(crate) fn test(&self, path: &Path, file: TestFile) -> Result<Test> {
        Ok(Test::new(path, file, self.compiler(path)?))
    }

    /// Which compiler serves `path`, which is a test or a directory, before any question of consent.
    pub(crate) fn choose(&self, path: &Path) -> Choice {
        match &self.chooser {
            Some(chooser) => chooser.choose(path),
            None => self
                .new_chooser(self.settings.llvm_bin_for(path))
                .choose(path),
        }
    }

    pub(crate) fn compiler(&self, path: &Path) -> Result<Compiler, ToolchainError> {
        let (choice, awaited) = match self.choose(path) {
            ref choice @ Choice {
                location: Location::Directory(ref build),
                needs_consent: true,
                ..
            } if self.chooser.is_none() => (choice.without_build(), Some(build.clone())),
            choice => (choice, None),
        };
        self.wait_for_linker(&choice)?;
        Ok(Compiler::new(
            self.runner(&choice.location)?,
            choice,
            awaited,
        ))
    }

    /// A build has no `llc` while that is linked. An older build must not step in meanwhile, and write its checks.
    fn wait_for_linker(&self, choice: &Choice) -> Result<(), ToolchainError> {
        let Some(checkout) = &choice.checkout else {
            return Ok(());
        };
        let chosen = match &choice.location {
            Location::Directory(bin) => Some(bin),
            Location::Embedded | Location::Baseline => None,
        };
        let linked = chosen.and_then(|bin| bin.join("llc").metadata().ok()?.modified().ok());
        let mut last_builds = self.last_builds.lock();
        if let Some((last, served)) = last_builds.get(checkout)
            && choice
                .rejected
                .contains(&(last.clone(), Rejection::NoCompiler))
            && linked < Some(*served)
        {
            return Err(ToolchainError::NoCompiler(last.clone()));
        }
        last_builds.extend(chosen.map(|bin| (checkout.clone(), (bin.clone(), SystemTime::now()))));
        Ok(())
    }

    /// The runner whose slots all compilers share, once there is one.
    pub(crate) fn shared_runner(&self) -> Option<&Runner> {
        self.first_runner.get()
    }

    /// The compilers that could serve `path`. Runs none of them.
    pub(crate) fn offers(&self, path: &Path) -> Vec<Offer> {
        let automatic = Offer {
            label: "Automatic".into(),
            detail:
                "the build of the LLVM checkout that holds the test, or else the embedded compiler"
                    .into(),
            llvm_bin: String::new(),
        };
        let embedded = self.runner(&Location::Embedded).map(|runner| Offer {
            label: runner.toolchain().to_string(),
            detail: "built into wavecheck".into(),
            llvm_bin: "embedded".into(),
        });
        let mut offers: Vec<Offer> = [automatic].into_iter().chain(embedded).collect();
        offers.extend(crate::SavedBaseline::read().map(|saved| Offer {
            label: format!("LLVM {} (baseline)", saved.manifest.llvm),
            detail: format!("the saved copy of {}", saved.manifest.source.display()),
            llvm_bin: "baseline".into(),
        }));
        let mut builds = self.new_chooser(None).builds(path);
        if let Location::Directory(current) = self.choose(path).location
            && !builds.contains(&current)
        {
            builds.insert(0, current);
        }
        offers.extend(builds.iter().map(|bin| Offer {
            label: bin.display().to_string(),
            detail: "your own LLVM".into(),
            llvm_bin: bin.display().to_string(),
        }));
        offers
    }

    fn new_chooser(&self, setting: Option<&Path>) -> Chooser {
        Chooser::new(setting, Consent::for_user(), &self.config.cache)
    }

    fn runner(&self, location: &Location) -> Result<Runner, ToolchainError> {
        let known = self
            .toolchains
            .lock()
            .entry(location.clone())
            .or_default()
            .clone();
        let mut known = known.lock();
        let toolchain = match known.as_ref() {
            Some(toolchain) if self.chooser.is_some() || toolchain.is_current() => {
                toolchain.clone()
            }
            Some(rebuilt) if *location != Location::Baseline => rebuilt.reopen()?,
            _ => Toolchain::open(
                location,
                &Worker::this_program(roles::WORKER),
                &self.config.cache,
            )?,
        };
        *known = Some(toolchain.clone());
        let first = self
            .first_runner
            .get_or_init(|| Runner::new(toolchain.clone(), self.config.clone()));
        Ok(first.with_toolchain(toolchain))
    }
}
