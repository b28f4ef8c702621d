//! Prints what an update did, in each format.

use serde_json::json;
use wavecheck_engine::{Found, Result, Summary, Test, Update as Outcome};

use crate::arguments::{Update, UpdateFormat as Format};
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

pub fn print_test(progress: &Progress, test: &Test, outcome: &Outcome, arguments: &Update) {
    let changed = if arguments.check || arguments.diff {
        "stale"
    } else {
        "updated"
    };
    let new = outcome.text.as_ref().filter(|_| arguments.diff);
    let patch = new.map_or(Vec::new(), |new| patch::between(test, new));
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
        if arguments.diff {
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
        progress.print_aside(&explanation);
    } else if outcome.text.is_some() {
        let style = if arguments.check { BAD } else { GOOD };
        progress.print(&format!(
            "{style}{}{style:#}: {}\n{explanation}",
            changed.to_uppercase(),
            terminal::shown(test.path())
        ));
    } else {
        progress.print(&explanation);
    }
}
