//! Times wavecheck beside LLVM's own tools, in one run, and prints the ratios as Markdown.

mod commands;
mod diagnostics;
mod edits;
mod generators;
mod measure;
mod rebuild;
mod review;
mod rig;
mod server;
mod simulation;

use std::path::PathBuf;

use anyhow::Result;
use clap::{Parser, builder::PossibleValuesParser};

use rig::Rig;

type Part = fn(&Rig) -> Result<()>;

const PARTS: [(&str, Part); 15] = [
    ("edit-large", edits::in_large_tests),
    ("edit-median", edits::in_median_tests),
    ("edit-hand-written", diagnostics::in_hand_written_tests),
    ("edit-opt", diagnostics::in_opt_tests),
    ("update-median", commands::update_median_tests),
    ("update-suite", commands::update_suite),
    ("update-mc", generators::update_mc_test),
    ("update-long-function", generators::update_long_function),
    ("check-suite", commands::check_suite),
    ("diff", review::diff),
    ("update-rebuilt", rebuild::update_failing),
    ("check-rebuilt", rebuild::check),
    ("many-processors", simulation::many_processors),
    ("responsiveness", server::responsiveness),
    ("scale", server::scale),
];

/// Times wavecheck beside lit and the update scripts, with the same LLVM and the same processors.
#[derive(Parser)]
struct Arguments {
    /// The llvm-project checkout whose lit and update scripts are the baseline
    #[arg(long, value_name = "CHECKOUT")]
    llvm_project: PathBuf,
    /// LLVM's tools, of the version that wavecheck embeds
    #[arg(long, value_name = "DIR")]
    llvm_bin: PathBuf,
    /// The user's build after a change, of any version, for the parts named `rebuilt` [default: --llvm-bin]
    #[arg(long, value_name = "DIR")]
    rebuilt_bin: Option<PathBuf>,
    /// The tests, which are copied first [default: the checkout's llvm/test/CodeGen/AMDGPU]
    #[arg(long, value_name = "DIR")]
    tests: Option<PathBuf>,
    /// The binary to time [default: the one beside this program]
    #[arg(long, value_name = "BIN")]
    wavecheck: Option<PathBuf>,
    /// Run only these parts
    #[arg(long, value_name = "PART", value_delimiter = ',', value_parser = PossibleValuesParser::new(PARTS.map(|(name, _)| name)))]
    only: Vec<String>,
    /// Use only this many tests, chosen at random
    #[arg(long, value_name = "N")]
    sample: Option<usize>,
    /// The seed of every random choice
    #[arg(long, value_name = "S", default_value_t = 1)]
    seed: u64,
    /// Print each test's own figures too
    #[arg(short, long)]
    verbose: bool,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let rig = Rig::new(&arguments)?;
    println!("{rig}\n\n| work | baseline | embedded | user's llc |\n|---|---|---|---|");
    for (name, part) in PARTS {
        if arguments.only.is_empty() || arguments.only.iter().any(|only| only == name) {
            part(&rig)?;
        }
    }
    Ok(())
}
