//! Measures how far wavecheck agrees with LLVM's own tools on a directory of tests.

mod difference;
mod embedded;
mod explanations;
mod figure;
mod filecheck_suite;
mod grammar;
mod incremental;
mod lit;
mod migration;
mod mutations;
mod pipelines;
mod prefix_names;
mod requests;
mod resident;
mod suite;
mod updates;
mod verdicts;

use std::{path::PathBuf, process::ExitCode, time::Instant};

use anyhow::Result;
use clap::{Parser, builder::PossibleValuesParser};

use figure::{Figure, Unavailable};
use suite::Suite;

type Part = fn(&Suite) -> Result<Vec<Figure>>;

/// In the order of running. A part finds the compiler output of those before it in the cache.
const PARTS: &[(&str, Part)] = &[
    ("grammar", grammar::measure),
    ("filecheck-suite", filecheck_suite::measure),
    ("verdicts", verdicts::measure),
    ("embedded", embedded::measure),
    ("resident", resident::measure),
    ("incremental", incremental::measure),
    ("mutations", mutations::measure),
    ("script-suite", updates::script_suite::measure),
    ("forced-update", updates::forced::measure),
    ("default-update", updates::default::measure),
    ("prefix-names", prefix_names::measure),
    ("explanations", explanations::measure),
    ("requests", requests::measure),
];

/// Compares wavecheck with lit, FileCheck, llc, opt and the update scripts.
///
/// Exits with 0 if all agree, 1 on a disagreement, and 2 if something could not be measured.
#[derive(Parser)]
struct Arguments {
    /// A directory of tests, or a corpus: results.tsv beside AMDGPU/, expected/, FileCheck/ and UpdateTestChecks/
    #[arg(long, value_name = "DIR")]
    tests: PathBuf,
    /// LLVM's tools: llc, opt, FileCheck, not and whatever else the tests run
    #[arg(long, value_name = "DIR")]
    llvm_bin: PathBuf,
    /// The binary to judge [default: the one beside this program]
    #[arg(long, value_name = "BIN")]
    wavecheck: Option<PathBuf>,
    /// Take the expectations from this checkout's lit and update scripts
    #[arg(long, value_name = "CHECKOUT")]
    llvm_project: Option<PathBuf>,
    /// First move copies of the tests to the triples of the LLVM whose tools are here, and regenerate them
    #[arg(long, value_name = "DIR", conflicts_with = "llvm_project")]
    migrate_with: Option<PathBuf>,
    /// Run only these parts
    #[arg(long, value_name = "PART", value_delimiter = ',', value_parser = PossibleValuesParser::new(PARTS.iter().map(|(name, _)| name)))]
    only: Vec<String>,
    /// Use only this many tests, chosen at random
    #[arg(long, value_name = "N")]
    sample: Option<usize>,
    /// Use only the tests whose names contain this
    #[arg(long, value_name = "TEXT")]
    filter: Option<String>,
    /// The seed of every random choice
    #[arg(long, value_name = "S", default_value_t = 1)]
    seed: u64,
    /// How many mutations to try [default: 20000, or a sample's share of that]
    #[arg(long, value_name = "N")]
    mutations: Option<usize>,
    /// Keep compiler output here, for later runs [default: a temporary directory]
    #[arg(long, value_name = "DIR")]
    cache: Option<PathBuf>,
}

fn main() -> ExitCode {
    run(&Arguments::parse()).map_or_else(
        |error| {
            eprintln!("error: {error:#}");
            ExitCode::from(2)
        },
        |agrees| ExitCode::from(u8::from(!agrees)),
    )
}

fn run(arguments: &Arguments) -> Result<bool> {
    // The scripts look for LLVM's tools on the path, and so does the embedded compiler for those that it lacks.
    let inherited = std::env::var_os("PATH").unwrap_or_default();
    let first = std::iter::once(std::path::absolute(&arguments.llvm_bin)?);
    let path = std::env::join_paths(first.chain(std::env::split_paths(&inherited)))?;
    // SAFETY: no other thread has started yet.
    unsafe { std::env::set_var("PATH", path) };

    let mut suite = Suite::open(arguments)?;
    println!("{suite}");
    let mut agrees = true;
    let mut report = |name: &str, start: Instant, figures: Vec<Figure>| {
        println!("\n{name} ({:.0} s)", start.elapsed().as_secs_f64());
        figures.iter().for_each(|figure| print!("{figure}"));
        agrees &= figures.iter().all(Figure::agrees);
    };
    if let Some(main_bin) = &arguments.migrate_with {
        report(
            "migration",
            Instant::now(),
            migration::migrate(&mut suite, main_bin)?,
        );
    }
    if suite.corpus.is_some() && suite.checkout.is_none() {
        println!(
            "The corpus's results hold for the LLVM that recorded them; for another, pass --llvm-project"
        );
    }
    if let Err(error) = suite.embedded_runner() {
        println!("The embedded compiler is left out: {error:#}");
    }
    let everything = arguments.only.is_empty();
    for (name, measure) in PARTS
        .iter()
        .filter(|(name, _)| everything || arguments.only.iter().any(|only| only == name))
    {
        let start = Instant::now();
        match measure(&suite) {
            Ok(figures) => report(name, start, figures),
            Err(error) if everything && error.is::<Unavailable>() => {
                println!("\n{name}: NOT MEASURED: {error}")
            }
            Err(error) => return Err(error.context(format!("could not measure '{name}'"))),
        }
    }
    Ok(agrees)
}
