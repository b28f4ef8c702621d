//! The hovers of a RUN line and of a prefix.

use wavecheck_check::{compiling_runs, count};
use wavecheck_incremental::Need;
use wavecheck_navigation::Hover;
use wavecheck_navigation::markdown::{code_block, code_span, words};
use wavecheck_runner::{RunOutcome, Verdict};
use wavecheck_script::Run;
use wavecheck_testfile::TestFile;

use super::page::Page;
use crate::Results;
use crate::command_text::pasteable;
use crate::lens::verdict;

pub fn run_at(file: &TestFile, offset: usize) -> Option<&Run> {
    let mut runs = file.script().runs().iter();
    runs.find(|run| {
        run.lines
            .iter()
            .any(|line| (line.start..=line.end).contains(&offset))
    })
}

/// The RUN lines that enable the prefix at `offset`, which is on a RUN line or starts a directive.
pub fn prefix_hover(file: &TestFile, offset: usize) -> Option<Hover> {
    let runs = file.script().runs();
    let named = runs
        .iter()
        .flat_map(|run| &run.prefixes)
        .filter(|prefix| !prefix.is_default);
    let directive = file
        .directive_on_line(offset)
        .filter(|directive| directive.looks_like_check(file.text()));
    let mut places = named
        .map(|prefix| prefix.range.clone())
        .chain(directive.map(|directive| directive.prefix));
    let range = places.find(|range| range.contains(&offset))?;
    let name = &file.text()[range.clone()];

    let labels = compiling_runs(file);
    let enablers = runs.iter().filter(|run| {
        run.prefixes
            .iter()
            .any(|prefix| prefix.name.as_bytes() == name)
    });
    let rows: Vec<String> = enablers
        .map(
            |run| match labels.iter().find(|labelled| labelled.run == run.index) {
                Some(labelled) => format!("- line {}: {}", run.line, words(&labelled.label)),
                None => format!("- line {}: {}", run.line, code_span(run.text.trim())),
            },
        )
        .collect();
    let mut page = Page::default();
    if rows.is_empty() {
        page.add(format!(
            "No RUN line enables {}, so FileCheck ignores its directives.",
            code_span(name)
        ));
    } else {
        page.add(format!(
            "{} is enabled by {} of {}:",
            code_span(name),
            rows.len(),
            count(runs.len(), "RUN line")
        ));
        page.add(rows.join("\n"));
    }
    Some(Hover {
        range,
        markdown: page.finish()?,
    })
}

/// `run` is of the test that gave `results`.
pub fn run_hover(results: &Results, run: &Run) -> Option<Hover> {
    let (test, whole) = (&results.test, &results.checked.outcome);
    let compiler = code_span(test.compiler().label());
    let mut page = Page::default();
    match whole.runs.get(run.index.0) {
        Some(outcome) => {
            page.add(code_block("sh", pasteable(test, outcome)));
            let expected = if whole.verdict == Verdict::Xfail && !outcome.passed() {
                ", as expected,"
            } else {
                ""
            };
            page.add(match &outcome.result {
                Ok(_) => format!(
                    "**{}**{expected} with {compiler}, in {}",
                    verdict(outcome),
                    duration(outcome)
                ),
                Err(problem) => format!(
                    "**{}**: {}",
                    verdict(outcome),
                    code_span(problem.to_string())
                ),
            });
            if let Some(sentence) = slicing(results, run, outcome) {
                page.add(sentence);
            }
        }
        None => page.add(format!(
            "**Not run**: the test is {} with {compiler}",
            whole.verdict
        )),
    }
    Some(Hover {
        range: run.range.clone(),
        markdown: page.finish()?,
    })
}

/// What an edit to the code costs under this RUN line. `None` if that is not known while the code is broken.
fn slicing(results: &Results, run: &Run, outcome: &RunOutcome) -> Option<String> {
    let test = &results.test;
    let stage = outcome
        .stages
        .iter()
        .find(|stage| stage.job.is_compiler())
        .filter(|_| results.compiled())?;
    let need = Need::of_run(test.file(), run);
    Some(
        match (test.incremental()).why_whole(test.runner(), test.file(), &stage.job, need) {
            Some(reason) => format!("An edit compiles the whole test, because {reason}."),
            None => "An edit compiles only the functions that it reaches.".to_owned(),
        },
    )
}

/// The time that the tools took when they last ran, which an answer from the cache does not show.
fn duration(outcome: &RunOutcome) -> String {
    let seconds: f64 = outcome
        .stages
        .iter()
        .map(|stage| stage.output.time.as_secs_f64())
        .sum();
    match seconds {
        ..1.0 => format!("{:.0} ms", (seconds * 1000.0).ceil()),
        _ => format!("{seconds:.1} s"),
    }
}
