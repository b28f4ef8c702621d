//! Reads one line of an LLVM tool's messages: how grave it is, and the place or function that it is about.

use std::ops::Range;

use bstr::ByteSlice;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning,
    Remark,
}

/// A `FILE:LINE:COLUMN:` in a tool's messages. Lines and columns count from 1.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Position {
    pub file: String,
    pub line: usize,
    pub column: usize,
    /// Where the line's number is written.
    pub digits: Range<usize>,
    /// Just after the last colon.
    end: usize,
}

impl Position {
    /// Whether it is a place in what the tool read. The backend's own messages have line 0.
    pub fn is_in_input(&self) -> bool {
        self.line > 0 && !self.file.ends_with("<inline asm>")
    }
}

pub fn positions(messages: &[u8]) -> impl Iterator<Item = Position> {
    let number_after = |colon: usize| {
        let rest = &messages[colon + 1..];
        let length = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
        let digits = Some(&rest[..length]).filter(|_| rest.get(length) == Some(&b':'))?;
        Some((digits.to_str().ok()?.parse().ok()?, colon + 1 + length))
    };
    memchr::memchr_iter(b':', messages).filter_map(move |colon| {
        let (line, second) = number_after(colon)?;
        let (column, third) = number_after(second)?;
        let before = messages[..colon].rsplit_str("\n").next()?;
        Some(Position {
            file: before.rsplit_str(": ").next()?.to_str_lossy().into_owned(),
            line,
            column,
            digits: colon + 1..second,
            end: third + 1,
        })
    })
}

/// A line like `llc: error: llc: FILE:LINE:COLUMN: error: TEXT`, most parts of which may be absent.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message<'a> {
    pub severity: Severity,
    pub position: Option<Position>,
    pub function: Option<&'a str>,
    pub text: &'a str,
}

impl<'a> Message<'a> {
    pub fn parse(line: &'a str) -> Option<Message<'a>> {
        const WORDS: [(&str, Severity); 3] = [
            ("error: ", Severity::Error),
            ("warning: ", Severity::Warning),
            ("remark: ", Severity::Remark),
        ];
        let found = WORDS.iter().filter_map(|&(word, severity)| {
            let at = line.find(word)?;
            (at == 0 || line[..at].ends_with(": ")).then_some((at + word.len(), word, severity))
        });
        let (start, word, severity) = match found.min_by_key(|(start, ..)| *start) {
            Some(found) => found,
            None if line.contains("' is not a recognized ") => (0, "warning: ", Severity::Warning),
            None => return None,
        };
        let position = positions(line.as_bytes()).find(|it| line[it.end..].starts_with(' '));
        let text = &line[position.as_ref().map_or(start, |it| it.end + 1)..];
        let text = text.trim_start_matches(word).trim_end();
        // The backend's own errors name the function with its type.
        let named = text
            .strip_prefix("in function ")
            .and_then(|rest| rest.split_once(' '));
        let (function, text) = match named {
            Some((name, rest)) => (Some(name), rest.split_once("): ").map_or(rest, |it| it.1)),
            None => (function_in(text), text),
        };
        Some(Message {
            severity,
            position: position.filter(Position::is_in_input),
            function,
            text,
        })
    }

    /// Whether it only says that something in the command is deprecated, whatever the module holds.
    pub fn is_deprecation(&self) -> bool {
        self.severity == Severity::Warning
            && self.function.is_none()
            && self.position.is_none()
            && self.text.contains(" is deprecated")
    }
}

/// The function that the text of a message names.
pub(crate) fn function_in(text: &str) -> Option<&str> {
    let selecting = text.rsplit_once("(in function: ");
    (selecting.and_then(|(_, rest)| rest.strip_suffix(')')))
        .or_else(|| text.strip_prefix("Instruction selection used fallback path for "))
        .or_else(|| between(text, "function '", "'"))
        .or_else(|| between(text, "' in '", "':"))
}

pub(crate) fn between<'a>(line: &'a str, before: &str, after: &str) -> Option<&'a str> {
    Some(line.split_once(before)?.1.split_once(after)?.0)
}
