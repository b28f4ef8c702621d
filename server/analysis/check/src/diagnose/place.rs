//! Finds the flag or the code in a test that a tool's message is about.

use std::ops::Range;

use bstr::ByteSlice;
use wavecheck_output::Position;
use wavecheck_runner::{RunOutcome, Stage};
use wavecheck_script::Command;
use wavecheck_testfile::{Item, TestFile, is_name_byte, line_at};

use crate::Test;

pub(super) fn command_of<'a>(
    test: &'a Test,
    run: &RunOutcome,
    stage: &Stage,
) -> Option<&'a Command> {
    let mut commands = test.file().script().run(run.index)?.commands();
    commands.find(|command| command.range.contains(&stage.range.start))
}

pub(super) fn find_argument(command: &Command, argument: &str) -> Option<Range<usize>> {
    let mut flags = command.flags();
    Some(
        flags
            .find(|flag| {
                flag.name == argument || flag.value.is_some_and(|value| value.contains(argument))
            })?
            .range,
    )
}

pub(super) fn find_code(
    test: &Test,
    stage: &Stage,
    position: Option<&Position>,
    function: Option<&str>,
    quoted: &[String],
) -> Option<Range<usize>> {
    let file = test.file();
    if let Some(Position {
        file: name,
        line,
        column,
        ..
    }) = position
    {
        // `sed` keeps lines where they are, so their numbers hold in its output too.
        let input = if name == "<stdin>" {
            Some(&stage.job.stdin)
        } else {
            stage.job.source()
        };
        let lines = |text: &[u8]| text.find_iter("\n").count();
        let is_this_test = stage.job.source().is_some()
            || input.is_some_and(|input| lines(input) == lines(file.text()));
        return is_this_test.then(|| word_at(file.text(), *line, *column));
    }
    // A MIR test may have both an IR function and a machine function of that name, and the latter comes last.
    let function = function.and_then(|name| {
        file.functions()
            .rfind(|function| *function.name() == *name.as_bytes())
    });
    let scope = function.map_or(file.items(), std::slice::from_ref);
    let quoted = quoted
        .iter()
        .find_map(|code| find_quoted(file, scope, code));
    quoted.or_else(|| Some(function?.name_range()))
}

/// The verifier names an attribute that it rejects, and no function. If the test gives that attribute just one value,
/// this finds where it first does.
pub(super) fn find_attribute(file: &TestFile, message: &str) -> Option<Range<usize>> {
    let name = message.split_once(" attribute")?.0.rsplit(' ').next()?;
    let key = format!("\"{}\"=\"", name.trim_matches(['\'', '"']));
    let text = file.text();
    let lines = file.items().iter().flat_map(Item::code);
    let mut settings = lines.filter_map(|line| {
        let start = line.start + text[line.clone()].find(&key)?;
        let value = start + key.len();
        Some(start..value + text[value..line.end].find_byte(b'"')? + 1)
    });
    let first = settings.next()?;
    (settings.all(|other| text[other] == text[first.clone()])).then_some(first)
}

/// The word at a line and column that count from 1.
fn word_at(text: &[u8], line: usize, column: usize) -> Range<usize> {
    let start = text
        .lines_with_terminator()
        .take(line - 1)
        .map(<[u8]>::len)
        .sum();
    let line = line_at(text, start);
    let start = (line.start + column.saturating_sub(1)).min(line.end);
    let rest = text[start..line.end]
        .iter()
        .skip(1)
        .take_while(|&&byte| is_name_byte(byte) || !byte.is_ascii());
    start..(start + 1 + rest.count()).min(line.end)
}

/// LLVM prints code in its own way: with alignments, without names for unused results, with other numbers for
/// metadata. So this finds the one line that starts most like `code`.
fn find_quoted(file: &TestFile, scope: &[Item], code: &str) -> Option<Range<usize>> {
    if let Some(global) = code
        .strip_prefix("ptr ")
        .and_then(|rest| rest.split_once('@'))
    {
        return Some(
            scope
                .iter()
                .find(|item| *item.name() == *global.1.trim_matches('"').as_bytes())?
                .name_range(),
        );
    }
    let text = file.text();
    let lines = scope
        .iter()
        .flat_map(Item::code)
        .map(|line| line.end - text[line.clone()].trim_start().len()..line.end);
    let likeness = |line: &Range<usize>| {
        let common = text[line.clone()]
            .iter()
            .zip(code.as_bytes())
            .take_while(|(a, b)| a == b)
            .count();
        if 2 * common >= code.len().min(line.len()) {
            common
        } else {
            0
        }
    };
    let best = lines.fold(
        None,
        |best: Option<(usize, Range<usize>)>, line| match likeness(&line) {
            score if score > best.as_ref().map_or(3, |(best, _)| *best) => Some((score, line)),
            _ => best,
        },
    );
    best.map(|(_, line)| line)
}
