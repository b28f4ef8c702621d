//! Checks a test from whole compiles. Verdicts are cached, so a test that has not changed costs one read and one hash.

use std::ops::Range;

use wavecheck_check::{
    COMPILER_WARNING, Checked, Diagnostic, Regeneration, Severity, Test, diagnose,
};
use wavecheck_generate::{keep_both_sides, resolve_conflicts};
use wavecheck_runner::{Cancelled, Dependency, Key, Ticket, Verdict};
use wavecheck_script::RunIndex;

use crate::stale::{self, StaleFunction};

pub struct Judgement {
    pub verdict: Verdict,
    /// Why it fails. If it does not, only the compiler's warnings, and `failed_runs` is empty.
    pub diagnostics: Vec<Diagnostic>,
    pub failed_runs: Vec<RunIndex>,
    /// Where these were asked for, they stand in for the diagnostics of their failing checks.
    pub stale: Vec<StaleFunction>,
    pub remedy: Option<Remedy>,
    pub(crate) dependencies: Vec<Dependency>,
}

/// What wavecheck can do for a failing test.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Remedy {
    Regenerate,
    Repair,
    /// Its merge conflicts lie only in generated checks.
    Resolve,
    KeepBothSides,
}

type Warnings = Vec<(Range<usize>, String)>;

pub(crate) fn judge(test: &Test, ticket: &Ticket) -> Result<Judgement, Cancelled> {
    judge_with(test, false, ticket)
}

pub(crate) fn judge_with(
    test: &Test,
    finds_stale: bool,
    ticket: &Ticket,
) -> Result<Judgement, Cancelled> {
    let test = &test.whole();
    let warning =
        |(range, message)| Diagnostic::new(Severity::Warning, COMPILER_WARNING, range, message);
    let sound = |verdict, warnings: Warnings, dependencies| Judgement {
        verdict,
        diagnostics: warnings.into_iter().map(warning).collect(),
        failed_runs: Vec::new(),
        stale: Vec::new(),
        remedy: None,
        dependencies,
    };
    let (cache, key) = (&test.runner().config().cache, verdict_key(test));
    let known = cache.get(key).and_then(|record| {
        serde_json::from_slice::<(Verdict, Warnings, Vec<Dependency>)>(&record).ok()
    });
    if let Some((verdict, warnings, dependencies)) = known
        && dependencies.iter().all(Dependency::is_current)
    {
        return Ok(sound(verdict, warnings, dependencies));
    }

    let checked = test.check(ticket)?;
    let outcome = &checked.outcome;
    if !outcome.verdict.is_failure() {
        let said = checked
            .compiles()
            .any(|(_, stage)| !stage.output.stderr.is_empty());
        let diagnostics = if said {
            diagnose(test, &checked, None)
        } else {
            Vec::new()
        };
        let warnings = diagnostics
            .into_iter()
            .filter(|it| it.code == COMPILER_WARNING);
        let warnings: Warnings = warnings.map(|it| (it.range, it.message)).collect();
        if outcome.is_repeatable
            && let Ok(record) =
                serde_json::to_vec(&(outcome.verdict, &warnings, &outcome.dependencies))
        {
            cache.put(key, record);
        }
        return Ok(sound(
            outcome.verdict,
            warnings,
            outcome.dependencies.clone(),
        ));
    }
    let remedy = remedy(test, &checked);
    // Only regenerating tells whether that resolves a merge conflict.
    let regenerates = has_conflicts(test) || finds_stale && remedy == Some(Remedy::Regenerate);
    let regeneration = regenerates.then(|| test.refresh(&Default::default(), ticket));
    if ticket.is_cancelled() {
        return Err(Cancelled);
    }
    let (mut diagnostics, mut stale) = (explain(test, &checked, regeneration.as_ref()), Vec::new());
    if let (Some(Ok(generated)), Some(Remedy::Regenerate)) = (&regeneration, remedy) {
        stale = stale::functions(&checked, generated);
        let is_covered = |it: &Diagnostic| {
            stale
                .iter()
                .any(|stale| stale.range.contains(&it.range.start))
        };
        diagnostics
            .retain(|it| it.code != "stale-checks" && !(it.mismatch.is_some() && is_covered(it)));
    }
    let failed = outcome.runs.iter().filter(|run| !run.passed());
    Ok(Judgement {
        verdict: outcome.verdict,
        failed_runs: failed.map(|run| run.index).collect(),
        dependencies: outcome.dependencies.clone(),
        diagnostics,
        stale,
        remedy,
    })
}

fn remedy(test: &Test, checked: &Checked) -> Option<Remedy> {
    if has_conflicts(test) {
        return remedy_for_conflicts(test);
    }
    let failed = checked.outcome.runs.iter().filter(|run| !run.passed());
    let by_checks: Vec<bool> = failed
        .map(|run| {
            run.failed_stage()
                .is_some_and(|it| it.job.tool == "FileCheck")
        })
        .collect();
    match wavecheck_repair::is_hand_written(test) {
        _ if !by_checks.contains(&true) || test.compiler().foreign_notice().is_some() => None,
        true => (!by_checks.contains(&false)).then_some(Remedy::Repair),
        false => Some(Remedy::Regenerate),
    }
}

pub(crate) fn remedy_for_conflicts(test: &Test) -> Option<Remedy> {
    match resolve_conflicts(test.file()) {
        Ok(_) => Some(Remedy::Resolve),
        Err(_) => keep_both_sides(test.file()).map(|_| Remedy::KeepBothSides),
    }
}

pub(crate) fn has_conflicts(test: &Test) -> bool {
    resolve_conflicts(test.file()) != Ok(Vec::new())
}

impl Judgement {
    /// The few errors that matter most: those of commands, or else the first failing check.
    pub(crate) fn causes(self) -> Vec<Diagnostic> {
        const MOST: usize = 3;
        if !self.verdict.is_failure() {
            return Vec::new();
        }
        let severity = self.diagnostics.iter().map(|it| it.severity).min();
        let worst = (self.diagnostics.into_iter()).filter(|it| Some(it.severity) == severity);
        let (checks, others): (Vec<_>, Vec<_>) = worst.partition(|it| it.mismatch.is_some());
        match others.is_empty() {
            true => checks.into_iter().take(1).collect(),
            false => others.into_iter().take(MOST).collect(),
        }
    }
}

/// The diagnostics of a test. Merge conflicts say more than the compiler does about their markers.
pub(crate) fn explain(
    test: &Test,
    checked: &Checked,
    regeneration: Option<&Regeneration>,
) -> Vec<Diagnostic> {
    let conflicts = regeneration
        .map(|regeneration| wavecheck_review::merge_conflicts(test.file(), regeneration));
    conflicts
        .filter(|conflicts| !conflicts.is_empty())
        .unwrap_or_else(|| diagnose(test, checked, regeneration))
}

fn verdict_key(test: &Test) -> Key {
    let (runner, source) = (test.runner(), test.source());
    Key::of(&(
        "verdict",
        Key::of_this_build(),
        runner.identity(),
        &runner.config().tools,
        source.path(),
        source.text(),
    ))
}
