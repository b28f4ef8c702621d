//! Finds the definitions of IR functions in a test, by their first and last lines as the scripts do.

use std::ops::Range;

use bstr::ByteSlice;

use crate::{
    input::Input,
    line::{Line, lines_with},
};

pub(crate) struct Definition<'a> {
    pub name: &'a [u8],
    /// From the `define` line through the line with the closing brace.
    pub range: Range<usize>,
}

/// The name that a `define` line gives, without quotes, whatever its characters.
pub(crate) fn any_name(line: &[u8]) -> Option<&[u8]> {
    let rest = line.trim_ascii_start().strip_prefix(b"define")?;
    let (_, rest) = rest
        .first()?
        .is_ascii_whitespace()
        .then(|| rest.split_once_str("@"))??;
    let (name, rest) = match rest.strip_prefix(b"\"") {
        Some(quoted) => quoted.split_once_str("\"")?,
        None => rest.split_at(rest.find_byteset(b"( \t")?),
    };
    (!name.is_empty() && rest.trim_ascii_start().starts_with(b"(")).then_some(name)
}

/// The same, but only a name that the dialect can read.
pub(crate) fn name<'a>(input: &Input, line: &'a [u8]) -> Option<&'a [u8]> {
    let readable =
        |byte: &u8| byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"_.$-".contains(byte);
    any_name(line).filter(|name| input.dialect.finds_every_function || name.iter().all(readable))
}

/// The first function at or after `from` that the flags ask to regenerate.
pub(crate) fn next<'a>(input: &Input<'a>, from: usize) -> Option<Definition<'a>> {
    lines_with(input.text, from..input.range.end, "define").find_map(|line| {
        let args = input.args_at(line.start);
        let name = name(input, line.text)?;
        let wanted = args
            .function
            .as_ref()
            .is_none_or(|function| function.as_bytes() == name);
        (wanted && !args.disabled).then(|| Definition {
            name,
            range: line.start..end(input, line),
        })
    })
}

/// The end of the function that `first` opens.
///
/// The scripts read on to a line that holds only `}`, and so take a function that closes in any other
/// way to include the next, whose checks they delete. Where that is mended, the next `define` ends it too.
pub(crate) fn end(input: &Input, first: Line) -> usize {
    let closes =
        |line: &Line| line.text.trim_ascii_start() == b"}" && !input.args_at(line.start).disabled;
    let mut openings = lines_with(input.text, first.end..input.range.end, "define");
    let next = (input.dialect.finds_every_function)
        .then(|| openings.find(|line| any_name(line.text).is_some()))
        .flatten();
    let limit = next.map_or(input.range.end, |line| line.start);
    let last = lines_with(input.text, first.end..limit, "}").find(closes);
    last.map_or(limit, |line| line.end)
}
