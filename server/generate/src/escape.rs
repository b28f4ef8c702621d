//! Keeps a compiler's output from being read as FileCheck's pattern syntax.

use std::borrow::Cow;

/// A pattern that matches `text` literally.
pub(crate) fn escape(text: &[u8]) -> Cow<'_, [u8]> {
    let opens = |at| text.get(at + 1) == text.get(at);
    if !memchr::memchr2_iter(b'{', b'[', text).any(opens) {
        return Cow::Borrowed(text);
    }
    let mut pattern = Vec::with_capacity(text.len() + 16);
    let mut rest = text;
    while let Some(&first) = rest.first() {
        let length = rest.iter().take_while(|&&byte| byte == first).count();
        // A single brace would join the braces of an escape after it.
        if (b"{[".contains(&first) && length > 1) || rest.starts_with(b"{[[") {
            pattern.extend([b"{{", &[b'\\', first].repeat(length)[..], b"}}"].concat());
        } else {
            pattern.extend_from_slice(&rest[..length]);
        }
        rest = &rest[length..];
    }
    Cow::Owned(pattern)
}

/// The regexes and variables in a pattern, with their brackets, apart from those that [`escape`] writes.
pub(crate) fn wildcards(pattern: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut rest = pattern;
    let all = std::iter::from_fn(move || {
        let start =
            memchr::memchr2_iter(b'{', b'[', rest).find(|&at| rest.get(at + 1) == rest.get(at))?;
        let (open, close) = if rest[start] == b'{' {
            (b'{', b'}')
        } else {
            (b'[', b']')
        };
        // FileCheck reads `[[[` as a bracket and then a variable.
        let extra = rest[start + 2..]
            .iter()
            .take_while(|&&byte| open == b'[' && byte == open)
            .count();
        rest = &rest[start + extra..];
        let mut depth = 0usize;
        let end = (2..rest.len()).find(|&at| {
            let closes = depth == 0 && rest[at..].starts_with(&[close, close]);
            match rest[at] {
                b'[' if open == b'[' => depth += 1,
                b']' => depth = depth.saturating_sub(1),
                _ => {}
            }
            closes
        });
        let (wildcard, after) = rest.split_at(end?.checked_add(2)?);
        rest = after;
        Some(wildcard)
    });
    let is_escaped = |pair: &[u8]| matches!(pair, [b'\\', b'{' | b'[']);
    all.filter(move |wildcard| {
        !(wildcard[0] == b'{' && wildcard[2..wildcard.len() - 2].chunks(2).all(is_escaped))
    })
}
