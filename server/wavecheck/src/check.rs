//! `wavecheck check`: lit and FileCheck in one.

use std::time::{Duration, Instant};

use anstyle::Style;
use anyhow::{Context, Result, ensure};
use serde_json::json;
use wavecheck_check::{Diagnostic, Severity, Test, Workspace, diagnose};
use wavecheck_runner::{Priority, Ticket, Verdict};

use crate::arguments::{Check, Format};
use crate::discover::{self, Found};
use crate::suite::Suite;
use crate::terminal::{self, BAD, DOUBTFUL, GOOD};
use crate::{Status, xunit};

/// A stale test can fail in hundreds of places, and the first few tell the story.
const MOST_SHOWN: usize = 20;

/// What the reports need of one test.
pub struct Judged {
    pub verdict: Verdict,
    pub time: Duration,
    /// The diagnostics, ready for the terminal.
    pub explanation: String,
    json: serde_json::Value,
}

pub fn run(arguments: &Check) -> Result<Status> {
    let start = Instant::now();
    let tests = select(discover::tests(&arguments.paths)?, arguments)?;
    let workspace = Workspace::for_command(arguments.common.settings());
    let suite = Suite::new(&workspace, &tests)?;
    let results = suite.run(
        |_, test| judge(test),
        |found, judged| {
            let judged = judged
                .inspect_err(|error| suite.error(error))
                .map_err(|error| format!("{error:#}"))?;
            let (name, style) = (
                judged.verdict.name().to_uppercase(),
                style_of(judged.verdict),
            );
            match arguments.format {
                Format::Json => suite.print_bytes(format!("{}\n", judged.json).as_bytes()),
                Format::Text if judged.verdict.is_failure() || arguments.verbose => {
                    suite.print(&format!(
                        "{style}{name}{style:#}: {}\n{}",
                        terminal::shown(&found.path),
                        judged.explanation
                    ));
                }
                Format::Text => {}
            }
            Ok(judged)
        },
    );

    if let Some(path) = &arguments.xunit_xml_output {
        xunit::write(path, &tests, &results, start.elapsed())
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    if arguments.format == Format::Text {
        suite.print_closing_line(&tally(&results), start.elapsed());
    }
    let status = |result: &Result<Judged, String>| match result {
        Ok(judged) if judged.verdict.is_failure() => Status::Findings,
        Ok(_) => Status::AllIsWell,
        Err(_) => Status::Trouble,
    };
    Ok(results.iter().map(status).max().unwrap_or_default())
}

fn select(mut tests: Vec<Found>, arguments: &Check) -> Result<Vec<Found>> {
    tests.retain(|test| {
        let path = test.path.to_string_lossy();
        arguments
            .filter
            .as_ref()
            .is_none_or(|filter| filter.is_match(&path))
            && !arguments
                .filter_out
                .as_ref()
                .is_some_and(|filter| filter.is_match(&path))
    });
    ensure!(!tests.is_empty(), "the filters leave no test to run");
    let Some((shards, shard)) = arguments.num_shards.zip(arguments.run_shard) else {
        return Ok(tests);
    };
    ensure!(
        shard <= shards,
        "--run-shard must be from 1 to {shards}, the value of --num-shards"
    );
    Ok(tests
        .into_iter()
        .skip(shard.get() - 1)
        .step_by(shards.get())
        .collect())
}

fn judge(test: &Test) -> Result<Judged> {
    let start = Instant::now();
    let (verdict, mut diagnostics, failed_runs) = match test.known_verdict() {
        Some(verdict) => (verdict, Vec::new(), Vec::new()),
        None => {
            let checked = test.check(&Ticket::new(Priority::Foreground))?;
            test.remember_verdict(&checked);
            let is_failure = checked.verdict().is_failure();
            let diagnostics = if is_failure {
                diagnose(test, &checked, None)
            } else {
                Vec::new()
            };
            let failed = checked
                .outcome
                .runs
                .iter()
                .filter(|run| is_failure && !run.passed());
            (
                checked.verdict(),
                diagnostics,
                failed.map(|run| run.index).collect(),
            )
        }
    };
    let json = json!({
        "path": test.path().to_string_lossy(),
        "verdict": verdict,
        "failed_runs": failed_runs.iter().map(|run| run.0 + 1).collect::<Vec<_>>(),
        "diagnostics": diagnostics.iter().map(|diagnostic| terminal::to_json(test, diagnostic)).collect::<Vec<_>>(),
    });

    diagnostics.sort_by_key(|diagnostic: &Diagnostic| diagnostic.severity != Severity::Error);
    let mut explanation: String = diagnostics
        .iter()
        .take(MOST_SHOWN)
        .map(|diagnostic| terminal::render(test, diagnostic))
        .collect();
    if diagnostics.len() > MOST_SHOWN {
        explanation += &format!(
            "… and {} more, which `--format json` lists\n",
            diagnostics.len() - MOST_SHOWN
        );
    }
    if !failed_runs.is_empty() && test.file().script().runs().len() > 1 {
        explanation += &format!(
            "{} did not pass\n\n",
            wavecheck_check::name_runs(&failed_runs)
        );
    }
    Ok(Judged {
        verdict,
        time: start.elapsed(),
        explanation,
        json,
    })
}

fn style_of(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Pass => GOOD,
        _ if verdict.is_failure() => BAD,
        _ => DOUBTFUL,
    }
}

fn tally(results: &[Result<Judged, String>]) -> String {
    let verdicts = [
        (Verdict::Pass, "passed"),
        (Verdict::Fail, "failed"),
        (Verdict::Xfail, "failed as expected"),
        (Verdict::Xpass, "passed unexpectedly"),
        (Verdict::Unsupported, "unsupported"),
        (Verdict::Unresolved, "unresolved"),
    ];
    let counts = verdicts.map(|(verdict, what)| {
        (
            results
                .iter()
                .flatten()
                .filter(|judged| judged.verdict == verdict)
                .count(),
            what,
            style_of(verdict),
        )
    });
    let unread = (
        results.iter().filter(|result| result.is_err()).count(),
        "not run",
        BAD,
    );
    terminal::tally(counts.into_iter().chain([unread]))
}
