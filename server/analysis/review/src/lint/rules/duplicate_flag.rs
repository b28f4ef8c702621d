//! A command has the same flag, or the same `-mattr` feature, twice.
//!
//! A plain repeat is a hint. With two different values only the last counts, so the line tests less than it seems to,
//! and that is a warning.
//!
//! Fix: a quick fix deletes the one that has no effect. `--fix` never deletes flags.

use std::ops::Range;

use wavecheck_script::{Command, Edit, Flag, Run};

use crate::lint::{Finding, Lint, Rule, Subject};
use crate::run_line::{commands, is_written_in, removal_of_items};

pub(super) const LINT: Lint = Lint {
    code: "duplicate-flag",
    rule: Rule::Quick(find),
};

/// Each use of these adds to a list.
const LISTS: [&str; 9] = [
    "mattr",
    "debug-only",
    "print-before",
    "print-after",
    "filter-print-funcs",
    "check-prefix",
    "check-prefixes",
    "implicit-check-not",
    "D",
];

/// A setting that a later one repeats or overrides.
struct Repeat {
    written: String,
    range: Range<usize>,
    overridden_by: Option<String>,
    deletion: Option<Edit>,
}

fn find(subject: &Subject) -> Vec<Finding> {
    let all = commands(subject.file, &["llc", "opt", "FileCheck"])
        .flat_map(|(run, command)| repeats(subject.text, run, command));
    let (overridden, plain): (Vec<Repeat>, Vec<Repeat>) =
        all.partition(|repeat| repeat.overridden_by.is_some());
    let warning = |repeat: &Repeat| {
        let (written, later) = (&repeat.written, repeat.overridden_by.as_ref()?);
        let message =
            format!("`{written}` has no effect, as `{later}` follows it; keep one of them");
        let finding = Finding::warning(LINT.code, repeat.range.clone(), message);
        Some(finding.with_fix(format!("Remove `{written}`"), repeat.deletion.clone()))
    };
    let mut findings: Vec<Finding> = overridden.iter().filter_map(warning).collect();
    findings.dedup();
    if let Some(first) = plain.first() {
        let hint = Finding::hint(
            LINT.code,
            plain.iter().map(|repeat| repeat.range.clone()),
            format!("`{}` is given twice", first.written),
        );
        findings.extend(hint.map(|hint| {
            hint.dimmed().with_fix(
                "Remove the repeated flags",
                plain.iter().filter_map(|repeat| repeat.deletion.clone()),
            )
        }));
    }
    findings
}

fn repeats(text: &[u8], run: &Run, command: &Command) -> Vec<Repeat> {
    let flags: Vec<Flag> = command.flags().collect();

    let mut repeats = Vec::new();
    for (index, flag) in flags.iter().enumerate() {
        let later = || {
            flags[index + 1..]
                .iter()
                .filter(|other| other.name == flag.name)
        };
        if flag.name == "mattr" {
            for (place, (feature, range)) in flag.items().enumerate() {
                let mut features = flag
                    .items()
                    .skip(place + 1)
                    .chain(later().flat_map(Flag::items));
                if let Some((other, _)) = features.find(|(other, _)| {
                    other.trim_start_matches(['+', '-']) == feature.trim_start_matches(['+', '-'])
                }) {
                    let deletion = removal_of_items(text, flag, |item, _| item == place);
                    repeats.push(Repeat {
                        written: feature.into(),
                        range,
                        overridden_by: (other != feature).then(|| other.into()),
                        deletion,
                    });
                }
            }
            continue;
        }
        let is_true = |flag: &Flag| matches!(flag.value, None | Some("1" | "true"));
        let is_same = |other: &&Flag| {
            other.value == flag.value
                || is_true(other) && is_true(flag)
                || other.is_off() && flag.is_off()
        };
        let overridden_by = match later().next_back() {
            // Running a pass twice is a test in itself, and a bare flag of `opt` may name one.
            _ if flag.name == "run-pass" || command.runs("opt") && flag.value.is_none() => continue,
            _ if later().any(|other| is_same(&other)) => None,
            Some(last) if !LISTS.contains(&flag.name) => Some(last.to_string()),
            _ => continue,
        };
        repeats.push(Repeat {
            written: flag.to_string(),
            range: flag.range.clone(),
            overridden_by,
            deletion: Some(Edit::delete_word(text, flag.range.clone())),
        });
    }
    // In a `DEFINE:`, the flag may have its effect on other RUN lines.
    for repeat in &mut repeats {
        repeat
            .deletion
            .take_if(|edit| !is_written_in(run, &edit.range));
    }
    repeats
}
