//! Searching for plain text.

/// Candidates compared one by one before a substring searcher is worth building.
const DIRECT_ATTEMPTS: usize = 4;

pub(crate) fn find_literal(text: &[u8], literal: &[u8], ignore_case: bool) -> Option<usize> {
    let Some(&first) = literal.first() else {
        return Some(0);
    };
    if ignore_case {
        return memchr::memchr2_iter(first.to_ascii_lowercase(), first.to_ascii_uppercase(), text)
            .find(|&at| starts_with(&text[at..], literal, true));
    }
    let mut from = 0;
    for _ in 0..DIRECT_ATTEMPTS {
        from += memchr::memchr(first, &text[from..])?;
        if text[from..].starts_with(literal) {
            return Some(from);
        }
        from += 1;
    }
    memchr::memmem::find(&text[from..], literal).map(|at| from + at)
}

pub(super) fn starts_with(text: &[u8], literal: &[u8], ignore_case: bool) -> bool {
    text.get(..literal.len())
        .is_some_and(|head| head == literal || ignore_case && head.eq_ignore_ascii_case(literal))
}
