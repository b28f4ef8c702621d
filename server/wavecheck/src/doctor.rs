//! `wavecheck doctor`: which compiler is used and why, and what is missing.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use wavecheck_check::{Settings, Workspace, printable};
use wavecheck_runner::{Cache, Job, Priority, Runner, Ticket};

use crate::Status;
use crate::terminal::{self, BAD, DOUBTFUL};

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

pub fn run(path: Option<&Path>, settings: Settings) -> Result<Status> {
    let path = path.unwrap_or(Path::new("."));
    path.metadata()
        .with_context(|| format!("cannot read {}", path.display()))?;
    let cache = Cache::user_directory().filter(|_| !settings.no_cache);
    // What is cached would hide a compiler that no longer works.
    let workspace = Workspace::for_command(Settings {
        no_cache: true,
        ..settings
    });
    let choice = workspace.choose(path);

    row("wavecheck", env!("CARGO_PKG_VERSION"));
    row(
        "embedded",
        &wavecheck_llvm::embedded_version().map_or("none in this build".into(), |version| {
            format!("LLVM {version}")
        }),
    );
    row(
        "cache",
        &cache.map_or("in memory only".into(), |directory| {
            terminal::shown(&directory)
        }),
    );
    if let Some(checkout) = &choice.checkout {
        row("checkout", &terminal::shown(checkout));
    }
    for (build, rejection) in &choice.rejected {
        row("passed over", &format!("{}: {rejection}", build.display()));
    }
    let compiler = match workspace.compiler(path) {
        Ok(compiler) => compiler,
        Err(cause) => return Ok(broken(&format!("{cause} ({})", choice.reason))),
    };
    row("compiler", &compiler.label());
    row("why", &compiler.reason());
    if choice.needs_consent {
        row("editors", "will ask once before they run this build");
    }
    if let Err(cause) = compile_something(compiler.runner()) {
        return Ok(broken(&cause.to_string()));
    }
    for tool in TOOLS {
        match compiler.runner().toolchain().tool_path(tool) {
            Ok(Some(path)) => row(tool, &terminal::shown(&path)),
            Ok(None) => row(tool, "embedded"),
            Err(cause) => terminal::print(&format!(
                "{tool:14}{DOUBTFUL}missing{DOUBTFUL:#}: {}\n",
                printable(cause.to_string().as_bytes())
            )),
        }
    }
    Ok(Status::AllIsWell)
}

fn compile_something(runner: &Runner) -> Result<()> {
    let job = Job::new(
        "llc",
        ["-mtriple=amdgcn", "-mcpu=gfx900"],
        "define amdgpu_kernel void @probe() {\n  ret void\n}\n",
    );
    let output = runner.run(&job, &Ticket::new(Priority::Foreground))?;
    ensure!(
        output.status.is_success(),
        "`llc` cannot compile an empty AMDGPU kernel: {}",
        String::from_utf8_lossy(&output.stderr).trim()
    );
    Ok(())
}

fn row(name: &str, value: &str) {
    terminal::print(&format!("{name:14}{}\n", printable(value.as_bytes())));
}

fn broken(cause: &str) -> Status {
    terminal::print(&format!(
        "{:14}{BAD}not usable{BAD:#}: {}\n",
        "compiler",
        printable(cause.as_bytes())
    ));
    Status::Trouble
}
