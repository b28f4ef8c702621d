//! `wavecheck runs`: the same edit of RUN lines in many tests.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;
use clap::{Args, Subcommand, ValueEnum};
use serde_json::json;
use wavecheck_engine::{Engine, RunsEdit, RunsOutcome, Suite, Test, find_tests, printable};

use crate::Status;
use crate::arguments::{Common, Format};
use crate::patch;
use crate::progress::Progress;
use crate::terminal::{self, BAD, DOUBTFUL, GOOD};

#[derive(Subcommand)]
pub enum Runs {
    /// Add RUN lines for a GPU, as copies of those for another
    Add {
        /// The new GPU
        #[arg(long, value_name = "GPU")]
        cpu: String,
        /// Copy the lines for this GPU, and pass over tests that have none [default: each test's nearest GPU]
        #[arg(long, value_name = "GPU")]
        like: Option<String>,
        #[command(flatten)]
        tests: Tests,
    },
    /// Make each RUN line a pair
    Split {
        pair: Pair,
        #[command(flatten)]
        tests: Tests,
    },
    /// Remove the RUN lines for a GPU, and the checks that only they use
    Remove {
        /// The GPU to remove
        #[arg(long, value_name = "GPU")]
        cpu: String,
        #[command(flatten)]
        tests: Tests,
    },
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Pair {
    /// With and without real-true16, for GFX11 and later
    True16,
    /// SelectionDAG and GlobalISel
    Gisel,
}

#[derive(Args)]
pub struct Tests {
    /// Tests, and directories to search for them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Write nothing; print what would change
    #[arg(long)]
    diff: bool,
    /// How to print the results
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    common: Common,
}

pub fn run(runs: Runs) -> Result<Status> {
    let start = Instant::now();
    let (edit, arguments) = match runs {
        Runs::Add { cpu, like, tests } => (RunsEdit::Add { cpu, like }, tests),
        Runs::Split {
            pair: Pair::True16,
            tests,
        } => (RunsEdit::SplitTrue16, tests),
        Runs::Split {
            pair: Pair::Gisel,
            tests,
        } => (RunsEdit::SplitGlobalIsel, tests),
        Runs::Remove { cpu, tests } => (RunsEdit::Remove { cpu }, tests),
    };
    let tests = find_tests(&arguments.paths)?;
    let (engine, progress) = (
        Engine::for_command(arguments.common.settings()),
        Progress::new(&tests)?,
    );
    let suite = Suite::new(&engine, &tests, &progress)?;
    let results = suite.edit_runs(&edit, !arguments.diff, |test, outcome| {
        report(&progress, test, &outcome, &arguments)
    });

    let number = |status| {
        results
            .iter()
            .flatten()
            .filter(|own| **own == status)
            .count()
    };
    let troubled = results.iter().filter(|result| result.is_err()).count();
    if arguments.format == Format::Text && !arguments.diff {
        let tally = terminal::tally([
            (number("updated"), "updated", GOOD),
            (number("left"), "left as they were", DOUBTFUL),
            (
                number("skipped"),
                "with nothing to change",
                Default::default(),
            ),
            (troubled, "with errors", BAD),
        ]);
        progress.print_closing_line(&suite, &tally, start.elapsed());
    }
    Ok(match () {
        _ if troubled > 0 => Status::Trouble,
        _ if number("left") > 0 => Status::Findings,
        _ => Status::AllIsWell,
    })
}

/// Returns the test's `status`, as JSON has it.
fn report(
    progress: &Progress,
    test: &Test,
    outcome: &RunsOutcome,
    arguments: &Tests,
) -> &'static str {
    let path = terminal::shown(test.path());
    let mut line = json!({ "path": test.path().to_string_lossy() });
    let is_text = arguments.format == Format::Text;
    let status = match outcome {
        RunsOutcome::Unaffected => "skipped",
        RunsOutcome::Changed(text) => {
            match (arguments.diff, is_text) {
                (true, true) => {
                    patch::print(progress, &patch::between(test.path(), test.text(), text))
                }
                (true, false) => {
                    line["diff"] =
                        String::from_utf8_lossy(&patch::between(test.path(), test.text(), text))
                            .into()
                }
                (false, true) => progress.print(&format!("{GOOD}UPDATED{GOOD:#}: {path}\n")),
                (false, false) => {}
            }
            "updated"
        }
        RunsOutcome::Left(cause) => {
            let named = format!(
                "{DOUBTFUL}LEFT{DOUBTFUL:#}: {path}: {}\n",
                printable(cause.as_bytes())
            );
            match (is_text, arguments.diff) {
                // The standard output is the patch alone.
                (true, true) => progress.print_aside(&named),
                (true, false) => progress.print(&named),
                (false, _) => line["cause"] = cause.as_str().into(),
            }
            "left"
        }
    };
    if !is_text {
        line["status"] = status.into();
        progress.print_bytes(format!("{line}\n").as_bytes());
    }
    status
}
