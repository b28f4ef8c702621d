//! In a generated test, a function has no checks for some RUN line.
//!
//! Either RUN lines that share a prefix give different output, in which case LLVM's scripts write nothing for them, or
//! the function was added and the test not regenerated. Each function is one warning.
//!
//! Fix: a quick fix, or `update --fix-prefixes`, adds the prefixes that are lacking and regenerates. `--fix` does not.

use bstr::ByteSlice;
use wavecheck_check::name_runs;
use wavecheck_generate::{Change, Conflict};
use wavecheck_script::{Run, RunIndex};

use crate::Refactor;
use crate::lint::{Finding, Lint, Rule, Subject};

pub(super) const LINT: Lint = Lint {
    code: "unchecked-function",
    rule: Rule::Quick(find),
};

fn find(subject: &Subject) -> Vec<Finding> {
    let Some(generated) = subject.generated else {
        return Vec::new();
    };
    let is_settled = |change: &&Change| {
        generated
            .conflicts
            .iter()
            .all(|conflict| Some(&conflict.function) != change.function.as_ref())
    };
    let adding = generated
        .changes
        .iter()
        .filter(|change| change.stale.iter().any(|stale| stale.old.is_empty()));
    let missing = adding
        .filter(is_settled)
        .filter_map(|change| of_change(subject, change));
    generated
        .conflicts
        .iter()
        .map(|conflict| of_conflict(subject, conflict))
        .chain(missing)
        .collect()
}

fn of_conflict(subject: &Subject, conflict: &Conflict) -> Finding {
    let message = format!(
        "{} gets no checks for {}, as {} share a prefix but give different output; add prefixes, as `update --fix-prefixes` does",
        subject.file.language().mention(&conflict.function),
        name_runs(&conflict.unchecked),
        if conflict.runs == conflict.unchecked {
            "they".into()
        } else {
            name_runs(&conflict.runs)
        }
    );
    Finding {
        refactor: Some((
            "Add the prefixes that are lacking, and regenerate".into(),
            Refactor::RepairPrefixes,
        )),
        covers: vec![conflict.range.clone()],
        ..Finding::warning(LINT.code, conflict.range.clone(), message)
    }
}

fn of_change(subject: &Subject, change: &Change) -> Option<Finding> {
    let name = change.function.as_ref()?;
    let added = || change.stale.iter().filter(|stale| stale.old.is_empty());
    let is_unchecked = |run: &&Run| {
        let enables = |prefix: &[u8]| run.prefixes.iter().any(|own| own.name.as_bytes() == prefix);
        added().any(|stale| enables(stale.prefix.as_bytes()))
            && !subject
                .file
                .directives(change.range.clone())
                .any(|directive| enables(&subject.text[directive.prefix]))
    };
    let runs: Vec<RunIndex> = subject
        .file
        .script()
        .runs()
        .iter()
        .filter(is_unchecked)
        .map(|run| run.index)
        .collect();
    let function = subject
        .file
        .items_in(change.range.clone())
        .iter()
        .rfind(|item| item.is_function() && *item.name() == *name.as_bytes())?;
    (!runs.is_empty()).then(|| Finding {
        covers: added().map(|stale| stale.range.clone()).collect(),
        ..Finding::warning(
            LINT.code,
            function.name_range(),
            format!(
                "@{name} has no checks for {}; regenerate the test",
                name_runs(&runs)
            ),
        )
    })
}
