//! Regenerates a test that may hold merge conflicts, and reports them.

use std::ops::Range;

use wavecheck_check::{Diagnostic, Regeneration, Severity, Test, printable};
use wavecheck_generate::{
    BothSides, Generated, Generator, LeftAlone, Options, Refusal, Rewrite, resolve_conflicts,
};
use wavecheck_runner::Ticket;
use wavecheck_script::Edit;
use wavecheck_testfile::{TestFile, line_at};

/// [`Test::regenerate`], which here also resolves conflicts that lie only in generated checks.
pub fn regenerate(test: &Test, options: &Options, ticket: &Ticket) -> Regeneration {
    resolving(test, options, |test, options| {
        test.regenerate(options, ticket)
    })
}

/// The same for a test that has a generator's note. Refuses any other.
pub fn refresh(test: &Test, options: &Options, ticket: &Ticket) -> Regeneration {
    if Generator::of_notes(test.text())?.is_empty() {
        return Err(Refusal::NotGenerated.into());
    }
    regenerate(test, options, ticket)
}

/// Resolves conflicts in which each side has added functions by keeping them all, and regenerates if the test has a note.
pub fn keep_both_sides(test: &Test, options: &Options, ticket: &Ticket) -> Regeneration {
    let Some(BothSides { edits, .. }) = wavecheck_generate::keep_both_sides(test.file()) else {
        return Ok(Generated::default());
    };
    let is_hand_written = Generator::of_notes(test.text())?.is_empty();
    with_resolutions(
        test,
        &edits,
        options,
        |test, options| match is_hand_written {
            true => Ok(Generated::default()),
            false => test.regenerate(options, ticket),
        },
    )
}

/// Has `work` regenerate the test as it is without its conflicts. With a conflict in anything but generated
/// checks, the test does not compile, and so nothing changes.
pub(crate) fn resolving(
    test: &Test,
    options: &Options,
    work: impl FnOnce(&Test, &Options) -> Regeneration,
) -> Regeneration {
    let resolutions = resolve_conflicts(test.file()).unwrap_or_default();
    // `--function` may leave out the functions that have the conflicts.
    if resolutions.is_empty() || options.flags.names_a_function() {
        return work(test, options);
    }
    with_resolutions(test, &resolutions, options, work)
}

fn with_resolutions(
    test: &Test,
    resolutions: &[Edit],
    options: &Options,
    work: impl FnOnce(&Test, &Options) -> Regeneration,
) -> Regeneration {
    let mut rewrite = Rewrite::new(test.file());
    rewrite.edit(resolutions);
    let whole = Options {
        only: None,
        ..options.clone()
    };
    rewrite.regenerate(work(&test.with_file(rewrite.file().clone()), &whole)?);
    let generated = rewrite.finish();

    // Where nothing is regenerated, taking one side would only lose the other.
    let keeps_a_side = |left: &LeftAlone| {
        let function = left
            .function
            .as_ref()
            .and(test.file().function_at(left.range.start));
        function.is_none_or(|function| {
            resolutions
                .iter()
                .any(|edit| function.range().contains(&edit.range.start))
        })
    };
    Ok(match generated.left.iter().any(keeps_a_side) {
        true => Generated {
            changes: Vec::new(),
            ..generated
        },
        false => generated,
    })
}

/// An error at each conflict that regenerating cannot resolve.
pub fn unresolvable_conflicts(file: &TestFile) -> Vec<Diagnostic> {
    let conflicts = resolve_conflicts(file).err().unwrap_or_default();
    let message = &match wavecheck_generate::keep_both_sides(file).filter(|_| !conflicts.is_empty()) {
        Some(BothSides { functions, .. }) => format!(
            "the sides of this merge conflict differ in whole functions (@{}); keeping both sides' functions resolves it",
            printable(&bstr::join(", @", functions))
        ),
        None => "this merge conflict is not only in generated checks; resolve it by hand, then regenerate to resolve any that are".into(),
    };
    conflicts
        .iter()
        .map(|conflict| at_marker(file, conflict, message))
        .collect()
}

/// An error at each conflict that stands in the way. These say more than the compiler does about the markers.
pub fn merge_conflicts(file: &TestFile, regeneration: &Regeneration) -> Vec<Diagnostic> {
    let Ok(resolutions) = resolve_conflicts(file) else {
        return unresolvable_conflicts(file);
    };
    let report = |resolution: &Edit| match regeneration {
        Ok(generated) if !generated.changes.is_empty() => at_marker(
            file,
            &resolution.range,
            "this merge conflict lies only in generated checks, so regenerating resolves it",
        )
        .with_fix("Resolve the conflicts by regenerating", generated.edits()),
        Ok(generated) => {
            let cause = generated
                .left
                .first()
                .map(wavecheck_check::describe_left)
                .unwrap_or_default();
            at_marker(
                file,
                &resolution.range,
                &format!("regenerating cannot resolve this merge conflict yet; {cause}"),
            )
        }
        Err(cause) => at_marker(
            file,
            &resolution.range,
            &format!("regenerating cannot resolve this merge conflict: {cause}"),
        ),
    };
    resolutions.iter().map(report).collect()
}

fn at_marker(file: &TestFile, conflict: &Range<usize>, message: &str) -> Diagnostic {
    Diagnostic::new(
        Severity::Error,
        "merge-conflict",
        line_at(file.text(), conflict.start),
        message,
    )
}
