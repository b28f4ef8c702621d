//! Reports merge conflicts, and whether regenerating resolves them.

use std::ops::Range;

use wavecheck_check::{Diagnostic, Regeneration, Severity, printable};
use wavecheck_generate::{BothSides, resolve_conflicts};

use wavecheck_script::Edit;
use wavecheck_testfile::{TestFile, line_at};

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
