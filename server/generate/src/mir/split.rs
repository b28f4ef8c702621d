//! Finds the document of each function in llc's MIR, and the parts of it that are checked.

use bstr::ByteSlice;
use wavecheck_output::{Function, Syntax};

use crate::{
    dialect::Dialect,
    line::{line_at, lines, lines_with},
    output::{Printed, read_as_script},
};

/// Each text runs from the line after the name to the end of the body.
pub(crate) fn documents(output: &[u8], dialect: Dialect) -> Vec<Printed<'_>> {
    let is_seen = |function: &Function| {
        dialect.finds_every_function || output[function.symbol.clone()].iter().all(is_plain_in_name)
    };
    let printed = |(function, end): (&Function, usize)| Printed {
        name: &output[function.name.clone()],
        label: &output[function.symbol.clone()],
        text: output
            .get(line_at(output, function.symbol.start).end..end - 1)
            .unwrap_or_default(),
    };
    let mut functions = wavecheck_output::functions(output);
    functions.retain(|function| function.syntax == Syntax::Mir);
    read_as_script(&functions, dialect, is_seen)
        .map(printed)
        .collect()
}

/// The value on a line of YAML that starts with `key`.
pub(super) fn field<'a>(line: &'a [u8], key: &str) -> Option<&'a [u8]> {
    Some(
        without_indent(line)
            .strip_prefix(key.as_bytes())?
            .trim_ascii_start(),
    )
}

pub(super) fn without_indent(line: &[u8]) -> &[u8] {
    &line[indent(line)..]
}

pub(super) fn indent(line: &[u8]) -> usize {
    line.iter().take_while(|&&byte| byte == b' ').count()
}

pub(super) fn is_plain_in_name(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_.-".contains(byte)
}

pub(super) fn opens_body(line: &[u8]) -> bool {
    field(line, "body:").is_some_and(|value| value.starts_with(b"|"))
}

pub(super) fn opens_basic_block(line: &[u8]) -> bool {
    matches!(without_indent(line), [b'b', b'b', b'.', digit, .., b':'] if digit.is_ascii_digit())
}

/// A document's list of fixed stack objects, if it has one, and its body.
pub(super) fn parts(document: &[u8]) -> (Option<&[u8]>, &[u8]) {
    let body = lines_with(document, 0..document.len(), "body:").find(|line| opens_body(line.text));
    let (header_end, body_start) = body.map_or((document.len(), document.len()), |line| {
        (line.start, line.end)
    });
    let list = lines_with(document, 0..header_end, "fixedStack:")
        .find(|line| matches!(field(line.text, "fixedStack:"), Some(b"" | b"[]")));
    let fixed_stack = list.and_then(|list| {
        // With -simplify-mir, an empty `stack:` is not printed, so any key ends the list.
        let next = lines(document, list.end..header_end).find(|line| indent(line.text) == 0);
        document.get(list.end..next.map_or(header_end, |line| line.start))
    });
    (
        fixed_stack.map(|list| list.trim_end_with(|character| character == '\n')),
        &document[body_start..],
    )
}
