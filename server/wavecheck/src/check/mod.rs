//! `wavecheck check`: lit and FileCheck in one.

mod report;

use std::io::IsTerminal;
use std::time::{Duration, Instant};

use anstyle::Style;
use anyhow::{Context, Result, ensure};
use serde_json::json;
use wavecheck_engine::{
    Changed, CheckOptions, Engine, Error, Found, Inputs, Judgement, Remedy, Settings, Suite, Test,
    Verdict, Watch, find_tests,
};

use crate::arguments::{Check, Format};
use crate::progress::Progress;
use crate::terminal::{self, BAD, DOUBTFUL, GOOD};
use crate::{Status, xunit};

/// What the reports need of one test.
pub struct Judged {
    pub verdict: Verdict,
    pub time: Duration,
    /// Why it fails, ready for the terminal: at length, and in one line.
    pub explanation: String,
    cause: String,
    remedy: Option<Remedy>,
}

pub fn run(arguments: &Check) -> Result<Status> {
    let settings = Settings {
        timeout: arguments.timeout,
        ..arguments.common.settings()
    };
    if !arguments.watch {
        return Ok(check(&Engine::for_command(settings), arguments)?.0);
    }
    // A mistake on the command line ends it at once. Later, the next change may well mend what is wrong.
    let mut watch = Watch::new(settings, &arguments.paths);
    let mut inputs = check(watch.engine(), arguments)?.1;
    loop {
        terminal::log("Waiting for the compiler or a test to change; Ctrl-C ends this.");
        let changed = watch.wait(&inputs, terminal::warning);
        if arguments.format == Format::Text && std::io::stdout().is_terminal() {
            terminal::print_bytes(b"\x1b[2J\x1b[H");
        }
        terminal::log(match changed {
            Changed::Compiler => "The compiler has changed.",
            Changed::Tests => "A test has changed.",
        });
        let ran = check(watch.engine(), arguments);
        let ran = ran.inspect_err(|error| terminal::error(&format!("{error:#}")));
        inputs = ran.map(|(_, inputs)| inputs).unwrap_or_default();
    }
}

fn check(engine: &Engine, arguments: &Check) -> Result<(Status, Inputs)> {
    let (start, is_text) = (Instant::now(), arguments.format == Format::Text);
    let tests = select(find_tests(&arguments.paths)?, arguments)?;
    let progress = Progress::new(&tests)?;
    let suite = Suite::new(engine, &tests, &progress)?;
    let options = CheckOptions {
        finds_stale: is_text,
        most_failures: arguments.max_failures,
    };
    let results = suite.check(&options, |test, judgement, time| {
        let verdict = judgement.verdict;
        let is_complete = arguments.verbose || tests.len() == 1;
        let explanation = report::explain(test, &judgement, is_complete);
        if !is_text && (verdict.is_failure() || !arguments.quiet) {
            progress.print_bytes(format!("{}\n", to_json(test, &judgement)).as_bytes());
        } else if is_text && !arguments.quiet && (verdict.is_failure() || arguments.verbose) {
            let (name, style) = (verdict.name().to_uppercase(), style_of(verdict));
            let path = terminal::shown(test.path());
            progress.print(&format!("{style}{name}{style:#}: {path}\n{explanation}"));
        }
        Judged {
            verdict,
            time,
            explanation,
            cause: report::cause(test, &judgement),
            remedy: judgement.remedy,
        }
    });

    if let Some(path) = &arguments.xunit_xml_output {
        xunit::write(path, &tests, &results, start.elapsed())
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    if is_text {
        let [failed, next] = report::ending(&tests, &results, arguments);
        terminal::print(&failed);
        progress.print_closing_line(&suite, &tally(&results), start.elapsed());
        terminal::print(&next);
    }
    let status = |result: &wavecheck_engine::Result<Judged>| match result {
        Ok(judged) if judged.verdict.is_failure() => Status::Findings,
        // Enough tests had failed before this one.
        Ok(_) | Err(Error::Outdated) => Status::AllIsWell,
        Err(_) => Status::Trouble,
    };
    let status = results.iter().map(status).max().unwrap_or_default();
    Ok((status, suite.into_inputs()))
}

impl Check {
    fn is_filtered(&self) -> bool {
        self.filter.is_some() || self.filter_out.is_some() || self.num_shards.is_some()
    }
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
