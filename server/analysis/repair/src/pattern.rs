//! A directive's pattern as literal words, which a repair may change, between regexes and variables, which it may not.

use std::ops::Range;

use bstr::ByteSlice;
use wavecheck_filecheck::{Fragment, Options, Value};
use wavecheck_output::{Instruction, Syntax};
use wavecheck_testfile::{Directive, PieceKind};

/// What a numeric expression may match, in any format.
const NUMBER: &[u8] = b"-?(0x)?[0-9a-fA-F]+";

pub(crate) struct Pattern<'a> {
    pub text: &'a [u8],
    pub atoms: Vec<Atom<'a>>,
    /// The atom that says what the line is: an opcode, a key or a label.
    pub head: Option<usize>,
    pub is_literal: bool,
}

pub(crate) struct Atom<'a> {
    /// As written.
    pub text: &'a [u8],
    pub kind: Kind<'a>,
    start: usize,
}

pub(crate) enum Kind<'a> {
    Word,
    Blank,
    /// One byte that is neither of those.
    Mark,
    Regex(Fragment),
    /// A variable, with its value.
    Value(&'a [u8]),
}

impl Atom<'_> {
    pub fn is_hole(&self) -> bool {
        matches!(self.kind, Kind::Regex(_) | Kind::Value(_))
    }
}

pub(crate) fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

/// The length of the word, the run of blanks or the mark with which `text` begins.
pub(crate) fn token_length(text: &[u8]) -> usize {
    let run = |is_in: fn(u8) -> bool| text.iter().take_while(|&&byte| is_in(byte)).count();
    (run(is_word_byte).max(run(|byte| matches!(byte, b' ' | b'\t')))).max(1)
}

impl<'a> Pattern<'a> {
    /// Whether a regex such as `.*` borders on the literal text around this atom. Without the atom, that regex
    /// would match what the pattern asked for and more.
    pub fn borders_on_wildcard(&self, index: usize) -> bool {
        let (before, after) = self.atoms.split_at(index);
        let holes = [
            before.iter().rfind(|atom| atom.is_hole()),
            after.iter().find(|atom| atom.is_hole()),
        ];
        holes.into_iter().flatten().any(|hole| match &hole.kind {
            Kind::Regex(regex) => regex.ends(b"a a", 0).contains(&3),
            _ => false,
        })
    }

    /// `values` are those of the variables that it uses. `None` if FileCheck rejects one of its regexes.
    pub fn read(
        test: &'a [u8],
        directive: &Directive,
        values: &'a [Value],
        options: &Options,
        syntax: Syntax,
    ) -> Option<Pattern<'a>> {
        let (whole, mut atoms) = (directive.pattern.clone(), Vec::new());
        let mut at = whole.start;
        for hole in holes(test, directive).into_iter().map(Some).chain([None]) {
            let end = hole.as_ref().map_or(whole.end, |hole| hole.start);
            while at < end {
                let text = &test[at..at + token_length(&test[at..end])];
                let kind = match text[0] {
                    b' ' | b'\t' => Kind::Blank,
                    byte if is_word_byte(byte) => Kind::Word,
                    _ => Kind::Mark,
                };
                let start = at - whole.start;
                atoms.push(Atom { text, kind, start });
                at += text.len();
            }
            if let Some(hole) = hole {
                let text = &test[hole.clone()];
                let (kind, start) = (kind_of_hole(text, values, options)?, at - whole.start);
                atoms.push(Atom { text, kind, start });
                at = hole.end;
            }
        }
        let text = &test[whole];
        Some(Pattern {
            head: head(text, &atoms, syntax),
            is_literal: directive.literal,
            text,
            atoms,
        })
    }
}

/// Each `{{...}}` and `[[...]]`.
fn holes(test: &[u8], directive: &Directive) -> Vec<Range<usize>> {
    let (mut holes, mut open) = (Vec::new(), None);
    for piece in directive.pieces(test) {
        let text = &test[piece.range.clone()];
        match (piece.kind, open) {
            (PieceKind::Regex, None) => holes.push(piece.range),
            // Of a row of brackets, only the last two open the variable.
            (PieceKind::Punctuation, None) => {
                open = text.rfind("[[").map(|at| piece.range.start + at)
            }
            (PieceKind::Punctuation, Some(start)) if text == b"]]" => {
                holes.push(start..piece.range.end);
                open = None;
            }
            _ => {}
        }
    }
    holes
}

fn kind_of_hole<'a>(hole: &[u8], values: &'a [Value], options: &Options) -> Option<Kind<'a>> {
    let inside = hole.get(2..hole.len().checked_sub(2)?)?;
    let name = inside.strip_prefix(b"#").unwrap_or(inside).trim_ascii();
    let mut uses = values.iter().filter(|value| !value.defined);
    let source = match inside {
        _ if hole.starts_with(b"{{") => inside,
        _ if let Some(value) = uses.find(|value| value.name.as_bytes() == name) => {
            return Some(Kind::Value(&value.text));
        }
        [b'#' | b'@', ..] => NUMBER,
        // A variable without a value is one that this pattern defines further left.
        _ => (inside.split_once_str(":")).map_or(&b"[^ ]+"[..], |(_, regex)| regex),
    };
    Fragment::parse(source, options).map(Kind::Regex)
}

fn head(text: &[u8], atoms: &[Atom], syntax: Syntax) -> Option<usize> {
    let line = text.to_str().ok()?;
    // MIR has YAML and IR in it too, where a word in lower case is no flag.
    let opcode = match Instruction::parse(line, syntax).opcode {
        opcode if syntax != Syntax::Mir || opcode.starts_with(char::is_uppercase) => opcode,
        _ => Instruction::parse(line, Syntax::Ir).opcode,
    };
    let start = match opcode.is_empty() {
        true => 0,
        false => opcode.as_ptr().addr() - line.as_ptr().addr(),
    };
    let is_name = |atom: &Atom| matches!(atom.kind, Kind::Word) && atom.text.len() > 1;
    (atoms.iter()).position(|atom| atom.start >= start && is_name(atom))
}
