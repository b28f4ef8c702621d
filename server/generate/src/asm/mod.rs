//! The generator for llc's assembly, which stands in for `update_llc_test_checks.py`.

mod checks;
mod split;

use std::ops::Range;

use bstr::BString;
use bytes::Bytes;
use rustc_hash::FxHashSet;

use self::checks::Body;
use crate::{
    args::UtcArgs,
    check::{Check, Place, Suffix},
    definition::{self, Definition},
    dialect::Dialect,
    draft::{Draft, Section},
    escape::wildcards,
    input::Input,
    line::push_line,
    mir,
    output::{Functions, Printed},
    prefixes::{self, Agreement, Coverage},
    run::{Format, Run},
};

/// A function's lines without its generated checks, split where those go.
struct Template {
    head: Vec<u8>,
    /// `None` if the script never reaches the place.
    tail: Option<Vec<u8>>,
}

/// A function's checks for all runs.
struct Block {
    text: Vec<u8>,
    coverage: Coverage,
}

pub(crate) fn draft(input: &Input) -> Draft {
    let outputs: Vec<Vec<Printed>> = input
        .runs
        .iter()
        .zip(input.outputs)
        .map(|(run, output)| split(run.format, output, input.dialect))
        .collect();
    let functions = Functions::new(&outputs);
    if input.args.include_generated_funcs {
        return Draft {
            sections: vec![checks_at_end(input, &outputs, &functions)],
            stop: None,
        };
    }
    let mut sections = Vec::new();
    let mut from = input.range.start;
    while let Some(definition) = definition::next(input, from) {
        sections.push(Section::copied(input, from..definition.range.start));
        from = definition.range.end;
        sections.push(function(input, &definition, &functions));
    }
    sections.push(Section::copied(input, from..input.range.end));
    Draft {
        sections,
        stop: None,
    }
}

pub(crate) fn could_write(input: &Input, check: &Check, place: Place) -> bool {
    let prints_mir = |run: &Run| run.format == Format::Mir && run.prefixes.contains(&check.prefix);
    if input.runs.iter().any(prints_mir) {
        return mir::could_write(input, check, place);
    }
    let fits = match check.suffix {
        Suffix::Label => check.pattern.ends_with(b":"),
        Suffix::Plain if input.args.filters.leave_gaps() => place.in_block,
        // The one plain directive follows the label, and as a rule matches the first block's comment.
        Suffix::Plain => {
            place.previous == Some(Suffix::Label) || check.pattern.starts_with(b"; %bb.0:")
        }
        Suffix::Next | Suffix::Empty => true,
        Suffix::Same | Suffix::Not | Suffix::Dag | Suffix::Count(_) => false,
    };
    fits && (place.in_function || input.args.include_generated_funcs)
        && wildcards(check.pattern).next().is_none()
}

pub(crate) fn bodies(
    args: &UtcArgs,
    dialect: Dialect,
    format: Format,
    output: &[u8],
) -> Vec<(BString, Bytes)> {
    if format == Format::Mir {
        return mir::bodies(args, dialect, format, output);
    }
    let body = |function: &Printed| {
        (
            function.name.into(),
            Body::new(function, &args.filters).lines.into(),
        )
    };
    split(format, output, dialect).iter().map(body).collect()
}

fn split(format: Format, output: &[u8], dialect: Dialect) -> Vec<Printed<'_>> {
    match format {
        Format::SelectionDag => split::selection_dags(output),
        Format::Mir => mir::documents(output, dialect),
        _ => split::assembly(output, dialect),
    }
}

fn function(input: &Input, definition: &Definition, functions: &Functions) -> Section {
    let range = definition.range.clone();
    let template = input.memo.get(input.key_of(range.clone()), || {
        template(input, range.clone())
    });
    let Some(tail) = &template.tail else {
        return Section::rewritten(input.text, range, &[&template.head]);
    };
    let block = input
        .memo
        .get(input.key.and(functions.key(definition.name)), || {
            block(input, definition.name, functions)
        });
    Section {
        function: Some(definition.name.into()),
        coverage: block.coverage.clone(),
        ..Section::rewritten(input.text, range, &[&template.head, &block.text, tail])
    }
}

/// Whether the script drops this line, as one that it has written itself.
fn is_dropped(input: &Input, line: &[u8]) -> bool {
    matches!(line.trim_ascii_start(), b";" | b";.") || input.check(line).is_some()
}

/// The checks go below the comments that open the function.
fn template(input: &Input, range: Range<usize>) -> Template {
    let mut head = Vec::new();
    let mut tail: Option<Vec<u8>> = None;
    for line in input.lines(range.clone()) {
        let is_copied = line.start == range.start || input.args_at(line.start).disabled;
        if tail.is_none() && !is_copied {
            if line.text.is_empty() {
                continue;
            }
            if line.text.trim_ascii_start().starts_with(b";") && input.check(line.text).is_none() {
                push_line(&mut head, &[line.text]);
                continue;
            }
            tail = Some(Vec::new());
        }
        if is_copied || !is_dropped(input, line.text) {
            push_line(tail.as_mut().unwrap_or(&mut head), &[line.text]);
        }
    }
    // A function on one line has nothing for its checks to stand before.
    let appends = input.dialect.finds_every_function && !input.args_at(range.end - 1).disabled;
    Template {
        head,
        tail: tail.or_else(|| appends.then(Vec::new)),
    }
}

fn block(input: &Input, name: &[u8], functions: &Functions) -> Block {
    let count = input.runs.partition_point(|run| run.format != Format::Mir);
    let ((runs, mir_runs), (found, mir_found)) = (
        input.runs.split_at(count),
        functions.get(name).split_at(count),
    );
    let shared: Vec<usize> = mir_runs
        .iter()
        .flat_map(|run| &run.prefixes)
        .copied()
        .filter(|prefix| runs.iter().any(|run| run.prefixes.contains(prefix)))
        .collect();

    let bodies = checks::bodies(input, found);
    let mut agreements = checks::agreements(input, runs, found, &bodies);
    shared
        .iter()
        .for_each(|&prefix| agreements[prefix] = Agreement::Conflict);
    let mut text = Vec::new();
    let mut coverage = prefixes::cover(runs, input.dialect, &agreements, |_, prefix, body| {
        if !text.is_empty() {
            push_line(&mut text, &[checks::marker(input)]);
        }
        checks::write(input, &mut text, prefix, body);
        !body.lines.is_empty()
    });

    if !mir_runs.is_empty() {
        let mir = mir::Block::within_assembly(input, mir_runs, mir_found, &shared);
        text.extend_from_slice(&mir.text);
        coverage.written.extend(mir.coverage.written);
        coverage
            .unchecked
            .extend(mir.coverage.unchecked.iter().map(|run| run + count));
    }
    Block { text, coverage }
}

/// The whole test, then the checks of every function in the output, prefix by prefix.
fn checks_at_end(input: &Input, outputs: &[Vec<Printed>], functions: &Functions) -> Section {
    let mut text = Vec::new();
    for line in input.lines(input.range.clone()) {
        let is_comment = line.text.trim_ascii_start().starts_with(b";");
        if input.args_at(line.start).disabled || !(is_comment && is_dropped(input, line.text)) {
            push_line(&mut text, &[line.text]);
        }
    }
    let count = input.runs.partition_point(|run| run.format != Format::Mir);
    let runs = &input.runs[..count];
    let mut coverage = Coverage::default();
    let mut written: FxHashSet<(usize, &[u8])> = FxHashSet::default();
    for (position, run) in runs.iter().enumerate() {
        for &prefix in &run.prefixes {
            let first = runs
                .iter()
                .position(|run| run.prefixes.contains(&prefix))
                .unwrap_or(position);
            for function in &outputs[first] {
                if written.contains(&(prefix, function.name)) {
                    continue;
                }
                if !written.is_empty() {
                    push_line(&mut text, &[checks::marker(input)]);
                }
                let found = &functions.get(function.name)[..count];
                let bodies = checks::bodies(input, found);
                if let Agreement::Agreed(body) =
                    checks::agreements(input, runs, found, &bodies)[prefix]
                {
                    checks::write(input, &mut text, prefix, body);
                    written.insert((prefix, function.name));
                    if !coverage.written.contains(&prefix) {
                        coverage.written.push(prefix);
                    }
                }
            }
        }
        let is_checked = |function: &Printed| {
            run.prefixes
                .iter()
                .any(|&prefix| written.contains(&(prefix, function.name)))
        };
        if !outputs[position].iter().all(is_checked) {
            coverage.unchecked.push(position);
        }
    }

    Section {
        coverage,
        ..Section::rewritten(input.text, input.range.clone(), &[&text])
    }
}
