//! What `check` prints for a person: a few lines for each failure, then the failed tests and what to run next.

use std::path::Path;

use wavecheck_engine::{
    Diagnostic, Found, Judgement, Result, SavedBaseline, Severity, StaleFunction, Test, count,
    name_runs,
};

use super::Judged;
use crate::arguments::Check;
use crate::next::Steps;
use crate::terminal::{self, BAD};

/// A test can fail in hundreds of places, and the first few tell the story.
const MOST_DIFFS: usize = 4;
const MOST_DIAGNOSTICS: usize = 3;
/// Of each side of a diff, and of the names in a list.
const MOST_LINES: usize = 3;
const MOST_NAMES: usize = 3;
const LONGEST_LINE: usize = 160;

/// Why a test fails. Unless `is_complete`, only the first few places.
pub fn explain(test: &Test, judgement: &Judgement, is_complete: bool) -> String {
    let most = |few| if is_complete { usize::MAX } else { few };
    let mut alike: Vec<Vec<&StaleFunction>> = Vec::new();
    for function in &judgement.stale {
        let is_alike = |group: &&mut Vec<&StaleFunction>| {
            (&group[0].removed, &group[0].added) == (&function.removed, &function.added)
        };
        match alike.iter_mut().find(is_alike) {
            Some(group) => group.push(function),
            None => alike.push(vec![function]),
        }
    }
    let (shown, hidden) = alike.split_at(alike.len().min(most(MOST_DIFFS)));
    let mut text: String = shown.iter().map(|group| diff(test, group)).collect();
    if let hidden @ [_, ..] = &hidden.concat()[..] {
        let more = count(
            hidden.len(),
            &format!("more stale {}", test.file().language().checked_noun()),
        );
        text += &format!("  … and {more}: {}\n", names(test, hidden));
    }

    let mut diagnostics: Vec<&Diagnostic> = judgement.diagnostics.iter().collect();
    diagnostics.sort_by_key(|it| (it.severity != Severity::Error, it.mismatch.is_some()));
    let (shown, hidden) = diagnostics.split_at(diagnostics.len().min(most(MOST_DIAGNOSTICS)));
    text.extend(shown.iter().map(|it| terminal::render(test, it)));
    if !hidden.is_empty() {
        let more = hidden.len();
        text += &format!("… and {more} more, which checking this test alone shows\n");
    }
    let failed = &judgement.failed_runs;
    if !failed.is_empty() && !shown.is_empty() && test.file().script().runs().len() > 1 {
        text += &format!("{} did not pass\n", name_runs(failed));
    }
    text
}

fn names(test: &Test, functions: &[&StaleFunction]) -> String {
    let name = |function: &&StaleFunction| match &function.name {
        Some(name) => test.file().language().mention(name),
        None => "the globals".to_owned(),
    };
    terminal::first_few(&Vec::from_iter(functions.iter().map(name)), MOST_NAMES)
}

/// The first difference of functions that have the same one.
fn diff(test: &Test, functions: &[&StaleFunction]) -> String {
    let first = functions[0];
    let (path, line) = (
        terminal::shown(test.path()),
        terminal::line_number(test, first.offset),
    );
    let prefixes = terminal::first_few(&first.prefixes, MOST_NAMES);
    let mut lines = String::new();
    for (sign, side) in [('-', &first.removed), ('+', &first.added)] {
        for line in side.iter().take(MOST_LINES) {
            let end = line.floor_char_boundary(LONGEST_LINE);
            let cut = if end < line.len() { "…" } else { "" };
            lines += &format!("{sign}   {}{cut}\n", &line[..end]);
        }
    }
    let is_cut = first.goes_on || first.removed.len().max(first.added.len()) > MOST_LINES;
    let rest = if is_cut { ", beginning with" } else { "" };
    let lines = terminal::coloured(lines.as_bytes());
    format!(
        "  {path}:{line}: {} [{prefixes}]{rest}\n{lines}",
        names(test, functions)
    )
}

/// One line on why a test fails.
pub fn cause(test: &Test, judgement: &Judgement) -> String {
    let errors = (judgement.diagnostics.iter()).filter(|it| it.severity == Severity::Error);
    let error = errors.min_by_key(|it| it.mismatch.is_some()).map(|error| {
        let line = terminal::line_number(test, error.range.start);
        format!("{} at line {line}", error.code)
    });
    let stale = judgement.stale.len();
    let stale = (stale > 0).then(|| {
        count(
            stale,
            &format!("stale {}", test.file().language().checked_noun()),
        )
    });
    match Vec::from_iter(stale.into_iter().chain(error)) {
        causes if causes.is_empty() => judgement.verdict.to_string(),
        causes => causes.join(", "),
    }
}

/// The failed tests, and the commands that deal with them.
pub fn ending(tests: &[Found], results: &[Result<Judged>], arguments: &Check) -> [String; 2] {
    let judged = tests.iter().zip(results);
    let failed: Vec<(&Path, &Judged)> = judged
        .filter_map(|(test, result)| Some((&*test.path, result.as_ref().ok()?)))
        .filter(|(_, judged)| judged.verdict.is_failure())
        .collect();
    if failed.is_empty() {
        return Default::default();
    }
    let paths: Vec<String> = failed
        .iter()
        .map(|(path, _)| terminal::shown(path))
        .collect();
    let width = paths.iter().map(|path| path.chars().count()).max();
    let width = width.unwrap_or_default().min(72);
    let mut list = format!("\n{BAD}Failed{BAD:#} ({}):\n", failed.len());
    for (path, (_, judged)) in paths.iter().zip(&failed) {
        list += &format!("  {path:width$}  {}\n", judged.cause);
    }

    let remedies = failed
        .iter()
        .filter_map(|(path, it)| Some((*path, it.remedy?)));
    let steps = Steps {
        paths: (!arguments.is_filtered()).then_some(&arguments.paths),
        common: &arguments.common,
    };
    let explains = SavedBaseline::read().is_ok();
    [list, steps.text(&Vec::from_iter(remedies), explains)]
}
