//! The editor's copy of a document.

use std::ops::Range;

use serde_json::{Value, json};

#[derive(Clone, Copy, Debug)]
pub enum Encoding {
    Utf8,
    Utf16,
}

impl Encoding {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Encoding::Utf8 => "utf-8",
            Encoding::Utf16 => "utf-16",
        }
    }

    fn width(self, character: char) -> usize {
        match self {
            Encoding::Utf8 => character.len_utf8(),
            Encoding::Utf16 => character.len_utf16(),
        }
    }
}

/// Lines end in LF or CRLF.
pub struct Buffer {
    pub text: String,
    pub version: i64,
    encoding: Encoding,
    line_starts: Vec<usize>,
}

impl Buffer {
    pub(crate) fn new(text: &str, encoding: Encoding) -> Buffer {
        Buffer {
            text: text.to_owned(),
            version: 1,
            encoding,
            line_starts: line_starts(text),
        }
    }

    /// The first occurrence of `text`, which must be there.
    pub fn find(&self, text: &str) -> Range<usize> {
        let start = self
            .text
            .find(text)
            .unwrap_or_else(|| panic!("`{text}` is not in:\n{}", self.text));
        start..start + text.len()
    }

    pub fn position(&self, offset: usize) -> Value {
        let line = self.line_starts.partition_point(|&start| start <= offset) - 1;
        let character: usize = self.text[self.line_starts[line]..offset]
            .chars()
            .map(|character| self.encoding.width(character))
            .sum();
        json!({ "line": line, "character": character })
    }

    pub fn range(&self, range: Range<usize>) -> Value {
        json!({ "start": self.position(range.start), "end": self.position(range.end) })
    }

    /// The text in one of the server's ranges.
    pub fn slice(&self, range: &Value) -> &str {
        &self.text[self.span(range)]
    }

    fn span(&self, range: &Value) -> Range<usize> {
        self.offset(&range["start"])..self.offset(&range["end"])
    }

    fn offset(&self, position: &Value) -> usize {
        let number = |name: &str| position[name].as_u64().expect("a position") as usize;
        let (mut offset, mut units) = (self.line_starts[number("line")], number("character"));
        while units > 0 {
            let character = self.text[offset..]
                .chars()
                .next()
                .filter(|&character| character != '\n')
                .expect("a position within its line");
            units = units
                .checked_sub(self.encoding.width(character))
                .expect("a position between characters");
            offset += character.len_utf8();
        }
        offset
    }

    /// In place, so that the benchmark times the server and not this editor.
    fn replace(&mut self, span: &Range<usize>, new: &str) {
        self.text.replace_range(span.clone(), new);
        let after = |offset| self.line_starts.partition_point(|&start| start <= offset);
        let (first, last) = (after(span.start), after(span.end));
        for start in &mut self.line_starts[last..] {
            *start = *start + new.len() - span.len();
        }
        let added = line_starts(new)
            .into_iter()
            .skip(1)
            .map(|start| span.start + start);
        self.line_starts.splice(first..last, added);
    }

    /// Applies `TextEdit`s, and returns the changes to tell the server.
    pub(crate) fn apply(&mut self, edits: &[Value]) -> Vec<Value> {
        let mut edits: Vec<(Range<usize>, &Value)> = edits
            .iter()
            .map(|edit| (self.span(&edit["range"]), edit))
            .collect();
        edits.sort_by_key(|(span, _)| (span.start, span.end));
        assert!(
            edits.is_sorted_by(|(a, _), (b, _)| a.end <= b.start),
            "edits overlap"
        );
        for (span, edit) in edits.iter().rev() {
            self.replace(span, edit["newText"].as_str().expect("new text"));
        }
        self.version += i64::from(!edits.is_empty());
        edits
            .iter()
            .rev()
            .map(|(_, edit)| json!({ "range": edit["range"], "text": edit["newText"] }))
            .collect()
    }
}

fn line_starts(text: &str) -> Vec<usize> {
    std::iter::once(0)
        .chain(text.match_indices('\n').map(|(newline, _)| newline + 1))
        .collect()
}
