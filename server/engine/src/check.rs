//! Checks a test from whole compiles. Verdicts are cached, so a test that has not changed costs one read and one hash.

use std::ops::Range;

use wavecheck_check::{
    COMPILER_WARNING, Checked, Diagnostic, Regeneration, Severity, Test, diagnose,
};
use wavecheck_runner::{Cancelled, Dependency, Key, Ticket, Verdict};
use wavecheck_script::RunIndex;

pub struct Judgement {
    pub verdict: Verdict,
    /// Why it fails. If it does not, only the compiler's warnings, and `failed_runs` is empty.
    pub diagnostics: Vec<Diagnostic>,
    pub failed_runs: Vec<RunIndex>,
}

type Warnings = Vec<(Range<usize>, String)>;

pub(crate) fn judge(test: &Test, ticket: &Ticket) -> Result<Judgement, Cancelled> {
    let test = &test.whole();
    let warning =
        |(range, message)| Diagnostic::new(Severity::Warning, COMPILER_WARNING, range, message);
    let sound = |verdict, warnings: Warnings| Judgement {
        verdict,
        diagnostics: warnings.into_iter().map(warning).collect(),
        failed_runs: Vec::new(),
    };
    let (cache, key) = (&test.runner().config().cache, verdict_key(test));
    let known = cache.get(key).and_then(|record| {
        serde_json::from_slice::<(Verdict, Warnings, Vec<Dependency>)>(&record).ok()
    });
    if let Some((verdict, warnings, dependencies)) = known
        && dependencies.iter().all(Dependency::is_current)
    {
        return Ok(sound(verdict, warnings));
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
        return Ok(sound(outcome.verdict, warnings));
    }
    // Only regenerating tells whether that resolves a merge conflict.
    let regeneration =
        has_conflicts(test).then(|| wavecheck_review::refresh(test, &Default::default(), ticket));
    let failed = outcome.runs.iter().filter(|run| !run.passed());
    Ok(Judgement {
        verdict: outcome.verdict,
        diagnostics: explain(test, &checked, regeneration.as_ref()),
        failed_runs: failed.map(|run| run.index).collect(),
    })
}

pub(crate) fn has_conflicts(test: &Test) -> bool {
    wavecheck_generate::resolve_conflicts(test.file()) != Ok(Vec::new())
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
