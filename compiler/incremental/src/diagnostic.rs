//! Reads what a compiler's messages refer to: a line of its input, or a function.

use std::ops::Range;

use bstr::ByteSlice;

/// The digits and value of each line number in a `file:line:column:`. Line 0 means no line.
pub(crate) fn locations(messages: &[u8]) -> impl Iterator<Item = (Range<usize>, usize)> {
    let number_after = |colon: usize| {
        let rest = &messages[colon + 1..];
        let length = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
        (length > 0 && rest.get(length) == Some(&b':')).then_some(colon + 1..colon + 1 + length)
    };
    memchr::memchr_iter(b':', messages).filter_map(move |colon| {
        let digits = number_after(colon)?;
        number_after(digits.end)?;
        let line: usize = messages[digits.clone()].to_str().ok()?.parse().ok()?;
        let is_input = line > 0 && !messages[..colon].ends_with(b"<inline asm>");
        is_input.then_some((digits, line))
    })
}

/// The function that `line` is about, for the messages that GlobalISel prints as it works through a module.
pub(crate) fn subject(line: &[u8]) -> Option<&[u8]> {
    let line = line.strip_suffix(b"\n")?;
    match line.strip_prefix(b"remark: <unknown>:0:0: ") {
        Some(remark) => remark
            .rsplit_once_str(" (in function: ")?
            .1
            .strip_suffix(b")"),
        None => line.strip_prefix(b"warning: Instruction selection used fallback path for "),
    }
}

/// Whether an error in MIR may lie elsewhere once comments and blank lines are back: YAML's own, as a broken key
/// makes a body's comments part of the syntax, and one at the end of a body, which is at the start of a line.
pub(crate) fn depends_on_layout(messages: &[u8]) -> bool {
    locations(messages).any(|(digits, _)| {
        messages[..digits.start].ends_with(b"YAML:") || messages[digits.end..].starts_with(b":1:")
    })
}

pub(crate) fn names_a_line(messages: &[u8]) -> bool {
    locations(messages).next().is_some()
}
