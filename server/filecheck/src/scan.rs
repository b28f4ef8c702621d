//! Finding the directives of a run's prefixes in a check text.

use std::ops::Range;

use memchr::memmem::Finder;

use crate::{
    DirectiveKind,
    canonical::is_blank,
    options::{Rules, is_prefix_byte},
};

/// A word that FileCheck takes for a directive.
pub(crate) struct RawDirective {
    /// An index into the run's prefixes.
    pub prefix: usize,
    /// From the prefix through the colon.
    pub head: Range<usize>,
    pub pattern: Range<usize>,
    pub suffix: Result<Suffix, &'static str>,
}

pub(crate) struct Suffix {
    pub kind: DirectiveKind,
    pub literal: bool,
}

pub(crate) struct DirectiveScanner<'a> {
    rules: &'a Rules,
    /// The check prefixes, then the comment prefixes.
    finders: Vec<Finder<'a>>,
}

impl<'a> DirectiveScanner<'a> {
    pub fn new(rules: &'a Rules) -> Self {
        let finders = rules
            .prefixes
            .iter()
            .chain(&rules.comment_prefixes)
            .map(Finder::new)
            .collect();
        DirectiveScanner { rules, finders }
    }

    pub fn scan(&self, text: &[u8], mut visit: impl FnMut(RawDirective)) {
        let find = |finder: &Finder, from: usize| {
            finder
                .find(&text[from..])
                .map_or(usize::MAX, |at| from + at)
        };
        let (checks, comments) = self.finders.split_at(self.rules.prefixes.len());
        let mut next: Vec<usize> = checks.iter().map(|finder| find(finder, 0)).collect();
        if next.iter().all(|&at| at == usize::MAX) {
            return;
        }
        next.extend(comments.iter().map(|finder| find(finder, 0)));
        let mut from = 0;
        loop {
            // The leftmost prefix; of several there, only the longest gets its chance.
            let (mut start, mut prefix, mut length) = (usize::MAX, 0, 0);
            for (index, (finder, at)) in self.finders.iter().zip(&mut next).enumerate() {
                if *at < from {
                    *at = find(finder, from);
                }
                if *at < start || *at == start && finder.needle().len() > length {
                    (start, prefix, length) = (*at, index, finder.needle().len());
                }
            }
            if start == usize::MAX {
                return;
            }
            let after = start + length;
            let rest = &text[after..];
            let starts_word = !text[..start]
                .last()
                .is_some_and(|&byte| is_prefix_byte(byte));
            if starts_word && prefix >= checks.len() && rest.starts_with(b":") {
                from = line_end(text, after);
            } else if starts_word
                && prefix < checks.len()
                && let Some((suffix, rest)) = read_suffix(rest)
            {
                let head = start..text.len() - rest.len();
                let takes_suffix = rest.is_empty() && !self.rules.release.reads_final_colon;
                let body = if takes_suffix { after } else { head.end };
                from = line_end(text, body);
                visit(RawDirective {
                    prefix,
                    head,
                    pattern: self.trim(text, body..from),
                    suffix,
                });
            } else {
                from = after
                    + rest
                        .iter()
                        .take_while(|&&byte| is_prefix_byte(byte))
                        .count();
            }
        }
    }

    fn trim(&self, text: &[u8], mut range: Range<usize>) -> Range<usize> {
        if !(self.rules.strict_whitespace && self.rules.match_full_lines) {
            range.start += text[range.clone()]
                .iter()
                .take_while(|&&byte| is_blank(byte))
                .count();
            range.end -= text[range.clone()]
                .iter()
                .rev()
                .take_while(|&&byte| is_blank(byte))
                .count();
        }
        range
    }
}

fn line_end(text: &[u8], from: usize) -> usize {
    memchr::memchr2(b'\n', b'\r', &text[from..]).map_or(text.len(), |length| from + length)
}

type Read<'a> = Option<(Result<Suffix, &'static str>, &'a [u8])>;

/// Reads from after a prefix through the colon. `None` if this is no directive at all.
fn read_suffix(text: &[u8]) -> Read<'_> {
    match text {
        [b'-', rest @ ..] => read_named_suffix(rest),
        [b'_', rest @ ..] => read_named_suffix(rest)
            .map(|(_, rest)| (Err("is misspelled: write '-' for the '_'"), rest)),
        _ => read_modifiers(DirectiveKind::Plain, text),
    }
}

fn read_named_suffix(text: &[u8]) -> Read<'_> {
    const KINDS: [(&[u8], DirectiveKind); 6] = [
        (b"NEXT", DirectiveKind::Next),
        (b"DAG", DirectiveKind::Dag),
        (b"SAME", DirectiveKind::Same),
        (b"EMPTY", DirectiveKind::Empty),
        (b"NOT", DirectiveKind::Not),
        (b"LABEL", DirectiveKind::Label),
    ];
    let named = |text| {
        KINDS
            .iter()
            .find_map(|&(name, kind)| Some((kind, <[u8]>::strip_prefix(text, name)?)))
    };
    if let Some(rest) = text.strip_prefix(b"COUNT-") {
        let (digits, rest) =
            rest.split_at(rest.iter().take_while(|byte| byte.is_ascii_digit()).count());
        return match (String::from_utf8_lossy(digits).parse::<i32>(), rest) {
            (Ok(count @ 1..), [b':' | b'{', ..]) => {
                read_modifiers(DirectiveKind::Count(count.unsigned_abs()), rest)
            }
            _ => Some((Err("needs a positive count, as in -COUNT-2:"), rest)),
        };
    }
    let (kind, rest) = named(text)?;
    if let Some((second, [b':', rest @ ..])) = rest.strip_prefix(b"-").and_then(named)
        && (kind == DirectiveKind::Not) != (second == DirectiveKind::Not)
        && ![kind, second].contains(&DirectiveKind::Label)
    {
        return Some((
            Err("combines -NOT with another suffix, which FileCheck does not support"),
            rest,
        ));
    }
    read_modifiers(kind, rest)
}

fn read_modifiers(kind: DirectiveKind, text: &[u8]) -> Read<'_> {
    if let Some(rest) = text.strip_prefix(b":") {
        return Some((
            Ok(Suffix {
                kind,
                literal: false,
            }),
            rest,
        ));
    }
    let mut rest = text.strip_prefix(b"{")?;
    loop {
        match skip_space(skip_space(rest).strip_prefix(b"LITERAL")?) {
            [b',', more @ ..] => rest = more,
            end => {
                return Some((
                    Ok(Suffix {
                        kind,
                        literal: true,
                    }),
                    end.strip_prefix(b"}:")?,
                ));
            }
        }
    }
}

fn skip_space(text: &[u8]) -> &[u8] {
    &text[text
        .iter()
        .take_while(|&&byte| byte.is_ascii_whitespace() || byte == 0x0b)
        .count()..]
}

/// Whether a list of modifiers, which may span lines, could go on in this line.
pub(crate) fn may_continue_modifiers(line: &[u8]) -> bool {
    matches!(skip_space(line), [b'}' | b',' | b'L', ..])
}
