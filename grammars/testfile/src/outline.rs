//! Cuts a test into top-level items by the way that lines begin.
//!
//! No bracket or quote is counted, so broken code never reaches past the start of the next item.

use std::ops::Range;

use crate::code::{CodeLine, Syntax};
use crate::item::ItemKind;
use crate::line::{Line, lines};
use crate::token::{TokenKind, tokens};

/// Where an item lies, which is all that a scan needs to know to resume at it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Context {
    Ir,
    EmbeddedIr,
    Yaml,
    Mc,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Entry {
    pub kind: ItemKind,
    pub context: Context,
    pub range: Range<usize>,
}

impl Entry {
    pub fn moved(&self, shift: isize) -> Entry {
        Entry {
            range: self.range.start.wrapping_add_signed(shift)
                ..self.range.end.wrapping_add_signed(shift),
            ..*self
        }
    }
}

/// Scans from the line at `from` until `known` recognises the start of an item.
pub(crate) fn scan(
    text: &[u8],
    from: usize,
    context: Context,
    mut known: impl FnMut(usize, Context) -> bool,
) -> Vec<Entry> {
    let mut scanner = Scanner {
        text,
        context,
        open: None,
    };
    let mut entries: Vec<Entry> = Vec::new();
    for line in lines(text, from..text.len()) {
        match scanner.step(line) {
            Step::Skip => {}
            Step::Start(kind, context) => {
                if kind != ItemKind::DocumentMarker && known(line.start, context) {
                    break;
                }
                entries.push(Entry {
                    kind,
                    context,
                    range: line.start..line.next,
                });
            }
            Step::Extend(kind) => {
                if let Some(entry) = entries.last_mut() {
                    entry.kind = kind;
                    entry.range.end = line.next;
                }
            }
        }
    }
    entries
}

enum Step {
    Skip,
    Start(ItemKind, Context),
    /// The line belongs to the last item, which is now known to be of this kind.
    Extend(ItemKind),
}

struct Scanner<'a> {
    text: &'a [u8],
    context: Context,
    /// The item that further lines would extend.
    open: Option<ItemKind>,
}

impl Scanner<'_> {
    fn step(&mut self, line: Line) -> Step {
        if line.is_blank() {
            return Step::Skip;
        }
        if self.context == Context::EmbeddedIr && line.content == line.start {
            if self.text[line.start] == b'#' {
                return Step::Skip;
            }
            (self.context, self.open) = (Context::Yaml, None);
        }
        match self.context {
            Context::Yaml => self.yaml_step(line),
            Context::Mc => match line.trimmed(self.text) {
                [b';' | b'#', ..] | [b'/', b'/', ..] => Step::Skip,
                _ => Step::Start(ItemKind::Statement, Context::Mc),
            },
            _ if self.text[line.content] == b';' => Step::Skip,
            _ => self.advance(ir_head(self.text, line)),
        }
    }

    fn advance(&mut self, head: Option<ItemKind>) -> Step {
        match (head, self.open) {
            (None, Some(kind)) => Step::Extend(kind),
            _ => Step::Start(
                *self.open.insert(head.unwrap_or(ItemKind::Other)),
                self.context,
            ),
        }
    }

    fn yaml_step(&mut self, line: Line) -> Step {
        let unindented = line.content == line.start;
        match line.trimmed(self.text) {
            [b'#', ..] => Step::Skip,
            [b'-', b'-', b'-', rest @ ..] if unindented => {
                if !rest.trim_ascii_start().starts_with(b"|") {
                    return self.advance(Some(ItemKind::Other));
                }
                (self.context, self.open) = (Context::EmbeddedIr, None);
                Step::Start(ItemKind::DocumentMarker, Context::Yaml)
            }
            [b'.', b'.', b'.', ..] if unindented => self.open.take().map_or(
                Step::Start(ItemKind::DocumentMarker, Context::Yaml),
                Step::Extend,
            ),
            [b'n', b'a', b'm', b'e', b':', ..] => match self.open {
                Some(ItemKind::Other) => Step::Extend(*self.open.insert(ItemKind::MachineFunction)),
                Some(kind) if !unindented => Step::Extend(kind),
                // A second name means that the markers between two functions are missing.
                _ => self.advance(Some(ItemKind::MachineFunction)),
            },
            _ => self.advance(None),
        }
    }
}

/// The kind of top-level entity that `line` opens. No line inside a function begins like one.
fn ir_head(text: &[u8], line: Line) -> Option<ItemKind> {
    let content = line.trimmed(text);
    let plausible = match content {
        [b'%', ..] => memchr::memmem::find(content, b"type").is_some(),
        [b'@' | b'!' | b'$' | b'd' | b'm', ..]
        | [b'a', b't', b't', ..]
        | [b't', b'a', b'r', ..]
        | [b's', b'o', ..] => true,
        _ => false,
    };
    if !plausible {
        return None;
    }
    let mut tokens = tokens(
        text,
        CodeLine {
            range: line.content..line.end,
            syntax: Syntax::Ir,
        },
    );
    let first = tokens.next()?;
    let mut next = || tokens.next().map_or(&b""[..], |token| token.text(text));
    match (first.kind, first.text(text), next()) {
        (TokenKind::Word, b"define", _) => Some(ItemKind::Function),
        (TokenKind::Word, b"declare", _) => Some(ItemKind::Declaration),
        (TokenKind::Word, b"attributes", _) => Some(ItemKind::AttributeGroup),
        (TokenKind::Word, b"source_filename", _) => Some(ItemKind::SourceFilename),
        (TokenKind::Word, b"module", b"asm") => Some(ItemKind::ModuleAsm),
        (TokenKind::Word, b"target", b"triple" | b"datalayout") => Some(ItemKind::Target),
        (TokenKind::Global, _, b"=") => Some(ItemKind::Global),
        (TokenKind::Metadata, _, b"=") => Some(ItemKind::Metadata),
        (TokenKind::Comdat, _, b"=") => Some(ItemKind::Comdat),
        (TokenKind::Local, _, b"=") if next() == b"type" => Some(ItemKind::Type),
        _ => None,
    }
}
