//! `wavecheck update`: LLVM's three update scripts in one.

mod outcome;
mod report;

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Result, ensure};
use wavecheck_check::Workspace;

use crate::arguments::{Update, UpdateFormat as Format};
use crate::suite::Suite;
use crate::terminal::{self, BAD, DOUBTFUL, GOOD};
use crate::{Status, discover};
use outcome::{Outcome, update};

pub fn run(arguments: &Update) -> Result<Status> {
    let start = Instant::now();
    let tests = discover::tests(&arguments.paths)?;
    let mut settings = arguments.common.settings();
    // A bare name goes into the generator's commands, where the runner decides whether it may run.
    if let Some(binary) = arguments
        .flags
        .binary()
        .filter(|binary| binary.contains('/'))
    {
        settings.llvm_bin.get_or_insert(directory_of(binary)?);
    }
    let workspace = Workspace::for_command(settings);
    let suite = Suite::new(&workspace, &tests)?;
    let results = suite.run(
        |found, test| {
            let outcome = update(found, test, arguments)?;
            report::print_test(&suite, test, &outcome, arguments);
            Ok(Outcome {
                diff: Vec::new(),
                ..outcome
            })
        },
        |_, outcome| outcome.inspect_err(|error| suite.error(error)).ok(),
    );

    let number = |holds: &dyn Fn(&Outcome) -> bool| {
        results
            .iter()
            .flatten()
            .filter(|outcome| holds(outcome))
            .count()
    };
    let (changed, left) = (
        number(&|outcome| outcome.is_changed),
        number(&|outcome| !outcome.left.is_empty()),
    );
    let troubled = results.iter().filter(|outcome| outcome.is_none()).count();
    report::print_summary(&tests, &results, arguments);
    if arguments.format == Format::Text && !arguments.diff {
        let tally = terminal::tally([
            if arguments.check {
                (changed, "stale", BAD)
            } else {
                (changed, "updated", GOOD)
            },
            (
                number(&|outcome| {
                    !outcome.is_skipped && !outcome.is_changed && outcome.left.is_empty()
                }),
                "up to date",
                GOOD,
            ),
            (left, "left alone in whole or part", DOUBTFUL),
            (
                number(&|outcome| outcome.is_skipped),
                if arguments.failing {
                    "not failing"
                } else {
                    "hand-written"
                },
                Default::default(),
            ),
            (troubled, "with errors", BAD),
        ]);
        suite.print_closing_line(&tally, start.elapsed());
    }
    Ok(match () {
        _ if troubled > 0 => Status::Trouble,
        _ if left > 0 || changed > 0 && arguments.check => Status::Findings,
        _ => Status::AllIsWell,
    })
}

/// The scripts name a program where wavecheck takes a directory.
fn directory_of(binary: &str) -> Result<PathBuf> {
    let path = Path::new(binary);
    ensure!(
        path.file_name()
            .is_some_and(|name| name == "llc" || name == "opt"),
        "wavecheck runs `llc` and `opt` from one directory, so `{binary}` cannot be used; pass that directory as --llvm-bin"
    );
    Ok(path.with_file_name(""))
}
