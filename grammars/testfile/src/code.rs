//! Tells an item's code from its comments, and says which language each line is in.

use std::ops::Range;

use crate::line::{Line, is_blank, lines, skip_back};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Syntax {
    Ir,
    Yaml,
    /// The body of a machine function.
    Mir,
}

/// One line of code without its comment. An IR string or block comment may carry it over several lines.
pub(crate) struct CodeLine {
    pub range: Range<usize>,
    pub syntax: Syntax,
}

/// The code of the item at `range`, which is a YAML document if `yaml` and IR otherwise.
pub(crate) fn code_lines(
    text: &[u8],
    range: Range<usize>,
    yaml: bool,
) -> impl Iterator<Item = CodeLine> {
    let text = &text[..range.end];
    let body = yaml
        .then(|| machine_body(text, range.clone()))
        .flatten()
        .unwrap_or_default();
    let mut start = range.start;
    std::iter::from_fn(move || {
        while start < text.len() {
            let line = Line::at(text, start);
            let syntax = match yaml {
                false => Syntax::Ir,
                true if body.contains(&start) => Syntax::Mir,
                true => Syntax::Yaml,
            };
            let end = code_end(text, line, syntax);
            start = if end > line.end {
                Line::at(text, end).next
            } else {
                line.next
            };
            if end > line.content {
                let range = line.start..skip_back(text, end, is_blank);
                return Some(CodeLine { range, syntax });
            }
        }
        None
    })
}

/// Where the code of `line` ends: at its comment, or at the end of the last line that it reaches.
pub(crate) fn code_end(text: &[u8], line: Line, syntax: Syntax) -> usize {
    if syntax == Syntax::Yaml {
        return yaml_code_end(text, line);
    }
    let (mut at, mut end) = (line.content, line.end);
    if at == end || text[at] == b';' {
        return at;
    }
    while let Some(found) = memchr::memchr3(b';', b'"', b'/', &text[at..end]) {
        at += found;
        if text[at] == b';' {
            return at;
        }
        let reach = if syntax == Syntax::Ir {
            text
        } else {
            &text[..end]
        };
        at = enclosed_end(reach, at).unwrap_or(at + 1);
        if at > end {
            end = Line::at(text, at).end;
        }
    }
    end
}

/// The end of the string or block comment that opens at `start`, if it is closed.
pub(crate) fn enclosed_end(text: &[u8], start: usize) -> Option<usize> {
    match &text[start..] {
        [b'"', rest @ ..] => memchr::memchr(b'"', rest).map(|length| start + length + 2),
        [b'/', b'*', rest @ ..] => {
            memchr::memmem::find(rest, b"*/").map(|length| start + length + 4)
        }
        _ => None,
    }
}

fn yaml_code_end(text: &[u8], line: Line) -> usize {
    let mut quote = None;
    for at in line.content..line.end {
        match (text[at], quote) {
            (b'#', None) if at == line.content || is_blank(text[at - 1]) => return at,
            (byte @ (b'\'' | b'"'), None) => quote = Some(byte),
            (byte, Some(open)) if byte == open => quote = None,
            _ => {}
        }
    }
    line.end
}

/// The lines of the block scalar under a document's `body:` key.
pub(crate) fn machine_body(text: &[u8], document: Range<usize>) -> Option<Range<usize>> {
    let mut lines = lines(text, document.clone());
    let key = lines.find(|line| line.trimmed(text).starts_with(b"body:"))?;
    let mut indent = None;
    let outside = lines.filter(|line| !line.is_blank()).find(|line| {
        let own = line.indent(text);
        // The first line fixes the scalar's indentation, even if it is a comment.
        own <= key.indent(text) || own < *indent.get_or_insert(own)
    });
    Some(key.next..outside.map_or(document.end, |line| line.start))
}
