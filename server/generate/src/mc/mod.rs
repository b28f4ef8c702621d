//! The generator for tests of the assembler and the disassembler, which stands in for `update_mc_test_checks.py`.
//!
//! Here a statement takes the place of a function: each has its own section, with its checks right below it.

mod batch;
mod order;
mod statement;
mod template;

use std::cmp::Reverse;

use bstr::{BString, ByteSlice};
use bytes::Bytes;
use wavecheck_testfile::Language;

pub(crate) use self::{
    batch::Batch,
    order::rearranged,
    statement::{statements, with_line_numbers, without_comments},
    template::expanded,
};
use crate::{
    args::UtcArgs,
    check::{Check, Place, Suffix},
    dialect::Dialect,
    draft::{Draft, Section},
    escape::{escape, wildcards},
    input::Input,
    layout::Block,
    line::push_line,
    output::{Found, Functions},
    prefixes::{self, Agreement, Coverage},
    run::Format,
};

pub(crate) fn draft(input: &Input) -> Draft {
    let outputs: Vec<_> = input
        .outputs
        .iter()
        .map(|output| batch::results(output))
        .collect();
    let results = Functions::new(&outputs);
    let is_enabled = |start| !input.args_at(start).disabled;
    let statements: Vec<_> = statements(input.text, input.range.clone(), input.language)
        .filter(|line| is_enabled(line.start))
        .collect();
    let ends = statements
        .iter()
        .map(|line| line.start)
        .chain([input.range.end]);
    let comments = |text: &mut Vec<u8>, range| {
        let kept = input
            .lines(range)
            .filter(|line| !is_enabled(line.start) || !is_dropped(input, line.text));
        kept.for_each(|line| push_line(text, &[line.text]));
    };

    let head = input.range.start..ends.clone().next().unwrap_or_default();
    let mut text = Vec::new();
    comments(&mut text, head.clone());
    // A bare `//` ends a list in a template.
    let has_template = input.dialect.mc_templates && template::is_in(&input.text[head.clone()]);
    let mut sections = vec![match has_template {
        true => Section::copied(input, head),
        false => Section::rewritten(input.text, head, &[&text]),
    }];
    for (statement, end) in statements.iter().zip(ends.skip(1)) {
        let block = block(input, results.get(statement.text));
        text.clear();
        comments(&mut text, statement.end..end);
        sections.push(Section {
            function: Some(statement.text.trim_ascii_start().into()),
            coverage: block.coverage,
            ..Section::rewritten(
                input.text,
                statement.start..end,
                &[statement.text, b"\n", &block.text, &text],
            )
        });
    }
    Draft {
        sections,
        stop: None,
    }
}

pub(crate) fn could_write(_: &Input, check: &Check, place: Place) -> bool {
    let mut wildcards = wildcards(check.pattern);
    let is_line_number = check.pattern.starts_with(b":[[@LINE-") && wildcards.next().is_some();
    let rest = check
        .pattern
        .split_once_str("]]")
        .map_or(check.pattern, |(_, rest)| rest);
    check.suffix == Suffix::Plain
        && place.in_function
        && wildcards.next().is_none()
        && (!is_line_number || batch::is_message(rest))
}

pub(crate) fn bodies(_: &UtcArgs, _: Dialect, _: Format, output: &[u8]) -> Vec<(BString, Bytes)> {
    let results = batch::results(output).into_iter();
    results
        .map(|result| {
            (
                result.name.trim_ascii_start().into(),
                Bytes::copy_from_slice(result.text),
            )
        })
        .collect()
}

/// Whether the script drops this comment, as one that it has written itself.
fn is_dropped(input: &Input, line: &[u8]) -> bool {
    let after_marker = line
        .trim_ascii_start()
        .strip_prefix(input.language.comment_marker().as_bytes());
    let is_remark = || input.language == Language::MachineCode && line.contains_str("# COM: ");
    matches!(after_marker, Some(b"" | b"."))
        || input.check(line).is_some()
        || !input.dialect.keeps_other_text && is_remark()
}

/// One statement's checks, given what each run makes of it.
fn block(input: &Input, found: &[Found]) -> Block {
    let results: Vec<Option<&[u8]>> = (found.iter())
        .map(|found| match found {
            Found::Once(result) => Some(result.text),
            _ => None,
        })
        .collect();
    let agreements = prefixes::of_equal_bodies(input.runs, input.prefixes.len(), found, &results);
    let runs_of = |prefix: usize| {
        (0..input.runs.len()).filter(move |&run| input.runs[run].prefixes.contains(&prefix))
    };
    let mut agreed: Vec<(usize, &[u8])> = (agreements.iter().enumerate())
        .filter_map(|(prefix, agreement)| match agreement {
            Agreement::Agreed(result) => Some((prefix, **result)),
            _ => None,
        })
        .collect();
    // The prefixes that most runs share come first. One that is passed over still uses up its runs.
    agreed.sort_by_key(|&(prefix, _)| Reverse(runs_of(prefix).count()));
    let mut is_used = vec![false; input.runs.len()];
    agreed.retain(|&(prefix, _)| {
        runs_of(prefix)
            .filter(|&run| std::mem::replace(&mut is_used[run], true))
            .count()
            == 0
    });
    if input.dialect.mc_sorts_prefixes {
        agreed.sort_by_key(|&(prefix, _)| &input.prefixes[prefix]);
    }

    let mut text = Vec::new();
    let lines = agreed.iter().flat_map(|&(prefix, result)| {
        result
            .split_str(batch::LINE_BREAK)
            .map(move |line| (prefix, line))
    });
    for (index, (prefix, result)) in lines.filter(|(_, line)| !line.is_empty()).enumerate() {
        let place = if batch::is_message(result) {
            format!(":[[@LINE-{}]]", index + 1)
        } else {
            String::new()
        };
        let result = if input.dialect.mc_sorts_prefixes {
            result.trim_ascii_end()
        } else {
            result
        };
        let pattern = if input.dialect.repairs_checks {
            escape(result)
        } else {
            result.into()
        };
        let lead = format!(
            "{} {}: {place}",
            input.language.comment_marker(),
            input.prefixes[prefix]
        );
        push_line(&mut text, &[lead.as_bytes(), &pattern]);
    }
    let mut coverage = Coverage {
        written: agreed.iter().map(|&(prefix, _)| prefix).collect(),
        ..Coverage::default()
    };
    for (position, run) in input.runs.iter().enumerate() {
        match results[position] {
            _ if run
                .prefixes
                .iter()
                .any(|prefix| coverage.written.contains(prefix)) => {}
            Some([_, ..]) => coverage.unchecked.push(position),
            _ => coverage.silent.push(position),
        }
    }
    if text.is_empty() && input.dialect.repairs_checks {
        coverage = Coverage {
            unchecked: coverage.unchecked,
            ..Coverage::default()
        };
    } else if text.is_empty() {
        // The script adds another blank line each time.
        text.push(b'\n');
    }
    Block { text, coverage }
}
