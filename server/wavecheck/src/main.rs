//! The one binary: the language server, the command line, a stand-in for FileCheck, and the compiler's worker.

mod arguments;
mod baseline;
mod check;
mod debug;
mod diff;
mod doctor;
mod explain;
mod extract;
mod filecheck;
mod help;
mod lint;
mod manual;
mod next;
mod patch;
mod progress;
mod reduce;
mod runs;
mod show;
mod subject;
mod terminal;
mod update;
mod xunit;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches};

use arguments::{Arguments, Command};

/// The exit status. A later one outranks an earlier one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    #[default]
    AllIsWell = 0,
    /// A test fails, is stale, was left as it is, or has findings.
    Findings = 1,
    /// wavecheck could not do its job.
    Trouble = 2,
}

fn main() -> ExitCode {
    let arguments: Vec<OsString> = std::env::args_os().collect();
    let program = arguments
        .first()
        .and_then(|program| Path::new(program).file_name());
    match arguments.get(1) {
        _ if program.is_some_and(|name| name == "FileCheck") => {
            return filecheck::run(&arguments[1..]);
        }
        Some(first) if first == "filecheck" => return filecheck::run(&arguments[2..]),
        Some(first) => wavecheck_engine::run_if_internal(first),
        None => {}
    }
    let arguments = Arguments::from_arg_matches(&help::command().get_matches_from(arguments));
    run(arguments.unwrap_or_else(|error| error.exit()).command).unwrap_or_else(|error| {
        terminal::error(&format!("{error:#}"));
        ExitCode::from(Status::Trouble as u8)
    })
}

fn run(command: Command) -> anyhow::Result<ExitCode> {
    if !matches!(command, Command::Lsp { .. }) {
        wavecheck_engine::start_log(false, terminal::log);
    }
    let status = match command {
        Command::Lsp { common, .. } => return Ok(wavecheck_lsp::serve(common.settings())?),
        Command::Filecheck { arguments } => return Ok(filecheck::run(&arguments)),
        Command::Check(arguments) => check::run(&arguments)?,
        Command::Update(arguments) => update::run(&arguments)?,
        Command::Diff(arguments) => diff::run(&arguments)?,
        Command::Explain(arguments) => explain::run(&arguments)?,
        Command::Baseline(arguments) => baseline::run(&arguments)?,
        Command::Lint(arguments) => lint::run(&arguments)?,
        Command::Runs(arguments) => runs::run(arguments)?,
        Command::Reduce(arguments) => reduce::run(&arguments)?,
        Command::Extract(arguments) => extract::run(&arguments)?,
        Command::Show(arguments) => show::run(&arguments)?,
        Command::Debug(arguments) => debug::run(&arguments)?,
        Command::Doctor { path, common } => doctor::run(path.as_deref(), common.settings())?,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "wavecheck", &mut script);
            terminal::print_bytes(&script);
            Status::AllIsWell
        }
        Command::Man => {
            terminal::print_bytes(&manual::page()?);
            Status::AllIsWell
        }
    };
    Ok(ExitCode::from(status as u8))
}
