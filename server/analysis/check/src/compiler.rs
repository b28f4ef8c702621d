//! The compiler that serves one test, and how far its output can be trusted there.

use std::path::{Path, PathBuf};

use wavecheck_runner::{Choice, Chooser, Config, Consent, Runner, Toolchain, ToolchainError};

#[derive(Clone)]
pub struct Compiler {
    runner: Runner,
    choice: Choice,
    awaited: Option<PathBuf>,
}

impl Compiler {
    pub fn new(runner: Runner, choice: Choice, awaited: Option<PathBuf>) -> Compiler {
        Compiler {
            runner,
            choice,
            awaited,
        }
    }

    /// The tools in `directory`, with slots of their own and a cache in memory.
    pub fn in_directory(directory: &Path) -> Result<Compiler, ToolchainError> {
        let config = Config::default();
        let choice =
            Chooser::new(Some(directory), Consent::for_user(), &config.cache).choose(directory);
        let toolchain = Toolchain::in_directory(directory, &config.cache)?;
        Ok(Compiler::new(Runner::new(toolchain, config), choice, None))
    }

    pub fn runner(&self) -> &Runner {
        &self.runner
    }

    /// Such as `LLVM 22.1.8 (embedded)`.
    pub fn label(&self) -> String {
        self.runner.toolchain().to_string()
    }

    /// Why it was chosen.
    pub fn reason(&self) -> String {
        self.foreign_notice()
            .unwrap_or_else(|| self.choice.chosen_by.to_string())
    }

    pub fn major_version(&self) -> Option<u32> {
        self.runner
            .toolchain()
            .version()
            .ok()
            .map(|version| version.major)
    }

    /// False once the user has rebuilt it, or another build that could take its place.
    pub fn is_current(&self) -> bool {
        self.runner.toolchain().is_current() && self.choice.is_current()
    }

    /// The same, but it also runs an `llc` that is a script, to see whether that still leads to the same build.
    pub fn probe_is_current(&self) -> bool {
        self.choice.is_current() && self.runner.toolchain().probe_is_current()
    }

    /// The build that would serve instead, if the user agreed to run it.
    pub fn awaiting_consent(&self) -> Option<&Path> {
        self.awaited.as_deref()
    }

    /// Checks belong to one compiler. This says so when the test's LLVM checkout has a different one.
    pub fn foreign_notice(&self) -> Option<String> {
        let checkout = self
            .choice
            .checkout
            .as_ref()
            .filter(|_| self.choice.is_foreign())?;
        Some(format!(
            "The embedded compiler is not the one that the tests in {} were made for, so failing checks are only hints and nothing is \
             regenerated. Build `llc` in that checkout, or choose a compiler with `--llvm-bin` or the setting `llvmBin`.",
            checkout.display()
        ))
    }
}
