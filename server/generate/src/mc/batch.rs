//! Finds out what a RUN line makes of each statement on its own.
//!
//! The script starts `llvm-mc` once for each. Here one run takes them all, with a marker instruction between them that
//! shows where the output of each ends. Messages are told apart by their line numbers, in a run of their own, as
//! they would otherwise land in the middle of other lines.

use std::sync::LazyLock;

use bstr::{BString, ByteSlice};
use bytes::Bytes;
use regex::bytes::Regex;
use wavecheck_script::{Command, RedirectKind, RunIndex};
use wavecheck_testfile::Language;

use super::statement::is_self_contained;
use crate::{
    dialect::Dialect,
    line::push_line,
    output::Printed,
    request::{Output, Request},
};

/// `s_nop` has one encoding on every GPU. The brackets keep the disassembler from reading on into it.
const MARKER: &str = "s_nop 0x7e57";
const MARKER_BYTES: &str = "[0x57,0x7e,0x80,0xbf]";

/// After an error the assembler may skip the next line, so each statement has a blank one before its marker.
const LINES_PER_STATEMENT: usize = 3;

/// Separates the lines of one statement's result.
pub(super) const LINE_BREAK: &str = "\0";

/// The line and the rest of a message.
static MESSAGE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)(?::([0-9]+))?(:[0-9]+: (?:warning|error): .*)")
        .expect("the regex is a constant")
});

/// The requests for one RUN line, as indices into the plan's.
pub(crate) struct Batch {
    pub run: RunIndex,
    together: Vec<BString>,
    listing: Option<usize>,
    messages: Option<usize>,
    /// Each statement that cannot share a run.
    alone: Vec<(BString, usize)>,
    dialect: Dialect,
}

impl Batch {
    /// `whole` runs the `pipeline`, which starts with `llvm-mc`.
    pub fn new(
        whole: &Request,
        pipeline: &[Command],
        statements: &[&[u8]],
        language: Language,
        dialect: Dialect,
        requests: &mut Vec<Request>,
    ) -> Batch {
        let tool = &pipeline[0];
        let redirects = |wanted: fn(&RedirectKind) -> bool| {
            tool.redirects.iter().any(|redirect| wanted(&redirect.kind))
        };
        let value = |name| tool.flag(name).and_then(|flag| flag.value);
        let shows_messages = redirects(|kind| *kind == RedirectKind::StderrToStdout);
        let is_redirected = redirects(|kind| matches!(kind, RedirectKind::Stdout { .. }));
        let shows_listing = !is_redirected
            && value("filetype") != Some("null")
            && value("o").is_none_or(|file| file == "-");
        // A round trip through the disassembler keeps the markers. Any other filter might not.
        let keeps_markers = |filter: &Command| {
            !shows_messages
                && ["sed", "%extract-encodings", "llvm-mc"]
                    .iter()
                    .any(|tool| filter.runs(tool))
        };
        let can_share = value("filetype") != Some("obj") && pipeline[1..].iter().all(keeps_markers);

        let shares = |statement: &&[u8]| {
            can_share && is_self_contained(statement, language) && !could_print_marker(statement)
        };
        let (together, alone): (Vec<&[u8]>, Vec<&[u8]>) =
            statements.iter().copied().partition(shares);
        let marker = if language == Language::Assembly {
            MARKER
        } else {
            MARKER_BYTES
        };
        let mut marked = format!("{marker}\n").into_bytes();
        together
            .iter()
            .for_each(|statement| push_line(&mut marked, &[statement, b"\n\n", marker.as_bytes()]));
        let marked = Bytes::from(marked);

        let mut request = |command: String, input: Bytes| {
            Request {
                command,
                input: Some(input),
                ..whole.clone()
            }
            .among(requests)
        };
        let mut shared = |is_wanted: bool, command| {
            (is_wanted && !together.is_empty()).then(|| request(command, marked.clone()))
        };
        let discard = if is_redirected { "" } else { " > /dev/null" };
        Batch {
            run: whole.run,
            listing: shared(shows_listing, whole.command.replace("2>&1", "")),
            messages: shared(shows_messages, whole.command.clone() + discard),
            together: together.into_iter().map(BString::from).collect(),
            alone: (alone.into_iter())
                .map(|statement| {
                    (
                        statement.into(),
                        request(whole.command.clone(), [statement, b"\n"].concat().into()),
                    )
                })
                .collect(),
            dialect,
        }
    }

    /// Two lines for each statement: itself, and what its check is to match. [`results`] reads them.
    pub fn collect(&self, outputs: &[Output]) -> Output {
        let output = |request: Option<usize>| {
            request.map_or(Ok(Bytes::new()), |request| outputs[request].clone())
        };
        let (listing, messages) = (output(self.listing)?, output(self.messages)?);
        let lines: Vec<&[u8]> = listing.lines().collect();
        let mut pieces: Vec<Vec<u8>> = lines
            .split(|line| is_marker(line))
            .map(|lines| self.joined(lines))
            .collect();
        if self.listing.is_some() && pieces.len() != self.together.len() + 2 {
            return Err("its output cannot be divided among the test's statements".into());
        }
        pieces.resize(self.together.len() + 2, Vec::new());
        let (after, before) = (pieces.pop().unwrap_or_default(), pieces.remove(0));
        // The script's check of each statement includes what `llvm-mc` prints before and after it.
        if !self.dialect.repairs_checks {
            pieces
                .iter_mut()
                .for_each(|piece| *piece = [&before[..], piece, &after].concat());
        }
        let messages: Vec<_> = MESSAGE.captures_iter(&messages).collect();
        // Only the first message for a statement is checked.
        for message in messages.iter().rev() {
            let line = message
                .get(1)
                .and_then(|line| line.as_bytes().to_str().ok()?.parse::<usize>().ok());
            if let Some(piece) =
                line.and_then(|line| pieces.get_mut(line.checked_sub(2)? / LINES_PER_STATEMENT))
            {
                *piece = message[2].to_vec();
            }
        }

        let mut collected = Vec::new();
        for (statement, piece) in self.together.iter().zip(&pieces) {
            push_line(&mut collected, &[statement, b"\n", piece]);
        }
        for (statement, request) in &self.alone {
            let output = output(Some(*request))?;
            let message = MESSAGE.captures(&output).map(|message| message[2].to_vec());
            let piece = message.unwrap_or_else(|| self.joined(&output.lines().collect::<Vec<_>>()));
            push_line(&mut collected, &[statement, b"\n", &piece]);
        }
        Ok(collected.into())
    }

    /// The script runs a statement's lines together, into a check that cannot match if there are several. It means to
    /// skip `.text`, and skips any line with that word after its start.
    fn joined(&self, lines: &[&[u8]]) -> Vec<u8> {
        let is_checked =
            |line: &&&[u8]| !line.get(1..).is_some_and(|rest| rest.contains_str("text"));
        let lines = lines
            .iter()
            .filter(is_checked)
            .map(|line| line.trim_ascii_start());
        bstr::join(
            if self.dialect.repairs_checks {
                LINE_BREAK
            } else {
                ""
            },
            lines.filter(|line| !line.is_empty()),
        )
    }
}

/// Reads what [`Batch::collect`] gives. A statement keeps its indent, on which the columns in messages depend.
pub(super) fn results(collected: &[u8]) -> Vec<Printed<'_>> {
    let mut lines = collected.lines();
    std::iter::from_fn(|| {
        let (statement, text) = (lines.next()?, lines.next()?);
        Some(Printed {
            name: statement,
            label: statement,
            text,
        })
    })
    .collect()
}

pub(super) fn is_message(result: &[u8]) -> bool {
    result.starts_with(b":") && MESSAGE.is_match(result)
}

fn is_marker(line: &[u8]) -> bool {
    line.trim_ascii_start().starts_with_str(MARKER) || line.contains_str(MARKER_BYTES)
}

fn could_print_marker(statement: &[u8]) -> bool {
    let is_part = |byte: &&u8| byte.is_ascii_alphanumeric();
    let digits: Vec<u8> = statement
        .iter()
        .filter(is_part)
        .map(u8::to_ascii_lowercase)
        .collect();
    ["snop0x7e57", "snop32343", "0x570x7e0x800xbf"]
        .iter()
        .any(|spelling| digits.contains_str(spelling))
}
