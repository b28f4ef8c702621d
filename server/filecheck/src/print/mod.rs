//! A check's result as text for a terminal or a log.

mod dump;

use std::{fmt::Write, ops::Range};

use bstr::ByteSlice;

use crate::{
    CheckFailure, CheckFailureKind, DirectiveKind, Match, Report, Value, lines,
    options::{Display, DumpMode},
};

/// One stale function can fail thousands of directives.
const SHOWN_FAILURES: usize = 20;
/// Characters of a quoted line on either side of the place in question.
const QUOTE_REACH: usize = 400;

const ERROR: &str = "\x1b[1;31m";
const QUIET: &str = "\x1b[1;36m";
const RESET: &str = "\x1b[0m";

/// A text, its name, and where its lines start.
pub(crate) struct File<'a> {
    name: String,
    text: &'a [u8],
    line_starts: Vec<usize>,
}

impl<'a> File<'a> {
    pub fn new(name: String, text: &'a [u8]) -> Self {
        let after_breaks = memchr::memchr_iter(b'\n', text).map(|at| at + 1);
        File {
            name,
            text,
            line_starts: [0].into_iter().chain(after_breaks).collect(),
        }
    }

    /// Counts from zero.
    fn line_of(&self, at: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= at) - 1
    }

    /// The line that holds the start of `range`, and a line that underlines the range in it.
    fn quote(&self, range: &Range<usize>) -> (String, String) {
        let line = lines::around(self.text, range.start);
        let start = range.start.min(line.end);
        let shown =
            line.start.max(start.saturating_sub(QUOTE_REACH))..line.end.min(start + QUOTE_REACH);
        let width = |range: Range<usize>| printable(&self.text[range]).chars().count();
        let tildes = width(start..range.end.clamp(start, shown.end)).saturating_sub(1);
        let underline = format!(
            "{}^{}",
            " ".repeat(width(shown.start..start)),
            "~".repeat(tildes)
        );
        (printable(&self.text[shown]), underline)
    }
}

/// Text from a test must not be able to drive the terminal.
pub(crate) fn printable(text: &[u8]) -> String {
    let visible = |character: char| match character {
        '\t' => ' ',
        control if control.is_control() => char::REPLACEMENT_CHARACTER,
        other => other,
    };
    text.chars().map(visible).collect()
}

pub(crate) struct Printer<'a> {
    pub display: &'a Display,
    pub checks: File<'a>,
    pub input: File<'a>,
    pub out: String,
}

impl Printer<'_> {
    pub fn print(&mut self, report: &Report, matches: &[Match]) {
        for error in report.errors.iter().take(SHOWN_FAILURES) {
            match &error.range {
                Some(range) => self.at_directive(range, "error", &error.message),
                None => self.line("", "error", &error.message),
            }
        }
        let dump = self.display.dump.unwrap_or(DumpMode::Fail);
        let is_shown = |found: &&Match| {
            self.display.very_verbose || found.directive.kind != DirectiveKind::Not
        };
        let matches: Vec<&Match> = matches.iter().filter(is_shown).collect();
        if dump == DumpMode::Never {
            matches.iter().for_each(|found| self.remark(found));
        }
        let shown = &report.failures[..report.failures.len().min(SHOWN_FAILURES)];
        shown.iter().for_each(|failure| self.failure(failure));
        let hidden = (report.errors.len() + report.failures.len()).saturating_sub(SHOWN_FAILURES);
        if hidden > 0 {
            self.line("", "note", &format!("{hidden} more errors are not shown"));
        }
        if report.errors.is_empty()
            && (dump == DumpMode::Always || dump == DumpMode::Fail && !shown.is_empty())
        {
            self.dump(shown, &matches);
        }
    }

    fn remark(&mut self, found: &Match) {
        let (outcome, note) = match found.directive.kind {
            DirectiveKind::Not => ("excluded string not found in input", "scanning from here"),
            _ => ("expected string found in input", "found here"),
        };
        self.at_directive(
            &found.directive.pattern,
            "remark",
            &format!("{}: {outcome}", found.directive.name()),
        );
        self.at_input(&found.input, note);
        self.values(&found.values);
    }

    fn failure(&mut self, failure: &CheckFailure) {
        self.at_directive(&failure.directive.pattern, "error", &failure.message());
        let by_line = matches!(
            failure.directive.kind,
            DirectiveKind::Next | DirectiveKind::Same | DirectiveKind::Empty
        );
        let is_excluded = matches!(
            failure.kind,
            CheckFailureKind::Excluded | CheckFailureKind::ImplicitlyExcluded(_)
        );
        if !is_excluded && !by_line {
            self.at_input(
                &(failure.searched.start..failure.searched.start),
                "scanning from here",
            );
        }
        if let Some(line) = failure
            .actual
            .as_ref()
            .filter(|_| !is_excluded && (by_line || failure.found.is_none()))
        {
            let words = line.end - self.input.text[line.clone()].trim_ascii_start().len()..line.end;
            self.at_input(
                &words,
                if by_line {
                    "the input has this instead"
                } else {
                    "possible intended match here"
                },
            );
        }
        if let Some(found) = &failure.found {
            self.at_input(found, "found here");
        }
        self.values(&failure.values);
    }

    fn values(&mut self, values: &[Value]) {
        values
            .iter()
            .for_each(|value| self.line("", "note", &describe(value)));
    }

    fn at_directive(&mut self, range: &Range<usize>, severity: &str, message: &str) {
        let (place, quote) = locate(&self.checks, range);
        self.line(&place, severity, message);
        self.out += &quote;
    }

    fn at_input(&mut self, range: &Range<usize>, message: &str) {
        let (place, quote) = locate(&self.input, range);
        self.line(&place, "note", message);
        self.out += &quote;
    }

    fn line(&mut self, place: &str, severity: &str, message: &str) {
        let severity = self.paint(&format!("{severity}: "), severity == "error");
        _ = writeln!(
            self.out,
            "{place}{severity}{}",
            printable(message.as_bytes())
        );
    }

    fn paint(&self, text: &str, is_error: bool) -> String {
        match self.display.color {
            true => format!("{}{text}{RESET}", if is_error { ERROR } else { QUIET }),
            false => text.into(),
        }
    }
}

/// `file:line:column: `, and the quoted line with its underline.
fn locate(file: &File, range: &Range<usize>) -> (String, String) {
    let line = file.line_of(range.start);
    let column = range.start - file.line_starts[line];
    let (quoted, underline) = file.quote(range);
    (
        format!("{}:{}:{}: ", file.name, line + 1, column + 1),
        format!("{quoted}\n{underline}\n"),
    )
}

fn describe(value: &Value) -> String {
    let Value {
        name,
        text,
        defined,
    } = value;
    if *defined {
        format!("captured \"{name}\" as {text:?}")
    } else {
        format!("with \"{name}\" equal to {text:?}")
    }
}
