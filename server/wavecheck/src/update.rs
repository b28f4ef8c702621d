//! `wavecheck update`: LLVM's three update scripts in one.

use std::io::IsTerminal;
use std::path::Path;
use std::time::Instant;

use anyhow::Result;
use serde_json::json;
use wavecheck_generate::{Generator, Options, Reason, Refusal};
use wavecheck_review::{self as review, Difference, Summary};
use wavecheck_runner::{Priority, Ticket};
use wavecheck_session::{
    Diagnostic, NotRegenerated, Severity, Test, Workspace, byte_order_mark, describe_left,
    diagnose, printable,
};

use crate::Status;
use crate::arguments::{Update, UpdateFormat as Format};
use crate::discover::{self, Found};
use crate::suite::Suite;
use crate::terminal::{self, BAD, DOUBTFUL, GOOD};

/// What came of one test.
#[derive(Default)]
struct Outcome {
    /// It is hand-written and was not named, or it passes under `--failing`.
    is_skipped: bool,
    is_changed: bool,
    /// Why all or part of it was left as it is.
    left: Vec<Diagnostic>,
    diff: Vec<u8>,
    differences: Vec<Difference>,
}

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
            report(&suite, test, &outcome, arguments);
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
    print_summary(&tests, &results, arguments);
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

fn print_summary(tests: &[Found], results: &[Option<Outcome>], arguments: &Update) {
    let outcomes = tests
        .iter()
        .zip(results)
        .filter_map(|(found, outcome)| Some((found, outcome.as_ref()?)));
    let rows = outcomes.flat_map(|(found, outcome)| {
        outcome
            .differences
            .iter()
            .map(|row| (terminal::shown(&found.path), row.clone()))
    });
    let text = match (Summary::new(rows.collect()), arguments.format) {
        (Some(summary), Format::Json) => format!("{}\n", summary.json()),
        _ if arguments.diff => return,
        (Some(summary), Format::Text) => summary.text(),
        (Some(summary), Format::Markdown) => summary.markdown(),
        (None, Format::Markdown) => "No function's instructions changed.\n".into(),
        (None, _) => return,
    };
    terminal::print_bytes(text.as_bytes());
}

/// The scripts name a program where wavecheck takes a directory.
fn directory_of(binary: &str) -> Result<std::path::PathBuf> {
    let path = Path::new(binary);
    anyhow::ensure!(
        path.file_name()
            .is_some_and(|name| name == "llc" || name == "opt"),
        "wavecheck runs `llc` and `opt` from one directory, so `{binary}` cannot be used; pass that directory as --llvm-bin"
    );
    Ok(path.with_file_name(""))
}

fn update(found: &Found, test: &Test, arguments: &Update) -> Result<Outcome> {
    let skipped = Outcome {
        is_skipped: true,
        ..Outcome::default()
    };
    let ticket = Ticket::new(Priority::Foreground);
    if arguments.failing && !test.verdict(&ticket)?.is_failure() {
        return Ok(skipped);
    }
    if let Some(mark) = byte_order_mark(test.text()) {
        return Ok(Outcome {
            left: vec![mark],
            ..Outcome::default()
        });
    }
    let left_whole = |message: String| {
        let first_line = wavecheck_testfile::line_at(test.text(), 0);
        Outcome {
            left: vec![Diagnostic::new(
                Severity::Warning,
                "not-regenerated",
                first_line,
                message,
            )],
            ..Outcome::default()
        }
    };
    if (arguments.failing || !found.is_named)
        && Generator::of_notes(test.text()).is_ok_and(|generators| generators.is_empty())
    {
        return Ok(if arguments.failing {
            left_whole("the test fails, and its checks are hand-written".into())
        } else {
            skipped
        });
    }

    let conflicts = review::unresolvable_conflicts(test.file());
    if !conflicts.is_empty() {
        return Ok(Outcome {
            left: conflicts,
            ..Outcome::default()
        });
    }

    let options = Options {
        force: arguments.force,
        convert: arguments.convert,
        flags: arguments.flags.clone(),
        ..Options::default()
    };
    let regenerate = if arguments.fix_prefixes {
        review::repair_prefixes
    } else {
        review::regenerate
    };
    let generated = match regenerate(test, &options, &ticket) {
        Ok(generated) => generated,
        Err(NotRegenerated::Refused(Refusal::NotGenerated)) => return Ok(skipped),
        Err(NotRegenerated::Refused(Refusal::OptedOut)) if !found.is_named => return Ok(skipped),
        Err(NotRegenerated::Refused(Refusal::BrokenScript { range, message })) => {
            return Ok(Outcome {
                left: vec![Diagnostic::new(
                    Severity::Error,
                    "invalid-run-line",
                    range,
                    message,
                )],
                ..Outcome::default()
            });
        }
        Err(cause) => return Ok(left_whole(format!("not regenerated: {cause}"))),
    };

    // A failed command is explained best as `check` explains it: at the code or flag that is to blame.
    let is_failed_command = |reason: &Reason| matches!(reason, Reason::CommandFailed { .. });
    let mut left = Vec::new();
    if generated
        .left
        .iter()
        .any(|left| is_failed_command(&left.reason))
    {
        left = diagnose(test, &test.check(&ticket)?, None);
        left.retain(|diagnostic| {
            diagnostic.severity == Severity::Error && diagnostic.mismatch.is_none()
        });
    }
    let is_explained = !left.is_empty();
    let unexplained = generated
        .left
        .iter()
        .filter(|left| !(is_explained && is_failed_command(&left.reason)));
    left.extend(unexplained.map(|left| {
        Diagnostic::new(
            Severity::Warning,
            "not-regenerated",
            left.range.clone(),
            describe_left(left),
        )
    }));

    let mut outcome = Outcome {
        is_changed: !generated.changes.is_empty(),
        left,
        ..Outcome::default()
    };
    let mut updated = test.clone();
    if outcome.is_changed {
        updated = test.edited(generated.apply(test.text()));
        let scripts = [test.file().script(), updated.file().script()];
        outcome.differences = generated
            .changes
            .iter()
            .flat_map(|change| review::differences(change, &scripts))
            .collect();
        if arguments.diff {
            outcome.diff = diff(test, updated.text())?;
        } else if !arguments.check {
            test.write(updated.text())?;
        }
    }
    if arguments.failing && outcome.left.is_empty() && updated.verdict(&ticket)?.is_failure() {
        outcome.left = left_whole(
            "the test still fails, outside its generated checks; `wavecheck check` shows where"
                .into(),
        )
        .left;
    }
    Ok(outcome)
}

fn diff(test: &Test, new: &[u8]) -> Result<Vec<u8>> {
    let path = terminal::shown(test.path());
    let mut patch = format!("--- {path}\n+++ {path}\n").into_bytes();
    let lines = similar::TextDiff::configure()
        .timeout(std::time::Duration::from_secs(5))
        .diff_lines(&test.text()[..], new);
    for hunk in lines.unified_diff().iter_hunks() {
        hunk.to_writer(&mut patch)?;
    }
    Ok(patch)
}

fn report(suite: &Suite, test: &Test, outcome: &Outcome, arguments: &Update) {
    let changed = if arguments.check || arguments.diff {
        "stale"
    } else {
        "updated"
    };
    if arguments.format == Format::Json {
        let status = match outcome {
            Outcome {
                is_skipped: true, ..
            } => "skipped",
            Outcome {
                is_changed: true, ..
            } => changed,
            Outcome { left, .. } if !left.is_empty() => "left",
            _ => "unchanged",
        };
        let left: Vec<_> = outcome
            .left
            .iter()
            .map(|diagnostic| terminal::to_json(test, diagnostic))
            .collect();
        let mut line =
            json!({ "path": test.path().to_string_lossy(), "status": status, "left": left });
        if arguments.diff {
            line["diff"] = String::from_utf8_lossy(&outcome.diff).into();
        }
        return suite.print_bytes(format!("{line}\n").as_bytes());
    }

    let explanation: String = outcome
        .left
        .iter()
        .map(|diagnostic| terminal::render(test, diagnostic))
        .collect();
    if arguments.diff {
        // The standard output is the patch alone.
        anstream::eprint!("{explanation}");
        if std::io::stdout().is_terminal() {
            suite.print(&coloured(&outcome.diff));
        } else {
            suite.print_bytes(&outcome.diff);
        }
    } else if arguments.format == Format::Markdown {
        anstream::eprint!("{explanation}");
    } else if outcome.is_changed {
        let style = if arguments.check { BAD } else { GOOD };
        suite.print(&format!(
            "{style}{}{style:#}: {}\n{explanation}",
            changed.to_uppercase(),
            terminal::shown(test.path())
        ));
    } else {
        suite.print(&explanation);
    }
}

fn coloured(patch: &[u8]) -> String {
    let line = |line: &[u8]| {
        let style = match line.first() {
            Some(b'+') => GOOD.effects(anstyle::Effects::new()),
            Some(b'-') => BAD.effects(anstyle::Effects::new()),
            _ => Default::default(),
        };
        format!("{style}{}{style:#}\n", printable(line))
    };
    bstr::ByteSlice::lines(patch).map(line).collect()
}
