//! Finds comments, and the check directives in them.

use std::ops::Range;

use wavecheck_script::Script;

use crate::code::{Syntax, code_end};
use crate::file::Language;
use crate::line::{Line, is_blank, lines, skip, skip_back};

/// A line comment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Comment {
    /// From the `;`, `#` or `//` to the end of the line.
    pub range: Range<usize>,
    /// The letters, digits, `-` and `_` that open it, where a directive's prefix and suffix would be. May be empty.
    pub first_word: Range<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Suffix {
    Plain,
    Next,
    Same,
    Not,
    Dag,
    Label,
    Empty,
    Count(u32),
}

impl Suffix {
    /// The suffixes of a fixed spelling; `-COUNT-<n>` is the only other.
    pub const SPELLINGS: [(&str, Suffix); 6] = [
        ("-NEXT", Suffix::Next),
        ("-SAME", Suffix::Same),
        ("-NOT", Suffix::Not),
        ("-DAG", Suffix::Dag),
        ("-LABEL", Suffix::Label),
        ("-EMPTY", Suffix::Empty),
    ];

    /// Splits a word such as `GFX9-NEXT` into its prefix and suffix.
    pub fn split(word: &[u8]) -> (&[u8], Suffix) {
        for (spelling, suffix) in Suffix::SPELLINGS {
            if let Some(prefix) = word.strip_suffix(spelling.as_bytes()) {
                return (prefix, suffix);
            }
        }
        let (stem, digits) =
            word.split_at(skip_back(word, word.len(), |byte| byte.is_ascii_digit()));
        let counted = stem
            .strip_suffix(b"-COUNT-")
            .and_then(|prefix| Some((prefix, str::from_utf8(digits).ok()?.parse().ok()?)));
        counted.map_or((word, Suffix::Plain), |(prefix, count)| {
            (prefix, Suffix::Count(count))
        })
    }
}

/// `PREFIX-SUFFIX: pattern`. With a prefix that no RUN line enables, it counts only at the start of a comment;
/// so `; TODO: x` is one, and so is `; CHECK-NXT: x`, with `CHECK-NXT` for a prefix.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Directive {
    /// From the prefix to the end of the pattern.
    pub range: Range<usize>,
    pub prefix: Range<usize>,
    pub suffix: Suffix,
    /// From the end of the prefix through the colon.
    pub suffix_range: Range<usize>,
    /// Has the `{LITERAL}` modifier.
    pub literal: bool,
    /// Without the blanks around it.
    pub pattern: Range<usize>,
    /// Some RUN line enables the prefix.
    pub enabled: bool,
}

impl Directive {
    /// Whether this is, or was meant as, a check, and not prose such as `; Note: x` or `; TODO: x`.
    pub fn looks_like_check(&self, text: &[u8]) -> bool {
        const REMARKS: [&[u8]; 7] = [
            b"NOTE", b"TODO", b"FIXME", b"XXX", b"BUG", b"NB", b"WARNING",
        ];
        let prefix = &text[self.prefix.clone()];
        let capitals = prefix.iter().take(2).all(|byte| !byte.is_ascii_lowercase());
        self.enabled || self.suffix != Suffix::Plain || capitals && !REMARKS.contains(&prefix)
    }
}

pub fn is_prefix_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_'
}

pub(crate) fn enabled_prefixes(script: &Script) -> Vec<Vec<u8>> {
    let mut prefixes: Vec<Vec<u8>> = Vec::new();
    for prefix in script.runs().iter().flat_map(|run| &run.prefixes) {
        if !prefixes.iter().any(|known| known == prefix.name.as_bytes()) {
            prefixes.push(prefix.name.clone().into_bytes());
        }
    }
    prefixes
}

pub(crate) fn comments(
    text: &[u8],
    language: Language,
    range: Range<usize>,
) -> impl Iterator<Item = Comment> {
    lines(text, range).filter_map(move |line| comment(text, language, line))
}

fn comment(text: &[u8], language: Language, line: Line) -> Option<Comment> {
    let text = &text[..line.end];
    let start = match text.get(line.content)? {
        b';' => line.content,
        b'#' if language != Language::Ir => line.content,
        _ if language.is_mc() => {
            let marker = language.comment_marker().as_bytes();
            (line.content..line.end)
                .find(|&at| text[at] == b';' || text[at..].starts_with(marker))?
        }
        _ => Some(code_end(text, line, Syntax::Ir)).filter(|&end| end < line.end)?,
    };
    let word = skip(text, start, |byte| {
        matches!(byte, b';' | b'#')
            || is_blank(byte)
            || byte == b'/' && language == Language::Assembly
    });
    Some(Comment {
        range: start..line.end,
        first_word: word..skip(text, word, is_prefix_byte),
    })
}

pub(crate) fn directive(text: &[u8], enabled: &[Vec<u8>], comment: &Comment) -> Option<Directive> {
    let text = &text[..comment.range.end];
    let mut word = comment.first_word.clone();
    let mut disabled = None;
    // FileCheck finds an enabled prefix anywhere in a line, up to a `RUN:` or `COM:`.
    while word.start < text.len() {
        if let Some(found) = directive_at(text, enabled, word.clone()) {
            match &text[word.clone()] {
                _ if found.enabled => return Some(found),
                b"RUN" | b"COM" => break,
                b"REQUIRES" | b"UNSUPPORTED" | b"XFAIL" | b"DEFINE" | b"REDEFINE"
                | b"ALLOW_RETRIES" => {}
                _ if word == comment.first_word => disabled = Some(found),
                _ => {}
            }
        }
        let start = skip(text, word.end, |byte| !is_prefix_byte(byte));
        word = start..skip(text, start, is_prefix_byte);
    }
    disabled
}

fn directive_at(line: &[u8], enabled: &[Vec<u8>], word: Range<usize>) -> Option<Directive> {
    const LITERAL: &[u8] = b"{LITERAL}";
    let literal = line[word.end..].starts_with(LITERAL);
    let colon = word.end + if literal { LITERAL.len() } else { 0 };
    if line.get(colon) != Some(&b':') {
        return None;
    }
    let is_enabled = |prefix: &[u8]| enabled.iter().any(|known| known == prefix);
    let whole = &line[word.clone()];
    let (prefix, suffix, enabled) = match Suffix::split(whole) {
        (prefix, suffix) if is_enabled(prefix) => (prefix, suffix, true),
        _ if is_enabled(whole) => (whole, Suffix::Plain, true),
        (prefix, suffix) if prefix.first()?.is_ascii_alphabetic() => (prefix, suffix, false),
        _ => return None,
    };
    let prefix = word.start..word.start + prefix.len();
    let end = skip_back(line, line.len(), is_blank);
    let pattern = skip(&line[..end], colon + 1, is_blank)..end;
    Some(Directive {
        range: word.start..end,
        suffix_range: prefix.end..colon + 1,
        prefix,
        suffix,
        literal,
        pattern,
        enabled,
    })
}
