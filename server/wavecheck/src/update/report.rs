//! Prints what an update did, in each format.

use std::io::IsTerminal;

use serde_json::json;
use wavecheck_check::{Test, printable};
use wavecheck_review::Summary;

use super::outcome::Outcome;
use crate::arguments::{Update, UpdateFormat as Format};
use crate::discover::Found;
use crate::suite::Suite;
use crate::terminal::{self, BAD, GOOD};

pub fn print_summary(tests: &[Found], results: &[Option<Outcome>], arguments: &Update) {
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

pub fn print_test(suite: &Suite, test: &Test, outcome: &Outcome, arguments: &Update) {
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
        suite.print_aside(&explanation);
        if std::io::stdout().is_terminal() {
            suite.print(&coloured(&outcome.diff));
        } else {
            suite.print_bytes(&outcome.diff);
        }
    } else if arguments.format == Format::Markdown {
        suite.print_aside(&explanation);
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
