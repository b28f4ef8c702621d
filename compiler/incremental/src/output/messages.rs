//! What slicing needs to know of a compiler's messages.

use bstr::ByteSlice;
use wavecheck_output::{Message, Position, Severity, positions};

pub(crate) fn input_positions(messages: &[u8]) -> impl Iterator<Item = Position> {
    positions(messages).filter(Position::is_in_input)
}

pub(crate) fn names_a_line(messages: &[u8]) -> bool {
    input_positions(messages).next().is_some()
}

/// Whether an error in MIR may lie elsewhere once comments and blank lines are back: YAML's own, as a broken key
/// makes a body's comments part of the syntax, and one at the end of a body, which is at the start of a line.
pub(crate) fn depends_on_layout(messages: &[u8]) -> bool {
    input_positions(messages).any(|position| position.file == "YAML" || position.column == 1)
}

/// The length of the warnings about the command, which come before any function is compiled.
pub(super) fn about_command(messages: &[u8]) -> usize {
    leading(messages, |message| message.is_deprecation())
}

/// The length of the leading messages that GlobalISel prints about `function` as it works through the module. Other
/// warnings name a function too, but some of those are held back until the module's end.
pub(super) fn about_function(messages: &[u8], function: &[u8]) -> usize {
    leading(messages, |message| {
        message
            .function
            .is_some_and(|name| name.as_bytes() == function)
            && (message.severity == Severity::Remark || message.text.contains("fallback path"))
    })
}

fn leading(messages: &[u8], is_wanted: impl Fn(Message) -> bool) -> usize {
    let is_wanted = |line: &&[u8]| {
        line.to_str()
            .ok()
            .and_then(Message::parse)
            .is_some_and(&is_wanted)
    };
    let lines = messages.lines_with_terminator().take_while(is_wanted);
    lines.map(<[u8]>::len).sum()
}
