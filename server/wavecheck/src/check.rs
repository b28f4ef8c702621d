//! `wavecheck check`: lit and FileCheck in one.

use std::time::{Duration, Instant};

use anstyle::Style;
use anyhow::{Context, Result, ensure};
use serde_json::json;
use wavecheck_engine::{
    Diagnostic, Engine, Found, Judgement, Settings, Severity, Suite, Test, Verdict, find_tests,
    name_runs,
};

use crate::arguments::{Check, Format};
use crate::progress::Progress;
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
}

pub fn run(arguments: &Check) -> Result<Status> {
    let start = Instant::now();
    let tests = select(find_tests(&arguments.paths)?, arguments)?;
    let engine = Engine::for_command(Settings {
        timeout: arguments.timeout,
        ..arguments.common.settings()
    });
    let progress = Progress::new(&tests)?;
    let suite = Suite::new(&engine, &tests, &progress)?;
    let results = suite.check(|test, judgement, time| {
        let verdict = judgement.verdict;
        if arguments.format == Format::Json {
            progress.print_bytes(format!("{}\n", to_json(test, &judgement)).as_bytes());
        }
        let explanation = explain(test, judgement);
        if arguments.format == Format::Text && (verdict.is_failure() || arguments.verbose) {
            let (name, style, path) = (
                verdict.name().to_uppercase(),
                style_of(verdict),
                terminal::shown(test.path()),
            );
            progress.print(&format!("{style}{name}{style:#}: {path}\n{explanation}"));
        }
        Judged {
            verdict,
            time,
            explanation,
        }
    });

    if let Some(path) = &arguments.xunit_xml_output {
        xunit::write(path, &tests, &results, start.elapsed())
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    if arguments.format == Format::Text {
        progress.print_closing_line(&suite, &tally(&results), start.elapsed());
    }
    let status = |result: &wavecheck_engine::Result<Judged>| match result {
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

fn to_json(test: &Test, judgement: &Judgement) -> serde_json::Value {
    json!({
        "path": test.path().to_string_lossy(),
        "verdict": judgement.verdict,
        "failed_runs": Vec::from_iter(judgement.failed_runs.iter().map(|run| run.0 + 1)),
        "diagnostics": Vec::from_iter(judgement.diagnostics.iter().map(|diagnostic| terminal::to_json(test, diagnostic))),
    })
}

fn explain(test: &Test, judgement: Judgement) -> String {
    let Judgement {
        mut diagnostics,
        failed_runs,
        ..
    } = judgement;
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
        explanation += &format!("{} did not pass\n\n", name_runs(&failed_runs));
    }
    explanation
}

fn style_of(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Pass => GOOD,
        _ if verdict.is_failure() => BAD,
        _ => DOUBTFUL,
    }
}

fn tally(results: &[wavecheck_engine::Result<Judged>]) -> String {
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
