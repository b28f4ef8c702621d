//! `wavecheck update`: LLVM's three update scripts in one.

mod report;

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Result, ensure};
use wavecheck_engine::{Engine, Suite, Update as Outcome, UpdateOptions, find_tests};

use crate::Status;
use crate::arguments::{Update, UpdateFormat as Format};
use crate::progress::Progress;
use crate::terminal::{self, BAD, DOUBTFUL, GOOD};

pub fn run(arguments: &Update) -> Result<Status> {
    let start = Instant::now();
    let tests = find_tests(&arguments.paths)?;
    let mut settings = arguments.common.settings();
    // A bare name goes into the generator's commands, where the runner decides whether it may run.
    if let Some(binary) = arguments
        .flags
        .binary()
        .filter(|binary| binary.contains('/'))
    {
        settings.llvm_bin.get_or_insert(directory_of(binary)?);
    }
    let options = UpdateOptions {
        force: arguments.force,
        convert: arguments.convert,
        failing: arguments.failing,
        fix_prefixes: arguments.fix_prefixes,
        repair: arguments.repair,
        keep_both: arguments.keep_both,
        flags: arguments.flags.clone(),
    };
    let (engine, progress) = (Engine::for_command(settings), Progress::new(&tests)?);
    let suite = Suite::new(&engine, &tests, &progress)?;
    let results = suite.update(
        &options,
        !arguments.check && !arguments.diff,
        |test, old, mut outcome| {
            report::print_test(&progress, test, old, &outcome, arguments);
            outcome.forget_text();
            outcome
        },
    );

    let number = |holds: &dyn Fn(&Outcome) -> bool| {
        results
            .iter()
            .flatten()
            .filter(|outcome| holds(outcome))
            .count()
    };
    let (changed, left) = (
        number(&|outcome| outcome.text.is_some()),
        number(&|outcome| !outcome.left.is_empty()),
    );
    let (repaired, resolved) = (
        number(&|outcome| outcome.is_repaired),
        number(&|outcome| outcome.is_resolved),
    );
    let troubled = results.iter().filter(|outcome| outcome.is_err()).count();
    report::print_summary(&tests, &results, arguments);
    if arguments.format == Format::Text && !arguments.diff {
        let tally = terminal::tally([
            if arguments.check {
                (changed, "stale", BAD)
            } else {
                (changed - repaired - resolved, "updated", GOOD)
            },
            (repaired * usize::from(!arguments.check), "repaired", GOOD),
            (resolved * usize::from(!arguments.check), "resolved", GOOD),
            (
                number(&|outcome| {
                    !outcome.is_skipped && outcome.text.is_none() && outcome.left.is_empty()
                }),
                "up to date",
                GOOD,
            ),
            (left, "left alone in whole or part", DOUBTFUL),
            (
                number(&|outcome| outcome.is_skipped),
                if arguments.failing || arguments.repair {
                    "not failing"
                } else {
                    "hand-written"
                },
                Default::default(),
            ),
            (troubled, "with errors", BAD),
        ]);
        let [resolved, next] = report::ending(&tests, &results, arguments);
        terminal::print(&resolved);
        progress.print_closing_line(&suite, &tally, start.elapsed());
        terminal::print(&next);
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
