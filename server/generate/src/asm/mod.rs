//! The generator for llc's assembly, which stands in for `update_llc_test_checks.py`.

mod checks;
mod split;

use bstr::BString;
use bytes::Bytes;
use rustc_hash::FxHashSet;

use self::checks::Body;
use crate::{
    args::UtcArgs,
    check::{Check, Place, Suffix},
    dialect::Dialect,
    draft::{Draft, Section},
    escape::wildcards,
    input::Input,
    layout::{self, Block, is_dropped},
    line::push_line,
    mir,
    output::{Functions, Printed},
    prefixes::{self, Agreement, Coverage},
    run::{Format, Run},
};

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
    layout::draft(input, &functions, block)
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
    let mut agreements = prefixes::of_equal_bodies(runs, input.prefixes.len(), found, &bodies);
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
                    prefixes::of_equal_bodies(runs, input.prefixes.len(), found, &bodies)[prefix]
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
