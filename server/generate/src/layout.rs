//! Puts each IR function's checks at the start of its body, as the llc and analysis scripts do.

use std::ops::Range;

use crate::{
    definition::{self, Definition},
    draft::{Draft, Section},
    input::Input,
    line::push_line,
    output::Functions,
    prefixes::Coverage,
};

/// A function's lines without its generated checks, split where those go.
struct Template {
    head: Vec<u8>,
    /// `None` if the script never reaches the place.
    tail: Option<Vec<u8>>,
}

/// A function's checks for all runs.
pub(crate) struct Block {
    pub text: Vec<u8>,
    pub coverage: Coverage,
}

/// Writes the checks of the function of this name.
type Writer = fn(&Input, &[u8], &Functions) -> Block;

pub(crate) fn draft(input: &Input, functions: &Functions, block: Writer) -> Draft {
    let mut sections = Vec::new();
    let mut from = input.range.start;
    while let Some(definition) = definition::next(input, from) {
        sections.push(Section::copied(input, from..definition.range.start));
        from = definition.range.end;
        sections.push(function(input, &definition, functions, block));
    }
    sections.push(Section::copied(input, from..input.range.end));
    Draft {
        sections,
        stop: None,
    }
}

fn function(
    input: &Input,
    definition: &Definition,
    functions: &Functions,
    block: Writer,
) -> Section {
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
pub(crate) fn is_dropped(input: &Input, line: &[u8]) -> bool {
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
