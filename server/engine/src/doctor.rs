//! Finds out which compiler serves a path and why, whether it works, and which tools it lacks.

use std::path::{Path, PathBuf};

use wavecheck_check::{Compiler, Subtargets};
use wavecheck_runner::{Cache, Choice, Job, Priority, Ticket};

use crate::{Engine, Error, Result, Settings};

/// The tools that LLVM's AMDGPU tests run, besides `llc` and those that wavecheck does itself.
const TOOLS: [&str; 8] = [
    "opt",
    "llvm-readobj",
    "llvm-readelf",
    "llvm-objdump",
    "llvm-objcopy",
    "llvm-mc",
    "llvm-as",
    "llvm-dis",
];

pub struct Checkup {
    pub cache: Option<PathBuf>,
    pub choice: Choice,
    /// Its label, and why it was chosen.
    pub compiler: Option<(String, String)>,
    /// An error if the compiler is not usable.
    pub tools: Result<Vec<Tool>>,
}

pub struct Tool {
    pub name: &'static str,
    /// `None` if it is embedded.
    pub path: Result<Option<PathBuf>>,
}

pub fn checkup(path: &Path, settings: Settings) -> Checkup {
    let cache = Cache::user_directory().filter(|_| !settings.no_cache);
    // What is cached would hide a compiler that no longer works.
    let engine = Engine::for_command(Settings {
        no_cache: true,
        ..settings
    });
    let choice = engine.choose(path);
    let compiler = (engine.compiler(path))
        .map_err(|cause| Error::Because(format!("{cause} ({})", choice.chosen_by)));
    Checkup {
        cache,
        choice,
        compiler: (compiler.as_ref().ok()).map(|compiler| (compiler.label(), compiler.reason())),
        tools: compiler.and_then(|compiler| tools(&compiler)),
    }
}

fn tools(compiler: &Compiler) -> Result<Vec<Tool>> {
    let (runner, ticket) = (compiler.runner(), Ticket::new(Priority::Foreground));
    let subtargets = Subtargets::of(runner, &ticket).map_err(Error::because)?;
    let kernel = "define amdgpu_kernel void @probe() {\n  ret void\n}\n";
    let job = Job::new("llc", subtargets.probe_flags().iter().copied(), kernel);
    let output = runner.run(&job, &ticket).map_err(Error::because)?;
    if !output.status.is_success() {
        let said = String::from_utf8_lossy(&output.stderr);
        return Err(Error::Because(format!(
            "`llc` cannot compile an empty AMDGPU kernel: {}",
            said.trim()
        )));
    }
    let tool = |name| Tool {
        name,
        path: runner.toolchain().tool_path(name).map_err(Error::because),
    };
    Ok(TOOLS.map(tool).into())
}
