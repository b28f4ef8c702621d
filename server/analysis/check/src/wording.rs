//! Phrases that several messages share.

use bstr::ByteSlice;
use wavecheck_generate::LeftAlone;
use wavecheck_runner::Output;

use crate::diagnose::failure;

/// `1 test`, `2 tests`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub use wavecheck_generate::name_runs;

pub fn read_failure(output: &Output) -> wavecheck_output::Failure {
    failure(output)
}

/// What a tool that failed has to say, in one line.
pub fn describe_failure(output: &Output) -> String {
    printable(failure(output).message.as_bytes())
}

pub fn describe_left(left: &LeftAlone) -> String {
    match &left.function {
        Some(function) => format!(
            "@{} is not regenerated: {}",
            printable(function),
            left.reason
        ),
        None => format!("not regenerated: {}", left.reason),
    }
}

/// Text from a test or a tool, without the control characters that a terminal would obey.
pub fn printable(text: &[u8]) -> String {
    let shown = |character: char| match character {
        '\n' => '\n',
        '\t' => ' ',
        _ if character.is_control() => char::REPLACEMENT_CHARACTER,
        _ => character,
    };
    text.chars().map(shown).collect()
}
