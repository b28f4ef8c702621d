//! The generator for MIR, from `.mir` and `.ll` tests, which stands in for `update_mir_test_checks.py`.

mod checks;
mod split;
mod template;
mod variables;

use std::{ops::Range, sync::Arc};

use bstr::{BString, ByteSlice};
use bytes::Bytes;
use wavecheck_memo::Digest;
use wavecheck_script::Edit;
use wavecheck_testfile::{Language, line_ending};

pub(crate) use self::{checks::Block, split::documents};
use self::{checks::Body, template::Template};
use crate::{
    args::UtcArgs,
    check::{Check, Place, Suffix},
    definition,
    dialect::Dialect,
    draft::{Draft, Section},
    escape::wildcards,
    input::Input,
    line::{Line, line_at, lines_with},
    outcome::Reason,
    output::{Functions, Printed},
    run::Format,
};

pub(crate) fn draft(input: &Input) -> Draft {
    let outputs: Vec<Vec<Printed>> = input
        .outputs
        .iter()
        .map(|output| documents(output, input.dialect))
        .collect();
    let functions = Functions::new(&outputs);
    let mut draft = Draft::default();
    let mut from = input.range.start;
    let mut unclosed = false;
    while let Some(first) = input
        .lines(from..input.range.end)
        .find(|line| opens_unit(input, line))
    {
        draft
            .sections
            .push(Section::copied(input, from..first.start));
        let (range, template) = unit(input, first);
        from = range.end;
        let missing = match (opens_document(first.text), definition::any_name(first.text)) {
            (true, _) if unclosed => Some("..."),
            (false, None) => Some("---"),
            _ => None,
        };
        let last = line_at(input.text, range.end - 1);
        unclosed = input.language == Language::Mir
            && input.dialect.finds_every_function
            && template.name.is_some()
            && !closes_document(last.text);

        let untouched = Section {
            old: range.clone(),
            function: template.name.clone(),
            ..Section::default()
        };
        let section = match missing {
            _ if input.args_at(first.start).disabled => Section {
                function: None,
                ..untouched
            },
            Some(marker) if template.name.is_some() => {
                let fix = Edit::insert(
                    first.start,
                    [marker.as_bytes(), line_ending(input.text).as_bytes()].concat(),
                );
                Section {
                    obstacle: Some(Reason::MissingMarker { marker, fix }),
                    ..untouched
                }
            }
            _ => function(input, range, &template, &functions, &mut draft.stop),
        };
        draft.sections.push(section);
    }
    draft
        .sections
        .push(Section::copied(input, from..input.range.end));
    draft
}

pub(crate) fn could_write(input: &Input, check: &Check, place: Place) -> bool {
    let fits = match check.suffix {
        Suffix::Label => check.pattern.starts_with(b"name:"),
        Suffix::Plain => {
            let args = input.args;
            let opens_block = place.previous == Some(Suffix::Label)
                || place.previous.is_none() && place.precedes_next;
            // Before the script used -NEXT, all of a block's checks were plain.
            let is_old_style = !place.follows_next && !place.precedes_next;
            let may_resume = args.filters.leave_gaps()
                || args.print_fixed_stack && place.follows_fixed_stack && place.precedes_next;
            opens_block || place.in_block && (is_old_style || may_resume)
        }
        Suffix::Next => true,
        Suffix::Empty | Suffix::Same | Suffix::Not | Suffix::Dag | Suffix::Count(_) => false,
    };
    let is_own = |wildcard: &[u8]| match wildcard.strip_prefix(b"[[") {
        Some(variable) => {
            let (_, rest) = variables::span(variable, variables::is_in_word);
            rest == b"]]" || rest == variables::DEFINITION.as_bytes()
        }
        None => {
            wildcard == checks::ADDRESS.as_bytes() || wildcard[2..].trim_ascii_start() == b"$}}"
        }
    };
    fits && place.in_function && wildcards(check.pattern).all(is_own)
}

pub(crate) fn bodies(
    args: &UtcArgs,
    dialect: Dialect,
    _: Format,
    output: &[u8],
) -> Vec<(BString, Bytes)> {
    let body = |function: &Printed| {
        let body = Body::new(function, &args.filters, dialect);
        (
            function.name.into(),
            [body.fixed_stack.unwrap_or_default(), &body.lines]
                .concat()
                .into(),
        )
    };
    documents(output, dialect).iter().map(body).collect()
}

fn opens_document(line: &[u8]) -> bool {
    line.trim_end_with(|character| matches!(character, '|' | ' ')) == b"---"
}

fn closes_document(line: &[u8]) -> bool {
    line.trim_ascii_start() == b"..."
}

/// The name of the IR function that this line defines. The script takes no quotes, `$` or `-`.
fn defined_on<'a>(input: &Input, line: &'a [u8]) -> Option<&'a [u8]> {
    let is_plain = |name: &&[u8]| {
        !line.contains_str("@\"")
            && name
                .iter()
                .all(|byte| variables::is_in_word(byte) || *byte == b'.')
    };
    definition::any_name(line).filter(|name| input.dialect.finds_every_function || is_plain(name))
}

/// Whether the line, outside any function or document, starts one.
fn opens_unit(input: &Input, line: &Line) -> bool {
    opens_document(line.text)
        || defined_on(input, line.text).is_some()
        || input.dialect.finds_every_function
            && input.language == Language::Mir
            && line.text.starts_with(b"name:")
}

/// The IR function or YAML document that starts at `first`.
fn unit(input: &Input, first: Line) -> (Range<usize>, Arc<Template>) {
    if let Some(name) = defined_on(input, first.text) {
        let range = first.start..definition::end(input, first);
        let template = input.memo.get(input.key_of(range.clone()), || {
            Template::of_definition(input, range.clone(), name)
        });
        return (range, template);
    }
    let mut openings = lines_with(input.text, first.end..input.range.end, "---");
    let next = (input.dialect.finds_every_function)
        .then(|| openings.find(|line| opens_document(line.text)))
        .flatten();
    let limit = next.map_or(input.range.end, |line| line.start);
    let mut end = first.end;
    loop {
        let closing =
            lines_with(input.text, end..limit, "...").find(|line| closes_document(line.text));
        end = closing.map_or(limit, |line| line.end);
        let range = first.start..end;
        let template = input.memo.get(input.key_of(range.clone()), || {
            Template::of_document(input, range.clone())
        });
        if input.dialect.finds_every_function || !template.runs_on || end == input.range.end {
            return (range, template);
        }
    }
}

fn function(
    input: &Input,
    range: Range<usize>,
    template: &Template,
    functions: &Functions,
    stop: &mut Option<(Range<usize>, Reason)>,
) -> Section {
    let (Some(name), Some(tail)) = (&template.name, &template.tail) else {
        return Section {
            function: template.name.clone(),
            ..Section::rewritten(input.text, range, &[&template.head])
        };
    };
    let layout = template.layout;
    let key = input.key.and(functions.key(name)).and(Digest::of(&layout));
    let block = input.memo.get(key, || {
        Block::new(
            input,
            input.runs,
            functions.get(name),
            &[],
            layout,
            &input.args.filters,
        )
    });
    if let Some(run) = block.absent.filter(|_| !input.dialect.mir_allows_absent) {
        stop.get_or_insert_with(|| {
            (
                range.clone(),
                Reason::NotInOutput {
                    runs: vec![input.runs[run].index],
                },
            )
        });
    }
    Section {
        function: Some(name.clone()),
        coverage: block.coverage.clone(),
        ..Section::rewritten(input.text, range, &[&template.head, &block.text, tail])
    }
}
