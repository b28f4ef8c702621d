//! Cuts a line of IR, MIR or YAML into tokens. Any bytes are accepted.

use std::borrow::Cow;
use std::ops::Range;

use crate::code::{CodeLine, Syntax, enclosed_end};
use crate::line::skip;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    /// A keyword, opcode, type or flag.
    Word,
    Number,
    String,
    /// `%name`: in IR a value, block or type; in MIR a virtual register, `%bb.0`, `%ir.name` and the like.
    Local,
    /// `@name`
    Global,
    /// `#0`
    AttributeGroup,
    /// `!0`, `!dbg` or `!DILocation`
    Metadata,
    /// `$name` in IR
    Comdat,
    /// `$name` in MIR
    PhysicalRegister,
    /// What a colon follows in IR (a block's label, a field's name), or `bb.0` in MIR. The colon is a token of its own.
    Label,
    /// A YAML key, without its colon.
    Key,
    /// `/* ... */`
    BlockComment,
    /// One byte of anything else, which includes a quote that is never closed.
    Punctuation,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Token {
    pub kind: TokenKind,
    pub range: Range<usize>,
}

impl Token {
    pub fn text<'a>(&self, text: &'a [u8]) -> &'a [u8] {
        &text[self.range.clone()]
    }
}

/// Whether `byte` may stand in a name that has no quotes.
#[inline]
pub fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'-' | b'$')
}

/// A name as LLVM compares it: without quotes, and with `\\` and `\XX` decoded.
pub fn unquote(name: &[u8]) -> Cow<'_, [u8]> {
    let mut rest = match name {
        [b'\'', inner @ .., b'\''] => return Cow::Borrowed(inner),
        [b'"', inner @ .., b'"'] => inner,
        _ => return Cow::Borrowed(name),
    };
    let digit = |byte: &u8| char::from(*byte).to_digit(16);
    let mut decoded = Vec::with_capacity(rest.len());
    while let [first, tail @ ..] = rest {
        let (byte, tail) = match (first, tail) {
            (b'\\', [b'\\', tail @ ..]) => (b'\\', tail),
            (b'\\', [high, low, after @ ..]) => match (digit(high), digit(low)) {
                (Some(high), Some(low)) => ((high * 16 + low) as u8, after),
                _ => (*first, tail),
            },
            _ => (*first, tail),
        };
        decoded.push(byte);
        rest = tail;
    }
    Cow::Owned(decoded)
}

/// Whether `%name.` opens something other than a register in MIR, as `%bb.` does.
pub fn is_machine_namespace(name: &[u8]) -> bool {
    MACHINE_NAMESPACES
        .iter()
        .any(|namespace| namespace.strip_suffix(b".") == Some(name))
}

/// What may follow `%` in MIR and is not a register. Only these names hold dots.
const MACHINE_NAMESPACES: [&[u8]; 8] = [
    b"bb.",
    b"ir.",
    b"ir-block.",
    b"stack.",
    b"fixed-stack.",
    b"const.",
    b"jump-table.",
    b"subreg.",
];

pub(crate) fn tokens(text: &[u8], line: CodeLine) -> impl Iterator<Item = Token> {
    let text = &text[..line.range.end];
    let mut at = line.range.start;
    std::iter::from_fn(move || {
        let start = skip(text, at, |byte| byte.is_ascii_whitespace());
        let (kind, end) = (start < text.len()).then(|| token_at(text, start, line.syntax))?;
        at = end;
        Some(Token {
            kind,
            range: start..end,
        })
    })
}

fn token_at(text: &[u8], start: usize, syntax: Syntax) -> (TokenKind, usize) {
    let after = start + 1;
    let named = |kind, end| {
        (
            if end > after {
                kind
            } else {
                TokenKind::Punctuation
            },
            end,
        )
    };
    match text[start] {
        b'%' if syntax == Syntax::Ir => named(TokenKind::Local, name_end(text, after)),
        b'%' => named(TokenKind::Local, machine_name_end(text, after)),
        b'@' => named(TokenKind::Global, name_end(text, after)),
        b'!' => named(TokenKind::Metadata, skip(text, after, is_name_byte)),
        b'#' if text.get(after).is_some_and(u8::is_ascii_digit) => (
            TokenKind::AttributeGroup,
            skip(text, after, |byte| byte.is_ascii_digit()),
        ),
        b'#' => named(TokenKind::Word, skip(text, after, is_name_byte)),
        b'$' if syntax == Syntax::Ir => {
            labelled(text, named(TokenKind::Comdat, name_end(text, after)))
        }
        b'$' => named(
            TokenKind::PhysicalRegister,
            skip(text, after, is_register_byte),
        ),
        // YAML's strings hold registers and blocks, so their quotes stay punctuation.
        b'"' if syntax != Syntax::Yaml => match enclosed_end(text, start) {
            Some(end) if syntax == Syntax::Ir => labelled(text, (TokenKind::String, end)),
            Some(end) => (TokenKind::String, end),
            None => (TokenKind::Punctuation, after),
        },
        b'/' => named(
            TokenKind::BlockComment,
            enclosed_end(text, start).unwrap_or(after),
        ),
        byte if is_name_byte(byte) => word_at(text, start, syntax),
        _ => (TokenKind::Punctuation, after),
    }
}

fn word_at(text: &[u8], start: usize, syntax: Syntax) -> (TokenKind, usize) {
    let end = skip(text, start, is_name_byte);
    let token = match &text[start..end] {
        [b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..] => match (text[end - 1], text.get(end)) {
            (b'e' | b'E', Some(b'+')) => (
                TokenKind::Number,
                skip(text, end + 1, |byte| byte.is_ascii_digit()),
            ),
            _ => (TokenKind::Number, end),
        },
        [b'b', b'b', b'.', b'0'..=b'9', ..] if syntax == Syntax::Mir => (TokenKind::Label, end),
        _ => (TokenKind::Word, end),
    };
    match syntax {
        Syntax::Ir => labelled(text, token),
        Syntax::Yaml if text.get(end) == Some(&b':') => (TokenKind::Key, end),
        _ => token,
    }
}

fn labelled(text: &[u8], (kind, end): (TokenKind, usize)) -> (TokenKind, usize) {
    (
        if text.get(end) == Some(&b':') {
            TokenKind::Label
        } else {
            kind
        },
        end,
    )
}

fn name_end(text: &[u8], start: usize) -> usize {
    match text.get(start) {
        Some(b'"') => enclosed_end(text, start).unwrap_or(start),
        _ => skip(text, start, is_name_byte),
    }
}

fn machine_name_end(text: &[u8], start: usize) -> usize {
    let rest = &text[start..];
    if rest.first().is_some_and(u8::is_ascii_digit) {
        return skip(text, start, |byte| byte.is_ascii_digit());
    }
    match MACHINE_NAMESPACES
        .iter()
        .find(|namespace| rest.starts_with(namespace))
    {
        Some(namespace) => name_end(text, start + namespace.len()),
        None => skip(text, start, is_register_byte),
    }
}

/// A dot after a register selects a subregister.
fn is_register_byte(byte: u8) -> bool {
    byte != b'.' && is_name_byte(byte)
}
