//! Tells the lines of a test that `llvm-mc` reads from its comments.

use std::{ops::Range, sync::LazyLock};

use bstr::ByteSlice;
use bytes::Bytes;
use regex::bytes::{Captures, Regex};
use wavecheck_testfile::Language;

use crate::{
    check::comment_text,
    line::{Line, lines, push_line},
};

/// To the script, a comment with another marker than the language's own is a statement, unless it has a colon.
pub(super) fn is_statement(line: &[u8], language: Language) -> bool {
    let code = line.trim_ascii_start();
    let is_check = || comment_text(code).is_some_and(|comment| comment.contains(&b':'));
    !(code.is_empty() || code.starts_with_str(language.comment_marker()) || is_check())
}

pub(crate) fn statements(
    text: &[u8],
    range: Range<usize>,
    language: Language,
) -> impl Iterator<Item = Line<'_>> {
    lines(text, range).filter(move |line| is_statement(line.text, language))
}

/// Whether the statement is one instruction, or its bytes, and means the same wherever it stands.
pub(super) fn is_self_contained(statement: &[u8], language: Language) -> bool {
    let statement = statement.trim_ascii_start();
    if comment_text(statement).is_some() {
        return true;
    }
    if language == Language::MachineCode {
        let code = statement
            .split_str("#")
            .next()
            .unwrap_or_default()
            .trim_ascii_end();
        let bytes = code
            .strip_prefix(b"[")
            .and_then(|rest| rest.strip_suffix(b"]"))
            .unwrap_or(code);
        return bytes
            .iter()
            .all(|byte| byte.is_ascii_hexdigit() || b"x, \t".contains(byte));
    }
    let mnemonic = statement
        .iter()
        .take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_')
        .count();
    let operands = &statement[mnemonic..];
    // The assembler keeps count of the registers used so far in symbols that start like this.
    let depends_on_others = ["\"", "/*", "\\", ".amdgcn.", ".kernel."];
    mnemonic > 0
        && operands.first().is_none_or(u8::is_ascii_whitespace)
        && !matches!(operands.trim_ascii_start(), [b'=' | b':', ..])
        && !depends_on_others
            .iter()
            .any(|mark| operands.contains_str(mark))
}

/// The test with a blank line after each statement and no comments, so that its output does not depend on its checks.
pub(crate) fn without_comments(text: &[u8], language: Language) -> Bytes {
    let mut code = Vec::new();
    statements(text, 0..text.len(), language)
        .for_each(|line| push_line(&mut code, &[line.text, b"\n"]));
    code.into()
}

/// The `output` for [`without_comments`], with the line numbers that its messages have for `text`.
pub(crate) fn with_line_numbers(output: &Bytes, text: &[u8], language: Language) -> Bytes {
    static PLACE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r":([0-9]+)(:[0-9]+: (?:error|warning|note): )")
            .expect("the regex is a constant")
    });
    if !PLACE.is_match(output) {
        return output.clone();
    }
    let numbered = (1..).zip(lines(text, 0..text.len()));
    let numbers: Vec<usize> = numbered
        .filter(|(_, line)| is_statement(line.text, language))
        .map(|(number, _)| number)
        .collect();
    let renumber = |place: &Captures| {
        let index = place[1]
            .to_str_lossy()
            .parse::<usize>()
            .map_or(usize::MAX, |number| number.wrapping_sub(1));
        match numbers.get(index / 2) {
            Some(number) => [format!(":{}", number + index % 2).as_bytes(), &place[2]].concat(),
            None => place[0].to_vec(),
        }
    };
    PLACE.replace_all(output, renumber).into_owned().into()
}
