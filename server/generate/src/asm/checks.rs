//! Writes the check lines for one function's assembly.

use bstr::ByteSlice;
use wavecheck_testfile::Language;

use crate::{
    filter::Filters,
    input::Input,
    line::push_line,
    output::{Found, Printed},
};

/// A function's assembly as checks match it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Body<'a> {
    label: &'a [u8],
    /// Each line ends in `\n`.
    pub lines: Vec<u8>,
}

impl<'a> Body<'a> {
    pub fn new(function: &Printed<'a>, filters: &Filters) -> Body<'a> {
        let text = filters.apply(function.text);
        let mut lines = Vec::with_capacity(text.len() + text.len() / 8);
        // Stress tests are long by design, so the script checks only how they end.
        let skipped = if function.name.starts_with(b"stress") {
            text.lines().count().saturating_sub(1)
        } else {
            0
        };
        text.lines()
            .skip(skipped)
            .for_each(|line| push_scrubbed(&mut lines, line));
        Body {
            label: function.label,
            lines,
        }
    }
}

/// Shrinks each run of blanks to a space. An indent keeps its first character, a tab as two spaces.
fn push_scrubbed(lines: &mut Vec<u8>, line: &[u8]) {
    let mut rest = line.trim_ascii_end();
    if let [first @ (b' ' | b'\t'), after @ ..] = rest {
        lines.extend_from_slice(if *first == b'\t' { b"  " } else { b" " });
        rest = after;
    }
    let mut after_blank = false;
    for &byte in rest {
        let blank = matches!(byte, b' ' | b'\t');
        if !(blank && after_blank) {
            lines.push(if blank { b' ' } else { byte });
        }
        after_blank = blank;
    }
    lines.push(b'\n');
}

pub(super) fn bodies<'a>(input: &Input, found: &[Found<'a>]) -> Vec<Option<Body<'a>>> {
    let body = |found: &Found<'a>| match found {
        Found::Once(function) => Some(Body::new(function, &input.args.filters)),
        _ => None,
    };
    found.iter().map(body).collect()
}

/// What starts each comment that the generator writes. In a `.mir` test, IR is indented.
pub(super) fn marker(input: &Input) -> &'static [u8] {
    if input.language == Language::Mir {
        b"  ;"
    } else {
        b";"
    }
}

/// Writes one prefix's checks.
pub(super) fn write(input: &Input, text: &mut Vec<u8>, prefix: usize, body: &Body) {
    let lead = [marker(input), b" ", input.prefixes[prefix].as_bytes()].concat();

    push_line(
        text,
        &[&lead, b"-LABEL: ", &input.dialect.literal(body.label), b":"],
    );
    let has_gaps = input.args.filters.leave_gaps();
    for (index, line) in input.dialect.literal(&body.lines).lines().enumerate() {
        let directive: &[u8] = match (index, has_gaps) {
            (0, false) => b":       ",
            _ if line.is_empty() => b"-EMPTY:",
            (_, false) => b"-NEXT:  ",
            (_, true) => b":  ",
        };
        push_line(text, &[&lead, directive, line]);
    }
}
