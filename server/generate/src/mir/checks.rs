//! Writes the check lines for one function's MIR.

use std::borrow::Cow;

use bstr::ByteSlice;

use super::{split, variables};
use crate::{
    dialect::Dialect,
    escape::escape,
    filter::Filters,
    input::Input,
    line::push_line,
    output::{Found, Printed},
    prefixes::{Agreement, Coverage, would_double},
    run::Run,
};

/// Matches the address that llc prints for unnumbered metadata, which differs from run to run.
pub(super) const ADDRESS: &str = "{{[0-9a-f]+}}";

/// Stands in a body for lines that a filter removed. No line of MIR holds this byte.
const GAP: &[u8] = b"\0";

/// A function's MIR as checks match it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Body<'a> {
    label: &'a [u8],
    pub fixed_stack: Option<&'a [u8]>,
    pub lines: Vec<u8>,
}

impl<'a> Body<'a> {
    pub fn new(function: &Printed<'a>, filters: &Filters, dialect: Dialect) -> Body<'a> {
        let (fixed_stack, text) = split::parts(function.text);
        let text = if dialect.repairs_checks {
            without_addresses(escape(text))
        } else {
            Cow::Borrowed(text)
        };
        let mut lines = variables::introduce(&text, dialect.all_mir_flags);
        if !filters.0.is_empty() && dialect.mir_filters {
            lines = filtered(&lines, filters);
        }
        Body {
            label: function.label,
            fixed_stack,
            lines,
        }
    }
}

fn without_addresses(text: Cow<[u8]>) -> Cow<[u8]> {
    if !text.contains_str("<0x") {
        return text;
    }
    let pieces = text.split_str("<0x").enumerate().map(|(index, piece)| {
        match variables::span(piece, u8::is_ascii_hexdigit) {
            (digits, rest @ [b'>', ..]) if index > 0 && !digits.is_empty() => {
                [ADDRESS.as_bytes(), rest].concat()
            }
            _ => piece.to_vec(),
        }
    });
    Cow::Owned(bstr::join("<0x", pieces))
}

/// Labels of basic blocks always stay, as they set the indent of the checks.
fn filtered(lines: &[u8], filters: &Filters) -> Vec<u8> {
    let mut kept: Vec<&[u8]> = Vec::new();
    let mut after_gap = false;
    for (line, passes) in filters.judge(lines) {
        if passes || split::opens_basic_block(line) {
            kept.extend((after_gap && !kept.is_empty()).then_some(GAP));
            kept.push(line);
        }
        after_gap = !(passes || split::opens_basic_block(line));
    }
    bstr::join("\n", kept)
}

/// How the checks fit into the test.
#[derive(Clone, Copy, Debug, Default, Hash)]
pub(super) struct Layout {
    /// They go inside the function's only basic block, whose label they leave out.
    pub in_basic_block: bool,
    /// Their indent, where it is not that of the first line checked.
    pub indent: Option<usize>,
}

/// A function's checks for all runs.
#[derive(Default)]
pub(crate) struct Block {
    pub text: Vec<u8>,
    pub coverage: Coverage,
    /// The first run that lacks the function, at which LLVM 21's script gives up.
    pub absent: Option<usize>,
}

impl Block {
    /// The MIR checks of a test that checks assembly too. No checks go under the `barred` prefixes.
    pub(crate) fn within_assembly(
        input: &Input,
        runs: &[Run],
        found: &[Found],
        barred: &[usize],
    ) -> Block {
        let layout = Layout {
            in_basic_block: false,
            indent: Some(0),
        };
        Block::new(input, runs, found, barred, layout, &Filters::default())
    }

    pub(super) fn new(
        input: &Input,
        runs: &[Run],
        found: &[Found],
        barred: &[usize],
        layout: Layout,
        filters: &Filters,
    ) -> Block {
        let bodies = found.iter().map(|found| match found {
            Found::Once(function) => Some(Body::new(function, filters, input.dialect)),
            _ => None,
        });
        let bodies: Vec<Option<Body>> = bodies.collect();
        // Unlike the other scripts, this one lets runs that lack the function have no say.
        let mut agreements = vec![Agreement::Absent; input.prefixes.len()];
        for ((run, body), _) in runs
            .iter()
            .zip(&bodies)
            .zip(found)
            .filter(|(_, found)| !matches!(found, Found::Absent))
        {
            for &prefix in &run.prefixes {
                agreements[prefix] = match (&agreements[prefix], body) {
                    _ if barred.contains(&prefix) => Agreement::Conflict,
                    (Agreement::Absent, Some(body)) => Agreement::Agreed(body),
                    (Agreement::Agreed(agreed), Some(body)) if *agreed == body => continue,
                    _ => Agreement::Conflict,
                };
            }
        }

        let mut block = Block::default();
        let mut chosen = Vec::new();
        for (position, run) in runs.iter().enumerate() {
            let mut usable = None;
            for &prefix in &run.prefixes {
                match agreements[prefix] {
                    Agreement::Agreed(_)
                        if input.dialect.avoids_double_checks
                            && would_double(runs, &chosen, prefix) => {}
                    Agreement::Agreed(body) => usable = Some((prefix, body)),
                    Agreement::Absent => block.absent = block.absent.or(Some(position)),
                    Agreement::Conflict => {}
                }
                if usable.is_some() {
                    break;
                }
            }
            match usable {
                Some((prefix, _)) if chosen.contains(&prefix) => {}
                Some((prefix, body)) => {
                    chosen.push(prefix);
                    block.write(input, prefix, body, layout);
                }
                None if matches!(found[position], Found::Absent) => {}
                None => block.coverage.unchecked.push(position),
            }
        }
        block
    }

    fn write(&mut self, input: &Input, prefix: usize, body: &Body, layout: Layout) {
        let text = &mut self.text;
        if let Some(last) = text.lines().next_back().map(split::indent) {
            push_line(text, &[&b" ".repeat(last), b";"]);
        }
        let mut lines = body
            .lines
            .lines()
            .skip(layout.in_basic_block.into())
            .skip_while(|line| *line == GAP)
            .peekable();
        let Some(indent) = lines.peek().map(|first| split::indent(first)) else {
            return;
        };
        self.coverage.written.push(prefix);

        let lead = [
            &b" ".repeat(layout.indent.unwrap_or(indent)),
            b"; ".as_slice(),
            input.prefixes[prefix].as_bytes(),
        ]
        .concat();
        push_line(text, &[&lead, b"-LABEL: name: ", body.label]);
        if let Some(objects) = body.fixed_stack.filter(|_| input.args.print_fixed_stack) {
            push_line(text, &[&lead, b": fixedStack:"]);
            for object in objects.lines() {
                push_line(
                    text,
                    &[
                        &lead,
                        b"-NEXT: ",
                        if input.dialect.repairs_checks {
                            object.trim_ascii_end()
                        } else {
                            object
                        },
                    ],
                );
            }
        }
        let mut directive: &[u8] = b": ";
        for line in lines {
            if line == GAP {
                directive = b": ";
            } else if line.trim_ascii().is_empty() {
                // llc indents blank lines, so -EMPTY would not match them.
                push_line(text, &[&lead, b"-NEXT: {{", line, b"$}}"]);
            } else {
                push_line(
                    text,
                    &[
                        &lead,
                        directive,
                        line.get(indent..).unwrap_or_default().trim_ascii_end(),
                    ],
                );
                directive = b"-NEXT: ";
            }
        }
    }
}
