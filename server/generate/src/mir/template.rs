//! Works out which of a function's lines stay, and where among them its MIR checks go.

use std::ops::Range;

use bstr::{BString, ByteSlice};

use super::{
    checks::Layout,
    split::{self, field, is_plain_in_name, opens_basic_block, without_indent},
    variables::span,
};
use crate::{input::Input, line::push_line, output::unquoted};

/// A function's lines without its generated checks, split where those go.
#[derive(Default)]
pub(super) struct Template {
    pub name: Option<BString>,
    pub head: Vec<u8>,
    /// `None` if there is no place for checks.
    pub tail: Option<Vec<u8>>,
    pub layout: Layout,
    /// The script overlooks the document's end, and takes the next document for more of this one.
    pub runs_on: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    BeforeName,
    Fields,
    /// The label and the live-ins of the only basic block.
    Preamble,
    Body,
}

impl Template {
    /// The checks go below the comments that open the function.
    pub fn of_definition(input: &Input, range: Range<usize>, name: &[u8]) -> Template {
        let mut template = Template {
            name: Some(name.into()),
            ..Template::default()
        };
        for line in input.lines(range.clone()) {
            if line.start > range.start && !matches!(without_indent(line.text), [] | [b';', ..]) {
                template.tail.get_or_insert_default();
            }
            template.keep(input, line.text);
        }
        template
    }

    /// The checks open the body, or follow the preamble if there is only one basic block.
    pub fn of_document(input: &Input, range: Range<usize>) -> Template {
        let mut template = Template::default();
        let mut part = Part::BeforeName;
        let mut body_indent = None;
        for line in input.lines(range.clone()) {
            let text = line.text;
            template.runs_on = part != Part::BeforeName && part != Part::Body;
            if part == Part::Preamble && !is_preamble(text) {
                template.tail = Some(Vec::new());
                part = Part::Body;
            }
            let is_kept = template.keep(input, text);
            match part {
                Part::BeforeName => {
                    if let Some(name) = name_on(text, !input.dialect.finds_every_function) {
                        template.name = Some(name.into());
                        template.layout.in_basic_block =
                            has_one_basic_block(input, line.end..range.end);
                        part = Part::Fields;
                    }
                }
                Part::Fields if split::opens_body(text) && template.layout.in_basic_block => {
                    part = Part::Preamble
                }
                Part::Fields if split::opens_body(text) => {
                    template.tail = Some(Vec::new());
                    part = Part::Body;
                }
                Part::Preamble | Part::Body if is_kept && !text.is_empty() => {
                    body_indent = body_indent.or(Some(split::indent(text)))
                }
                _ => {}
            }
        }
        // A body's first line sets its indent in YAML, and a line indented less would end the body.
        let breaks_yaml = |indent: &usize| {
            if template.layout.in_basic_block {
                *indent > 4
            } else {
                *indent == 1
            }
        };
        template.layout.indent =
            body_indent.filter(|indent| input.dialect.repairs_checks && breaks_yaml(indent));
        template
    }

    fn keep(&mut self, input: &Input, line: &[u8]) -> bool {
        let is_kept = line.trim_ascii_start() != b";" && input.check(line).is_none();
        if is_kept {
            push_line(self.tail.as_mut().unwrap_or(&mut self.head), &[line]);
        }
        is_kept
    }
}

/// The name on a `name:` line. The script reads it only as far as its first unusual character.
pub(super) fn name_on(line: &[u8], as_script: bool) -> Option<&[u8]> {
    let value = field(line, "name:")?;
    let name = if as_script {
        span(value, is_plain_in_name).0
    } else {
        unquoted(value.split_str(" #").next()?.trim_ascii_end())
    };
    (!name.is_empty()).then_some(name)
}

fn has_one_basic_block(input: &Input, range: Range<usize>) -> bool {
    let own = input
        .lines(range)
        .take_while(|line| name_on(line.text, true).is_none());
    own.filter(|line| opens_basic_block(line.text))
        .take(2)
        .count()
        == 1
}

fn is_preamble(line: &[u8]) -> bool {
    match without_indent(line) {
        [] | [b';', ..] => true,
        [b'b', b'b', _, digit, .., b':'] if digit.is_ascii_digit() => true,
        text => matches!(
            span(text, u8::is_ascii_lowercase),
            ([_, ..], [b':'] | [b':', b' ', ..])
        ),
    }
}
