//! A part of a test as a module of its own, and the way back from its lines to the test's.

use std::ops::Range;

use bstr::ByteSlice;
use bytes::Bytes;
use wavecheck_output::Position;
use wavecheck_testfile::{Item, TestFile, line_at};

use super::code::missing_marker;
use super::graph::Graph;
use crate::output::messages::input_positions;

/// Functions, all that they refer to, and the test's target, types and named metadata, without comments.
///
/// Columns are the same as in the test.
#[derive(Clone, Debug)]
pub struct Slice {
    source: Bytes,
    text: Bytes,
    /// Where each line starts in the test.
    starts: Vec<usize>,
}

impl Slice {
    /// The smallest module in which `function`, an item of `file`, is valid.
    ///
    /// Its output can differ from the function's part of the whole output, for the causes in [`crate::WholeReason`].
    pub fn of(file: &TestFile, function: &Item) -> Slice {
        let items = file.items();
        let root = (items.iter()).position(|item| item.range() == function.range());
        Slice::of_items(file, &Graph::of(items).slice(root))
    }

    pub(crate) fn of_items(file: &TestFile, items: &[usize]) -> Slice {
        let source = file.text();
        let (mut text, mut starts) = (Vec::new(), Vec::new());
        for item in items.iter().map(|&item| &file.items()[item]) {
            let marker = missing_marker(item);
            text.extend_from_slice(marker);
            starts.extend(marker.lines().map(|_| item.range().start));
            for Range { start, end } in item.code() {
                let code = &source[start..end];
                starts.push(start);
                starts.extend(memchr::memchr_iter(b'\n', code).map(|at| start + at + 1));
                text.extend_from_slice(code);
                text.push(b'\n');
            }
        }
        Slice {
            source: source.clone(),
            text: text.into(),
            starts,
        }
    }

    pub fn text(&self) -> &Bytes {
        &self.text
    }

    /// Where the slice's `line`, counted from 1, starts in the test.
    pub fn source_offset(&self, line: usize) -> Option<usize> {
        self.starts.get(line.checked_sub(1)?).copied()
    }

    /// The number in the test of the slice's `line`. Both count from 1.
    pub fn source_line(&self, line: usize) -> Option<usize> {
        Some(self.line_number(self.source_offset(line)?))
    }

    fn line_number(&self, offset: usize) -> usize {
        1 + memchr::memchr_iter(b'\n', &self.source[..offset]).count()
    }

    /// A tool's `messages` about the slice, with the test's line numbers and quoted lines.
    pub fn relocate(&self, messages: &[u8]) -> Vec<u8> {
        let mut relocated = Vec::with_capacity(messages.len());
        let mut quoted: Option<&[u8]> = None;
        for line in messages.lines_with_terminator() {
            // The slice's line lacks the comment that the test's may end in.
            let shown = line.trim_ascii_end();
            let original = quoted.take().map(expand_tabs);
            if let Some(original) = original.filter(|it| !shown.is_empty() && it.starts_with(shown))
            {
                relocated.extend_from_slice(&original);
                relocated.push(b'\n');
            } else if let Some(Position {
                digits,
                line: number,
                ..
            }) = input_positions(line).next()
            {
                let offset = self.source_offset(number).unwrap_or(self.source.len());
                quoted = Some(&self.source[line_at(&self.source, offset)]);
                relocated.extend_from_slice(&line[..digits.start]);
                relocated.extend_from_slice(self.line_number(offset).to_string().as_bytes());
                relocated.extend_from_slice(&line[digits.end..]);
            } else {
                relocated.extend_from_slice(line);
            }
        }
        relocated
    }
}

/// As LLVM does in a line that it quotes.
fn expand_tabs(line: &[u8]) -> Vec<u8> {
    let mut expanded = Vec::with_capacity(line.len());
    for &byte in line {
        match byte {
            b'\t' => expanded.resize((expanded.len() + 1).next_multiple_of(8), b' '),
            _ => expanded.push(byte),
        }
    }
    expanded
}
