//! Prints what an update did, in each format.

use std::path::Path;

use serde_json::json;
use wavecheck_engine::{Found, Result, Summary, Test, Update as Outcome};

use crate::arguments::{Update, UpdateFormat as Format};
use crate::next::Steps;
use crate::patch;
use crate::progress::Progress;
use crate::terminal::{self, BAD, GOOD};

pub fn print_summary(tests: &[Found], results: &[Result<Outcome>], arguments: &Update) {
    let outcomes = tests
        .iter()
        .zip(results)
        .filter_map(|(found, outcome)| Some((found, outcome.as_ref().ok()?)));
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

/// The tests whose conflicts were resolved, and the commands that come next.
pub fn ending(tests: &[Found], results: &[Result<Outcome>], arguments: &Update) -> [String; 2] {
    let outcomes = (tests.iter().zip(results))
        .filter_map(|(found, outcome)| Some((&*found.path, outcome.as_ref().ok()?)));
    let resolved = (outcomes.clone()).filter(|(_, it)| it.is_resolved && !arguments.check);
    let resolved: Vec<&Path> = resolved.map(|(path, _)| path).collect();
    let list = match resolved.len() {
        0 => String::new(),
        number => format!(
            "\n{GOOD}Resolved{GOOD:#} ({number}), to be staged with:\n  git add {}\n",
            terminal::shell_words(&resolved)
        ),
    };
    let steps = Steps {
        paths: Some(&arguments.paths),
        common: &arguments.common,
    };
    let remedies = outcomes.filter_map(|(path, outcome)| Some((path, outcome.remedy?)));
    [list, steps.text(&Vec::from_iter(remedies), false)]
}

/// `old` is the test's text before the update.
pub fn print_test(
    progress: &Progress,
    test: &Test,
    old: &[u8],
    outcome: &Outcome,
    arguments: &Update,
) {
    let changed = if arguments.check || arguments.diff {
        "stale"
    } else {
        "updated"
    };
    let new = outcome
        .text
        .as_ref()
        .filter(|_| arguments.diff || outcome.is_repaired);
    let patch = new.map_or(Vec::new(), |new| patch::between(test.path(), old, new));
    if arguments.format == Format::Json {
        let status = match outcome {
            Outcome {
                is_skipped: true, ..
            } => "skipped",
            Outcome { text: Some(_), .. } => changed,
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
        for (key, holds) in [
            ("repaired", outcome.is_repaired),
            ("resolved", outcome.is_resolved),
        ] {
            if holds {
                line[key] = true.into();
            }
        }
        if arguments.diff || outcome.is_repaired {
            line["diff"] = String::from_utf8_lossy(&patch).into();
        }
        return progress.print_bytes(format!("{line}\n").as_bytes());
    }

    let explanation: String = outcome
        .left
        .iter()
        .map(|diagnostic| terminal::render(test, diagnostic))
        .collect();
    if arguments.diff {
        // The standard output is the patch alone.
        progress.print_aside(&explanation);
        patch::print(progress, &patch);
    } else if arguments.format == Format::Markdown {
        progress.print_aside(&(terminal::coloured(&patch) + &explanation));
    } else if outcome.text.is_some() {
        let style = if arguments.check { BAD } else { GOOD };
        let word = match outcome {
            _ if arguments.check => "STALE",
            Outcome {
                is_repaired: true, ..
            } => "REPAIRED",
            Outcome {
                is_resolved: true, ..
            } => "RESOLVED",
            _ => "UPDATED",
        };
        // The patch's two lines of names would only repeat the path.
        let hunks = patch.splitn(3, |&byte| byte == b'\n').nth(2);
        let (path, hunks) = (
            terminal::shown(test.path()),
            terminal::coloured(hunks.unwrap_or_default()),
        );
        progress.print(&format!(
            "{style}{word}{style:#}: {path}\n{hunks}{explanation}"
        ));
    } else {
        progress.print(&explanation);
    }
}
