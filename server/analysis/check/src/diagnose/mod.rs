//! Explains a test's results, each at the place that caused it.

pub(crate) mod byte_order_mark;
mod checks;
mod commands;
mod place;
mod staleness;
mod unknown;
pub(crate) mod warnings;
pub(crate) mod yaml_bytes;

use std::cell::LazyCell;

use wavecheck_output::Failure;
use wavecheck_runner::{Output, Problem, RunError, Status, Verdict};
use wavecheck_script::{ErrorKind, RunIndex};

use crate::{
    Checked, CompilingRun, Diagnostic, Regeneration, Severity, Test, compiling_runs, name_runs,
    printable,
};

/// More than this helps nobody, and slows editors down.
const MOST_DIAGNOSTICS: usize = 500;

/// The diagnostics of `checked`, in the order of the test. With a `regeneration`, they cover stale checks too.
pub fn diagnose(
    test: &Test,
    checked: &Checked,
    regeneration: Option<&Regeneration>,
) -> Vec<Diagnostic> {
    if checked.verdict() != Verdict::Pass
        && let Some(mark) = byte_order_mark::byte_order_mark(test.text())
    {
        return vec![mark];
    }

    if let Some((implied, compiled)) = &checked.implied {
        let hint = of_whole_test(checked).map(|hint| Diagnostic {
            fixes: implied.fixes.clone(),
            ..hint
        });
        return hint
            .into_iter()
            .chain(diagnose(&implied.test, compiled, None))
            .collect();
    }

    if checked.verdict() == Verdict::Fail
        && !checked.compiled()
        && let Some(byte) = yaml_bytes::diagnose(test.file())
    {
        return vec![byte];
    }

    let mut found = ByRun::default();
    commands::diagnose(test, checked, &mut found);
    checks::diagnose(
        test,
        checked,
        regeneration.and_then(|regeneration| regeneration.as_ref().ok()),
        &mut found,
    );
    for run in &checked.outcome.runs {
        // All else that this RUN line gave follows from it.
        if let Some(cause) = commands::of_unknown_triple(test, run) {
            found.0.retain(|(_, other)| *other != run.index);
            found.add(run.index, cause);
        }
    }
    warnings::diagnose(test, checked, &mut found);
    let mut diagnostics = found.merge(test);

    let is_foreign = test.compiler().foreign_notice().is_some();
    for diagnostic in &mut diagnostics {
        if checked.verdict() == Verdict::Xfail
            || is_foreign && diagnostic.code == checks::CHECK_FAILED
        {
            diagnostic.severity = Severity::Hint;
        }
    }
    diagnostics.extend(of_whole_test(checked));
    if let Some(regeneration) = regeneration {
        let stale = staleness::diagnose(test, checked, regeneration);
        diagnostics.extend(stale);
    }
    diagnostics.sort_by_key(|diagnostic| (diagnostic.severity, diagnostic.range.start));
    diagnostics.truncate(MOST_DIAGNOSTICS);
    diagnostics.sort_by_key(|diagnostic| diagnostic.range.start);
    diagnostics
}

/// What a tool that failed has to say. Its text may have control characters.
pub(crate) fn failure(output: &Output) -> Failure {
    let has_crashed = matches!(output.status, Status::Crashed(_));
    Failure::read(
        &output.stdout,
        &output.stderr,
        &output.status.to_string(),
        has_crashed,
    )
}

fn of_whole_test(checked: &Checked) -> Option<Diagnostic> {
    if let Some(problem) = &checked.outcome.problem {
        return Some(of_problem(problem));
    }
    if let Some(file) = &checked.outcome.unsupported_by {
        let message = format!(
            "the test is not run, as {} rules out the compiler in use",
            file.display()
        );
        return Some(Diagnostic::new(
            Severity::Information,
            "unsupported",
            0..0,
            message,
        ));
    }
    let range = checked.outcome.condition.as_ref()?.range();
    match checked.verdict() {
        Verdict::Xpass => Some(Diagnostic::new(
            Severity::Error,
            "unexpected-pass",
            range,
            "the test passes although it is expected to fail; remove this XFAIL",
        )),
        Verdict::Unsupported => Some(Diagnostic::new(
            Severity::Information,
            "unsupported",
            range,
            "the test is not run, as this condition rules out the compiler in use",
        )),
        _ => None,
    }
}

fn of_problem(problem: &Problem) -> Diagnostic {
    let (severity, code) = match problem.error {
        // Plain IR is no mistake.
        RunError::Script(ErrorKind::NoRunLine) => (Severity::Information, "no-run-line"),
        RunError::Script(_) => (Severity::Error, "invalid-run-line"),
        RunError::Refused(_) => (Severity::Error, "refused"),
        RunError::MissingTool { .. } => (Severity::Error, "missing-tool"),
        RunError::TimeLimit { .. }
        | RunError::PatternLimit(_)
        | RunError::MemoryLimit { .. }
        | RunError::OutputLimit { .. } => (Severity::Error, "over-limit"),
        _ => (Severity::Error, "not-checked"),
    };
    Diagnostic::new(severity, code, problem.range.clone(), problem.to_string())
}

/// Diagnostics, each with the RUN line that gave it.
#[derive(Default)]
struct ByRun(Vec<(Diagnostic, RunIndex)>);

impl ByRun {
    fn add(&mut self, run: RunIndex, diagnostic: Diagnostic) {
        self.0.push((diagnostic, run));
    }

    /// Makes one diagnostic of those that several RUN lines give alike, and names those lines.
    fn merge(mut self, test: &Test) -> Vec<Diagnostic> {
        let script = test.file().script();
        self.0.sort_by_cached_key(|(diagnostic, run)| {
            (diagnostic.range.start, diagnostic.full_message(), *run)
        });
        self.0.dedup();
        let labels = LazyCell::new(|| compiling_runs(test.file()));
        let groups = self.0.chunk_by(|(a, _), (b, _)| a == b).map(|group| {
            let mut diagnostic = group[0].0.clone();
            let runs: Vec<RunIndex> = group.iter().map(|(_, run)| *run).collect();
            let lines = runs.iter().filter_map(|&run| script.run(run));
            let is_on_its_line = lines
                .clone()
                .any(|run| run.range.contains(&diagnostic.range.start));
            if !is_on_its_line && runs.len() < script.runs().len() {
                diagnostic.message += &format!(" [{}]", name(&labels, &runs));
            }
            diagnostic
        });
        groups.collect()
    }
}

/// A few RUN lines by their labels, such as `gfx900, gfx1100`, or else by their numbers.
fn name(labels: &[CompilingRun], runs: &[RunIndex]) -> String {
    let label = |run: &RunIndex| {
        Some(
            labels
                .iter()
                .find(|label| label.run == *run)?
                .label
                .as_str(),
        )
    };
    match runs.iter().map(label).collect::<Option<Vec<_>>>() {
        Some(labels) if labels.len() <= 3 => printable(labels.join(", ").as_bytes()),
        _ => name_runs(runs),
    }
}
